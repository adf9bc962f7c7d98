import { GOVERNANCE, get, post } from "../core/api.js";
import { PolicyFile } from "../core/policy-file.js";
import { collection } from "../ui/collection.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { refusal } from "../ui/form.js";
import { historyButton } from "../ui/history.js";
import {
  attempt,
  button,
  card,
  empty,
  heading,
  line,
  notice,
  prose,
  verdictBadge,
} from "../ui/parts.js";
import { table } from "../ui/table.js";
import { tester } from "../ui/tester.js";
import { backtestOf } from "./rules/backtest.js";
import { showExport } from "./rules/managed.js";
import { packsCard } from "./rules/packs.js";
import { CONDITION, syntaxPage } from "./rules/syntax.js";
import { SAMPLE_FIELDS, TESTER, tryDraft } from "./rules/trial.js";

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
    for (const exception of policy.exceptions ?? [])
      if (exception.rule === old) exception.rule = id;
    policy.disabledRules &&= policy.disabledRules.map((name) => (name === old ? id : name));
  },
  // A rule without a condition stops every call, which nobody should get by leaving a field empty.
  toForm: (rule) => ({ ...rule, everyCall: !rule.when?.trim() }),
  fromForm: ({ everyCall, sample, ...rule }) => {
    const hasCondition = Boolean(rule.when?.trim());
    if (!hasCondition && !everyCall)
      throw refusal("when", "Say which calls to stop, or switch on “Stop every call of the tool”");
    if (hasCondition && everyCall)
      throw refusal("everyCall", "Switch this off, or empty the condition");
    return rule;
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
    CONDITION,
    { name: "everyCall", label: "Stop every call of the tool", type: "switch" },
    { name: "reason", label: "Reason", hint: "Shown to the agent, and to you when you are asked." },
    {
      name: "instead",
      label: "What to do instead",
      hint: "A safe way forward keeps an agent from working around the rule.",
    },
    ...SAMPLE_FIELDS,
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
    CONDITION,
    { name: "reason", label: "Reason" },
    ...SAMPLE_FIELDS,
  ],
  fromForm: ({ sample, ...exception }) => exception,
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

const MOST_WARNINGS = 5;

/** What `ledger-gate policy validate` warns of, with each entry called by its name. */
function warningsOf(file) {
  const element = h(".stack.tight", { role: "group", "aria-label": "Warnings", hidden: true });
  file.watch((policy) =>
    attempt(async () => {
      const { warnings = [] } = await post(`${GOVERNANCE}/policy/validate`, policy);
      if (policy !== file.value) return;
      const named = (place, key, index) => {
        const kind = [RULES, EXCEPTIONS].find((one) => one.key === key);
        return kind ? `The ${kind.noun} “${policy[key][index].id}” may never apply` : place;
      };
      const texts = warnings.map((text) => text.replace(/^(\w+)\[(\d+)\][.\w]*/, named));
      if (texts.length > MOST_WARNINGS)
        texts.splice(MOST_WARNINGS, Infinity, "`ledger-gate policy validate` lists the others.");
      element.hidden = !texts.length;
      fill(
        element,
        texts.map((text) => notice("warn", text)),
      );
    }),
  );
  return element;
}

async function render(root, { part, session, signal }) {
  if (part === "syntax") return root.append(...syntaxPage());
  const [file, catalog] = await Promise.all([
    PolicyFile.open("policy.json", "policy", signal),
    get(`${GOVERNANCE}/rules`, {}, signal),
  ]);
  const preview = session.isTeam ? () => h("p.soft", prose(ON_THE_LAPTOP)) : backtestOf;
  const trials = [
    { label: "Try", show: tryDraft },
    { label: "Backtest", show: preview },
  ];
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
        warningsOf(file),
        teamRules.length > 0 &&
          card(
            { title: "Your team's rules", about: "Yours can add to them, and never loosen them." },
            table("Team rules", RULE_COLUMNS, teamRules),
          ),
        collection(file, { ...RULES, trials }),
        collection(file, { ...EXCEPTIONS, advice, trials }),
        packsCard(file, catalog),
      ),
      tester(TESTER, file, signal),
    ),
  );
}
