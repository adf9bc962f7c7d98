"""What a task must deliver, in a form that code can check."""

import os
import re
import shlex
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from governed_agents.documents import (
    DocumentError,
    FieldError,
    Fields,
    as_flag,
    check_version,
    parse,
    read_text,
)
from governed_agents.open_ended.profiles import PROFILES

FORMAT_VERSION = 1
MAX_TIMEOUT_SECONDS = 86_400
_TOKEN_CHARACTERS = 4
_STUB = r"(?:stub|skeleton|scaffold|placeholder)"
_ORDERS_A_STUB = re.compile(
    rf"^\W*(?:stub out|scaffold)\b|\b(?:add|create|write|make|generate|leave|as)"
    rf"(?: (?!the\b|no\b|sure\b)[\w-]+){{0,3}} {_STUB}s?\b(?! (?:text|attribute|image))",
    re.I,
)
_FORBIDS_A_STUB = re.compile(rf"(?:\b(?:no|not|never|without|replace)\b|n't)[^.;]*{_STUB}", re.I)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)


def _new_task_id() -> str:
    return f"task-{os.urandom(6).hex()}"


@dataclass
class TaskContract:
    """docs/contracts.md describes each field. A bad value raises `DocumentError`."""

    objective: str
    acceptance_criteria: list[str] = field(default_factory=list)
    required_files: list[str] = field(default_factory=list)
    run_tests: str | None = None
    must_pass: list[str] = field(default_factory=list)
    allow_test_changes: list[str] = field(default_factory=list)
    run_lint: bool | str | None = None
    lint_paths: list[str] = field(default_factory=list)
    check_syntax: bool = True
    min_file_size: int = 0
    constraints: list[str] = field(default_factory=list)
    max_retries: int = 3
    timeout_seconds: float = 900
    verification_mode: str = "deterministic"
    task_type: str = "custom"
    council_size: int = 3
    council_prompt: str | None = None
    task_id: str = field(default_factory=_new_task_id)
    user_provided_context: str | None = None
    max_context_tokens: int = 8000
    high_stakes: bool = False
    known_failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        vars(self).update(_validated(Fields(vars(self), None)))
        if len(self.user_provided_context or "") > self.max_context_tokens * _TOKEN_CHARACTERS:
            raise FieldError("`user_provided_context` is longer than `max_context_tokens`")

    @classmethod
    def from_dict(cls, data: object, objective: str = "") -> "TaskContract":
        """`objective` stands in when the data gives none."""
        given = Fields(data, ["version", *(each.name for each in fields(cls))])
        check_version(given, FORMAT_VERSION)
        return cls(**_validated(given, objective))

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}

    def frozen(self) -> "TaskContract":
        """A checked copy that later changes to this contract do not reach."""
        return self.from_dict(self.to_dict())

    def to_prompt(self) -> str:
        from governed_agents.prompts import worker_prompt

        return worker_prompt(self)

    @property
    def is_open_ended(self) -> bool:
        return self.verification_mode == "council"

    @property
    def orders_a_stub(self) -> bool:
        terms = (self.objective, *self.acceptance_criteria, *self.constraints)
        return any(map(_ORDERS_A_STUB.search, terms)) and not any(
            map(_FORBIDS_A_STUB.search, terms)
        )

    @property
    def commands(self) -> list[str]:
        """Each thing that verification would run with the project's own code or settings."""
        lint = "the project's linter" if self.run_lint is True else self.run_lint
        return [command for command in (self.run_tests, lint) if command]


def load_contract(path: str | Path) -> TaskContract:
    """Read a YAML or JSON contract file."""
    try:
        return TaskContract.from_dict(parse(read_text(Path(path))))
    except DocumentError as error:
        raise DocumentError(f"{path}: {error}") from None


def _validated(given: Fields, objective: str = "") -> dict[str, Any]:
    lint = given.raw("run_lint")
    return {
        "objective": given.text("objective", objective) or given.required_text("objective"),
        "acceptance_criteria": given.texts("acceptance_criteria"),
        "required_files": _paths(given, "required_files"),
        "run_tests": _command(given, "run_tests"),
        "must_pass": _paths(given, "must_pass"),
        "known_failures": [test.removeprefix("./") for test in given.texts("known_failures")],
        "allow_test_changes": _paths(given, "allow_test_changes"),
        "run_lint": _command(given, "run_lint") if as_flag(lint) is None else as_flag(lint),
        "lint_paths": _paths(given, "lint_paths"),
        "check_syntax": given.flag("check_syntax", TaskContract.check_syntax),
        "min_file_size": given.integer("min_file_size", 0, 0, 1 << 40),
        "constraints": given.texts("constraints"),
        "max_retries": max(1, given.integer("max_retries", TaskContract.max_retries, 0, 8)),
        "timeout_seconds": given.number(
            "timeout_seconds", TaskContract.timeout_seconds, 0.1, MAX_TIMEOUT_SECONDS
        ),
        "verification_mode": given.choice(
            "verification_mode", ("deterministic", "council"), "deterministic"
        ),
        "task_type": given.choice("task_type", PROFILES, "custom"),
        "council_size": given.integer("council_size", TaskContract.council_size, 1, 15),
        "council_prompt": given.text("council_prompt") or None,
        "task_id": given.text("task_id") or _new_task_id(),
        "user_provided_context": given.text("user_provided_context") or None,
        "max_context_tokens": given.integer(
            "max_context_tokens", TaskContract.max_context_tokens, 1, 250_000
        ),
        "high_stakes": given.flag("high_stakes", False),
    }


def _paths(given: Fields, key: str) -> list[str]:
    return [path.replace("\\", "/").removeprefix("./") or "." for path in given.texts(key)]


def _command(given: Fields, key: str) -> str | None:
    if isinstance(given.raw(key), bool):
        given.refuse(key, "must be a command, such as `pytest -q`")
    if not (command := given.text(key)):
        return None
    try:
        shlex.split(command)
    except ValueError as error:
        given.refuse(key, f"is not a command: {error}")
    # Quoted and escaped text is data; only what is left could be meant for a shell.
    bare = _QUOTED.sub("", command)
    if operator := next((char for char in bare if char in "&|;<>\n"), None):
        given.refuse(key, f"runs without a shell, so {operator!r} cannot work; use sh -c '...'")
    return command
