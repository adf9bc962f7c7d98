"""Records what a finished call ran and changed."""

import re

from ledger_gate.core.actions import Delegate, Mcp, Shell, Unknown, WriteFiles
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.summary import Summary, summary_of
from ledger_gate.verify.claims import repeats, weakening
from ledger_gate.verify.claims.changes import root_of
from ledger_gate.verify.claims.code import is_code, is_same_code
from ledger_gate.verify.claims.model import UNSEEN_SUBAGENT, Outcome, Run, Topic
from ledger_gate.verify.claims.reading import Seen, runs_in
from ledger_gate.verify.claims.records import Records

_TICK = 1e-6  # keeps the steps of one call in order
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
    run = Run(kind=Topic.ANY, command=name, agent_id=event.agent_id, at=context.now)
    run.root = root_of(event.cwd, context)
    Records(context.writing(), event.session_id).add_run(context.call.id, run)


def after_call(event: Event, context: Context) -> Verdict | None:
    is_shell = isinstance(event.action, Shell)
    if not is_shell and (
        event.kind is Kind.TOOL_FAILED or not isinstance(event.action, WriteFiles)
    ):
        return None
    summary = context.once(summary_of)
    seen = runs_in(context.once(analysis_of), event.result) if is_shell else []
    has_failed = bool(event.result.exit_code) or any(s.run.result is Outcome.FAILED for s in seen)
    if summary.only_reads and not has_failed:
        repeats.note_success(event, context)
        return None
    for each in seen:
        is_remote = each.command.remote or not each.command.cwd.startswith("/")
        each.run.folder = event.cwd if is_remote else each.command.cwd
        each.run.root = root_of(each.run.folder, context)
        each.run.agent_id, each.run.at = event.agent_id, context.now + each.position * _TICK
    tests_now = weakening.read_after(event, context, summary.written + summary.deleted)
    records = Records(context.writing(), event.session_id)
    for run in (*(each.run for each in seen), *_checkouts(event, context, summary)):
        records.add_run(event.tool_use_id or context.call.id, run)
    weakening.note_after(records, tests_now, context.now)
    changed_code = _note_edits(event, context, records, summary, seen)
    if has_failed and not changed_code:
        return repeats.note_failure(event, context)
    repeats.forget(records)
    return None


def _checkouts(event: Event, context: Context, summary: Summary) -> list[Run]:
    if not summary.rewrites_tree:
        return []
    root = root_of(event.cwd, context)
    return [
        Run(kind=Topic.CHECKOUT, command="", agent_id=event.agent_id, at=context.now, root=root)
    ]


def _note_edits(
    event: Event, context: Context, records: Records, summary: Summary, seen: list[Seen]
) -> bool:
    """Returns whether code changed."""
    effects = context.once(analysis_of).effects
    last_edit = max(
        (
            position
            for position, effect in enumerate(effects)
            if effect.kind in ("write", "delete")
            and is_code(effect.path, root_of(effect.path, context))
            and all(effect.command.start != each.command.start for each in seen)
        ),
        default=0,
    )
    replaced = event.action.replaced if isinstance(event.action, WriteFiles) else ()
    changed_code = False
    for path in summary.written + summary.deleted:
        # What it wrote and then deleted is most likely a scratch file.
        if path.startswith("/dev/") or (path in summary.deleted and records.forget_edit(path)):
            continue
        root = root_of(path, context)
        is_remark = bool(replaced) and all(is_same_code(path, *each) for each in replaced)
        counts = is_code(path, root) and not is_remark
        records.add_edit(event.agent_id, path, root, context.now + last_edit * _TICK, counts)
        changed_code |= counts
    return changed_code
