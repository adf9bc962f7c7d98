"""The three layers in order. Each runs only if the one before it passed."""

import time
from collections.abc import Iterator

from governed_agents.gates.work import Work
from governed_agents.open_ended import MAX_TEXT_CHARACTERS, Reviewers
from governed_agents.open_ended.council import MAX_WORK_CHARACTERS, convene
from governed_agents.open_ended.grounding import check_grounding
from governed_agents.open_ended.profiles import PROFILES
from governed_agents.open_ended.structural import check_structure, outline_for
from governed_agents.results import CheckResult, blocked


def check_layers(work: Work, text: str, reviewers: Reviewers | None) -> Iterator[CheckResult]:
    contract = work.contract
    if len(text) > MAX_TEXT_CHARACTERS:
        yield blocked("structural", f"the work is over {MAX_TEXT_CHARACTERS >> 20} MB")
        return
    profile = PROFILES[contract.task_type]
    outline = outline_for(text, profile)
    yield (structure := check_structure(outline, profile))
    if not structure.passed:
        return
    if len(text) > MAX_WORK_CHARACTERS:
        yield blocked("council", f"reviewers read at most {MAX_WORK_CHARACTERS} characters")
        return
    yield (grounding := check_grounding(outline, profile))
    if grounding.passed and reviewers:
        seconds = min(contract.timeout_seconds, max(0, work.deadline - time.monotonic()))
        yield convene(contract, text, reviewers, seconds)
