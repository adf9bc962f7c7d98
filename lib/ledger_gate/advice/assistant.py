"""The optional small model, at Groq or any endpoint that speaks OpenAI's chat completions."""

import os
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from governed_agents.parallel import map_bounded
from governed_agents.secrets import redact
from ledger_gate.advice.fingerprint import Category, Fingerprint
from ledger_gate.guard.policy import Classifier

T = TypeVar("T")

_LARGEST_REPLY = 256 * 1024
_MOST_TOKENS = 1024  # a reasoning model's thoughts count too
_QUESTION_SECONDS = 3
_MOST_QUESTIONS, _LONGEST_QUESTION = 4, 300
_CLASSIFY = (
    "Classify the developer's task by what it mainly asks for: perf (speed, memory), sql "
    "(queries, schemas), security, ui (look, layout, accessibility), test, docs, or general (all "
    'else). Do not carry the task out. Reply in JSON: {"category": "<one of the seven>"}'
)
_CLARIFY = (
    "A developer is about to give this task to a coding agent. Ask up to four short questions "
    "whose answers would change the work and cannot be found in the code; none if it is clear. "
    'Do not carry the task out. Reply in JSON: {"questions": ["..."]}'
)


class NoAnswer(Exception):
    """Its text names the cause, and quotes neither the task nor the reply."""


class _Message(Struct):
    content: str


class _Choice(Struct):
    message: _Message


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class _Classified(Struct):
    category: str


class _Questions(Struct):
    questions: list[str]


def refine(task: Fingerprint, settings: Classifier) -> Fingerprint:
    found = _ask(_CLASSIFY, task, _Classified, settings, settings.timeout_ms / 1000)
    try:
        return replace(task, category=Category(found.category.strip().lower()), is_clear=True)
    except ValueError:
        raise NoAnswer("it named no known category") from None


def clarifying_questions(task: Fingerprint, settings: Classifier) -> list[str]:
    seconds = max(settings.timeout_ms / 1000, _QUESTION_SECONDS)
    asked = _ask(_CLARIFY, task, _Questions, settings, seconds).questions
    lines = (" ".join(question.split())[:_LONGEST_QUESTION] for question in asked)
    return [line for line in lines if line and line.isprintable()][:_MOST_QUESTIONS]


def _ask(
    instruction: str, task: Fingerprint, shape: type[T], settings: Classifier, seconds: float
) -> T:
    request = {
        "model": settings.model,
        "messages": [
            {"role": "system", "content": instruction},
            {"role": "user", "content": redact(task.text)},
        ],
        "response_format": {"type": "json_object"},
        "max_completion_tokens": _MOST_TOKENS,
    }
    try:
        reply = _post_within(seconds, settings, request)
        content = msgspec.json.decode(reply, type=_Completion).choices[0].message.content
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise NoAnswer("its reply was not the JSON asked for") from None


def _post_within(seconds: float, settings: Classifier, request: object) -> bytes:
    """A client's timeouts hold for each read, so only waiting on a thread bounds the whole call."""
    base_url = settings.base_url.rstrip("/")
    key = os.environ.get(settings.api_key_env, "").strip()
    if not key and base_url == Classifier().base_url:  # a local endpoint may need none
        raise NoAnswer(f"{settings.api_key_env} is not set")
    import httpx2

    from ledger_gate.base.loopback import is_on_this_machine

    def post(url: str) -> bytes:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        body = b""
        with (
            httpx2.Client(timeout=seconds, trust_env=not is_on_this_machine(url)) as client,
            client.stream("POST", url, json=request, headers=headers) as got,
        ):
            if got.status_code != 200:
                raise NoAnswer(f"it answered HTTP {got.status_code}")
            for chunk in got.iter_bytes():
                if len(body := body + chunk) > _LARGEST_REPLY:
                    raise NoAnswer("its reply was too long")
        return body

    try:
        [reply] = map_bounded(post, [f"{base_url}/chat/completions"], 1, seconds)
    except NoAnswer:
        raise
    except Exception as error:  # its text could hold the key
        raise NoAnswer(f"the call failed with {type(error).__name__}") from None
    if reply is None:
        raise NoAnswer(f"no answer within {seconds * 1000:.0f} ms")
    return reply
