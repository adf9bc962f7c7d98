import { ACTIVITY, get } from "../../core/api.js";
import { h } from "../../ui/dom.js";
import { baseName, count, shortId, when } from "../../ui/format.js";
import { card, empty, line } from "../../ui/parts.js";
import { PagedTable } from "../../ui/table.js";
import { sessionLink } from "./decision.js";
import { chipBar } from "./filters.js";

const tools = (group) =>
  Object.entries(group.tools)
    .map(([tool, calls]) => `${tool} ×${calls}`)
    .join(", ");

export const openBypass = (group) => (location.hash = sessionLink(group));

export function bypassColumns(session, examples) {
  const shown = (group) =>
    group.examples
      .slice(0, examples)
      .map((text) => line(text.replace(`${group.place}/`, ""), "mono soft"));
  const where = (group) => line(baseName(group.place) || shortId(group.session_id));
  const who = (group) => line(group.developer);
  const used = { title: "Tools", cell: (group) => line(tools(group), "soft") };
  // A team server knows who it was, and neither the place nor the commands.
  const middle = session.isTeam
    ? [
        { title: "Developer", cell: who, opens: true },
        { ...used, class: "wide" },
        { title: "Session", cell: where, width: 120, class: "wide" },
      ]
    : [
        { title: "Where", cell: where, opens: true },
        { ...used, class: "roomy" },
        { title: "Such as", cell: shown, width: 300, class: "wide" },
        { title: "Developer", cell: who, width: 120, class: "roomy" },
      ];
  return [
    { title: "Last", cell: (group) => h("span.soft.figures", when(group.last)), width: 120 },
    ...middle,
    { title: "Calls", cell: (group) => count(group.calls), width: 64, class: "end" },
  ];
}

export async function renderBypasses(root, { parameters: { team }, since, session, signal }) {
  const load = (limit) => get(`${ACTIVITY}/bypasses`, { team, since, limit }, signal);
  const list = new PagedTable("Bypasses", bypassColumns(session, 3), load, {
    onOpen: openBypass,
    nothing: empty(
      "shield",
      `Nobody skipped the gate${since ? " in this period" : ""}`,
      "Calls made with `LEDGER_GATE_BYPASS=1` are listed here.",
    ),
  });
  const note = "By session and place. A bypass skips the consult gate, and never the guard.";
  root.append(card({}, chipBar({ team }), await list.refresh(), h("footer", note)));
}
