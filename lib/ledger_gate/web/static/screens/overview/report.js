import { link } from "../../core/address.js";
import { h } from "../../ui/dom.js";
import { baseName, count, plural, when } from "../../ui/format.js";
import { body, card, facts, line, soft } from "../../ui/parts.js";
import { shortTable } from "../../ui/table.js";

const SHOWN = 5;

/** What `ledger-gate report` prints. */
export const reportTiles = (report) => [
  report.stopped.length > 0 && waitingTile(report),
  h(".columns.three", caughtTile(report), changedTile(report.changed), costTile(report.gate)),
];

function waitingTile({ stopped, guard }) {
  const columns = [
    { title: "ID", cell: (stop) => h("span.figures", String(stop.id)), width: 80 },
    { title: "Call", cell: (stop) => line(stop.subject || stop.tool, "mono"), opens: true },
    { title: "Rule", cell: (stop) => line(stop.rule, "mono soft"), width: 200, class: "wide" },
    { title: "Client", cell: (stop) => line(stop.client), width: 90, class: "roomy" },
    { title: "When", cell: (stop) => soft(when(stop.at)), width: 120, class: "wide" },
  ];
  const onOpen = (stop) => (location.hash = link("activity/session", { id: stop.session_id }));
  const cut = guard.waiting > stopped.length ? `, the newest ${stopped.length} listed` : "";
  return card(
    {
      title: "Waiting for you",
      about: `${count(guard.waiting)} stopped${cut}. \`ledger-gate allow ID\` lets one through.`,
    },
    shortTable("Stopped calls", columns, stopped, { onOpen }, SHOWN),
  );
}

const figures = (pairs) => body(facts(pairs, "spread"));

const caughtTile = ({ guard, claims, restored }) =>
  card(
    { title: "Caught", about: "Without the gate's denials" },
    figures([
      ["Calls the guard stopped", count(guard.denied + guard.asked)],
      ["Of those, let through by you", count(guard.approved + guard.allowed)],
      ["False claims", count(claims.caught)],
      ["Files restored", count(restored.files)],
    ]),
  );

function changedTile(projects) {
  const result = (check) =>
    check ? `${check.result}${check.is_outdated ? ", then edited" : ""}` : "no check";
  const row = ({ root, files, last_check: check }) => [
    line(baseName(root)),
    `${plural(files, "file")}, ${result(check)}`,
  ];
  const cut = projects.length > SHOWN ? `, in the ${SHOWN} projects edited last` : "";
  return card(
    { title: "Files changed", about: `With the last check's result${cut}` },
    projects.length ? figures(projects.slice(0, SHOWN).map(row)) : body(soft("None.")),
  );
}

const costTile = (gate) =>
  card(
    { title: "Gate cost", about: "And what came of the ledger's answers" },
    figures([
      ["Model turns", count(gate.turns)],
      ["Gate denials", count(gate.denials)],
      ["Answers that cited a file", count(gate.answers)],
      ["Cited file then used", count(gate.answers_used)],
    ]),
  );
