// What was claimed and found for one contract or one run.

import { openDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { capital, moment, visible } from "../../ui/format.js";
import { badge, block, facts, notice, soft } from "../../ui/parts.js";

const STATUSES = {
  passed: "good",
  failed: "bad",
  incomplete: "warn",
  blocked: "warn",
  running: "info",
  interrupted: "warn",
};

export const statusBadge = (status) => badge(capital(status), STATUSES[status]);
export const runStatus = (run) => statusBadge(run.state === "finished" ? run.status : run.state);
export const startOf = (run) => Date.parse(run.started_at) / 1000;
export const scoreOf = ({ score }) =>
  score === null ? soft("–") : h("span.toned", { class: score < 0 && "bad" }, score.toFixed(1));

const checks = (results) =>
  h(
    "ul.list",
    results.map(({ check, status, findings, output }) =>
      h(
        "li.stack.tight",
        h(".row", statusBadge(status), h("strong", check)),
        findings.map((finding) => h("p.soft.wrap", visible(finding))),
        output && status !== "passed" && block(`Output of ${check}`, visible(output)),
      ),
    ),
  );

/** The last attempt's findings are the contract's own, which are shown in full. */
const attemptOf =
  (total) =>
  ({ claim, status, cause }, place) => [
    h("p", `${place + 1}. Claimed ${claim}, ${status ? `found ${status}` : "not checked"}`),
    cause && place < total - 1 && block(`Findings of attempt ${place + 1}`, visible(cause)),
  ];

export function showContract(entry) {
  const { contract = {}, attempts = [], checks: results = [], notices = [] } = entry.evidence;
  const content = () => [
    h("p.wrap", visible(entry.objective)),
    facts([
      ["Result", statusBadge(entry.status)],
      ["Agent", visible(entry.agent)],
      ["Time", moment(entry.at)],
      ["Attempts", attempts.length > 0 && attempts.map(attemptOf(attempts.length))],
      ["Score", [scoreOf(entry), soft(`, leaving a reputation of ${entry.reputation.toFixed(2)}`)]],
      ["Required files", visible(contract.required_files?.join(", ") ?? "")],
      ["Tests", contract.run_tests && h("code", visible(contract.run_tests))],
    ]),
    notices.map((text) => notice("plain", text)),
    checks(results),
  ];
  openDialog("Contract", content, { broad: true });
}

export function showRun(run) {
  const content = () => [
    h("p.wrap", visible(run.task)),
    facts([
      ["Result", runStatus(run)],
      ["Started", moment(startOf(run))],
      ["Model", run.model],
      ["Records", h("code", visible(run.path))],
    ]),
    checks([...run.results, ...run.refusals]),
  ];
  openDialog(`Run ${run.id}`, content, { broad: true });
}
