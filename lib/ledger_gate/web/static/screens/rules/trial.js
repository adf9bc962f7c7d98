// Trying a call on the saved policy, or on a draft of it.

import { GOVERNANCE, post } from "../../core/api.js";
import { h } from "../../ui/dom.js";
import { refusal } from "../../ui/form.js";
import { visible } from "../../ui/format.js";
import { badge, marked, notice, prose, soft, verdictBadge } from "../../ui/parts.js";

const tryCall = async (call, signal) =>
  judgement(call.text, await post(`${GOVERNANCE}/test-action`, call, signal));

export const TESTER = {
  title: "Try a call",
  about: "Judged as the hook would. Nothing runs.",
  idle: "Type a command to see its verdict, and the part that decides it.",
  fields: [
    {
      name: "text",
      label: "Command, path or URL",
      rows: 3,
      mono: true,
      placeholder: "git push --force origin main",
    },
    { name: "tool", label: "Tool", width: "third", mono: true, fallback: "Bash" },
    {
      name: "cwd",
      label: "Folder",
      width: "two-thirds",
      mono: true,
      placeholder: "Optional",
    },
  ],
  ask: (call, signal) => call.text && call.tool && tryCall(call, signal),
};

/** The fields of a form in which a draft is tried. They are no part of what is saved. */
export const SAMPLE_FIELDS = [
  { section: "Try it before you save" },
  ...TESTER.fields.map((field) => ({ ...field, name: `sample.${field.name}`, rows: undefined })),
];

export function tryDraft(policy, { sample }) {
  if (!sample.text) throw refusal("sample.text", "Type a call to try");
  if (!sample.tool) throw refusal("sample.tool", "Name a tool, such as Bash");
  return tryCall({ ...sample, policy });
}

function judgement(text, { decision, matches, caveat }) {
  const [first] = matches;
  const entry = (match) =>
    h(
      "li.stack.tight",
      h(
        ".row.flow",
        match.lifted_by ? badge("Lifted", "good") : verdictBadge(match.decision),
        h("code.wrap", match.rule),
        h("span.soft.small", match.layer),
      ),
      h(
        "p.wrap",
        prose(
          visible(
            match.lifted_by
              ? `The exception \`${match.lifted_by}\` lets it through.`
              : match.reason,
          ),
        ),
      ),
      !match.lifted_by && match.instead && h("p.soft.wrap", prose(`Instead: ${match.instead}`)),
    );
  const span = first?.is_command ? [first.start, first.end] : [0, text.length];
  return [
    decision === "pass"
      ? h(".row", badge("Pass", "good"), soft("No rule stops this call."))
      : marked("The offending part", text, ...span),
    matches.length > 0 && h("ul.list", matches.map(entry)),
    caveat && notice("plain", caveat),
  ];
}
