"""The one vocabulary in which every check answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

_SHOWN_FINDINGS = 12
_SHOWN_NAMES = 5


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # a hard requirement was broken
    INCOMPLETE = "incomplete"  # required work is missing; a revision can supply it
    BLOCKED = "blocked"  # the check or the work could not go on

    @property
    def exit_code(self) -> int:
        """2 and 3 are left out: the command line uses them for wrong usage and for a bug."""
        return {"passed": 0, "failed": 1, "incomplete": 4, "blocked": 5}[self]

    @property
    def is_shortfall(self) -> bool:
        """Whether the work itself was found wanting."""
        return self in (Status.FAILED, Status.INCOMPLETE)


def worst(statuses: Iterable[Status]) -> Status:
    """A proven shortfall stands even when another check could not run."""
    order = (Status.PASSED, Status.BLOCKED, Status.INCOMPLETE, Status.FAILED)
    return max(statuses, key=order.index, default=Status.PASSED)


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: Status
    findings: tuple[str, ...] = ()
    output: str = ""  # the end of what a command printed
    is_for_worker: bool = False  # it is `blocked`, but the worker may know the cause

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def details(self) -> str:
        shown = list(self.findings[:_SHOWN_FINDINGS])
        if hidden := len(self.findings) - len(shown):
            shown.append(f"and {hidden} more")
        return f"{self.check} {self.status}" + (f": {'; '.join(shown)}" if shown else "")

    def to_dict(self) -> dict[str, Any]:
        fields = {"check": self.check, "status": str(self.status), "findings": list(self.findings)}
        return fields | {"output": self.output}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "CheckResult":
        return cls(data["check"], Status(data["status"]), tuple(data["findings"]), data["output"])


@dataclass(frozen=True)
class Verification:
    """What the checks found, before anyone is scored."""

    checks: tuple[CheckResult, ...]

    @property
    def status(self) -> Status:
        return worst(check.status for check in self.checks) if self.checks else Status.BLOCKED

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def gate_failed(self) -> str | None:
        """The first check that gave the overall status, unless that is `passed`."""
        status = self.status
        return next((c.check for c in self.checks if c.status is status and not c.passed), None)

    @property
    def details(self) -> str:
        return "\n".join(check.details for check in self.checks)

    @property
    def summary(self) -> str:
        councils = [check for check in self.checks if check.check == "council"]
        if councils:
            return councils[0].findings[0]
        return next((c.details for c in self.checks if c.check == self.gate_failed), "passed")

    @property
    def evidence(self) -> str:
        """What did not pass, with command output: enough for the worker to repair it."""
        return "\n".join(f"{c.details}\n{c.output}".strip() for c in self.checks if not c.passed)

    @property
    def has_doubt_for_worker(self) -> bool:
        return self.status is Status.BLOCKED and any(c.is_for_worker for c in self.checks)

    def in_doubt(self, cause: CheckResult) -> "Verification":
        """The same findings, none of which is held against the worker."""
        checks = (c if c.passed else replace(c, status=Status.BLOCKED) for c in self.checks)
        return Verification((*checks, cause))

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": str(self.status),
            "passed": self.passed,
            "gate_failed": self.gate_failed,
            "checks": [check.to_dict() for check in self.checks],
        }


def blocked(check: str, reason: str, output: str = "") -> CheckResult:
    return CheckResult(check, Status.BLOCKED, (reason,), output)


def shortlist(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)[:_SHOWN_NAMES])
