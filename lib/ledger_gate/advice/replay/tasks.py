"""The tasks to replay: where they come from, and the sample that is kept for the next run."""

import os
import time
from collections import Counter
from itertools import chain, zip_longest
from unicodedata import normalize

from msgspec import Struct, convert
from msgspec.structs import asdict

from governed_agents.secrets import redact
from ledger_gate.advice.fingerprint import Category, fingerprint
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.clients.calls import SHELL_TOOL
from ledger_gate.store import local
from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import query_in

_MOST_CONSULTS = 5000
_EXAMPLES = 3


class Task(Struct, frozen=True):
    id: str
    task: str
    category: Category
    root: str  # the project whose ledger can answer it
    expected: str = ""


class Cluster(Struct, frozen=True):
    category: Category
    count: int
    examples: list[str]


def new_task(text: str, root: str, category: Category | None = None, expected: str = "") -> Task:
    text, expected = redact(text), redact(expected)  # a task is stored, and sent to a model
    identity = "\0".join((" ".join(normalize("NFKC", text).lower().split()), root, expected))
    task_id = keyed_hash(identity.encode(errors="replace"))[:24]
    return Task(task_id, text, category or fingerprint(text).category, root, expected)


def recorded_tasks(database: Database | None = None, newest: int | None = None) -> list[Task]:
    """The distinct queries among agents' `newest` consults of the ledger, the latest first."""
    rows = (database or local.database()).rows(
        "SELECT tool, subject, repo, MAX(id) AS latest FROM (SELECT id, tool, subject, repo "
        "FROM decisions WHERE rule = 'consult' ORDER BY id DESC LIMIT :newest) AS recent "
        "GROUP BY tool, subject, repo ORDER BY latest DESC",
        {"newest": newest or _MOST_CONSULTS},
    )
    return distinct([new_task(query, row["repo"]) for row in rows if (query := _query_of(row))])


def _query_of(row: Row) -> str:
    """A consult through the shell is recorded as its whole command."""
    subject: str = row["subject"]
    return query_in(subject) if row["tool"] == SHELL_TOOL else subject.strip()


def replayable(tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if os.path.isdir(task.root)]


def distinct(tasks: list[Task]) -> list[Task]:
    first: dict[str, Task] = {}
    for task in tasks:
        first.setdefault(task.id, task)
    return list(first.values())


def clusters_of(tasks: list[Task]) -> list[Cluster]:
    return [
        Cluster(
            category, count, [one.task for one in tasks if one.category is category][:_EXAMPLES]
        )
        for category, count in Counter(task.category for task in tasks).most_common()
    ]


def choose(tasks: list[Task], count: int) -> list[Task]:
    """Take from each category in turn. Tasks that were paid for come first, so runs resume."""
    rows = local.database().rows("SELECT DISTINCT task_id FROM replay_attempts")
    begun = {row["task_id"] for row in rows}
    shuffled = sorted(tasks, key=lambda task: task.id)

    def in_turn(among: list[Task]) -> list[Task]:
        groups = ([task for task in among if task.category is category] for category in Category)
        return [task for task in chain.from_iterable(zip_longest(*groups)) if task]

    paid_for = in_turn([task for task in shuffled if task.id in begun])
    return (paid_for + in_turn([task for task in shuffled if task.id not in begun]))[:count]


def keep_sample(tasks: list[Task]) -> None:
    database = local.database()
    with database.transaction():
        database.run("DELETE FROM replay_sample")
        for place, task in enumerate(tasks):
            row = asdict(task) | {
                "category": task.category.value,
                "place": place,
                "at": time.time(),
            }
            database.run(
                "INSERT INTO replay_sample (id, place, at, task, category, root, expected) "
                "VALUES (:id, :place, :at, :task, :category, :root, :expected)",
                row,
            )
            database.run("UPDATE replay_attempts SET category = :category WHERE task_id = :id", row)


def kept_sample() -> list[Task]:
    return convert(local.database().rows("SELECT * FROM replay_sample ORDER BY place"), list[Task])
