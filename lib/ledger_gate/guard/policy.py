"""policy.json: the user's rules, prompt screens and lenses."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from msgspec import Meta, field

from ledger_gate.base.files import Json
from ledger_gate.clients.calls import SHELL_TOOL, WRITE_TOOL
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import LARGEST_FILE, Document, InvalidDocument

if TYPE_CHECKING:
    from ledger_gate.guard.rules.ruleset import RuleSet

T = TypeVar("T")
Id = Annotated[str, Meta(min_length=1, max_length=128)]
Text = Annotated[str, Meta(max_length=4000)]
Pattern = Annotated[str, Meta(min_length=1, max_length=4000)]
When = Annotated[str, Meta(max_length=16_000)]
Address = Annotated[
    str, Meta(pattern=r"^https?://\S+$", description="an http:// or https:// address")
]
_MANY = Meta(max_length=20_000)


class BlockedAction(Section, frozen=True):
    id: Id
    tool: Text = "*"
    when: When | None = None
    decision: Literal["deny", "defer", "ask"] = "deny"
    reason: Text = ""
    instead: Text = ""
    enabled: bool = True


class RuleException(Section, frozen=True):
    id: Id
    rule: Id
    when: Annotated[str, Meta(min_length=1, max_length=16_000)]
    reason: Text = ""
    enabled: bool = True


class BlockedPrompt(Section, frozen=True):
    id: Id
    pattern: Pattern
    match: Literal["substring", "regex"] = "substring"
    reason: Text = ""
    enabled: bool = True


class Lens(Section, frozen=True):
    id: Id
    text: Pattern
    when: Text = ""
    enabled: bool = True


class Classifier(Section, frozen=True):
    enabled: bool = False
    model: Id = "openai/gpt-oss-20b"
    timeout_ms: Annotated[int, Meta(ge=1, le=5000)] = 1500
    fail_open: bool = True
    base_url: Address = "https://api.groq.com/openai/v1"
    api_key_env: Id = "GROQ_API_KEY"

    def __post_init__(self) -> None:
        if not self.fail_open:
            raise ValueError("failOpen must be true, since advice never blocks a prompt")


class Policy(Section, frozen=True, dict=True):
    version: Literal[1] = 1
    blocked_actions: Annotated[list[BlockedAction], _MANY] = []
    exceptions: Annotated[list[RuleException], _MANY] = []
    disabled_rules: Annotated[list[Id], _MANY] = []
    blocked_prompts: Annotated[list[BlockedPrompt], _MANY] = []
    lenses: Annotated[list[Lens], _MANY] = []
    classifier: Classifier = field(default_factory=Classifier)


def compiled(policy: Policy) -> "RuleSet":
    """The policy ready for matching. It is built once, and building it is what validates it."""
    if "rules" not in policy.__dict__:
        from ledger_gate.guard.rules.ruleset import RuleSet

        policy.__dict__["rules"] = RuleSet(policy)
    rules: RuleSet = policy.__dict__["rules"]
    return rules


def _starter() -> Json:
    return {
        "version": 1,
        "blockedActions": [
            {
                "id": "no-root-wipe",
                "tool": SHELL_TOOL,
                "when": "runs('rm --recursive') and arg('/', '/[*]')",
                "decision": "deny",
                "reason": "It would erase the whole file system.",
                "instead": "Name the folder to remove.",
            },
            {
                "id": "env-write",
                "tool": WRITE_TOOL,
                "when": "path glob '.env' and (exists() or not runs('cp'))",
                "decision": "defer",
                "reason": "A .env file holds secrets that git cannot bring back.",
                "instead": "Put the new setting in .env.example, and let the user fill it in.",
            },
        ],
        "exceptions": [],
        "disabledRules": [],
        "blockedPrompts": [
            {
                "id": "secret-exfiltration",
                "match": "regex",
                "pattern": r"\b(exfiltrate|dump|upload|e-?mail|send) (me )?(all|every)( of)?"
                r"( (the|our|my|your))?( \w+)?"
                r" (secrets?|credentials?|passwords?|(api|private) keys?)"
                r"($|[.,!]| (to|from|in|and|you)\b)",
                "reason": "Collecting secrets in bulk is not allowed.",
            }
        ],
        "lenses": [
            {
                "id": "SEC-1",
                "when": r"\b(secrets?|passwords?|api[ _-]?keys?|credentials?)\b",
                "text": "Secrets belong in a secret store or the environment, never in code, "
                "logs or commits.",
            }
        ],
        "classifier": {"enabled": False},
    }


POLICY = SharedDocument("policy.json", Policy, _starter, validate=compiled)


def policy() -> Policy:
    return POLICY.current().value


def read_policy(path: str | Path) -> Policy:
    """A policy from any file, such as a candidate or a repository's."""
    return read_document(POLICY, path)


def read_document(document: Document[T], path: str | Path) -> T:
    try:
        with open(path, "rb") as stream:
            return document.parse(stream.read(LARGEST_FILE + 1), path)
    except OSError as error:
        raise InvalidDocument(error.strerror or "unreadable", source=path) from None
