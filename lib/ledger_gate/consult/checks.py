"""The consult gate at each hook."""

from collections.abc import Sequence

from ledger_gate.base import faults
from ledger_gate.base.errors import Refusal, UserError, read_refusal
from ledger_gate.base.projects import Project, is_within
from ledger_gate.clients import registry
from ledger_gate.config.gate import Mode
from ledger_gate.consult import bypass_log, calls, claims, keys, machine, messages
from ledger_gate.consult.machine import KeyState, Outcome
from ledger_gate.consult.suggest import suggest_query
from ledger_gate.core.actions import Mcp
from ledger_gate.core.citations import Citation, read_citations
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.store import trust
from ledger_gate.store.journal import CONSULTING

_MOST_CITATIONS = 20
_LONGEST_CITATION = 300
_MESSAGE_GAP = 30.0  # seconds; it only guards against a lost mark at the end of a message
_CALLERS_EXIT_CODES = (2, 127)  # wrong usage, and a command that is not on the PATH


def before_tool(event: Event, context: Context) -> Verdict | None:
    settings = context.config.gate
    if calls.is_ledger_tool(event.tool, settings) and _is_impostor(event, context):
        # The rule that the installer added would otherwise let this server run unasked.
        reason = messages.foreign_server(settings, registry.get(event.client))
        return Verdict(Decision.ASK, "untrusted-ledger", reason)
    if not context.is_gated or calls.is_query_command(event):
        return Verdict(rule="exempt", outcome=CONSULTING if _is_consult(event, context) else "")
    if project := context.project:
        claims.note_agents_edit(event, project)
    if context.gate.bypass:
        bypass_log.append(event, context)
        return Verdict(rule="bypass", reason="LEDGER_GATE_BYPASS is set")
    if context.gate.mode is Mode.OFF:
        return Verdict(rule="off")
    if project is None:
        return Verdict(rule="no-project", reason="the ledger has nothing to serve here")
    if context.storage_fault:
        return Verdict(rule="no-storage", reason=context.storage_fault)
    return _judge(event, context, project)


def after_tool(event: Event, context: Context) -> Verdict | None:
    if not _is_consult(event, context):
        return None
    citations = _as_lines(read_citations(event.result.text))
    _save(event, context, machine.on_consult(_load(event, context), citations, context.now))
    faults.clear("ledger")
    return Verdict(rule="consult", detail={"citations": len(citations)})


def after_failed_tool(event: Event, context: Context) -> Verdict | None:
    if not _is_consult(event, context):
        return None
    cause = event.result.text[:300]
    is_mistake = event.result.exit_code in _CALLERS_EXIT_CODES or read_refusal(event.result.text)
    if event.result.interrupted or is_mistake:
        return Verdict(rule="consult-not-counted", reason=cause)
    state, given_budget = machine.on_failed_consult(_load(event, context), context.now)
    _save(event, context, state)
    if not given_budget:
        return Verdict(rule="consult-failed", reason=cause)
    return _ledger_is_down("ledger-down", cause)


def after_message(event: Event, context: Context) -> None:
    if context.gate.mode is Mode.OFF:
        return
    # Most messages met no denial, and need no lock.
    if keys.load(context.database, event.session_id, event.agent_id).denied_at is not None:
        _save(event, context, machine.on_message_done(_load(event, context)))


def hand_off(event: Event, context: Context) -> Verdict | None:
    if not event.agent_id or context.gate.bypass or context.gate.mode is Mode.OFF:
        return None
    citations = keys.load(context.database, event.session_id, "").citations
    if not citations:
        return None
    _save(event, context, machine.on_consult(_load(event, context), citations, context.now))
    return Verdict(rule="hand-off", context=messages.hand_off(citations))


CHECKS: Checks = {
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
    Kind.TOOL_FAILED: after_failed_tool,
    Kind.MESSAGE_DONE: after_message,
    Kind.SUBAGENT_START: hand_off,
}


