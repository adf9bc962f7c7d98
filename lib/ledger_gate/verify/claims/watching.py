"""Records what a finished call ran and changed."""

import contextlib
import os
import re
from pathlib import Path

from governed_agents.secrets import redact
from ledger_gate.core.actions import Delegate, Mcp, Shell, Unknown, WriteFiles
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.summary import summary_of
from ledger_gate.verify.claims import changes, late_results, repeats, weakening
from ledger_gate.verify.claims.changes import root_of
from ledger_gate.verify.claims.model import CHECK_TOPICS, UNSEEN_SUBAGENT, Edit, Outcome, Run, Topic
from ledger_gate.verify.claims.reading import Seen, runs_in
from ledger_gate.verify.claims.records import Records
from ledger_gate.workspace import history

_MAY_CHECK = re.compile(
    r"test|lint|build|check|diagnos|exec|run|command|terminal|shell|commit|push|workflow|pipeline",
    re.I,
)


def before_call(event: Event, context: Context) -> None:
    if isinstance(event.action, Mcp | Unknown) and _MAY_CHECK.search(event.tool):
        note_unseen_work(event, context, event.tool)  # no hook need report how it ends
    elif isinstance(event.action, Delegate):
        note_unseen_work(event, context, UNSEEN_SUBAGENT)
    summary = context.once(summary_of)
    weakening.note_before(event, context, summary.written + summary.deleted)


def note_unseen_work(event: Event, context: Context, name: str) -> None:
    run = _bare_run(Topic.ANY, name, event, context)
    Records(context.writing(), event.session_id).add_run(context.call.id, run)


def after_call(event: Event, context: Context) -> Verdict | None:
    is_shell = isinstance(event.action, Shell)
    is_edit = isinstance(event.action, WriteFiles) and event.kind is Kind.AFTER_TOOL
    if not (is_shell or is_edit):
        return None
    summary = context.once(summary_of)
    seen = runs_in(context.once(analysis_of), event.result) if is_shell else []
    has_failed = bool(event.result.exit_code) or any(s.run.result is Outcome.FAILED for s in seen)
    if summary.only_reads and not has_failed:
        late_results.from_log(event, context)
        repeats.note_success(event, context)
        return None
    edits = changes.edits_of(event, context, seen)
    # A run of the old code must not take the place of an earlier one.
    earlier = Records(context.database, event.session_id).runs
    kept = [each for each in seen if not (each.is_of_old_code and earlier(each.run.kind, limit=1))]
    runs = [_placed(each, event, context, edits) for each in kept]
    for each in seen:
        if (
            each.is_whole
            and each.run.kind is Topic.TESTS
            and each.run.result is not Outcome.UNKNOWN
        ):
            _keep_for_contracts(each, event, context)
    if summary.rewrites_tree:
        runs.append(_bare_run(Topic.CHECKOUT, "", event, context))
    tests_now = weakening.read_after(event, context, [edit.path for edit in edits])
    records = Records(context.writing(), event.session_id)
    for run in runs:
        records.add_run(event.tool_use_id or context.call.id, run)
    # What it wrote and then deleted is most likely a scratch file.
    gone = (path for path in summary.deleted if not os.path.lexists(path))
    scratch = set(filter(records.forget_edit, gone))
    for edit in edits:
        if edit.path not in scratch:
            records.add_edit(event.agent_id, edit)
    weakening.note_after(records, tests_now, context.now)
    if has_failed and not any(edit.is_code for edit in edits):
        return repeats.note_failure(event, context)
    repeats.forget(records)
    return None


def _placed(seen: Seen, event: Event, context: Context, edits: list[Edit]) -> Run:
    """The run, with who ran it, where, when and on what."""
    run, command = seen.run, seen.command
    is_remote = command.remote or not command.cwd.startswith("/")
    run.folder = event.cwd if is_remote else os.path.normpath(command.cwd)
    run.root = root_of(run.folder, context)
    run.agent_id, run.at = event.agent_id, changes.moment(context, seen.position)
    effects = context.once(analysis_of).effects
    logs = (e.path for e in effects if e.kind == "write" and e.command.start >= command.start)
    log = next((os.path.basename(path) for path in logs if not path.startswith("/dev/")), "")
    run.log = event.result.continues_as or redact(log)
    if run.kind in CHECK_TOPICS and not any(edit.at > run.at for edit in edits):
        run.state = history.state(run.root)
    return run


def _keep_for_contracts(seen: Seen, event: Event, context: Context) -> None:
    """A complete run tells a later contract which failures are older than its work."""
    from dataclasses import replace

    from governed_agents.fingerprint import fingerprint
    from governed_agents.gates.suite.run import seen_in
    from ledger_gate.base.git import pinned_git
    from ledger_gate.verify.records import seen_runs

    command, folder = seen.command.source.removesuffix(" 2>&1"), Path(seen.run.folder)
    exit_code = event.result.exit_code or 0
    if exit_code and seen.run.executed is None and "truncated" in event.result.text:
        return  # no count would show that a failure was cut out
    with contextlib.suppress(ValueError):  # words that only a shell can split
        if run := seen_in(command, folder, exit_code, event.result.text, context.now):
            files = fingerprint(folder, pinned_git())
            seen_runs().record(folder, command, replace(run, files=files))


def _bare_run(topic: Topic, name: str, event: Event, context: Context) -> Run:
    root = root_of(event.cwd, context)
    return Run(kind=topic, command=name, agent_id=event.agent_id, at=context.now, root=root)
