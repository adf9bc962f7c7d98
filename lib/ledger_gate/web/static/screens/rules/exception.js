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
  const proposal = await post(`${GOVERNANCE}/propose-exception`, { decisionId: row.id });
  const { matches, exceptions, decision, backtest } = proposal;
  const add = (policy) => {
    const ids = new Set(exceptions.map(({ id }) => id));
    const others = (policy.exceptions ?? []).filter(({ id }) => !ids.has(id));
    policy.exceptions = [...others, ...exceptions];
    policy.disabledRules = (policy.disabledRules ?? []).filter((id) => !ids.has(id));
  };
  const shown = matches[0]?.is_command ? matches[0] : { start: 0, end: 0 };
  const call = marked("Call", row.subject || row.tool, shown.start, shown.end);
  const caveat =
    !proposal.is_judged_again &&
    h("p.soft", "The call could not be judged again, so a rule added since may still stop it.");
  const content = (close) => {
    if (!exceptions.length)
      return [call, notice("plain", "The rules that stopped this call no longer do."), caveat];
    if (decision !== "pass")
      return [
        call,
        notice(
          "warn",
          "Only your team can lift this rule. Send an admin this, for `exceptions` in the team's policy. It lifts this one call, on this laptop.",
        ),
        block("Exceptions", visible(JSON.stringify(exceptions, null, 2))),
      ];
    const save = () =>
      file.save("Exception added", add).then(close, (error) => (close(), Promise.reject(error)));
    const rules = exceptions.map(({ rule }, place) => [place > 0 && ", ", h("code", rule)]);
    return [
      call,
      h(
        ".stack.tight",
        h("h3", "Exception"),
        h("p.soft", "Lifts ", rules, " for this call and no other:"),
        block("What it covers", visible(exceptions[0].reason)),
        caveat,
      ),
      backtestView(backtest),
      footer(
        button("Cancel", close, { kind: "push" }),
        button("Add exception", save, { kind: "primary" }),
      ),
    ];
  };
  openDialog("Allow this call", content, { broad: true });
}
