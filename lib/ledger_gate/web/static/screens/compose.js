import { remember } from "../core/address.js";
import { GOVERNANCE, get, post } from "../core/api.js";
import { debounced, latestOnly } from "../core/timers.js";
import { fill, h } from "../ui/dom.js";
import { form, submitButton } from "../ui/form.js";
import { count, modelChain } from "../ui/format.js";
import {
  badge,
  block,
  body,
  card,
  copyButton,
  empty,
  facts,
  heading,
  line,
  notice,
} from "../ui/parts.js";
import { suggestion } from "./personas.js";

export const TASK = {
  name: "task",
  label: "Task",
  rows: 7,
  placeholder: "Speed up the invoice export in billing/export.py, and add a regression test",
};
export const REPO = {
  name: "repo",
  label: "Repository",
  mono: true,
  placeholder: "~/code/shop",
  hint: "A folder. Left empty, it is the one where the console was started.",
};
const ON_A_LAPTOP = [
  REPO,
  {
    name: "pointers",
    label: "Add ledger pointers",
    type: "switch",
    hint: "Names the files to start from, and quotes no code.",
  },
];

export default {
  path: "compose",
  title: "Compose",
  icon: "pen",
  group: "Advise",
  key: "c",
  render,
};

async function render(root, { parameters, session, signal }) {
  const { task, repo, pointers, draft } = parameters;
  const initial = session.isTeam ? {} : await get(`${GOVERNANCE}/compose`, {}, signal);
  if (pointers && !session.isTeam) initial.pointers = pointers === "true";
  const advice = h(".stack");
  const result = h(".stack", { "aria-live": "polite" });
  const nextSignal = latestOnly(signal);
  let isDraft = Boolean(draft); // never composed unasked, as a classifier may be sent the task

  /** In the address, what is typed outlives a reload, Back and the end of the sign-in. */
  function keep() {
    if (signal.aborted) return;
    const given = made.value();
    remember({ ...given, pointers: given.pointers?.toString(), draft: isDraft });
  }

  /** A prompt is shown, and can be copied, only while the form says what it was made from. */
  function clear() {
    const about =
      "Describe a task. It comes back wrapped with its model, its experts and your lenses, ready to paste.";
    fill(advice);
    fill(result, card({}, empty("pen", "Your prompt appears here", about)));
    return nextSignal();
  }

  async function compose(given) {
    const composed = await post(`${GOVERNANCE}/compose`, given, clear());
    isDraft = false;
    keep();
    fill(advice, !composed.blocked && adviceCard(composed));
    fill(
      result,
      composed.blocked
        ? notice("bad", composed.reason)
        : [composed.notes.map((note) => notice("plain", note)), promptCard(composed)],
    );
  }

  const fields = [TASK, ...(session.isTeam ? [] : ON_A_LAPTOP)];
  const made = form(fields, { ...initial, task, repo }, compose);
  made.element.addEventListener("input", ({ target }) => {
    isDraft = true;
    clear();
    if (target.type === "checkbox" && made.value().task) made.run(compose);
  });
  // Browsers limit how often an address may be replaced.
  made.element.addEventListener("input", debounced(400, keep));
  made.element.addEventListener("change", keep);
  made.element.append(submitButton("Compose"));
  root.append(
    heading(
      "Compose",
      "A task, wrapped with all that the hooks would say about it. Nothing is run.",
    ),
    h(".columns.aside.mirrored", h(".stack", card({}, h(".padded", made.element)), advice), result),
  );
  clear();
  if (task && !isDraft) made.run(compose);
}

const adviceCard = (composed) =>
  card(
    { title: "Advice" },
    body(
      facts([
        ["Category", badge(composed.category, "info")],
        ["Model", modelChain(composed.model, composed.escalationModel)],
        ["Blast radius", composed.blastRadius],
        ["Task and its files", `About ${count(composed.contextTokens)} tokens`],
        [
          "Files",
          composed.files.length > 0 && composed.files.slice(0, 8).map((path) => line(path, "mono")),
        ],
      ]),
      composed.personas.length > 0 && h("ol.list", composed.personas.map(suggestion)),
    ),
  );

function promptCard({ prompt }) {
  const actions = [
    copyButton("Copy link", () => location.href, { picture: "link" }),
    copyButton("Copy prompt", () => prompt, { kind: "primary" }),
  ];
  const shown = block("Composed prompt", prompt);
  shown.classList.add("tall");
  return card({ title: "Prompt", actions }, body(shown));
}
