import { GOVERNANCE, post } from "../../core/api.js";
import { h } from "../../ui/dom.js";
import { count, plural } from "../../ui/format.js";
import { line, notice, soft, verdictBadge } from "../../ui/parts.js";
import { shortTable } from "../../ui/table.js";

const SHOWN = 20;
const NOT_ONLY_POLICY =
  "Calls are judged on today's files, outside their session, so a verdict can differ though its rule did not change.";

const COLUMNS = [
  {
    title: "Call",
    cell: (change) => [
      h(
        "span.row",
        h("strong.keep.tool.wide", change.tool),
        line(change.subject.slice(0, 300), "mono"),
      ),
      change.cwd && line(`in ${change.cwd}`, "soft small"),
    ],
  },
  {
    title: "Change",
    cell: (change) =>
      h("span.row", verdictBadge(change.before), soft("→"), verdictBadge(change.after)),
    width: 130,
  },
  { title: "Calls", cell: (change) => count(change.calls), width: 60, class: "end wide" },
];

export const backtestOf = async (policy) =>
  backtestView(await post(`${GOVERNANCE}/policy/backtest`, policy));

export function backtestView(found) {
  const { calls, changed, changes, baseline, truncated, untested_rules: untested } = found;
  const among = `${truncated ? "the newest " : ""}${plural(calls, "recorded call")}`;
  const outcome = changed
    ? `${count(changed)} of ${among} would get another verdict.`
    : `No verdict would change among ${among}.`;
  return h(
    ".stack.tight",
    h("h3", "Backtest"),
    h("p.soft", calls ? outcome : "No calls are recorded yet, so there is nothing to try this on."),
    changed > 0 && baseline === "recorded verdicts" && h("p.soft", NOT_ONLY_POLICY),
    changes.length > 0 && h(".card", shortTable("Changed verdicts", COLUMNS, changes, {}, SHOWN)),
    untested.length > 0 &&
      notice(
        "warn",
        `Not tried, as they read input that is never recorded: ${untested.join(", ")}.`,
      ),
  );
}
