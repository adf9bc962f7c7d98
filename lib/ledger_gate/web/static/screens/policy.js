import { GOVERNANCE, post } from "../core/api.js";
import { PolicyFile } from "../core/policy-file.js";
import { collection } from "../ui/collection.js";
import { fill, h } from "../ui/dom.js";
import { historyButton } from "../ui/history.js";
import { badge, body, card, facts, heading, line, marked, soft, teamNotice } from "../ui/parts.js";
import { editButton } from "../ui/settings.js";
import { tester } from "../ui/tester.js";

const SCREENS = {
  key: "blockedPrompts",
  offList: "disabledRules",
  noun: "screen",
  title: "Prompt screens",
  about: "A prompt that matches is blocked before the model sees it.",
  picture: "stop",
  advice: "Add one to stop a kind of request, such as collecting secrets in bulk.",
  columns: [
    {
      title: "Screen",
      opens: true,
      cell: (screen) => [h("strong", line(screen.id)), line(screen.pattern, "mono soft")],
    },
    {
      title: "Match",
      cell: (screen) => soft(screen.match ?? "substring"),
      width: 90,
      class: "wide",
    },
  ],
  fields: [
    { name: "id", label: "Name", width: "half", mono: true, placeholder: "no-customer-dumps" },
    {
      name: "match",
      label: "Match",
      width: "half",
      type: "choice",
      fallback: "substring",
      options: [
        ["substring", "Contains the text"],
        ["regex", "Regular expression"],
      ],
    },
    { name: "pattern", label: "Pattern", rows: 2, mono: true },
    { name: "reason", label: "Reason", hint: "Shown to the person whose prompt is blocked." },
  ],
};

const LENSES = {
  key: "lenses",
  offList: "disabledRules",
  noun: "lens",
  title: "Lenses",
  about: "A reminder that the model gets with each prompt that matches.",
  picture: "search",
  advice: "Add one for a house rule that agents forget, such as where secrets belong.",
  columns: [
    {
      title: "Lens",
      opens: true,
      cell: (lens) => [h("strong", line(lens.id)), line(lens.text, "soft")],
    },
    {
      title: "When",
      cell: (lens) => line(lens.when || "always", "mono soft"),
      width: 200,
      class: "wide",
    },
  ],
  fields: [
    { name: "id", label: "Name", mono: true, placeholder: "migrations" },
    {
      name: "when",
      label: "When",
      mono: true,
      hint: "A regular expression. Left empty, it matches every prompt.",
    },
    { name: "text", label: "Reminder", rows: 3 },
  ],
};

const CLASSIFIER = [
  {
    name: "classifier.enabled",
    label: "Ask a model to refine the category",
    type: "switch",
    hint: "This sends prompts to the endpoint below. If it fails, the prompt goes on without it.",
  },
  {
    name: "classifier.model",
    label: "Model",
    width: "two-thirds",
    mono: true,
    placeholder: "The default",
  },
  {
    name: "classifier.timeoutMs",
    label: "Time limit in ms",
    width: "third",
    type: "number",
    placeholder: "The default",
  },
  {
    name: "classifier.baseUrl",
    label: "Endpoint",
    mono: true,
    placeholder: "Groq",
    hint: "Or the base URL of any OpenAI-compatible service.",
  },
];

const TESTER = {
  title: "Try a prompt",
  about: "Screened as the hook would. Nothing is recorded.",
  idle: "Type a prompt to see what blocks it, or which lenses it gets.",
  fields: [
    {
      name: "prompt",
      label: "Prompt",
      rows: 4,
      placeholder: "Move the API keys out of settings.py",
    },
  ],
  ask: async ({ prompt }, signal) =>
    prompt && screening(prompt, await post(`${GOVERNANCE}/test-prompt`, { prompt }, signal)),
};

export default {
  path: "policy",
  title: "Policy",
  icon: "policy",
  group: "Govern",
  key: "p",
  needs: ["governance"],
  render,
};

async function render(root, { session, signal }) {
  const file = await PolicyFile.open("policy.json", "policy", signal);
  root.append(
    heading("Policy", "What happens to a prompt before the model sees it.", historyButton(file)),
    teamNotice(session, "Your team's screens and lenses apply as well."),
    h(
      ".columns.aside",
      h(".stack", collection(file, SCREENS), collection(file, LENSES), classifierCard(file)),
      tester(TESTER, file, signal),
    ),
  );
}

function classifierCard(file) {
  const content = body();
  file.watch(({ classifier: { enabled, model, timeoutMs, baseUrl } }) =>
    fill(
      content,
      enabled
        ? facts([
            ["State", badge("On", "good")],
            ["Endpoint", baseUrl || "Groq"],
            ["Model", model],
            ["Time limit", timeoutMs && `${timeoutMs} ms`],
          ])
        : h(".row", badge("Off"), soft("Prompts are classified on this machine alone.")),
    ),
  );
  const about = "An optional second opinion on a prompt's category.";
  return card(
    { title: "Classifier", about, actions: editButton(file, "Classifier", CLASSIFIER) },
    content,
  );
}

function screening(prompt, { blocks: [blocking], lenses }) {
  if (blocking) {
    return [
      marked("The matching part", prompt, blocking.start, blocking.end),
      h(
        ".stack.tight",
        h(".row", badge("Blocked", "bad"), h("code.wrap", blocking.rule)),
        h("p.wrap", blocking.reason),
      ),
    ];
  }
  const entry = (lens) =>
    h(
      "li.stack.tight",
      h(".row", badge("Lens", "info"), h("code.wrap", lens.id)),
      h("p.wrap", lens.text),
    );
  return [
    h(".row", badge("Pass", "good"), soft("No screen blocks it.")),
    lenses.length > 0 && h("ul.list", lenses.map(entry)),
  ];
}
