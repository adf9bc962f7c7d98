import { link, remember } from "../core/address.js";
import { get } from "../core/api.js";
import { PERIOD_CHOICES, periodIn, sinceOf } from "../core/period.js";
import { latestOnly } from "../core/timers.js";
import { fill, h } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";
import { badge, card, empty, failureIn, heading, line, segments, soft } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { NO_TEAM, shownBy } from "./fleet.js";

export default { path: "teams", title: "Teams", icon: "people", group: "Manage", render };

async function render(root, { parameters, signal }) {
  const first = periodIn(parameters, "7d");
  const content = h("div");
  const nextSignal = latestOnly(signal);

  async function load(period) {
    const teams = await get("/api/admin/team/teams", { since: sinceOf(period) }, nextSignal());
    const advice = "A developer belongs to the team that their token names.";
    fill(
      content,
      teams.length
        ? table("Teams", columns(period), teams)
        : empty("people", "No teams yet", advice),
    );
  }

  function change(period) {
    remember({ period });
    return load(period).catch(failureIn(content, () => change(period)));
  }

  await load(first);
  const about = "Activity, bypasses and verified work, pooled by team.";
  root.append(
    heading("Teams", about, segments("Period", PERIOD_CHOICES, first, change)),
    card({ title: "By team", about: "A count leads to the decisions behind it." }, content),
  );
}

const counting = (title, field, filter, classes = "wide") => ({
  title,
  width: 88,
  class: `end ${classes}`,
  cell: ({ team, [field]: calls }) =>
    calls
      ? h("a", { href: link("activity", { team, no_team: !team, ...filter }) }, count(calls))
      : soft(count(calls)),
});

function laptopsOf({ team, laptops }) {
  const [all, troubled] = [shownBy("joined", laptops), shownBy("attention", laptops)];
  const linked = (show, text) =>
    h("a", { href: link("fleet", { team: team || NO_TEAM, show }) }, text);
  return h(
    "span.row",
    linked("joined", count(all)),
    troubled > 0 && linked("attention", badge(`${troubled} to look at`, "bad")),
  );
}

function contractsOf({ contracts_passed: passed, contracts_failed: failed }) {
  return passed + failed
    ? `${percent(passed / (passed + failed))} of ${count(passed + failed)}`
    : soft("none");
}

const columns = (period) => [
  { title: "Team", cell: ({ team }) => (team ? line(team) : soft("No team")) },
  { title: "Laptops", width: 150, class: "wide", cell: laptopsOf },
  counting("Decisions", "calls", { period, judged: true }, ""),
  counting("Consults", "consults", { period, rule: "consult" }, "roomy"),
  counting("Denied", "denied", { period, judged: true, verdict: "deny" }),
  counting("Asked", "asked", { period, judged: true, verdict: "ask" }, "roomy"),
  counting("Bypassed", "bypassed", { period, rule: "bypass" }, ""),
  { title: "Contracts met", width: 128, class: "end roomy", cell: contractsOf },
];
