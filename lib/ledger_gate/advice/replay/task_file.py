"""Tasks from a file: one to a line, as text or as JSON, or one JSON array."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.replay.tasks import Task, distinct, new_task
from ledger_gate.base.errors import UserError
from ledger_gate.base.json_syntax import cause_of
from ledger_gate.base.projects import project_or_folder
from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.config.validation_errors import explain
from ledger_gate.ledger.api import MAX_QUERY_CHARACTERS

_LARGEST_FILE = 16 * 1024 * 1024
_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".yaml", ".yml", ".toml")


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    task: str
    category: str | None = None
    root: str | None = None
    expected: str | None = None
    id: str | int | None = None  # the writer's own, and unused


def read_task_file(path: Path, root: str) -> list[Task]:
    """`root` is the project of the tasks that name none."""
    tasks = []
    for place, entry in _entries(path):
        try:
            written = (
                _Written(entry) if isinstance(entry, str) else msgspec.convert(entry, _Written)
            )
            tasks.append(_task(written, path, root))
        except msgspec.ValidationError as error:
            cause, field = explain(error, _Written, entry)
            raise UserError(str(InvalidDocument(cause, field, f"{path}: {place}"))) from None
        except (UnicodeError, UserError) as error:
            raise UserError(f"{path}: {place}: {error}") from None
    if not tasks:
        raise UserError(f"{path} holds no tasks.")
    return distinct(tasks)


def _entries(path: Path) -> Iterator[tuple[str, object]]:
    text, suffix = _read(path), path.suffix.lower()
    if suffix == ".json":
        entries = _parse(text, path, 1)
        if not isinstance(entries, list):
            raise UserError(f"{path}: a .json file holds one array of tasks.")
        yield from ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
        return
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            is_json = suffix == ".jsonl" or line.startswith('{"')
            yield f"line {number}", _parse(line, path, number) if is_json else line


def _read(path: Path) -> str:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UserError(f"{path}: a task file is plain text, JSON lines or a JSON array.")
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(_LARGEST_FILE + 1)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > _LARGEST_FILE:
        raise UserError(f"{path} is over the limit of 16 MB.")
    return text


def _parse(text: str, path: Path, first_line: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"{path}: line {line}: not valid JSON: {cause_of(error)}") from None
    except RecursionError:
        raise UserError(f"{path}: line {first_line}: nested too deeply") from None


def _task(written: _Written, path: Path, root: str) -> Task:
    text, named = written.task.strip(), (written.category or "").strip().lower()
    expected = (written.expected or "").strip()
    if not text:
        raise UserError("the task is empty")
    if "\0" in text:
        raise UserError("the task holds a NUL character")
    if max(len(text.encode()), len(expected.encode())) > MAX_QUERY_CHARACTERS:
        raise UserError(f"the text is over the limit of {MAX_QUERY_CHARACTERS:,} bytes")
    if named and named not in list(Category):
        raise UserError(f"{named!r} is no category; use one of {', '.join(Category)}")
    if written.root:
        folder = os.path.abspath(path.parent / os.path.expanduser(written.root))
        if not os.path.isdir(folder):
            raise UserError(f"the root {folder} is no folder")
        root = project_or_folder(folder)
    return new_task(text, root, Category(named) if named else None, expected)
