import { link, remember } from "../core/address.js";
import { ACTIVITY, get } from "../core/api.js";
import { afterEdits } from "../core/edits.js";
import { PERIODS, PERIOD_CHOICES, periodIn } from "../core/period.js";
import { every, latestOnly } from "../core/timers.js";
import { columnChart, ranking } from "../ui/charts.js";
import { fill, h } from "../ui/dom.js";
import { count, elapsed, percent } from "../ui/format.js";
import {
  body,
  card,
  empty,
  facts,
  failureIn,
  heading,
  line,
  segments,
  soft,
  stats,
  teamSelect,
} from "../ui/parts.js";
import { table } from "../ui/table.js";
import { bypassColumns, openBypass } from "./activity/bypasses.js";
import { howToStart } from "./activity/decision.js";
import { healthSlot } from "./overview/health.js";
import { reportTiles } from "./overview/report.js";

const VERDICTS = [
  ["fill-deny", "Denied"],
  ["fill-ask", "Asked"],
  ["fill-pass", "Passed"],
];

export default {
  path: "overview",
  title: "Overview",
  icon: "overview",
  key: "o",
  needs: ["guard", "verify"],
  render,
};

async function render(root, { parameters, session, signal }) {
  const view = { period: periodIn(parameters, "24h"), team: parameters.team };
  const content = h(".stack");
  const nextSignal = latestOnly(signal);
  const health = healthSlot(session, view, signal);
  let shown; // what is drawn for this view, which stays if a refresh fails

  async function load() {
    const starts = PERIODS[view.period].starts();
    const [since] = starts;
    const current = nextSignal();
    const data = await Promise.all([
      get(`${ACTIVITY}/summary`, { starts, team: view.team }, current),
      get(`${ACTIVITY}/bypasses`, { since, limit: 4, team: view.team }, current),
      !session.isTeam && get(`${ACTIVITY}/report`, { since }, current),
    ]).catch((error) => (shown ? Promise.reject(error) : failureIn(content, load)(error)));
    const loaded = JSON.stringify([view, data]);
    if (loaded === shown) return;
    shown = loaded;
    fill(content, tiles(session, view, health.element, ...data));
  }

  function change(changes) {
    remember(Object.assign(view, changes));
    shown = undefined;
    return Promise.all([load(), session.isTeam && health.load()]);
  }

  const [names] = await Promise.all([
    session.isTeam && get(`${ACTIVITY}/names`, {}, signal),
    load(),
    health.soon,
  ]);
  root.append(
    heading(
      "Overview",
      "What your agents did, and whether the gate is alive.",
      names && teamSelect(names.team, view.team, (team) => change({ team })),
      segments("Period", PERIOD_CHOICES, view.period, (period) => change({ period })),
    ),
    content,
  );
  afterEdits(signal, load);
  every(10000, signal, () => document.querySelector("dialog[open]") || load());
}

function tiles(session, view, health, summary, bypasses, report) {
  const period = PERIODS[view.period];
  const { verdicts, passes, bypassed } = summary;
  const total = verdicts.pass + verdicts.ask + verdicts.deny;
  const share = (calls) => (total ? `${percent(calls / total, 1)} of decisions` : "None yet");
  const figure = (label, value, note, filter) => ({
    label,
    value: count(value),
    note,
    href: link("activity", { ...view, judged: true, ...filter }),
  });
  const columns = (values) =>
    summary.steps.map((step) => ({
      name: period.name(step.start),
      tick: period.tick(step.start),
      values: values(step),
    }));
  return [
    stats([
      figure("Decisions", total, `In the last ${period.title}`),
      figure("Denied", verdicts.deny, share(verdicts.deny), { verdict: "deny" }),
      figure("Asked", verdicts.ask, share(verdicts.ask), { verdict: "ask" }),
      figure("Bypassed", bypassed, share(bypassed), { rule: "bypass", judged: false }),
    ]),
    h(".columns.aside.level.health-first", verdictsTile(session, total, columns), health),
    report && reportTiles(report, view, session),
    h(
      ".columns.three",
      rulesTile(summary.topRules, view),
      consultsTile(passes, columns),
      latencyTile(summary.timings),
    ),
    bypassesTile(session, bypasses, view),
  ];
}

