import { link } from "../../core/address.js";
import { ACTIVITY, get } from "../../core/api.js";
import { h } from "../../ui/dom.js";
import { baseName, count, shortId, when } from "../../ui/format.js";
import { card, empty, line } from "../../ui/parts.js";
import { table } from "../../ui/table.js";

const DAYS = 30;

const tools = (group) =>
  Object.entries(group.tools)
    .map(([tool, calls]) => `${tool} ×${calls}`)
    .join(", ");

export function bypassTable(session, groups, examples) {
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
  const columns = [
    { title: "Last", cell: (group) => h("span.soft.figures", when(group.last)), width: 120 },
    ...middle,
    { title: "Calls", cell: (group) => count(group.calls), width: 64, class: "end" },
  ];
  const onOpen = (group) => (location.hash = link("activity/session", { id: group.session_id }));
  return table("Bypasses", columns, groups, { onOpen });
}

export async function renderBypasses(root, { session, signal }) {
  const groups = await get(`${ACTIVITY}/bypasses`, { hours: DAYS * 24, limit: 100 }, signal);
  const nothing = empty(
    "shield",
    "Nobody skipped the gate",
    `Calls made with \`LEDGER_GATE_BYPASS=1\` in the last ${DAYS} days are listed here.`,
  );
  const note = h(
    "footer",
    `The last ${DAYS} days, by session and place. A bypass skips the consult gate, and never the guard.`,
  );
  root.append(card({}, groups.length ? [bypassTable(session, groups, 3), note] : nothing));
}
