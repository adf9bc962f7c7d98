import { link } from "../../core/address.js";
import { h } from "../../ui/dom.js";
import { baseName, count, plural } from "../../ui/format.js";
import { body, card, facts, line, soft } from "../../ui/parts.js";
import { waitingTile } from "./waiting.js";

const SHOWN = 5;

/** What `ledger-gate report` prints. */
export function reportTiles(report, view, session) {
  const listed = (number, filter, path = "activity") =>
    number ? h("a", { href: link(path, { ...view, ...filter }) }, count(number)) : "0";
  return [
    report.stopped.length > 0 && waitingTile(report, view.period, session),
    h(
      ".columns.three",
      caughtTile(report, listed),
      changedTile(report.changed, view),
      costTile(report.gate, listed),
    ),
  ];
}

const figures = (pairs) => body(facts(pairs, "spread"));

const caughtTile = ({ guard, claims, sent_back: sentBack, restored }, listed) =>
  card(
    { title: "Caught", about: "Without the gate's denials" },
    figures([
      ["Calls the guard stopped", listed(guard.denied + guard.asked, { stops: "all" })],
      [
        "Of those, let through by you",
        listed(guard.approved + guard.allowed, { stops: "let-through" }),
      ],
      ["False claims", listed(claims.caught, { fact: "claim-sent-back" })],
      ["Sent back by a contract", listed(sentBack.contracts, { fact: "contract-sent-back" })],
      ["Missed callers", listed(sentBack.missed_callers, { fact: "missed-caller" })],
      ["Files restored", listed(restored.files, {}, "activity/restored")],
    ]),
  );

function changedTile(projects, view) {
  const result = (check) =>
    check
      ? `Last check: ${check.result}${check.is_outdated ? "; code changed since" : ""}`
      : "No check has run";
  const row = ({ root, files, last_check: check }) => [
    [line(baseName(root)), h("span.small", result(check))],
    h("a", { href: link("activity/edited", { ...view, repo: root }) }, plural(files, "file")),
  ];
  const about = projects.length > SHOWN ? `In the ${SHOWN} projects edited last` : "By project";
  return card(
    { title: "Files edited", about },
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
