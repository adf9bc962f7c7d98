import { GOVERNANCE, get, post } from "../core/api.js";
import { PolicyFile } from "../core/policy-file.js";
import { collection } from "../ui/collection.js";
import { h } from "../ui/dom.js";
import { historyButton } from "../ui/history.js";
import { badge, heading, line, notice, soft, teamNotice } from "../ui/parts.js";
import { tester } from "../ui/tester.js";

const TESTER = {
  title: "Try a task",
  about: "What the prompt hook would suggest.",
  idle: "Describe a task to see which personas it calls for, and why.",
  pause: 500, // a try may cost a call to the classifier
  fields: [
    {
      name: "task",
      label: "Task",
      rows: 4,
      placeholder: "The orders query is slow on large accounts",
    },
  ],
  ask: async ({ task }, signal) =>
    task?.trim() && suggestions(await post(`${GOVERNANCE}/test-advice`, { task }, signal)),
};

export default {
  path: "personas",
  title: "Personas",
  icon: "people",
  group: "Advise",
  key: "s",
  needs: ["governance"],
  render,
};

async function render(root, { session, signal }) {
  const [file, vocabulary] = await Promise.all([
    PolicyFile.open("personas.json", "personas", signal),
    get(`${GOVERNANCE}/vocabulary`, {}, signal),
  ]);
  root.append(
    heading(
      "Personas",
      "The experts that are suggested as subagents for a task.",
      historyButton(file),
    ),
    teamNotice(session, "Your team's personas apply as well, and replace yours of the same name."),
    h(".columns.aside", collection(file, library(vocabulary)), tester(TESTER, file, signal)),
  );
}

const library = ({ categories, models }) => ({
  key: "personas",
  noun: "persona",
  title: "Personas",
  about: "Any one trigger is enough. More of them rank a persona higher.",
  picture: "people",
  advice: "Add an expert, with the words or files that call for it.",
  nameOf: (persona) => persona.name,
  broad: true,
  columns: [
    {
      title: "Persona",
      opens: true,
      cell: (persona) =>
        h(
          "span.summary",
          h("strong", line(persona.name)),
          line(persona.expertise ?? "", "soft"),
          triggers(persona.triggers),
        ),
    },
    {
      title: "Model",
      cell: (persona) => line(persona.recommendedModel ?? "as routed", "soft"),
      width: 84,
      class: "wide",
    },
  ],
  fields: [
    { name: "name", label: "Name", width: "two-thirds" },
    {
      name: "recommendedModel",
      label: "Model",
      width: "third",
      type: "choice",
      options: [["", "As routed"], ...models.map((model) => [model, model])],
    },
    { name: "expertise", label: "Expertise" },
    { name: "wrapperPrompt", label: "Prompt", rows: 6, hint: "The subagent's briefing." },
    { section: "Triggers" },
    {
      name: "triggers.keywords",
      label: "Keywords",
      type: "list",
      hint: "Separated by commas. One of five letters or more also matches the start of a word.",
    },
    { name: "triggers.categories", label: "Categories", type: "several", options: categories },
    {
      name: "triggers.fileGlobs",
      label: "Touched files",
      type: "list",
      width: "third",
      mono: true,
      placeholder: "*.sql, db/**",
    },
    { name: "triggers.regex", label: "Regular expression", width: "third", mono: true },
    { name: "triggers.minBlastRadius", label: "Blast radius from", type: "number", width: "third" },
    { section: "Tools" },
    {
      name: "allowTools",
      label: "Only these",
      type: "list",
      width: "half",
      mono: true,
      placeholder: "Every tool",
      hint: "Names such as `Read, mcp__db__*`, separated by commas.",
    },
    { name: "denyTools", label: "Never these", type: "list", width: "half", mono: true },
  ],
});

function triggers({ categories = [], keywords = [], fileGlobs = [], regex, minBlastRadius } = {}) {
  const others = [
    ...keywords,
    ...fileGlobs,
    regex && "regex",
    minBlastRadius && `blast radius ≥ ${minBlastRadius}`,
  ].filter(Boolean);
  if (!categories.length && !others.length)
    return h("span.row", badge("No trigger, so never suggested", "warn"));
  const more = others.length > 4 && h("span.soft.small", `+${others.length - 4}`);
  return h(
    "span.row.flow.tags",
    categories.map((name) => badge(name, "info")),
    others.slice(0, 4).map((text) => badge(text)),
    more,
  );
}

export const suggestion = (persona) =>
  h(
    "li",
    h(".row", h("strong.clip", persona.name), h("span.push", badge(persona.recommendedModel))),
    h("p.soft.wrap", persona.why),
  );

function suggestions({ blocked, reason, category, blastRadius, personas, notes }) {
  if (blocked) return notice("bad", reason);
  return [
    h(".row", badge(category, "info"), soft(`Blast radius ${blastRadius}`)),
    personas.length ? h("ol.list", personas.map(suggestion)) : soft("No persona fits this task."),
    notes.map((note) => notice("plain", note)),
  ];
}
