import { ACTIVITY, get } from "../../core/api.js";
import { h } from "../../ui/dom.js";
import { ago, baseName, count, duration, shortId } from "../../ui/format.js";
import { card, empty, line, soft } from "../../ui/parts.js";
import { PagedTable } from "../../ui/table.js";
import { howToStart, sessionLink } from "./decision.js";
import { chipBar } from "./filters.js";

const toned = (calls, tone) => (calls ? h("span.toned", { class: tone }, count(calls)) : soft("0"));

const columns = (session) => [
  {
    title: "Session",
    opens: true,
    cell: (row) =>
      h(
        "span.row",
        h("code.keep", shortId(row.session_id)),
        line(session.isTeam ? row.developer : baseName(row.repo), "soft"),
      ),
  },
  {
    title: session.isTeam ? "Team" : "Developer",
    cell: (row) => line(session.isTeam ? row.team : row.developer, "soft"),
    width: 150,
    class: "roomy",
  },
  { title: "Client", cell: (row) => line(row.client ?? "", "soft"), width: 90, class: "wide" },
  { title: "Last active", cell: (row) => soft(ago(row.last_at)), width: 110, class: "wide" },
  {
    title: "Length",
    cell: (row) => soft(duration(row.last_at - row.first_at)),
    width: 90,
    class: "end wide",
  },
  { title: "Events", cell: (row) => count(row.calls), width: 84, class: "end" },
  { title: "Asked", cell: (row) => toned(row.asked, "warn"), width: 70, class: "end wide" },
  { title: "Denied", cell: (row) => toned(row.denied, "bad"), width: 76, class: "end" },
];

export async function renderSessions(root, { parameters, since, session, signal }) {
  const whose = { developer: parameters.developer, team: parameters.team };
  const load = (limit) => get(`${ACTIVITY}/sessions`, { ...whose, since, limit }, signal);
  const list = new PagedTable("Sessions", columns(session), load, {
    onOpen: (row) => (location.hash = sessionLink(row)),
    nothing: empty("activity", `No sessions ${since ? "in this period" : "yet"}`, howToStart(session)),
  });
  const note = since > 0 && h("footer", "The sessions active in this period, each counted whole.");
  root.append(card({}, chipBar(whose), await list.refresh(), note));
}