const verdictsTile = (session, total, columns) =>
  card(
    { title: "Verdicts over time", about: "Tool calls and prompts" },
    total
      ? body(
          columnChart(
            "Verdicts",
            VERDICTS,
            columns(({ verdicts }) => [verdicts.deny, verdicts.ask, verdicts.pass]),
          ),
        )
      : empty(
          "activity",
          "No decisions in this period",
          `${howToStart(session)} \`ledger-gate demo\` shows the console with sample data.`,
        ),
  );

function rulesTile(rules, view) {
  const item = ({ rule, verdict, calls }) => ({
    label: [line(rule, "mono"), h("span.soft.small", verdict)],
    value: calls,
    tone: `fill-${verdict}`,
    href: link("activity", { ...view, decided_by: rule, verdict }),
  });
  return card(
    { title: "Top rules", about: "By calls, prompts and turns stopped" },
    rules.length
      ? body(ranking(rules.map(item)))
      : empty(
          "stop",
          "Nothing was stopped",
          "The rules that deny or ask most often are ranked here.",
        ),
  );
}

function consultsTile(passes, columns) {
  const about = { title: "Consults", about: "Questions put to the ledger" };
  const forAgent = (passes.release ?? 0) + (passes.assisted ?? 0);
  if (!passes.consult && !forAgent) {
    return card(
      about,
      empty("search", "No consults yet", "Agents call `query_ledger` before they touch code."),
    );
  }
  const perConsult = passes.consult ? ((passes.consulted ?? 0) / passes.consult).toFixed(1) : "";
  return card(
    about,
    body(
      columnChart(
        "Consults",
        [["fill-accent", "Consults"]],
        columns((step) => [step.consults]),
        { low: true, ticks: 3 },
      ),
      facts(
        [
          ["Calls per consult", perConsult],
          ["Consulted for the agent", count(forAgent)],
          [
            "Ledger did not answer",
            count((passes["consult-failed"] ?? 0) + (passes["ledger-down"] ?? 0)),
          ],
        ],
        "spread",
      ),
    ),
  );
}

function latencyTile(timings) {
  const about = { title: "Hook latency", about: "Time to decide a tool call, without start-up" };
  if (!timings.length)
    return card(
      about,
      empty("clock", "No calls were timed", "Each tool call is timed as it is decided."),
    );
  const total = timings.reduce((sum, timing) => sum + timing.calls, 0);
  const quantile = (share) => {
    let seen = 0;
    return `≤ ${elapsed(timings.find((timing) => (seen += timing.calls) >= total * share).upTo)}`;
  };
  const columns = timings.map(({ upTo, calls }) => ({
    name: `up to ${elapsed(upTo)}`,
    tick: elapsed(upTo),
    values: [calls],
  }));
  return card(
    about,
    body(
      columnChart("Calls by time taken", [["fill-pass", "Calls"]], columns, {
        low: true,
        ticks: 3,
      }),
      facts(
        [
          ["Median", quantile(0.5)],
          ["95th percentile", quantile(0.95)],
          ["99th percentile", quantile(0.99)],
        ],
        "spread",
      ),
    ),
  );
}

function bypassesTile(session, groups, view) {
  const review =
    groups.length > 0 && h("a.button", { href: link("activity/bypasses", view) }, "Review all");
  const nothing = body(soft("Nobody skipped the gate in this period."));
  return card(
    { title: "Recent bypasses", actions: review },
    groups.length
      ? table("Bypasses", bypassColumns(session, 1), groups, { onOpen: openBypass })
      : nothing,
  );
}
