"""Rules: editing them, trying them on a call or on the past, and exporting them."""

import os
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from ledger_gate.base.files import Json
from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.guard import backtest, catalog, managed
from ledger_gate.guard.backtest import Backtest
from ledger_gate.guard.layers import standing_layers
from ledger_gate.guard.policy import POLICY, BlockedAction, Policy
from ledger_gate.guard.prompts import Screening, screen_prompt
from ledger_gate.guard.trial import Judgement, try_call, typed_call
from ledger_gate.guard.validation import warnings_in_force
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError, Problem, as_http_error
from ledger_gate.web.routes import documents

router = Router(documents.GOVERNANCE)
local = Router(documents.GOVERNANCE)

# Someone is waiting for the answer. `ledger-gate policy backtest` looks further back.
BACKTEST_CALLS = 5000


class Validity(Struct, omit_defaults=True):
    valid: bool
    errors: list[Problem]
    warnings: list[str] = []  # entries that can hardly ever apply, each after its place


class Actions(Body, frozen=True):
    blocked_actions: list[Json]


class TriedCall(Body, frozen=True):
    """`text` is short for the tool's main input, such as its command or its path."""

    tool: str
    input: dict[str, Any] = {}
    text: str = ""
    cwd: str = ""
    policy: Json | None = None  # a draft, tried in place of the saved one


class Tried(Judgement, omit_defaults=True):
    caveat: str = ""  # why a real call may get another verdict


class TriedPrompt(Body, frozen=True):
    prompt: str


class ExportFor(Body, frozen=True):
    any_user: bool = False


@router.route("POST", "/policy/validate", takes=Policy)
def validate(_asked: Asked, body: bytes) -> Validity:
    """Check a policy without saving it."""
    try:
        draft = POLICY.parse(body)
    except InvalidDocument as error:
        return Validity(False, [as_http_error(error).problem])
    return Validity(True, [], warnings_in_force(draft))


@router.route("GET", "/blocked-actions", returns=list[BlockedAction])
def blocked_actions(asked: Asked) -> Any:
    """The policy's own rules. The ETag is the policy's revision."""
    return documents.read(asked, POLICY)["blockedActions"]


@router.route(
    "PUT POST", "/blocked-actions", takes=list[BlockedAction], returns=list[BlockedAction]
)
def replace_blocked_actions(asked: Asked, body: list[Json] | Actions) -> Any:
    """Replace the policy's own rules, and leave the rest of it."""
    rules = body.blocked_actions if isinstance(body, Actions) else body
    return documents.save(asked, POLICY, lambda file: file.update(blockedActions=rules))[
        "blockedActions"
    ]


@router.route("GET", "/rules")
def rules(_asked: Asked) -> catalog.Catalog:
    """Every rule with its state, the built-in ones included."""
    return catalog.standing_catalog()


@router.route("POST", "/test-action")
def try_action(asked: Asked, body: TriedCall) -> Tried:
    """Judge a call as the hook would with the guard on. Nothing is run or recorded."""
    if not body.tool.strip():
        raise HttpError(400, "is empty; name a tool, such as Bash", "tool")
    if "\0" in body.cwd:
        raise HttpError(400, "is no path", "cwd")
    draft = None if body.policy is None else POLICY.checked(body.policy)
    call = typed_call(body.tool, body.text, body.input, body.cwd)
    judged = Tried(**asdict(try_call(call, draft)))
    if asked.backend.kind == "team":  # whose own policy is the team's
        judged.matches = [
            replace(each, layer="team") if each.layer == "user" else each for each in judged.matches
        ]
        judged.caveat = "Judged on this server's files. A laptop's may give another verdict."
    elif not os.path.isdir(call.cwd):
        judged.caveat = "There is no such folder, so no rule saw any work to lose in it."
    return judged


@router.route("POST", "/test-prompt")
def try_prompt(_asked: Asked, body: TriedPrompt) -> Screening:
    """The screens and lenses that a prompt would meet."""
    return screen_prompt(body.prompt)


@local.route("POST", "/policy/backtest", takes=Policy)
def try_on_the_past(asked: Asked, body: bytes) -> Backtest:
    """Which recent calls a policy would judge differently."""
    return backtest.backtest(POLICY.parse(body), asked.database, limit=BACKTEST_CALLS)


def exporting(*, for_this_machine: bool) -> Router:
    """A team's export is for any user, and takes nothing from the server's own settings."""
    router = Router(f"{documents.GOVERNANCE}/managed-settings")

    def export(any_user: bool) -> managed.Export:
        try:
            any_user |= not for_this_machine
            return managed.export_managed(standing_layers(), any_user, keep_own=for_this_machine)
        except managed.BrokenPolicy as error:
            raise HttpError(409, str(error)) from None

    @router.route("GET POST", "/export")
    def export_managed(_asked: Asked, query: ExportFor) -> Json:
        """The client's managed settings for this policy, ready to save as managed-settings.json."""
        return export(query.any_user).settings

    @router.route("GET", "/gaps")
    def export_gaps(_asked: Asked) -> list[managed.Unexpressed]:
        """The rules that managed settings cannot express in full."""
        return export(any_user=False).unexpressed

    return router
