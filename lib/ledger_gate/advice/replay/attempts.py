"""One model's try at one task. It is saved after every paid reply, so none is bought twice."""

import time
from typing import Any

import msgspec

from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.replay.tasks import Task
from ledger_gate.store import local


class Attempt(msgspec.Struct):
    task_id: str
    model: str  # the full id
    category: Category
    conversation: list[dict[str, Any]] = []  # dropped once judged
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    judge_cost_usd: float = 0
    passed: bool | None = None  # None until judged
    score: float | None = None

    def save(self) -> None:
        row = msgspec.structs.asdict(self) | {
            "at": time.time(),
            "category": self.category.value,
            "conversation": msgspec.json.encode(self.conversation).decode(),
            "passed": None if self.passed is None else int(self.passed),
        }
        local.database().run(
            f"INSERT INTO replay_attempts ({', '.join(row)}) "
            f"VALUES ({', '.join(f':{name}' for name in row)}) ON CONFLICT (task_id, model) "
            f"DO UPDATE SET {', '.join(f'{name} = :{name}' for name in row)}",
            row,
        )

    def conclude(self, passed: bool, score: float) -> None:
        self.passed, self.score, self.conversation = passed, score, []
        self.save()


def saved_attempts() -> list[Attempt]:
    rows = local.database().rows("SELECT * FROM replay_attempts")
    for row in rows:
        row["conversation"] = msgspec.json.decode(row["conversation"])
    return msgspec.convert(rows, list[Attempt], strict=False)


def unjudged(tasks: list[Task], models: list[str]) -> list[tuple[Task, Attempt]]:
    """Task by task, so that a run cut short has tried every model on the same ones."""
    saved = {(attempt.task_id, attempt.model): attempt for attempt in saved_attempts()}
    pairs = [
        (task, saved.get((task.id, model)) or Attempt(task.id, model, task.category))
        for task in tasks
        for model in models
    ]
    return [(task, attempt) for task, attempt in pairs if attempt.passed is None]
