// One decision: its cells in a table, and its dialog.

import { link } from "../../core/address.js";
import { footer, openDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { baseName, capital, elapsed, moment, visible, when } from "../../ui/format.js";
import { badge, block, button, facts, line, soft, verdictBadge } from "../../ui/parts.js";
import { proposeException } from "../rules/exception.js";
import { changeOf, showChange } from "./changes.js";

const EVENTS = {
  UserPromptSubmit: "Prompt",
  SessionStart: "Session start",
  Stop: "End of turn",
  SubagentStart: "Subagent start",
  SubagentStop: "Subagent stop",
  PolicyChange: "Change",
  Verify: "Contract check",
};
// Rows that pass, where that word alone would mislead.
const OUTCOMES = {
  bypass: ["Bypass", "warn"],
  "contract-passed": ["Met", "good"],
  "contract-failed": ["Unmet", "bad"],
  "contract-incomplete": ["Unmet", "warn"],
  "contract-blocked": ["Blocked", "warn"],
};

const outcomeOf = ({ verdict, gate, verification, subject, policy_hash: revision }) => {
  // A laptop's copy of a team's file, which nobody there edited.
  if (verdict === "changed" && subject.startsWith("team/"))
    return badge(revision ? "Synced" : "Removed");
  const outcome = [verification, gate].find((name) => Object.hasOwn(OUTCOMES, name));
  return verdict === "pass" && outcome ? badge(...OUTCOMES[outcome]) : verdictBadge(verdict);
};

export const howToStart = (session) =>
  session.isTeam
    ? "Calls appear here once a developer has run `ledger-gate join` and works with a coding agent."
    : "Start a coding agent in a project, and its calls appear here.";

export const sessionLink = ({ session_id: id, developer }) =>
  link("activity/session", { id, developer });

// Ids give the order of arrival, and a laptop's records can arrive late.
export const oldestFirst = (one, other) => one.at - other.at || one.id - other.id;

export const toolName = (row) =>
  row.tool.replace(/^mcp__.+?__/, "") || (EVENTS[row.event] ?? row.event);
const withinRepo = (row) =>
  row.repo && row.subject.startsWith(`${row.repo}/`)
    ? row.subject.slice(row.repo.length + 1)
    : row.subject;
const canBeAllowed = (row, session) => !session.isTeam && row.verdict === row.detail.guard;

export function decisionColumns(session, origin) {
  const call = (row) =>
    h(
      "span.row",
      h("strong.keep.tool", visible(toolName(row))),
      line(withinRepo(row).slice(0, 300), "mono soft"),
    );
  const allow = (row) =>
    canBeAllowed(row, session) &&
    button("Allow…", () => proposeException(row), { kind: "compact" });
  const usual = session.isTeam
    ? { title: "Developer", cell: (row) => line(row.developer, "soft") }
    : { title: "Repository", cell: (row) => line(baseName(row.repo), "soft") };
  return [
    {
      title: "Time",
      cell: (row) => h("span.soft.figures.keep", when(row.at)),
      width: 112,
      class: "wide",
    },
    { title: "Verdict", cell: outcomeOf, width: 84 },
    { title: "Call", cell: call, opens: true },
    { title: "Client", cell: (row) => line(row.client, "soft"), width: 80, class: "roomy" },
    {
      title: "Rule",
      cell: (row) => line(row.rule, row.verdict === "pass" ? "soft" : ""),
      width: 170,
      class: "wide",
    },
    { width: 130, class: "roomy", ...(origin ?? usual) },
    { title: "Action", cell: allow, width: 84, class: "end wide", unnamed: true },
  ];
}

export async function showDecision(row, session) {
  const change = !session.isTeam && (await changeOf(row));
  const filter = (name, text = row[name]) =>
    row[name] && h("a", { href: link("activity", { [name]: row[name] }) }, visible(text));
  const details = Object.entries(row.detail).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const content = (close) => [
    row.subject && block("Subject", visible(row.subject)),
    row.event === "UserPromptSubmit" && soft("A prompt's text is never stored."),
    session.isTeam &&
      row.tool &&
      !row.subject &&
      soft("The command or path stays on the developer's laptop."),
    facts([
      ["Verdict", outcomeOf(row)],
      ["Answer", row.answer && capital(row.answer.replaceAll("-", " "))],
      ["Rule", filter("rule")],
      ["Reason", visible(row.reason)],
      ["Gate", row.gate !== row.rule && visible(row.gate)],
      ["Guard", row.guard !== row.rule && visible(row.guard)],
      ["Verification", row.verification !== row.rule && visible(row.verification)],
      ["Client", visible(row.client)],
      ["Time", moment(row.at)],
      [
        "Session",
        row.session_id && h("a", { href: sessionLink(row) }, visible(row.session_id)),
      ],
      ["Subagent", visible(row.agent_id)],
      ["Developer", filter("developer", [row.developer, row.team].filter(Boolean).join(" · "))],
      ["Repository", filter("repo")],
      ["Folder", row.cwd !== row.repo && visible(row.cwd)],
      ["Gate mode", row.mode],
      ["Decided in", row.microseconds > 0 && `${elapsed(row.microseconds)}, via ${row.via}`],
      ["Policy", row.policy_hash && h("code", row.policy_hash)],
    ]),
    details.length > 0 &&
      h(
        "details.help",
        h("summary", "The raw record"),
        details.map((text) => h("div.mono.soft.wrap", visible(text))),
      ),
    (change || canBeAllowed(row, session)) &&
      footer(
        h("span.push"),
        change && button("See changes or undo…", () => (close(), showChange(change.id))),
        canBeAllowed(row, session) &&
          button("Allow this call…", () => (close(), proposeException(row))),
      ),
  ];
  openDialog(visible(row.tool || toolName(row)), content, { broad: true });
}
