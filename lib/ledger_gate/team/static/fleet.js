import { link, remember } from "../core/address.js";
import { get, request } from "../core/api.js";
import { every } from "../core/timers.js";
import { footer, openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { ago, capital, count, moment, plural, visible } from "../ui/format.js";
import {
  badge,
  button,
  card,
  dot,
  empty,
  facts,
  heading,
  line,
  notice,
  select,
  soft,
  stats,
} from "../ui/parts.js";
import { table } from "../ui/table.js";

const STATES = {
  SILENT: [
    "bad",
    "Its agents worked, and the gate gave no verdicts. Run `ledger-gate doctor` on it.",
  ],
  "hooks off": [
    "bad",
    "Its hooks are missing or switched off, so calls there are not judged. Run `ledger-gate doctor` on it.",
  ],
  uninstalled: [
    "bad",
    "ledger-gate was removed from it. Have it installed again, revoke its token, or forget it.",
  ],
  degraded: ["warn", "Something on it is broken. `ledger-gate status` there gives the cause."],
  missing: [
    "warn",
    "It has not reported for days. Either no agent has worked there, it cannot reach this server, or its hooks are gone and calls go unjudged. Run `ledger-gate doctor` on it.",
  ],
  offline: [
    "plain",
    "It is asleep, off the network, or has run no hook since a restart. Until it reports, nothing shows that its hooks work.",
  ],
  "not joined": ["plain", "This developer has a token, and has not run `ledger-gate join`."],
  left: ["warn", "It has left the team, and its token is still valid."],
  healthy: ["good", "Its agents' calls get verdicts."],
  idle: ["good", "It is in touch, and no agent has worked on it in the last hour."],
  revoked: ["plain", "Its token was revoked, so it neither reports nor gets new policy."],
};
const GROUPS = {
  attention: {
    label: "Need attention",
    note: "Not judging, degraded, missing",
    states: ["SILENT", "hooks off", "uninstalled", "degraded", "missing"],
  },
  online: { label: "In touch", note: "Healthy or idle", states: ["healthy", "idle"] },
  offline: { label: "Offline", note: "Not heard from, for under 3 days", states: ["offline"] },
  outside: {
    label: "Not enrolled",
    note: "Not joined, left or revoked",
    states: ["not joined", "left", "revoked"],
  },
};
const FLEET = "/api/admin/team/fleet";
const MOST_ROWS = 300;
export const NO_TEAM = " "; // names are trimmed, so no team has this one

const FILTERS = {
  ...GROUPS,
  joined: {
    label: "Joined",
    states: [GROUPS.attention, GROUPS.online, GROUPS.offline].flatMap(({ states }) => states),
  },
};

/** How many laptops a filter of Fleet shows, from their numbers by state. */
export const shownBy = (filter, states) =>
  FILTERS[filter].states.reduce((sum, state) => sum + (states[state] ?? 0), 0);

export default { path: "fleet", title: "Fleet", icon: "laptop", group: "Manage", key: "f", render };

async function render(root, { parameters, signal }) {
  const view = { team: parameters.team, show: parameters.show, text: parameters.text };
  const [figures, list] = [h("div"), h("div")];
  let fleet = await get(FLEET, {}, signal);

  function draw() {
    const ofTeam = fleet.laptops.filter(({ team }) => !view.team || team === view.team.trim());
    const group = Object.hasOwn(FILTERS, view.show) && FILTERS[view.show];
    const text = (view.text ?? "").trim().toLowerCase();
    const isWanted = ({ state, developer, name, clients }) =>
      (!group || group.states.includes(state)) &&
      `${developer} ${name} ${clients}`.toLowerCase().includes(text);
    fill(figures, totals(ofTeam, view.team));
    fill(list, listing(fleet, ofTeam.filter(isWanted), forget));
  }

  async function forget({ id }) {
    await request("DELETE", `${FLEET}/${id}`);
    fleet = await get(FLEET, {}, signal);
    draw();
  }

  function change(changes) {
    remember(Object.assign(view, changes));
    draw();
  }

  const teams = [...new Set(fleet.laptops.map(({ team }) => team))]
    .sort()
    .map((team) => (team ? [team, team] : [NO_TEAM, "No team"]));
  const groups = Object.entries(FILTERS).map(([name, { label }]) => [name, label]);
  const oninput = ({ target }) => change({ text: target.value });
  const toolbar = h(
    ".toolbar.row.flow",
    h("input", {
      type: "search",
      "aria-label": "Search",
      placeholder: "Developer, laptop or client",
      value: view.text,
      oninput,
    }),
    select("State", [["", "All states"], ...groups], view.show, (show) => change({ show })),
    select("Team", [["", "All teams"], ...teams], view.team, (team) => change({ team })),
  );
  draw();
  root.append(
    heading("Fleet", "Each laptop's health, version and policy, the worst first."),
    figures,
    card({}, toolbar, list),
  );
  every(10000, signal, async () => {
    fleet = await get(FLEET, {}, signal);
    if (!figures.contains(document.activeElement)) draw();
  });
}

const totals = (laptops, team) =>
  stats(
    Object.entries(GROUPS).map(([show, { label, note, states }]) => {
      const value = count(laptops.filter((laptop) => states.includes(laptop.state)).length);
      return { label, note, value, href: link("fleet", { team, show }) };
    }),
  );

function listing(fleet, laptops, forget) {
  if (!fleet.laptops.length) {
    const advice =
      "Create a token for each developer, who then runs `ledger-gate join` with this server's address.";
    return empty(
      "laptop",
      "No laptop has joined yet",
      advice,
      h("a.button", { href: link("tokens") }, "Go to Tokens"),
    );
  }
  if (!laptops.length)
    return empty("search", "No laptop matches", "Change the filters to see more.");
  const columns = [
    { title: "State", width: 112, cell: ({ state }) => stateOf(state) },
    { title: "Developer", opens: true, cell: ({ developer }) => line(developer) },
    { title: "Laptop", class: "wide", cell: ({ name }) => line(name, "soft") },
    { title: "Team", width: 100, class: "roomy", cell: ({ team }) => line(team, "soft") },
    {
      title: "Clients",
      width: 110,
      class: "roomy",
      cell: ({ clients }) => line(clients.join(", "), "soft"),
    },
    {
      title: "Notes",
      width: 190,
      class: "roomy",
      cell: ({ notes }) => line(capital(notes.join("; "))),
    },
    {
      title: "Version",
      width: 72,
      class: "wide",
      cell: ({ version }) => line(version, "mono soft"),
    },
    { title: "Policy", width: 84, class: "wide", cell: policyOf },
    {
      title: "Heard",
      width: 104,
      class: "end",
      cell: (laptop) => soft(laptop.heard_at ? ago(laptop.heard_at) : "never"),
    },
  ];
  const onOpen = (laptop) => showDetails(laptop, forget);
  const hidden = laptops.length - MOST_ROWS;
  return [
    table("Laptops", columns, laptops.slice(0, MOST_ROWS), { onOpen }),
    hidden > 0 && h("footer", `${plural(hidden, "more laptop")}. Search or filter to see them.`),
  ];
}

function stateOf(state) {
  const [[tone], word] = [STATES[state], capital(state.toLowerCase())];
  return GROUPS.attention.states.includes(state)
    ? badge(word, tone)
    : h("span.row", dot(tone), word);
}

function policyOf(laptop) {
  if (!laptop.heard_at) return "";
  return laptop.is_up_to_date
    ? line(laptop.policy_revision.slice(0, 8), "mono soft")
    : badge("Behind", "warn");
}

function showDetails(laptop, forget) {
  const { developer, counts, heard_at: heard } = laptop;
  const [tone, meaning] = STATES[laptop.state];
  const canForget = heard && !GROUPS.online.states.includes(laptop.state);
  openDialog(visible(developer), (close) => [
    notice(tone === "plain" ? "info" : tone, meaning),
    laptop.notes.length > 0 &&
      h(
        "ul.list",
        laptop.notes.map((note) => h("li.wrap", capital(visible(note)))),
      ),
    facts([
      ["Laptop", visible(laptop.name)],
      ["Team", laptop.team],
      ["Last heard", heard && moment(heard)],
      ["Version", visible(laptop.version)],
      ["Policy", visible(laptop.policy_revision)],
      ...Object.entries(laptop.switches).map(([name, on]) => [
        capital(name),
        heard && (on ? "On" : "Off"),
      ]),
      ["Clients", visible(laptop.clients.join(", "))],
      ["Gate mode", visible(laptop.mode)],
      [
        "Its last hour",
        counts &&
          `${plural(counts.sessions, "session")}, ${plural(counts.verdicts, "verdict")}, ${plural(counts.denials, "denial")}`,
      ],
    ]),
    canForget && soft("Forgetting it keeps its records. It is listed again if it syncs."),
    footer(
      h("a.button", { href: link("activity", { developer }) }, "Show activity"),
      canForget && button("Forget", () => forget(laptop).then(close), { kind: "push" }),
    ),
  ]);
}
