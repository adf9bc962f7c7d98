// The calls of one session that changed files, each with its diff and Undo.

import { get, post } from "../../core/api.js";
import { afterEdits, refreshScreen } from "../../core/edits.js";
import { footer, openDialog } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { clock, plural, visible } from "../../ui/format.js";
import { badge, button, card, diffBlock, facts, line, notice } from "../../ui/parts.js";
import { shortTable } from "../../ui/table.js";
import { toast } from "../../ui/toast.js";

const CHANGES = "/api/admin/changes";
const MOST_NAMES = 20;
const KINDS = { background: "Background", shared: "Agent unclear", undo: "Undo" };

const inGit = (names) => names.map((name) => `git ${name}`);
const callOf = ({ tool, subject, root }) => `${tool} ${subject.replace(`${root}/`, "")}`.trim();

function listed(names) {
  const more = names.length - MOST_NAMES;
  return visible(names.slice(0, MOST_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : ""));
}

function stateOf(change) {
  if (change.undone) return badge(change.undone_in_part ? "Partly undone" : "Undone");
  if (change.lost) return badge("Lost work", "bad");
  if (change.doubt && change.kind !== "shared") return badge("May be yours", "info");
  return change.kind in KINDS ? badge(KINDS[change.kind], "info") : "";
}

const COLUMNS = [
  { title: "Time", width: 110, class: "wide", cell: (change) => clock(change.at) },
  { title: "Call", opens: true, cell: (change) => line(callOf(change)) },
  { title: "Changed", cell: (change) => line(listed([...change.files, ...inGit(change.git)])) },
  { title: "State", width: 130, cell: stateOf },
];

/** What a decision's call changed, if anything. A store that fails must not hide the decision. */
export async function changeOf({ session_id: session, tool_use_id: call }) {
  const changes = session && call ? await get(CHANGES, { session, call }).catch(() => []) : [];
  return changes.at(-1);
}

/** Nothing, if the session changed no file. */
export async function changesCard(id, signal) {
  const load = async () => (await get(CHANGES, { session: id }, signal)).reverse();
  const first = await load();
  if (!first.length) return "";
  const list = h("div");
  const onOpen = (change) => showChange(change.id);
  const draw = (changes) => fill(list, shortTable("Changes", COLUMNS, changes, { onOpen }, 20));
  draw(first);
  afterEdits(signal, async () => draw(await load()));
  return card({ title: "Changes", about: `${plural(first.length, "call")}, oldest first` }, list);
}

export async function showChange(id) {
  const change = await get(`${CHANGES}/diff`, { id });
  // Also for one that was undone, as that undo may have left some files as they were.
  const plan = await post(`${CHANGES}/undo`, { id });
  const content = (close) => {
    const undo = async () => {
      const done = await post(`${CHANGES}/undo`, { id, agreed: plan });
      close();
      await refreshScreen();
      announce(done);
    };
    const hasSteps = [plan.restored, plan.removed, plan.git].some((each) => each.length);
    const isFullyUndone = change.undone && !hasSteps && !plan.kept.length && !plan.unsaved.length;
    return [
      h("p.wrap", visible(callOf(change))),
      change.diff && diffBlock("Diff", change.diff.split("\n")),
      isFullyUndone ? notice("plain", "This change is undone.") : described(plan),
      hasSteps && footer(button("Undo", undo, { kind: "primary push" })),
    ];
  };
  openDialog(`Change ${id}`, content, { broad: true });
}

function described(plan) {
  const parts = [
    ["Undo restores", [...plan.restored, ...inGit(plan.git)]],
    ["Undo removes", plan.removed],
    ["Changed since, so kept", plan.kept],
    ["Not saved", plan.unsaved],
  ];
  const filled = parts.filter(([, names]) => names.length);
  return h(
    ".stack",
    facts(filled.map(([title, names]) => [title, listed(names)])),
    plan.warnings.map((text) => notice("warn", text)),
  );
}

function announce(done) {
  const lost = [...Object.keys(done.failed), ...done.unsaved];
  const left = [...lost, ...done.kept];
  const redo = async () => {
    const agreed = await post(`${CHANGES}/undo`, { id: done.id });
    await post(`${CHANGES}/undo`, { id: done.id, agreed });
    await refreshScreen();
    toast("Redone");
  };
  toast(left.length ? `Undone, except for ${listed(left)}` : "Undone", {
    tone: lost.length ? "bad" : "good",
    action: done.id && button("Redo", redo, { kind: "quiet compact" }),
  });
}
