"""Whether a run delivered what its config requires."""

import json
from pathlib import Path

from governed_agents.files import FileProblem, check_file, is_inside
from governed_agents.results import CheckResult, Status, blocked, worst
from governed_agents.runs.config import Deliverable
from governed_agents.runs.context import RunContext


def validate_required_deliverables(context: RunContext) -> CheckResult:
    root = context.folder.deliverables
    if not is_inside(root, context.folder.path):
        return blocked("deliverables", "deliverables/ is a link to a place outside the run")
    problems = [found for each in context.config.deliverables if (found := _problem(root, each))]
    status = worst(status for status, _ in problems)
    return CheckResult("deliverables", status, tuple(message for _, message in problems))


def _problem(root: Path, wanted: Deliverable) -> FileProblem | None:
    if problem := check_file(root, wanted.path, allow_empty=wanted.allow_empty):
        return problem
    path = root / wanted.path
    if path.suffix.lower() == ".json" and path.is_file() and path.stat().st_size:
        try:
            json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            return FileProblem(Status.FAILED, f"{wanted.path} is not valid JSON: {error}")
    return None
