"""Tasks that wait to be composed, each with its repository."""

import secrets
import time
from typing import Annotated

from msgspec import Meta, convert
from msgspec.structs import asdict

from ledger_gate.store.database import Database, Row
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes.hooks import Task

router = Router("/api/admin/todos")


class Draft(Task, forbid_unknown_fields=True):
    task: Annotated[str, Meta(max_length=20_000)]
    repo: Annotated[str, Meta(max_length=4096)] = ""  # a folder
    done: bool = False


class Todo(Draft, kw_only=True):
    id: str


class Edit(Draft):
    was: Draft | None = None  # as its sender last saw it


class Deletion(Body, frozen=True):
    was: Draft | None = None


@router.route("GET", "")
def todos(asked: Asked) -> list[Todo]:
    """Every to-do, oldest first."""
    rows = asked.database.rows("SELECT id, task, repo, done FROM todos ORDER BY created_at")
    return convert(rows, list[Todo], strict=False)


@router.route("POST", "")
def add(asked: Asked, body: Draft) -> Todo:
    """Add a to-do."""
    return keep(asked.database, body)


@router.route("PUT", "/{todo_id}")
def change(asked: Asked, todo_id: str, body: Edit) -> Todo:
    """Replace a to-do. With `was`, a newer edit is kept and the answer is 409."""
    todo = Todo(body.task, body.repo, body.done, id=todo_id)
    sql = "UPDATE todos SET task = :task, repo = :repo, done = :done"
    if not _write(asked.database, sql, asdict(todo), body.was):
        raise HttpError(404, "This to-do was deleted meanwhile.")
    return todo


@router.route("DELETE", "/{todo_id}")
def delete(asked: Asked, todo_id: str, body: Deletion) -> bool:
    """Delete a to-do. False means that there was none. `was` guards it as it does an edit."""
    return _write(asked.database, "DELETE FROM todos", {"id": todo_id}, body.was)


def _write(database: Database, sql: str, values: Row, was: Draft | None) -> bool:
    """False if there is no such to-do."""
    seen = asdict(was) if was else {}
    unchanged = "".join(f" AND {name} = :was_{name}" for name in seen)
    values = values | {f"was_{name}": value for name, value in seen.items()}
    if database.run(f"{sql} WHERE id = :id{unchanged}", values):
        return True
    if database.rows("SELECT id FROM todos WHERE id = :id", values):
        cause = "Not saved: someone else changed this to-do. The list now shows their version."
        raise HttpError(409, cause, code="stale-edit")
    return False


def keep(database: Database, draft: Draft) -> Todo:
    todo = Todo(id=secrets.token_hex(6), **asdict(draft))
    database.run(
        "INSERT INTO todos (id, created_at, task, repo, done) "
        "VALUES (:id, :now, :task, :repo, :done)",
        asdict(todo) | {"now": time.time()},
    )
    return todo
