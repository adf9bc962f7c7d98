"""The consult gate at each hook."""

from ledger_gate.base import faults
from ledger_gate.base.errors import Refusal, UserError, read_refusal
from ledger_gate.base.projects import Project
from ledger_gate.clients import registry
from ledger_gate.config.gate import Mode
from ledger_gate.consult import bypass_log, calls, claims, keys, machine, messages, places
from ledger_gate.consult.machine import KeyState, Outcome
from ledger_gate.consult.suggest import suggest_query
from ledger_gate.core.actions import Delegate, Mcp
from ledger_gate.core.citations import read_citations
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.store import trust
from ledger_gate.store.journal import CONSULTING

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
    if context.gate.mode is Mode.ASSIST:
        return _assist(event, context)
    if context.storage_fault:
        return Verdict(rule="no-storage", reason=context.storage_fault)
    return _judge(event, context, project)


def after_tool(event: Event, context: Context) -> Verdict | None:
    if not _is_consult(event, context):
        return None
    citations = places.of(read_citations(event.result.text))
    keys.update(
        event, context, machine.on_consult(keys.lock(event, context), citations, context.now)
    )
    faults.clear("ledger")
    return Verdict(rule="consult", detail={"citations": len(citations)} | places.fields(citations))


def after_failed_tool(event: Event, context: Context) -> Verdict | None:
    if not _is_consult(event, context):
        return None
    cause = event.result.text[:300]
    is_mistake = event.result.exit_code in _CALLERS_EXIT_CODES or read_refusal(event.result.text)
    if event.result.interrupted or is_mistake:
        return Verdict(rule="consult-not-counted", reason=cause)
    state, given_budget = machine.on_failed_consult(keys.lock(event, context), context.now)
    keys.update(event, context, state)
    if not given_budget:
        return Verdict(rule="consult-failed", reason=cause)
    return _ledger_is_down("ledger-down", cause)


def after_message(event: Event, context: Context) -> None:
    if context.gate.mode is Mode.OFF:
        return
    # Most messages met no denial, and need no lock.
    if keys.peek(event, context).denied_at is not None:
        keys.update(event, context, machine.on_message_done(keys.lock(event, context)))


def hand_off(event: Event, context: Context) -> Verdict | None:
    if not event.agent_id or context.gate.bypass or context.gate.mode is Mode.OFF:
        return None
    citations = keys.load(context.database, event.session_id, "").citations
    if not citations:
        return None
    keys.update(
        event, context, machine.on_consult(keys.lock(event, context), citations, context.now)
    )
    return Verdict(
        rule="hand-off", context=messages.hand_off(citations), detail=places.fields(citations)
    )


def at_prompt(event: Event, context: Context) -> Verdict | None:
    project, settings = context.project, context.config.gate
    if project is None or context.gate.bypass:
        return None
    if context.gate.mode is Mode.ASSIST:
        from ledger_gate.consult import assist

        return assist.at_prompt(event, context)
    if context.gate.mode is not Mode.HARD:
        return None
    state = machine.on_chance_to_warn(
        keys.lock(event, context), context.now, settings, at_prompt=True
    )
    if state is None:
        return None
    keys.update(event, context, state)
    return _warning(event, context, project, is_late=state.told_it_ran_out)


def at_session_start(event: Event, context: Context) -> Verdict | None:
    is_assisted = context.gate.mode is Mode.ASSIST and not context.gate.bypass
    if not is_assisted or event.start_source != "compact":
        return None
    from ledger_gate.consult.assist import after_compaction

    return after_compaction(event, context)


CHECKS: Checks = {
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
    Kind.TOOL_FAILED: after_failed_tool,
    Kind.MESSAGE_DONE: after_message,
    Kind.SUBAGENT_START: hand_off,
    Kind.PROMPT: at_prompt,
    Kind.SESSION_START: at_session_start,
}


def _assist(event: Event, context: Context) -> Verdict:
    if not keys.peek(event, context).is_at_work:
        keys.update(event, context, machine.on_first_call(keys.lock(event, context)))
    if isinstance(event.action, Delegate) and not registry.get(event.client).task_is_prompt:
        from ledger_gate.consult.assist import for_subagent

        if verdict := for_subagent(event.action.prompt, event, context):
            return verdict
    return Verdict(rule="assist")


def _judge(event: Event, context: Context, project: Project) -> Verdict:
    before = _load_for_call(event, context)
    state, outcome = _advance(before, context, project)
    if outcome is Outcome.RELEASE:
        return _release(event, context, project)
    if outcome is Outcome.CONSULTED and context.gate.mode is Mode.HARD:
        settings = context.config.gate
        warned = machine.on_chance_to_warn(state, context.now, settings)
        keys.update(event, context, warned or state)
        passed = Verdict(rule=outcome.value, reason=f"call {state.calls} of {settings.calls}")
        return passed.combine(_warning(event, context, project)) if warned else passed
    keys.update(event, context, state)
    if outcome in (Outcome.CONSULTED, Outcome.ADVISORY):
        return Verdict(rule=outcome.value)
    settings, client = context.config.gate, registry.get(event.client)
    query = suggest_query(event, context, project)
    if outcome is Outcome.REMINDED:
        return Verdict(rule=outcome.value, context=messages.reminder(settings, query, client))
    arguments = {"query": query}
    if (root := places.root_to_search(context, project)) != places.session_root(context):
        arguments["root"] = root
    reason = messages.denial(outcome, settings, arguments, client)
    if calls.includes_query_command(event):
        reason += messages.ONLY_WHOLE_COMMAND
    elif state.denied_messages >= machine.DENIALS_BEFORE_RELEASE:
        reason += messages.shell_route(arguments, client)
    if ignored := context.gate.ignored:
        reason += messages.ignored_switches(ignored)
    # The denials of one model message cost one turn together.
    detail = {"costs_turn": True} if state.denied_messages > before.denied_messages else {}
    summary = messages.why_denied(outcome, settings)
    return Verdict(Decision.DENY, outcome.value, reason, detail=detail, summary=summary)


def _warning(event: Event, context: Context, project: Project, *, is_late: bool = False) -> Verdict:
    query = suggest_query(event, context, project)
    said = messages.warning(is_late, context.config.gate, query, registry.get(event.client))
    return Verdict(context=said, detail={"warned": True})


def _release(event: Event, context: Context, project: Project) -> Verdict:
    context.require_own_process()
    from ledger_gate.consult.asking import consult_for_agent

    client, query = registry.get(event.client), suggest_query(event, context, project)
    root = places.root_to_search(context, project)
    citations: tuple[str, ...] = ()
    try:
        citations = places.of(consult_for_agent(client, query, root, context.session_folder))
        reason = "the agent did not consult, so the gate consulted for it"
        said, cited = messages.release(query, citations), places.fields(citations)
        verdict = Verdict(rule="release", reason=reason, context=said, detail=cited)
    except Refusal as refusal:
        verdict = Verdict(rule="release", reason=str(refusal))
    except UserError as error:
        verdict = _ledger_is_down("release", str(error))
    before = _load_for_call(event, context)
    if _advance(before, context, project)[1] is not Outcome.RELEASE:
        return _judge(event, context, project)  # a parallel call was released meanwhile
    released = machine.on_release(before, citations, context.now)
    keys.update(event, context, _advance(released, context, project)[0])
    return verdict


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


def _load_for_call(event: Event, context: Context) -> KeyState:
    state = keys.lock(event, context)
    if state.denied_at and registry.get(event.client).has_replied_since(event, state.denied_at):
        return machine.on_message_done(state)
    return state
