// The stopped calls that wait for the person, who can allow or dismiss each.

import { GOVERNANCE, get, post } from "../../core/api.js";
import { saveEdit } from "../../core/edits.js";
import { confirmDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { baseName, plural, when } from "../../ui/format.js";
import { button, card, line, soft } from "../../ui/parts.js";
import { PagedTable } from "../../ui/table.js";
import { showDecision } from "../activity/decision.js";
import { proposeException } from "../rules/exception.js";

let list; // the last one drawn, so that a refresh shows as many rows

const decisionOf = (stop) => get(`${GOVERNANCE}/stop`, { decisionId: stop.id });

const dismiss = (stops) =>
  saveEdit("Dismissed. You can still allow a call in Activity.", async () => {
    await post(`${GOVERNANCE}/stop/dismiss`, { ids: stops.map(({ id }) => id) });
  });

const answers = (stop) =>
  h(
    "span.row",
    button("Allow…", async () => proposeException(await decisionOf(stop)), {
      kind: "compact",
      "data-key": `allow-${stop.id}`,
    }),
    button("Dismiss", () => dismiss([stop]), {
      kind: "quiet compact",
      "data-key": `dismiss-${stop.id}`,
    }),
  );

const COLUMNS = [
  { title: "ID", cell: (stop) => h("span.figures", String(stop.id)), width: 72, class: "wide" },
  { title: "Call", cell: (stop) => line(stop.subject || stop.tool, "mono"), opens: true },
  { title: "Folder", cell: (stop) => line(baseName(stop.cwd), "soft"), width: 120, class: "wide" },
  { title: "Rule", cell: (stop) => line(stop.rule, "mono soft"), width: 170, class: "roomy" },
  { title: "When", cell: (stop) => soft(when(stop.at)), width: 112, class: "roomy" },
  { title: "Answer", cell: answers, width: 168, unnamed: true },
];

export function waitingTile({ stopped, guard }, period, session) {
  const cut = guard.waiting > stopped.length ? `, the newest ${stopped.length} listed` : "";
  const dismissAll = () =>
    confirmDialog(
      `Dismiss ${plural(stopped.length, "call")}?`,
      "They leave this list. Nothing is allowed.",
      "Dismiss",
      () => dismiss(stopped),
    );
  const onOpen = async (stop) => showDecision(await decisionOf(stop), session);
  const options = { onOpen, shown: list?.shown ?? 5, isWhole: true };
  list = new PagedTable("Stopped calls", COLUMNS, () => stopped, options);
  return card(
    {
      title: "Waiting for you",
      about: `${plural(guard.waiting, "call")} unanswered, from the last ${period === "30d" ? 30 : 7} days${cut}`,
      actions: stopped.length > 1 && button("Dismiss all", dismissAll),
    },
    list.draw(stopped),
  );
}
