// One session from its start, with a lane for each subagent.

import { link } from "../../core/address.js";
import { ACTIVITY, get } from "../../core/api.js";
import { lane, legend } from "../../ui/charts.js";
import { fill, h } from "../../ui/dom.js";
import {
  baseName,
  clock,
  count,
  dayAndHour,
  duration,
  plural,
  shortId,
  visible,
} from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { body, card, empty, heading, line, select } from "../../ui/parts.js";
import { shortTable } from "../../ui/table.js";
import { changesCard } from "./changes.js";
import { decisionColumns, oldestFirst, showDecision, toolName } from "./decision.js";

const MOST = 1000;
const FILLS = [
  ["fill-pass", "Passed"],
  ["fill-ask", "Asked"],
  ["fill-deny", "Denied"],
];

const agentName = (id) => (id ? `Subagent ${visible(shortId(id))}` : "Main agent");

export async function renderTimeline(root, { parameters, session, signal }) {
  const { id = "" } = parameters;
  // Laptops choose the ids, and one can change hands within a session.
  const whose = { session_id: id, developer: session.isTeam && parameters.developer };
  const { rows, isCut } = await wholeSession(whose, signal);
  const title = `Session ${visible(shortId(id))}`;
  const back = h("a.button", { href: link("activity/sessions") }, "All sessions");
  if (!rows.length) {
    return root.append(
      heading(title, "", back),
      card(
        {},
        empty("search", "No such session", "Its decisions may be older than the journal keeps."),
      ),
    );
  }
  const [first, last] = [rows[0], rows.at(-1)];
  const agents = Map.groupBy(rows, (row) => row.agent_id);
  const about = [
    baseName(rows.find((row) => row.repo)?.repo ?? ""),
    first.developer,
    dayAndHour(first.at),
    duration(last.at - first.at),
  ];
  const origin = {
    title: "Agent",
    cell: (row) =>
      h("span.row.soft", row.agent_id && icon("branch"), line(shortId(row.agent_id) || "main")),
  };
  const list = h("div");
  const draw = (shown) =>
    fill(
      list,
      shortTable(
        "Events",
        decisionColumns(session, origin),
        shown,
        { onOpen: (row) => showDecision(row, session) },
        100,
      ),
    );
  const choices = [
    ["*", "All agents"],
    ...[...agents.keys()].map((agent) => [agent, agentName(agent)]),
  ];
  const chooser =
    agents.size > 1 && select("Agent", choices, "*", (agent) => draw(agents.get(agent) ?? rows));
  const extent = isCut
    ? `The newest ${count(rows.length)}, oldest first`
    : `${plural(rows.length, "event")}, oldest first`;
  const older = isCut && h("a.button", { href: link("activity", whose) }, "See all");
  const changes = session.isTeam ? "" : await changesCard(id, signal);
  draw(rows);
  root.append(
    heading(title, visible(about.filter(Boolean).join(" · ")), back),
    card(
      {
        title: "Timeline",
        about: `${clock(first.at)} to ${clock(last.at)}`,
        actions: legend(FILLS),
      },
      body(lanes(agents, first.at, last.at)),
    ),
    changes,
    card({ title: "Events", about: extent, actions: [chooser, older] }, list),
  );
}

async function wholeSession(whose, signal) {
  const rows = [];
  let before = whose.session_id ? 0 : null;
  while (before !== null && rows.length < MOST) {
    const page = await get(
      `${ACTIVITY}/decisions`,
      { ...whose, before, limit: MOST - rows.length },
      signal,
    );
    rows.push(...page.decisions);
    before = page.older;
  }
  return {
    rows: rows.sort(oldestFirst),
    isCut: before !== null,
  };
}

function lanes(agents, start, end) {
  const tick = (row) => ({
    kind: "tick",
    from: 0.01 + (0.98 * (row.at - start)) / (end - start || 1),
    tone: { deny: "fill-deny", ask: "fill-ask" }[row.verdict] ?? "fill-pass",
    title: `${clock(row.at)} ${toolName(row)} ${row.rule}`,
  });
  const drawn = [...agents].map(([agent, rows]) => [
    h("span.row", agent && icon("branch"), line(agentName(agent))),
    lane(`${agentName(agent)}: ${plural(rows.length, "event")}`, rows.map(tick)),
    h("span.soft.figures", count(rows.length)),
  ]);
  return h(".lanes", drawn);
}
