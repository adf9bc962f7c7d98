"""The hooks that begin and end calls. A call that only reads never gets as far as the store."""

import functools
import os
import re
import time

import msgspec
from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.core import jobs
from ledger_gate.core.actions import Shell, Unknown, WriteFiles
from ledger_gate.core.context import Check, Checks, Context
from ledger_gate.core.events import BLOCKING, Event, Kind
from ledger_gate.core.record import subject_of
from ledger_gate.core.verdicts import Verdict
from ledger_gate.store import stops
from ledger_gate.workspace import calls, changes, history, watcher
from ledger_gate.workspace.attribution import UNATTENDED_SECONDS
from ledger_gate.workspace.first_point import has_pending
from ledger_gate.workspace.open_calls import Call, open_calls
from ledger_gate.workspace.store import (
    FAILURES,
    Store,
    existing_store,
    is_locked,
    open_store,
    set_aside_if_corrupt,
)

_FAULT = "undo"
_LONGEST_SUBJECT = 500
_SECONDS_AT_START = 0.2
_MOST_FILES_IN_THE_DAEMON = 1000
_LONGEST_HOOK_DELAY = 2  # seconds from a call's end to its hook
_DETACHES = re.compile(r"(?<![&|>])&(?![&>])|\b(?:nohup|setsid)\b")
_ALLOWED_ONCE = (  # among the latest rows, as the journal has no index by session
    "SELECT tool_use_id AS call_key FROM decisions WHERE session_id = :session"
    " AND guard = 'allowed-once' AND id > (SELECT max(id) FROM decisions) - 1000"
)
_STILL_SAVING = "ledger-gate is still saving this project, so this call may not be fully undoable."


def _surviving_storage(check: Check) -> Check:
    """Without a store the call goes ahead, and the person is told."""

    @functools.wraps(check)
    def run(event: Event, context: Context) -> Verdict | None:
        if context.call.via == "daemon":
            watcher.start()
        try:
            return check(event, context)
        except FAILURES as error:
            if is_locked(error):
                context.require_own_process()  # which may wait longer
            set_aside_if_corrupt(error)
            cause = f"no restore point could be saved ({faults.disk_trouble() or error})"
            faults.report(_FAULT, cause, lasts=3600)
            is_call = event.action is not None
            return Verdict(notice=f"ledger-gate: {cause}.") if is_call else None

    return run


@_surviving_storage
def before_tool(event: Event, context: Context) -> Verdict | None:
    from ledger_gate.effects.places import has_wildcard
    from ledger_gate.effects.summary import summary_of
    from ledger_gate.undo import targets

    summary = context.once(summary_of)
    roots, named = targets.roots_of(event, context), targets.named_paths(event, context)
    if not (roots or named):
        return None
    is_shell = isinstance(event.action, Shell)
    call = Call(
        roots,
        named,
        nearby=targets.files_given(context, roots),
        writes_unnamed=summary.writes_unnamed or (is_shell and any(map(has_wildcard, named))),
        writes_git=targets.writes_git(context),
        is_file_tool=isinstance(event.action, WriteFiles),
        is_unknown=isinstance(event.action, Unknown),
        session_id=event.session_id,
        agent_id=event.agent_id,
        home=roots[0] if roots else os.path.dirname(named[0]),
        key=_key(event),
        hook_id=context.call.id,
        tool=event.tool,
        subject=subject_of(event)[:_LONGEST_SUBJECT],
        is_authored=not summary.rewrites_tree,
        runs_undo=targets.runs_undo(event, context),
    )
    calls.begin(open_store(), call, may_be_repeat=context.call.via == "entrypoint")
    faults.clear(_FAULT)
    if not call.is_partial:
        return None
    jobs.start("undo")
    return Verdict(notice=_STILL_SAVING) if call.writes_unnamed or summary.deleted else None


@_surviving_storage
def after_tool(event: Event, context: Context) -> Verdict | None:
    from ledger_gate.effects.summary import may_write

    if (store := existing_store()) is None:
        return None
    key, running = _key(event), _running(open_calls(store, event.session_id), event)
    running.reverse()  # an older call with the same input was refused
    call = next((each for each in running if each.key == key), None)
    if call is None and running and not event.tool_use_id and may_write(event, context):
        # Another hook may have rewritten the input, which is all that the key was made of.
        call = next((each for each in running if each.tool == event.tool), None)
    if call and event.result.seconds is not None:
        call.waited_until = context.now - event.result.seconds - _LONGEST_HOOK_DELAY
    if call and (ended := _end(store, call)) and isinstance(action := event.action, Shell):
        is_declared = action.in_background or bool(event.result.continues_as)
        calls.follow_in_background(store, ended, is_declared or _detaches(action))
    verdict = _losses(store, event, context, call.key if call else key)
    if verdict and _was_approved(event, context):
        # The agent does not see the prompt, and would take back what the person chose.
        return replace(verdict, context=f"{verdict.notice} The user approved this call.")
    return verdict


