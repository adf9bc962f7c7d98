// From a wrong denial to an exception, with its backtest shown first.

import { GOVERNANCE, post } from "../../core/api.js";
import { PolicyFile } from "../../core/policy-file.js";
import { footer, openDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { visible } from "../../ui/format.js";
import { block, button, marked, notice } from "../../ui/parts.js";
import { backtestView } from "./backtest.js";

export async function proposeException(row) {
  // The file first, so that the save is refused if the policy changes after the backtest.
  const file = await PolicyFile.open("policy.json", "policy");
  const { matches, exceptions, decision, backtest } = await post(
    `${GOVERNANCE}/propose-exception`,
    { decisionId: row.id },
  );
  const add = (policy) => {
    const others = policy.exceptions.filter(
      (old) => !exceptions.some((entry) => entry.id === old.id),
    );
    policy.exceptions = [...others, ...exceptions];
  };
  const shown = matches[0]?.is_command ? matches[0] : { start: 0, end: 0 };
  const call = marked("Call", row.subject || row.tool, shown.start, shown.end);
  const content = (close) => {
    if (!matches.length)
      return [
        call,
        notice(
          "plain",
          "Judged now, this call passes. The policy or the files have changed since, or its rule reads input that is not recorded.",
        ),
      ];
    if (decision !== "pass")
      return [
        call,
        notice(
          "warn",
          "An exception of yours cannot let this call through. Its rule belongs to your team, or stops the whole tool.",
        ),
      ];
    if (exceptions.some(({ when }) => when.includes("[redacted]"))) {
      return [
        call,
        notice(
          "warn",
          "A secret was masked before this call was recorded, so no exception can repeat it. Write one by hand under Not allowed.",
        ),
      ];
    }
    const save = () =>
      file.save("Exception added", add).then(close, (error) => (close(), Promise.reject(error)));
    const entry = ({ rule, when }) => [
      h("p.soft", "Lifts ", h("code", rule), " only when:"),
      block("Condition", visible(when)),
    ];
    return [
      call,
      h(".stack.tight", h("h3", "Exception"), exceptions.map(entry)),
      backtestView(backtest),
      footer(
        button("Cancel", close, { kind: "push" }),
        button("Add exception", save, { kind: "primary" }),
      ),
    ];
  };
  openDialog("Allow this call", content, { broad: true });
}
