import { remember } from "../core/address.js";
import { GOVERNANCE, get, post } from "../core/api.js";
import { latestOnly } from "../core/timers.js";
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

async function render(root, { parameters: { task, repo, pointers }, session, signal }) {
  const initial = session.isTeam ? {} : await get(`${GOVERNANCE}/compose`, {}, signal);
  if (pointers && !session.isTeam) initial.pointers = pointers === "true";
  const advice = h(".stack");
  const result = h(".stack", { "aria-live": "polite" });
  const nextSignal = latestOnly(signal);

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
    remember({ task: given.task, repo: given.repo, pointers: given.pointers?.toString() });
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
    clear();
    if (target.type === "checkbox" && made.value().task) made.run(compose);
  });
  made.element.append(submitButton("Compose"));
  root.append(
    heading(
      "Compose",
      "A task, wrapped with all that the hooks would say about it. Nothing is run.",
    ),
    h(".columns.aside.mirrored", h(".stack", card({}, h(".padded", made.element)), advice), result),
  );
  clear();
  if (task) made.run(compose);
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
