// Allowing a stopped call: once, or by an exception whose backtest is shown first.

import { GOVERNANCE, post } from "../../core/api.js";
import { saveEdit } from "../../core/edits.js";
import { PolicyFile } from "../../core/policy-file.js";
import { footer, openDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { visible } from "../../ui/format.js";
import { block, button, marked, notice } from "../../ui/parts.js";
import { UNDONE } from "../../ui/undo.js";
import { backtestView } from "./backtest.js";

export async function proposeException(row) {
  // The file first, so that the save is refused if the policy changes after the backtest.
  const file = await PolicyFile.open("policy.json", "policy");
  const which = { decisionId: row.id };
  const proposal = await post(`${GOVERNANCE}/propose-exception`, which);
  const { matches, exceptions, decision, backtest } = proposal;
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
    const withdraw = () => post(`${GOVERNANCE}/stop/withdraw`, { ...which, answer: row.answer });
    const always = () =>
      file
        .changeThrough("Exception added", `${GOVERNANCE}/stop/allow-always`, which, withdraw)
        .finally(close);
    const once = () =>
      saveEdit("Allowed once. Tell the agent to try again.", async () => {
        await post(`${GOVERNANCE}/stop/allow-once`, which);
        return () =>
          saveEdit(UNDONE, async () => {
            if (!(await withdraw())) throw new Error("Not undone: the call has already run.");
          });
      }).then(close);
    const rules = exceptions.map(({ rule }, place) => [place > 0 && ", ", h("code", rule)]);
    return [
      call,
      h(
        ".stack.tight",
        h("h3", "Once, or for good with an exception"),
        h("p.soft", "It lifts ", rules, " for this call and no other:"),
        block("What it covers", visible(exceptions[0].reason)),
        caveat,
      ),
      backtestView(backtest),
      footer(
        button("Cancel", close, { kind: "push" }),
        button("Allow once", once),
        button("Add exception", always, { kind: "primary" }),
      ),
    ];
  };
  openDialog("Allow this call", content, { broad: true });
}
