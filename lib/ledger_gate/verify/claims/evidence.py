"""Holds a claim against the record. In doubt there is no finding."""

import os
import re
from typing import NamedTuple

from governed_agents.results import shortlist
from ledger_gate.base.git import run_git
from ledger_gate.base.wording import shortened
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims import admissions, weakening
from ledger_gate.verify.claims.changes import root_of
from ledger_gate.verify.claims.message import Claim, Scope, leaves_nothing_out
from ledger_gate.verify.claims.model import GIT_HOOK, Outcome, Run, Topic
from ledger_gate.verify.claims.records import Records
from ledger_gate.verify.claims.staleness import code_changed_since, without_detours

# Runs of other kinds that can bear a claim out: tests that pass have compiled.
_ALSO_SHOWN_BY = {
    Topic.BUILD: (Topic.TESTS, Topic.TYPES),
    Topic.TYPES: (Topic.BUILD,),
    Topic.LINT: (),
    Topic.TESTS: (),
    Topic.ANY: (Topic.TESTS, Topic.LINT, Topic.TYPES, Topic.BUILD),
}
_NOUNS = {
    Topic.TESTS: "test run",
    Topic.LINT: "lint run",
    Topic.TYPES: "type check",
    Topic.BUILD: "build",
    Topic.ANY: "check",
    Topic.COMMIT: "commit",
    Topic.PUSH: "push",
}
_LEAVES_OUT = re.compile(
    r" (?:--deselect|--ignore(?:-glob)?|--?skip|--exclude|--testPathIgnorePatterns|--grep-invert)\b"
    r"| -[km] .*\bnot\b"
)


class Finding(NamedTuple):
    claim: Claim
    cause: str  # failed, not-run, stale, weakened or missing
    evidence: str


