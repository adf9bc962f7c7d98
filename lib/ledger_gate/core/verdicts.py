"""What a check concludes, and how several conclusions become one."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from ledger_gate.core.events import Result


class Decision(StrEnum):
    PASS = "pass"
    ASK = "ask"
    DENY = "deny"  # on a prompt or a stop: block it


_STRICTNESS = {Decision.PASS: 0, Decision.ASK: 1, Decision.DENY: 2}


class Verdict(Struct, frozen=True):
    decision: Decision = Decision.PASS
    rule: str = ""
    reason: str = ""  # why; shown on ask and deny, and always recorded
    context: str = ""  # for the model
    notice: str = ""  # for the person
    updated_input: dict[str, Any] | None = None
    detail: dict[str, Any] = {}  # recorded as it is: no prompt text, no secrets
    summary: str = ""  # the reason in short, for lists, where that also says what to do next
    outcome: str = ""  # for the feature's own field of the record, if the rule does not say it
    for_subagent: str = ""  # is appended to the task of a `Delegate` call
    subagent_model: str | None = None  # takes the place of that call's own
    updated_result: Result | None = None  # what the model gets in place of a call's own

    def combine(self, later: "Verdict") -> "Verdict":
        """The stricter decision, or the earlier one that names a rule, with the advice of both."""
        later_rank = (_STRICTNESS[later.decision], bool(later.rule))
        winner = later if later_rank > (_STRICTNESS[self.decision], bool(self.rule)) else self
        return Verdict(
            winner.decision,
            winner.rule,
            winner.reason,
            "\n".join(filter(None, (self.context, later.context))),
            "\n".join(filter(None, (self.notice, later.notice))),
            self.updated_input or later.updated_input,
            self.detail | later.detail,
            winner.summary,
            for_subagent=self.for_subagent + later.for_subagent,
            subagent_model=self.subagent_model or later.subagent_model,
            updated_result=self.updated_result or later.updated_result,
        )


PASS = Verdict()
