"""Tasks that wait to be composed, each with its repository."""

import secrets
import time
from typing import Annotated

from msgspec import Meta, convert
from msgspec.structs import asdict

from ledger_gate.store.database import Database
from ledger_gate.web.endpoint import Asked, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes.hooks import Task

router = Router("/api/admin/todos")


class Draft(Task, forbid_unknown_fields=True):
    task: Annotated[str, Meta(max_length=20_000)]
    repo: Annotated[str, Meta(max_length=4096)] = ""  # a folder
    done: bool = False


class Todo(Draft, kw_only=True):
    id: str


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
def change(asked: Asked, todo_id: str, body: Draft) -> Todo:
    """Replace a to-do."""
    todo = Todo(id=todo_id, **asdict(body))
    sql = "UPDATE todos SET task = :task, repo = :repo, done = :done WHERE id = :id"
    if not asked.database.run(sql, asdict(todo)):
        raise HttpError(404, "This to-do was deleted meanwhile.")
    return todo


@router.route("DELETE", "/{todo_id}")
def delete(asked: Asked, todo_id: str) -> bool:
    """Delete a to-do. False means that there was none."""
    return asked.database.run("DELETE FROM todos WHERE id = :id", {"id": todo_id}) == 1


def keep(database: Database, draft: Draft) -> Todo:
    todo = Todo(id=secrets.token_hex(6), **asdict(draft))
    database.run(
        "INSERT INTO todos (id, created_at, task, repo, done) "
        "VALUES (:id, :now, :task, :repo, :done)",
        asdict(todo) | {"now": time.time()},
    )
    return todo
