"""A task, wrapped with all that the hooks would say about it. Nothing is run or enforced."""

import json
import os
import re

from msgspec import Struct

from ledger_gate.advice import assistant
from ledger_gate.advice.fingerprint import Category, Fingerprint
from ledger_gate.advice.personas.suggest import Suggestion, suggestions_for
from ledger_gate.advice.prompt import advice_for
from ledger_gate.advice.routing import read_task
from ledger_gate.base.errors import UserError
from ledger_gate.config.settings import config
from ledger_gate.guard.policy import policy
from ledger_gate.guard.prompts import screen_prompt

_MOST_POINTERS = 5
_IN_A_NAME = r"[a-z](?:_[a-z]|[A-Z])"


class Pointer(Struct, frozen=True, rename="camel"):
    path: str
    start_line: int
    end_line: int
    intent: str  # what stands there, by kind and name
    call: str


class Composed(Struct, rename="camel", kw_only=True):
    blocked: bool = False  # then only `rule` and `reason` are set
    rule: str | None = None
    reason: str | None = None
    category: Category | None = None
    files: list[str] = []
    context_tokens: int = 0
    blast_radius: int = 0
    model: str | None = None
    escalation_model: str | None = None
    confidence: float = 0
    personas: list[Suggestion] = []
    lenses: list[str] = []
    questions: list[str] = []
    pointers: list[Pointer] = []
    notes: list[str] = []  # why an optional part is missing
    prompt: str = ""


def advise(task: str) -> Composed:
    """What the prompt hook would say, without the prompt that is made from it."""
    return _advised(task, "")[0]


def compose(
    task: str, root: str | None = None, pointers: bool | None = None, *, session: str | None = None
) -> Composed:
    """`root` is the project, by default the working directory's. `session` is as in the ledger."""
    folder = os.path.abspath(os.path.expanduser(root or os.curdir))
    if not os.path.isdir(folder):
        raise UserError(f"The root {folder} is no folder.")
    composed, found = _advised(task, folder)
    if composed.blocked:
        return composed
    notes = composed.notes
    if (classifier := policy().classifier).enabled:
        try:
            composed.questions = assistant.clarifying_questions(found, classifier)
        except assistant.NoAnswer as error:
            notes.append(f"No clarifying questions: {error}.")
    if config().advice.compose.pointers if pointers is None else pointers:
        try:
            composed.pointers = _pointers(found, folder, session, notes)
        except (UserError, OSError) as error:
            notes.append(f"No ledger pointers: {error}")
    composed.prompt = _wrapped(task, composed)
    return composed


def _advised(task: str, folder: str) -> tuple[Composed, Fingerprint]:
    found, screening = read_task(task), screen_prompt(task, folder)
    if screening.blocks:
        block = screening.blocks[0]
        return Composed(blocked=True, rule=block.rule, reason=block.message), found
    advice = advice_for(found, policy().classifier)
    found, route, failure = advice.task, advice.route, advice.classifier_failure
    composed = Composed(
        category=found.category,
        files=found.files,
        context_tokens=found.context_tokens,
        blast_radius=found.blast_radius,
        model=route.model,
        escalation_model=route.escalation_model,
        confidence=route.confidence,
        personas=suggestions_for(advice.matches, route.model),
        lenses=[lens.text for lens in screening.lenses],
        notes=[f"The classifier was not used: {failure}."] if failure else [],
    )
    return composed, found


def _pointers(
    task: Fingerprint, folder: str, session: str | None, notes: list[str]
) -> list[Pointer]:
    from ledger_gate.base.projects import project_or_folder
    from ledger_gate.ledger import api as ledger
    from ledger_gate.ledger.answer import one_line, unfinished

    # The prompt is for an agent, so it names only what an agent there may read.
    top = project_or_folder(folder)
    answer = ledger.query(task.text, top, _MOST_POINTERS, session=session or top)
    names = [word for word in re.findall(r"\w+", task.text) if re.search(_IN_A_NAME, word)]
    if not answer.hits and (narrower := " ".join([*names, *task.files][:_MOST_POINTERS])):
        answer = ledger.query(narrower, top, _MOST_POINTERS, session=session or top)
    if answer.pending:
        notes.append(unfinished(answer.pending))
    pointers = []
    for hit in answer.hits:
        start, end, definition = hit.span
        intent = f"{definition.kind} {definition.qualified_name}" if definition else "matching text"
        call = f"orient_me({json.dumps(hit.path, ensure_ascii=False)})"
        pointers.append(Pointer(hit.path, start, end, one_line(intent), call))
    return pointers


def _wrapped(task: str, parts: Composed) -> str:
    model = f"Use {parts.model} for the subagents of this {parts.category} task"
    if parts.escalation_model != parts.model:
        model += f", and {parts.escalation_model} if their work does not hold up"
    sections = {
        "Task": task.strip(),
        "Settle first": _bullets(parts.questions),
        "Keep in mind": _bullets(parts.lenses),
        "Where to start": _bullets(
            [
                f"{one.call}: {one.intent}, lines {one.start_line}-{one.end_line}"
                for one in parts.pointers
            ]
        ),
        "Model": f"{model}.",
        "Subagents": "\n\n".join(map(_briefing, parts.personas)),
    }
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body) + "\n"


def _briefing(persona: Suggestion) -> str:
    limits = [f"Model: {persona.recommended_model}."]
    if persona.allow_tools:
        limits.append(f"Only these tools: {', '.join(persona.allow_tools)}.")
    if persona.deny_tools:
        limits.append(f"Not these tools: {', '.join(persona.deny_tools)}.")
    quoted = "\n".join(f"> {line}".rstrip() for line in persona.seed_prompt.splitlines())
    return f"### {persona.name} ({persona.why})\n\n{' '.join(limits)} Brief it with:\n\n{quoted}"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
