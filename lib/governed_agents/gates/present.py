"""The files gate: what the contract requires, and what the worker says it created."""

import re
from collections.abc import Sequence

from governed_agents.files import check_file, expand, leaves
from governed_agents.gates.placeholders import placeholders
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status, blocked

_REMARK = re.compile(r"(?: \(| - |: |:\d).*")


def check_files(work: Work, claimed: Sequence[str]) -> CheckResult | None:
    contract, root = work.contract, work.root
    if outside := [name for name in contract.required_files if leaves(root, name)]:
        return blocked("files", f"the contract requires {outside[0]}, which is outside {root}")
    size = contract.min_file_size
    problems = [check_file(root, name, min_size=size) for name in contract.required_files]
    findings = [problem.message for problem in problems if problem]
    findings += [
        f"{name} was reported as created but does not exist"
        for name in claimed
        if name not in contract.required_files and not _exists(work, name)
    ]
    findings = findings or [f"{name} is only a placeholder" for name in placeholders(work)]
    if findings:
        return CheckResult("files", Status.FAILED, tuple(findings))
    return CheckResult("files", Status.PASSED) if contract.required_files else None


def _exists(work: Work, claimed: str) -> bool:
    """`api.py (new)` names api.py, in whichever folder the work put it; `none` names nothing."""
    name = _REMARK.sub("", claimed).strip("` ")
    if name.lower() in ("none", "n/a", ""):
        return True
    if any(expand(work.root, each) for each in (claimed, name) if "\0" not in each):
        return True
    if "," in name:
        return all(_exists(work, part) for part in name.split(","))
    return any(path.endswith(f"/{name}") and each.after for path, each in work.changes.items())
