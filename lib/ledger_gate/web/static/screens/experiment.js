import { get } from "../core/api.js";
import { every } from "../core/timers.js";
import { lane, legend } from "../ui/charts.js";
import { fill, h } from "../ui/dom.js";
import { capital, count, day, percent, plural, visible } from "../ui/format.js";
import { badge, body, card, empty, heading, notice, soft, stats } from "../ui/parts.js";

const ARMS = { A: "hard", B: "first-touch", C: "advisory with a map" };
const OUTCOMES = {
  tree_search_named: [
    "Searches after a consult",
    "Tree-wide searches for what the ledger just gave. Lower is better.",
  ],
  denials: ["Denials", "Calls that the gate turned back. Lower is better."],
  edits: ["Edits", "The measure of throughput. It must not fall."],
  ledger_share: ["The ledger's share", "Of all the characters in tool results. It must fall."],
  tree_search_after_read: ["Searches after a read", "The control, which no arm should move."],
};
const FINDINGS = { met: "good", unclear: "warn", failed: "bad" };
const SHAM_DAYS = 7;
const WIDEST_RATIO = 4;

export default {
  path: "experiment",
  title: "Experiment",
  icon: "flask",
  group: "Verify",
  key: "e",
  render,
};

async function render(root, { signal }) {
  const view = h("div");
  const draw = async () => fill(view, reportView(await get("/api/admin/experiment", {}, signal)));
  await draw();
  every(30000, signal, draw);
  root.append(
    heading("Experiment", "Whether a gentler gate would serve you as well as the hard one."),
    view,
  );
}

export function reportView(report) {
  if (!report) {
    const advice =
      "`ledger-gate experiment start` draws each session into one of three gate modes. A first week in which all run hard measures the noise.";
    return card({}, empty("flask", "No experiment has been run", advice));
  }
  const hasSessions = (arms) => Object.values(arms).some((arm) => arm.sessions);
  const isSham =
    !hasSessions(report.arms) && (report.day < SHAM_DAYS || hasSessions(report.sham_arms));
  const arms = isSham ? report.sham_arms : report.arms;
  const arm = ([name, { sessions, active_hours: hours }]) => ({
    label: `${name} · ${isSham ? "hard, as a sham" : ARMS[name]}`,
    value: count(sessions),
    note: `${sessions === 1 ? "session" : "sessions"}, ${count(Number(hours.toFixed(1)))} active hours`,
  });
  const changes = report.changes.map((change) => `${visible(change.name)} (${day(change.at)})`);
  const changed = [...new Set(changes)].slice(0, 5).join(", ");
  return h(
    ".stack",
    decision(report),
    changed && notice("warn", `Changed while it ran, which may blur the comparison: ${changed}.`),
    stats(Object.entries(arms).map(arm)),
    h(
      ".columns",
      Object.keys(OUTCOMES).map((outcome) => outcomeCard(outcome, arms, report, isSham)),
      key(report),
    ),
  );
}

const dates = ({ earliest, latest }) =>
  earliest === latest
    ? `on ${day(latest)}`
    : `on ${day(earliest)} at the earliest, and ${day(latest)} at the latest`;

function decision({ state, conclusion, reason, day: days, left_out: leftOut, read_out: readOut }) {
  const isRunning = state.startsWith("A/");
  const named = conclusion.replace(/^adopt ([BC])$/, (text, arm) => `${text}: ${ARMS[arm]}`);
  const left = Object.values(leftOut).reduce((sum, sessions) => sum + sessions, 0);
  return card(
    {
      title: "Decision",
      actions: [
        soft(isRunning ? `Day ${days + 1}` : `After ${plural(days, "day")}`),
        badge(capital(state), isRunning ? "info" : "plain"),
      ],
    },
    body(
      h(
        "div",
        h("b.big", isRunning ? "Too early to say" : capital(named)),
        h(
          "p.soft",
          `${capital(reason)}.`,
          left > 0 && ` ${plural(left, "session")} left out for a mode or a bypass of their own.`,
        ),
        readOut && h("p", `Read-out ${dates(readOut)}.`),
      ),
    ),
  );
}

/** The place of a ratio on a scale of logarithms, on which 1 is the middle. */
const place = (ratio) =>
  Math.min(1, Math.max(0, 0.5 + Math.log(ratio) / Math.log(WIDEST_RATIO) / 2));

function outcomeCard(outcome, arms, report, isSham) {
  const [title, about] = OUTCOMES[outcome];
  const floor = report.noise_floor[outcome];
  const rate = ({ value }) =>
    value === null
      ? "no data"
      : outcome === "ledger_share"
        ? percent(value, 1)
        : `${value.toFixed(2)} an hour`;
  const row = (name) => {
    const {
      ratio_to_a: { value, low, high },
      finding,
    } = arms[name].outcomes[outcome];
    const tone = isSham ? "info" : (FINDINGS[finding] ?? "info");
    const text =
      value === null
        ? "no ratio"
        : `×${value.toFixed(2)} (${low.toFixed(2)}–${high?.toFixed(2) ?? "∞"})`;
    const marks = [
      floor && { kind: "band", from: place(1 / floor), to: place(floor) },
      { kind: "zero", from: 0.5 },
      value !== null && { kind: "span", from: place(low), to: place(high ?? Infinity), tone },
      value !== null && { kind: "estimate", from: place(value), tone },
    ];
    const verdict = !isSham && finding && h("span.toned", { class: tone }, ` ${finding}`);
    return [
      h("strong", name),
      lane(`${name} against A: ${text}`, marks.filter(Boolean)),
      h("span.figures.small.reading", text, verdict),
    ];
  };
  const rates = Object.entries(arms)
    .map(([name, arm]) => `${name} ${rate(arm.outcomes[outcome].rate)}`)
    .join(" · ");
  return card({ title, about }, body(h(".lanes", ["B", "C"].map(row))), h("footer.figures", rates));
}

const key = ({ plan, confidence }) =>
  card(
    { title: "How to read this" },
    body(
      h(
        "p.soft",
        `Each arm is shown as a multiple of A, from ¼ to 4, with its ${percent(confidence, 1).replace(".0", "")} interval. `,
        "The grey band is the noise floor: how far arms differed in the first week, when all ran hard. ",
        `An arm is adopted if it is no more than ×${plan.margin} worse on the first three, and the ledger's share falls.`,
      ),
      legend([
        ["good", "Condition met"],
        ["warn", "Unclear"],
        ["bad", "Failed"],
      ]),
    ),
  );