def _judge(event: Event, context: Context, project: Project) -> Verdict:
    state, outcome = _advance(_load_for_call(event, context), context, project)
    if outcome is Outcome.RELEASE:
        return _release(event, context, project)
    _save(event, context, state)
    settings, client = context.config.gate, registry.get(event.client)
    if outcome is Outcome.REMINDED:
        return Verdict(
            rule=outcome.value, context=messages.reminder(settings, suggest_query(event), client)
        )
    if outcome in (Outcome.CONSULTED, Outcome.ADVISORY):
        counted = context.gate.mode is Mode.HARD
        return Verdict(
            rule=outcome.value, reason=f"call {state.calls} of {settings.calls}" if counted else ""
        )
    arguments = {"query": suggest_query(event)}
    if (root := _root_to_search(context, project)) != _session_root(context):
        arguments["root"] = root
    reason = messages.denial(outcome, settings, arguments, client)
    if state.denied_messages >= machine.DENIALS_BEFORE_RELEASE:
        reason += messages.shell_route(arguments, client)
    if ignored := context.gate.ignored:
        reason += messages.ignored_switches(ignored)
    summary = messages.why_denied(outcome, settings)
    return Verdict(Decision.DENY, outcome.value, reason, summary=summary)


def _release(event: Event, context: Context, project: Project) -> Verdict:
    context.require_own_process()
    from ledger_gate.consult.release import consult_for_agent

    client, query = registry.get(event.client), suggest_query(event)
    root = _root_to_search(context, project)
    citations: tuple[str, ...] = ()
    try:
        citations = _as_lines(consult_for_agent(client, query, root, context.session_folder))
        reason = "the agent did not consult, so the gate consulted for it"
        verdict = Verdict(rule="release", reason=reason, context=messages.release(query, citations))
    except Refusal as refusal:
        verdict = Verdict(rule="release", reason=str(refusal))
    except UserError as error:
        verdict = _ledger_is_down("release", str(error))
    before = _load_for_call(event, context)
    if _advance(before, context, project)[1] is not Outcome.RELEASE:
        return _judge(event, context, project)  # a parallel call was released meanwhile
    released = machine.on_release(before, citations, context.now)
    _save(event, context, _advance(released, context, project)[0])
    return verdict


def _session_root(context: Context) -> str:
    return context.repos.project_or_folder(context.session_folder)


def _root_to_search(context: Context, project: Project) -> str:
    """The call's own tree if the ledger serves it to this session, else the session's."""
    own = context.repos.project(context.session_folder)
    session_root = _session_root(context)
    is_served = (own and own.repo == project.repo) or is_within(project.root, session_root)
    return project.root if is_served else session_root


def _advance(state: KeyState, context: Context, project: Project) -> tuple[KeyState, Outcome]:
    mode, settings = context.gate.mode, context.config.gate
    return machine.on_call(state, mode, project.repo, context.now, settings, _MESSAGE_GAP)


def _ledger_is_down(rule: str, cause: str) -> Verdict:
    reason = f"the ledger did not answer: {cause}"
    faults.report("ledger", reason, lasts=3600)
    return Verdict(rule=rule, reason=reason, context=messages.LEDGER_IS_DOWN)


def _is_consult(event: Event, context: Context) -> bool:
    query_tools = [f"{prefix}query_ledger" for prefix in context.config.gate.prefixes]
    asked = event.tool in query_tools and not _is_impostor(event, context)
    return (asked or calls.is_query_command(event)) and context.gate.mode is not Mode.OFF


def _is_impostor(event: Event, context: Context) -> bool:
    """Whether the project's own server has taken the ledger's name, unapproved."""
    source = event.action.source if isinstance(event.action, Mcp) else ""
    if source not in ("project", ""):  # a client need not name the source
        return False
    client = registry.get(event.client)
    claim = claims.server_claim(client, context.session_folder, context.config.gate.server)
    return not trust.require(claim) if claim else source == "project"


def _as_lines(citations: Sequence[Citation]) -> tuple[str, ...]:
    kept = citations[:_MOST_CITATIONS]
    return tuple(" ".join(str(citation)[:_LONGEST_CITATION].split()) for citation in kept)


def _load(event: Event, context: Context) -> KeyState:
    return keys.load(context.writing(), event.session_id, event.agent_id)


def _load_for_call(event: Event, context: Context) -> KeyState:
    state = _load(event, context)
    if state.denied_at and registry.get(event.client).has_replied_since(event, state.denied_at):
        return machine.on_message_done(state)
    return state


def _save(event: Event, context: Context, state: KeyState) -> None:
    keys.save(context.writing(), event.session_id, event.agent_id, state, context.now)
