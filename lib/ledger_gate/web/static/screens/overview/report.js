import { link } from "../../core/address.js";
import { h } from "../../ui/dom.js";
import { baseName, count, plural } from "../../ui/format.js";
import { body, card, facts, line, soft } from "../../ui/parts.js";
import { waitingTile } from "./waiting.js";

const SHOWN = 5;

/** What `ledger-gate report` prints. */
export function reportTiles(report, view, session) {
  const listed = (calls, filter) =>
    calls ? h("a", { href: link("activity", { ...view, ...filter }) }, count(calls)) : "0";
  return [
    report.stopped.length > 0 && waitingTile(report, session),
    h(
      ".columns.three",
      caughtTile(report, listed),
      changedTile(report.changed),
      costTile(report.gate, listed),
    ),
  ];
}

const figures = (pairs) => body(facts(pairs, "spread"));

const caughtTile = ({ guard, claims, restored }, listed) =>
  card(
    { title: "Caught", about: "Without the gate's denials" },
    figures([
      ["Calls the guard stopped", listed(guard.denied + guard.asked, { stops: "all" })],
      [
        "Of those, let through by you",
        listed(guard.approved + guard.allowed, { stops: "let-through" }),
      ],
      ["False claims", listed(claims.caught, { fact: "claim-sent-back" })],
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
    { title: "Files edited", about: `With the last check's result${cut}` },
    projects.length ? figures(projects.slice(0, SHOWN).map(row)) : body(soft("None.")),
  );
}

const costTile = (gate, listed) =>
  card(
    { title: "Gate cost", about: "And what came of the ledger's answers" },
    figures([
      ["Model turns", listed(gate.turns, { fact: "gate-turn" })],
      ["Gate denials", listed(gate.denials, { fact: "gate-denial" })],
      ["Answers that cited a file", listed(gate.answers, { fact: "cited" })],
      ["Cited file then used", listed(gate.answers_used, { fact: "cited-and-used" })],
    ]),
  );
