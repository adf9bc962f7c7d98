"""`assist`: the gate asks the ledger with the task's own words, and hands over a sure answer.

Only the places are kept, never the task.
"""

from ledger_gate.base.errors import UserError
from ledger_gate.clients import registry
from ledger_gate.consult import asking, keys, machine, messages, places
from ledger_gate.consult.machine import KeyState
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict

_LONGEST_TASK = 100_000
# How sure the ledger must be. An opening task stands alone and meets an agent that knows nothing
# yet. A later prompt leans on a conversation that the ledger cannot see.
_LEAST_AT_OPENING = 0.4
_LEAST_LATER = 0.7


def at_prompt(event: Event, context: Context) -> Verdict | None:
    is_task = event.agent_id and registry.get(event.client).task_is_prompt
    if not (event.typed_by_person or is_task):
        return None
    offer = _ask(event.prompt, keys.peek(event, context), event, context)
    if not isinstance(offer, asking.Offer):
        return offer
    found = places.of(offer.citations)
    keys.update(event, context, machine.on_assist(keys.lock(event, context), found))
    return Verdict(rule="assisted", context=messages.offer(offer.text), detail=places.fields(found))


def for_subagent(task: str, event: Event, context: Context) -> Verdict | None:
    """The answer is added to the task, as a subagent's start does not say which task it has."""
    offer = _ask(task, KeyState(), event, context)
    if not isinstance(offer, asking.Offer):
        return offer
    added, cited = f"\n\n{messages.offer(offer.text)}", places.fields(places.of(offer.citations))
    return Verdict(rule="assisted", for_subagent=added, detail=cited)


def after_compaction(event: Event, context: Context) -> Verdict | None:
    """The agent has lost what it was handed. The latest places are named again."""
    state = keys.peek(event, context)
    if not (state.citations or state.handed_over):
        return None
    state = machine.on_compaction(keys.lock(event, context))
    keys.update(event, context, state)
    said = messages.offer_again(state.handed_over)
    return Verdict(rule="assisted", context=said, detail=places.fields(state.handed_over))


def _ask(
    task: str, state: KeyState, event: Event, context: Context
) -> asking.Offer | Verdict | None:
    """An offer, or else a verdict that records why there is none."""
    if not task or context.project is None:
        return None
    context.require_own_process()
    client, root = registry.get(event.client), places.root_to_search(context, context.project)
    least = _LEAST_LATER if state.is_at_work else _LEAST_AT_OPENING
    known = places.files_of(state.handed_over)
    try:
        offer = asking.offer_for(
            client, task[:_LONGEST_TASK], least, known, root, context.session_folder
        )
    except UserError as error:  # its text is left out, as it might quote the task
        return _silence("slow" if isinstance(error, asking.TooSlow) else "failed")
    return offer or _silence("unsure")


def _silence(cause: str) -> Verdict:
    return Verdict(rule="unassisted", detail={"cause": cause})
