import { link, remember } from "../core/address.js";
import { get } from "../core/api.js";
import { latestOnly } from "../core/timers.js";
import { fill, h } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";
import { badge, card, empty, heading, line, segments, soft } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { needAttention } from "./fleet.js";

const PERIODS = [
  ["24", "24 hours"],
  ["168", "7 days"],
  ["720", "30 days"],
];

export default { path: "teams", title: "Teams", icon: "people", group: "Manage", render };

async function render(root, { parameters, signal }) {
  const first = PERIODS.some(([hours]) => hours === parameters.hours) ? parameters.hours : "168";
  const content = h("div");
  const nextSignal = latestOnly(signal);

  async function load(hours) {
    const teams = await get("/api/admin/team/teams", { hours }, nextSignal());
    const advice = "A developer belongs to the team that their token names.";
    fill(
      content,
      teams.length ? table("Teams", COLUMNS, teams) : empty("people", "No teams yet", advice),
    );
  }

  function change(hours) {
    remember({ hours });
    return load(hours);
  }

  await load(first);
  const about = "Activity, bypasses and verified work, pooled by team.";
  root.append(
    heading("Teams", about, segments("Period", PERIODS, first, change)),
    card({ title: "By team", about: "A count leads to the decisions behind it." }, content),
  );
}

const counting = (title, field, filter, classes = "wide") => ({
  title,
  width: 88,
  class: `end ${classes}`,
  cell: (row) =>
    row[field] && row.team
      ? h("a", { href: link("activity", { team: row.team, ...filter }) }, count(row[field]))
      : soft(count(row[field])),
});

function laptopsOf({ team, laptops }) {
  const [all, troubled] = [
    Object.values(laptops).reduce((sum, some) => sum + some, 0),
    needAttention(laptops),
  ];
  return h(
    "a.row",
    { href: link("fleet", { team }) },
    count(all),
    troubled > 0 && badge(`${troubled} to look at`, "bad"),
  );
}

function contractsOf({ contracts_passed: passed, contracts_failed: failed }) {
  return passed + failed
    ? `${percent(passed / (passed + failed))} of ${count(passed + failed)}`
    : soft("none");
}

const COLUMNS = [
  { title: "Team", cell: ({ team }) => (team ? line(team) : soft("No team")) },
  { title: "Laptops", width: 150, class: "wide", cell: laptopsOf },
  counting("Tool calls", "calls", {}, ""),
  counting("Consults", "consults", { rule: "consult" }, "roomy"),
  counting("Denied", "denied", { verdict: "deny" }),
  counting("Asked", "asked", { verdict: "ask" }, "roomy"),
  counting("Bypassed", "bypassed", { rule: "bypass" }, ""),
  { title: "Contracts met", width: 128, class: "end roomy", cell: contractsOf },
];