@_surviving_storage
def end_leftovers(event: Event, context: Context) -> Verdict | None:
    """Calls that were refused or interrupted, or whose end this client does not report."""
    if (store := existing_store()) is None:
        return None
    found = open_calls(store, event.session_id)
    is_persons_turn = event.kind is Kind.PROMPT
    for call in _running(found, event):
        _end(store, replace(call, is_authored=False), is_unsure=_was_refused(call, event))
    for call in found:
        is_untraceable = call.kind == "background" and not call.processes
        if call.has_stopped or (is_untraceable and is_persons_turn):
            calls.end(store, call)
    verdict = _losses(store, event, context)
    # Words for the agent at its stop would set it going again.
    is_stop = event.kind in (Kind.STOP, Kind.SUBAGENT_STOP)
    return Verdict(notice=verdict.notice) if verdict and is_stop else verdict


@_surviving_storage
def start_session(event: Event, context: Context) -> None:
    """The first point is made while the person types."""
    from ledger_gate.undo import targets

    roots = targets.session_roots(event, context)
    if roots:
        calls.refresh(store := open_store(), roots, seconds=_SECONDS_AT_START)
        if any(has_pending(store, root) for root in roots):
            jobs.start("undo")


BEFORE: Checks = dict.fromkeys(BLOCKING, before_tool)
AFTER: Checks = {
    **dict.fromkeys((Kind.AFTER_TOOL, Kind.TOOL_FAILED), after_tool),
    **dict.fromkeys((Kind.MESSAGE_DONE, Kind.PROMPT, Kind.STOP, Kind.SUBAGENT_STOP), end_leftovers),
    Kind.SESSION_START: start_session,
}


def _key(event: Event) -> str:
    sent = [event.tool, event.tool_input]
    return event.tool_use_id or keyed_hash(msgspec.json.encode(sent, order="sorted"))


def _running(found: list[Call], event: Event) -> list[Call]:
    return [call for call in found if call.kind == "call" and call.agent_id == event.agent_id]


def _was_refused(call: Call, event: Event) -> bool:
    """Perhaps, and with time for the person to edit. No hook starts in a folder that is gone."""
    took_long = time.time() - call.started > UNATTENDED_SECONDS
    is_likely = event.kind is Kind.PROMPT or (event.kind is Kind.MESSAGE_DONE and took_long)
    return is_likely and all(map(os.path.isdir, call.roots))


def _was_approved(event: Event, context: Context) -> bool:
    """It was asked about or allowed once, and has now run."""
    try:
        asks = stops.open_asks(context.database, event.session_id, event.agent_id)
        asks += context.database.rows(_ALLOWED_ONCE, {"session": event.session_id})
    except FAILURES:  # of the journal, which says nothing about the store
        return False
    return any(ask["call_key"] == event.tool_use_id for ask in asks)


def _detaches(action: Shell) -> bool:
    return _DETACHES.search(action.command) is not None


def _end(store: Store, call: Call, is_unsure: bool = False) -> Call | None:
    ended = calls.end(store, call, is_unsure=is_unsure)
    if ended and ended.is_partial:
        jobs.start("undo")
    return ended


def _losses(store: Store, event: Event, context: Context, key: str = "") -> Verdict | None:
    """A change waits in the store for this check, which so outlasts a daemon that is killed."""
    due = changes.unchecked(store, event.session_id, event.agent_id)
    due = [change for change in due if key in ("", change.call_key)]
    if event.tool_use_id and context.call.via == "entrypoint":  # a daemon's answer may be lost
        due += changes.with_losses(store, event.session_id, event.tool_use_id)
    if not due:
        return None
    from ledger_gate.undo.losses import notice_of

    for change in due:
        if history.count_files(store, change.id) > _MOST_FILES_IN_THE_DAEMON:
            context.require_own_process()
            changes.note_loss(store, change, 0)  # if it is too large even here, it is tried once
    found = [notice for change in due if (notice := notice_of(store, change))]
    return functools.reduce(Verdict.combine, found) if found else None
