import { GOVERNANCE, get, post } from "../core/api.js";
import { PolicyFile } from "../core/policy-file.js";
import { collection } from "../ui/collection.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { historyButton } from "../ui/history.js";
import {
  badge,
  button,
  card,
  empty,
  heading,
  line,
  marked,
  prose,
  soft,
  verdictBadge,
} from "../ui/parts.js";
import { table } from "../ui/table.js";
import { tester } from "../ui/tester.js";
import { backtestOf } from "./rules/backtest.js";
import { showExport } from "./rules/managed.js";
import { packsCard } from "./rules/packs.js";

const CONDITION =
  "Such as `runs('git push') and branch == 'main'`, `cmd ~= 'text'` or `path glob '*.pem'`.";
const ON_THE_LAPTOP =
  "Commands stay on each laptop, so a team server has none to replay. Run `ledger-gate policy backtest` there.";

const RULE_COLUMNS = [
  {
    title: "Rule",
    opens: true,
    cell: (rule) => [h("strong", line(rule.id)), line(rule.when || "every call", "mono soft")],
  },
  { title: "Tool", cell: (rule) => line(rule.tool ?? "*", "soft"), width: 110, class: "wide" },
  { title: "Verdict", cell: (rule) => verdictBadge(rule.decision ?? "deny"), width: 66 },
];

const RULES = {
  key: "blockedActions",
  noun: "rule",
  title: "Rules",
  about: "Checked before every tool call. A denial beats a question.",
  picture: "stop",
  advice: "The built-in packs still apply. Add a rule for what is particular to your work.",
  broad: true,
  blank: { tool: "Bash" },
  offList: "disabledRules",
  onRename: (policy, old, id) => {
    for (const exception of policy.exceptions ?? []) if (exception.rule === old) exception.rule = id;
    policy.disabledRules &&= policy.disabledRules.map((name) => (name === old ? id : name));
  },
  columns: RULE_COLUMNS,
  fields: [
    { name: "id", label: "Name", width: "third", mono: true, placeholder: "no-prod-deploy" },
    {
      name: "tool",
      label: "Tool",
      width: "third",
      mono: true,
      fallback: "*",
      hint: "`*` for any tool",
    },
    {
      name: "decision",
      label: "Verdict",
      width: "third",
      type: "choice",
      fallback: "deny",
      options: [
        ["deny", "Deny"],
        ["defer", "Ask the user"],
      ],
    },
    {
      name: "when",
      label: "When",
      rows: 2,
      mono: true,
      hint: `${CONDITION} Left empty, it stops every call of the tool.`,
    },
    { name: "reason", label: "Reason", hint: "Shown to the agent, and to you when you are asked." },
    {
      name: "instead",
      label: "What to do instead",
      hint: "A safe way forward keeps an agent from working around the rule.",
    },
  ],
};

// A fingerprint says nothing to a reader, so the reason describes its call.
const coverage = ({ when, reason }) => (/^call_fingerprint == '\w+'$/.test(when) && reason) || when;

const EXCEPTIONS = {
  key: "exceptions",
  noun: "exception",
  title: "Exceptions",
  about: "Each lifts one rule, for the calls that it describes.",
  picture: "check",
  advice: "When a call is stopped wrongly, choose Allow beside it in Activity.",
  broad: true,
  columns: [
    {
      title: "Exception",
      opens: true,
      cell: (entry) => [h("strong", line(entry.id)), line(coverage(entry), "mono soft")],
    },
    { title: "Lifts", cell: (entry) => line(entry.rule, "soft"), width: 176, class: "wide" },
  ],
  fields: [
    { name: "id", label: "Name", width: "half", mono: true },
    { name: "rule", label: "Rule to lift", width: "half", mono: true },
    { name: "when", label: "When", rows: 2, mono: true, hint: CONDITION },
    { name: "reason", label: "Reason" },
  ],
};

const TESTER = {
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
  ask: async (call, signal) =>
    call.text &&
    call.tool &&
    judgement(call.text, await post(`${GOVERNANCE}/test-action`, call, signal)),
};

export default {
  path: "not-allowed",
  title: "Not allowed",
  icon: "stop",
  group: "Govern",
  key: "n",
  needs: ["guard"],
  render,
};

async function render(root, { session, signal }) {
  const [file, catalog] = await Promise.all([
    PolicyFile.open("policy.json", "policy", signal),
    get(`${GOVERNANCE}/rules`, {}, signal),
  ]);
  const preview = session.isTeam ? () => h("p.soft", prose(ON_THE_LAPTOP)) : backtestOf;
  const backtest = async () => {
    const found = session.isTeam
      ? empty("laptop", "Backtests run on the laptop", ON_THE_LAPTOP)
      : await backtestOf(file.value);
    openDialog("The policy in force, against what was decided", () => found, { broad: true });
  };
  const teamRules = catalog.rules
    .filter((rule) => rule.layer === "team")
    .map((rule) => ({ ...rule, tool: rule.applies_to }));
  const advice = session.isTeam
    ? "Commands stay on each laptop, so write exceptions here, or add one that a developer sends you."
    : EXCEPTIONS.advice;
  root.append(
    heading(
      "Not allowed",
      "The calls that are denied, or that need your approval.",
      button("Backtest", backtest),
      button("Managed settings", () => showExport(session), { picture: "download" }),
      historyButton(file),
    ),
    h(
      ".columns.aside",
      h(
        ".stack",
        teamRules.length > 0 &&
          card(
            { title: "Your team's rules", about: "Yours can add to them, and never loosen them." },
            table("Team rules", RULE_COLUMNS, teamRules),
          ),
        collection(file, { ...RULES, preview }),
        collection(file, { ...EXCEPTIONS, advice, preview }),
        packsCard(file, catalog),
      ),
      tester(TESTER, file, signal),
    ),
  );
}

function judgement(text, { decision, matches }) {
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
    matches.length > 0 && h("ul.list", matches.slice(0, 5).map(entry)),
  ];
}
