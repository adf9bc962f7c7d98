"""What the client and `croute` call: the two hooks, routing, and the policy's freshness."""

import time
from functools import partial

from msgspec import Struct
from starlette.responses import Response

from ledger_gate.advice import routing
from ledger_gate.advice.personas.library import PERSONAS
from ledger_gate.base import faults
from ledger_gate.base.files import Json
from ledger_gate.clients import registry
from ledger_gate.clients.calls import HookPayload
from ledger_gate.clients.payloads import LARGEST_PAYLOAD, UnreadablePayload
from ledger_gate.config.settings import config
from ledger_gate.core.context import Call
from ledger_gate.core.events import BLOCKING, HookEnvironment, Kind
from ledger_gate.core.verdicts import PASS, Decision, Verdict
from ledger_gate.documents import all_documents
from ledger_gate.guard.policy import POLICY
from ledger_gate.store import journal
from ledger_gate.web.access import Access
from ledger_gate.web.endpoint import Asked, Router, error_response
from ledger_gate.web.errors import HttpError

router = Router(access=Access.DEVELOPER)
_hook = partial(router.route, "POST", limit=LARGEST_PAYLOAD, takes=HookPayload, returns=Json)


class Task(Struct):
    task: str

    def __post_init__(self) -> None:
        if not self.task.strip():
            raise HttpError(400, "is empty; say what is to be done", "task")


class Freshness(Struct, rename="camel"):
    enabled: bool
    policy_hash: str
    routing_generated_utc: str | None
    persona_count: int
    degraded: bool
    last_error: str | None


def _deny_on_failure(error: HttpError) -> Response:
    """A client without `onFailure` runs the tool after an error status, so this is a verdict."""
    if error.status < 500:
        return error_response(error)
    verdict = Verdict(Decision.DENY, reason=f"ledger-gate could not judge this call. {error}")
    return _reply(Kind.BEFORE_TOOL, verdict)


@_hook("/hook/pre-tool-use", on_error=_deny_on_failure)
def pre_tool_use(asked: Asked, body: bytes) -> Response:
    """Judge a tool call. While governance is off the answer is `{}`."""
    return _answer(asked, body, Kind.BEFORE_TOOL)


@_hook("/hook/user-prompt-submit")
def user_prompt_submit(asked: Asked, body: bytes) -> Response:
    """Screen a prompt and advise on it. While governance is off the answer is `{}`."""
    return _answer(asked, body, Kind.PROMPT)


@router.route("POST", "/route")
def route(_asked: Asked, body: Task) -> routing.Route:
    """Name the cheapest model that is shown to be good enough for a task."""
    return routing.route(body.task)


@router.route("GET", "/hook/health")
def freshness(_asked: Asked) -> Freshness:
    """Whether governance is on, and which policy is in force."""
    errors = [error for document in all_documents() if (error := document.current().error)]
    errors += (fault.cause for fault in faults.active())
    return Freshness(
        enabled=config().governance.enabled,
        policy_hash=POLICY.current().revision,
        routing_generated_utc=routing.ROUTING.current().value.generated_utc,
        persona_count=len(PERSONAS.current().value.personas),
        degraded=bool(errors),
        last_error=errors[0] if errors else None,
    )


def _answer(asked: Asked, payload: bytes, kind: Kind) -> Response:
    if not config().governance.enabled:
        return _reply(kind, PASS)
    call = Call(journal.new_call_id(), "http", HookEnvironment(), asked.token.identity)
    try:
        event = registry.parse(payload, (kind,))
    except UnreadablePayload as error:
        return _reply(kind, _unreadable(asked, call, kind, str(error)))
    return _reply(kind, asked.backend.decide(event, call), event.client)


def _reply(kind: Kind, verdict: Verdict, client: str = registry.DEFAULT) -> Response:
    body = registry.get(client).render(kind, verdict).stdout
    return Response(body or b"{}", media_type="application/json")


def _unreadable(asked: Asked, call: Call, kind: Kind, cause: str) -> Verdict:
    decision = Decision.DENY if kind in BLOCKING else Decision.PASS
    verdict = Verdict(decision, "unreadable", f"ledger-gate: {cause}")
    entry = journal.Entry(
        call_id=call.id,
        at=time.time(),
        developer=call.identity.developer,
        team=call.identity.team,
        event=kind.value,
        verdict=decision.value,
        rule=verdict.rule,
        reason=verdict.reason,
        via=call.via,
    )
    with asked.database.transaction():
        journal.record(asked.database, entry)
    return verdict