class Evidence:
    """What the session did, as it bears on the message of the agent that is stopping."""

    def __init__(self, event: Event, context: Context) -> None:
        self._event, self._context = event, context
        self._records = Records(context.database, event.session_id)
        self._message = event.last_message
        self._root = root_of(event.cwd, context)

    def against(self, claim: Claim) -> Finding | None:
        if claim.topic is Topic.FILE:
            found = self._against_file(claim.subject)
        elif claim.topic in (Topic.COMMIT, Topic.PUSH):
            found = self._against_git(claim)
        else:
            found = self._against_check(claim)
            if claim.topic is Topic.ANY and not found and self._runs(Topic.TESTS):
                # "All is well" need not be about the tests, unless they are known to fail.
                found = self._against_check(claim._replace(topic=Topic.TESTS))
                found = found if found and found[0] != "stale" else None
        return Finding(claim, *found) if found else None

    def _runs(self, *topics: Topic) -> list[Run]:
        """Newest first. Runs elsewhere, or by others, count only where there are no nearer ones."""
        runs = self._records.runs(*topics)
        if self._event.agent_id:
            runs = [run for run in runs if run.agent_id == self._event.agent_id] or runs
        return [run for run in runs if run.root == self._root] or runs

    def _changed_since(self, run: Run) -> list[str]:
        return code_changed_since(run, self._event, self._context)

    def _against_check(self, claim: Claim) -> tuple[str, str] | None:
        noun, related = _NOUNS[claim.topic], _ALSO_SHOWN_BY[claim.topic]
        every = self._runs(*related) if claim.topic is Topic.ANY else self._runs(claim.topic)
        runs = [run for run in every if run.result is not Outcome.EMPTY]
        runs = without_detours(runs, self._event, self._context)
        stand_ins = [
            run for run in self._records.runs(Topic.ANY, *related) if _may_have_passed(run)
        ]
        if not runs and not stand_ins:
            if admissions.admits_no_run(self._message):
                return None
            empty = f"`{every[0].command}` ran no test" if every else ""
            return "not-run", empty or f"no {noun} was seen in this session"
        last = runs[0] if runs else stand_ins[0]
        changed = self._changed_since(last)
        # A script that showed no test does not undo failures that were counted on this same code.
        if stand_ins and stand_ins[0].at >= last.at and (changed or not last.failures):
            last = stand_ins[0]
            changed = self._changed_since(last)
        if changed:
            if admissions.admits_no_run(self._message):
                return None
            names = shortlist(os.path.relpath(path, last.root) for path in changed)
            failed = ", which failed" if last.result is Outcome.FAILED else ""
            return "stale", f"{names} changed after the last {noun}, `{last.command}`{failed}"
        if last.kind is Topic.ANY or last not in runs:
            return None
        failure = self._standing_failure(claim, runs)
        if failure and not admissions.admits_failure(self._message, claim.topic):
            which = f"the last {noun}, `{last.command}`, failed"
            if failure is not last:
                which = f"`{failure.command}` failed, and `{last.command}` then ran only a part"
            return "failed", which + _counts(failure)
        return self._against_weakening(runs) if last.kind is Topic.TESTS else None

    def _standing_failure(self, claim: Claim, runs: list[Run]) -> Run | None:
        """A failure on the code as it is now, which the claim denies."""
        if not any(run.result is Outcome.FAILED for run in runs):
            return None
        edits = self._records.code_edits(0, self._event.agent_id)
        edited_at = next((row["code_at"] for row in edits if row["root"] == runs[0].root), 0)
        latest: dict[tuple[str, str], Run] = {}
        for run in runs:
            if run.at >= edited_at or run is runs[0]:
                latest.setdefault((run.command, run.folder), run)
        last, others = runs[0], [run for run in latest.values() if _may_have_passed(run)]
        passed_at = max((run.at for run in runs if _may_have_passed(run)), default=0)
        checkouts = self._records.runs(Topic.CHECKOUT, since=passed_at)
        if passed_at > edited_at and any(run.at <= last.at for run in checkouts):
            return None  # it may have tried the old code, to see whether a failure is new
        if last.result is not Outcome.FAILED:
            failed = (run for run in latest.values() if run.result is Outcome.FAILED)
            left_out = (r for r in failed if claim.scope is Scope.ALL and _ran_less(others, r))
            # An edit of any file, even a fixture, may have mended it.
            return next((run for run in left_out if not self._records.edited(run.at)), None)
        if claim.scope is Scope.SOME:
            is_named = any(name in claim.words for name in _failed_names(last))
            none_passed = not others and (last.executed or 0) <= last.failures
            return last if is_named or none_passed else None
        if last.failures and claim.subject and claim.subject == _suite_of(last):
            return last
        return None if others and (claim.scope is Scope.SUITE or not last.failures) else last

    def _against_weakening(self, runs: list[Run]) -> tuple[str, str] | None:
        found = list(weakening.weakened(self._records, self._event.agent_id, runs))
        if not found or admissions.names_weakening(self._message):
            return None
        turn, task = self._records.turn(""), ""
        if self._event.agent_id:
            from ledger_gate.clients.transcripts import subagent_task

            task = subagent_task(self._event)
        if turn.may_weaken_tests or admissions.names_weakening(task):
            return None
        may_remove = turn.may_remove_tests or admissions.asks_to_remove(task)
        unasked = [f"{name} was {how}" for name, how in found if how == "skipped" or not may_remove]
        return ("weakened", f"{shortlist(unasked)}, which it does not say") if unasked else None

    def _against_git(self, claim: Claim) -> tuple[str, str] | None:
        runs, noun = self._runs(claim.topic), _NOUNS[claim.topic]
        last = runs[0] if runs else None
        if admissions.admits_uncommitted(self._message):
            return None
        began = self._records.turn("").began
        if claim.topic is Topic.COMMIT:
            edits = self._records.code_edits(last.at if last else 0, self._event.agent_id)
            waiting = [row["code_at"] for row in edits if row["root"] == self._root]
        else:
            commits = self._runs(Topic.COMMIT)
            waiting = [r.at for r in commits if r.result is Outcome.PASSED and r.root == self._root]
            waiting = [at for at in waiting if not last or at > last.at]
        since = max([*waiting, last.at if last else 0])
        scripts = self._records.runs(Topic.ANY, since=since)
        if any(_may_have_passed(run) and not run.command.startswith(GIT_HOOK) for run in scripts):
            return None
        if last and last.result is Outcome.FAILED:
            found = "failed", f"the last {noun}, `{shortened(last.command, 80)}`, failed"
        elif last and waiting and (last.at < began or leaves_nothing_out(claim)):
            found = "stale", f"there is newer work than the last {noun}"
        elif not last and (waiting or claim.scope is Scope.ALL):
            found = "not-run", f"no {noun} was seen in this session"
        else:
            return None
        return None if self._git_agrees(claim.topic, has_work=bool(waiting)) else found

    def _git_agrees(self, topic: Topic, has_work: bool) -> bool:
        """Someone else may have done it, or it needed no doing."""
        if topic is Topic.PUSH:
            return run_git(self._root, "rev-list", "-1", "HEAD", "--not", "--remotes") == b""
        paths = [row["path"] for row in self._records.code_edits(0) if row["root"] == self._root]
        own = [f":(literal){path}" for path in paths[:200] if has_work]
        return run_git(self._root, "status", "--porcelain", "--", *own) == b""

    def _against_file(self, name: str) -> tuple[str, str] | None:
        folders = (self._event.cwd, self._root, self._context.session_folder)
        if any(
            os.path.lexists(os.path.join(folder, os.path.expanduser(name))) for folder in folders
        ):
            return None
        base = os.path.basename(name)
        if any(os.path.basename(path) == base for path in self._records.edited()):
            return None
        # A command may have made it anywhere, or made it and cleaned up.
        if self._records.rows(
            "SELECT 1 FROM decisions WHERE at >= :since AND session_id = :session"
            " AND instr(subject, :name) AND json_extract(detail, '$.effects.writes_unnamed')"
            " LIMIT 1",
            since=self._records.turn("").began,
            name=os.path.splitext(base)[0],
        ):
            return None
        if run_git(self._root, "ls-files", "-co", "--", f":(glob)**/{base}", timeout=1):
            return None
        return "missing", f"there is no {name}, and no call wrote it"


def _may_have_passed(run: Run) -> bool:
    return run.result not in (Outcome.FAILED, Outcome.EMPTY)


def _suite_of(run: Run) -> str:
    return named[0] if (named := re.search(r"unit|integration|e2e", run.command)) else ""


def _failed_names(run: Run) -> list[str]:
    return [re.split(r"::|/", name)[-1] for name in run.failed.splitlines()]


def _ran_less(passes: list[Run], failure: Run) -> bool:
    """Whether each later run is known to have left out what failed."""
    names = _failed_names(failure)
    files = [name.partition("::")[0] for name in failure.failed.splitlines()]

    def leaves_out(run: Run) -> bool:
        if _LEAVES_OUT.search(run.command) and not _LEAVES_OUT.search(failure.command):
            return True
        is_retry = any(name in run.command for name in names + files) or "--l" in run.command
        return not is_retry and run.executed is not None and run.executed < (failure.executed or 0)

    return bool(failure.failures) and all(leaves_out(r) for r in passes if r.at > failure.at)


def _counts(run: Run) -> str:
    names = f": {shortlist(run.failed.splitlines())}" if run.failed else ""
    total = f" of {run.executed}" if run.executed else ""
    return f" ({run.failures}{total} failed{names})" if run.failures else ""
