"""Where an agent's work began, and what it has changed since, going by undo's record."""

import contextlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from governed_agents.baseline import MAX_FILE_BYTES, Baseline, BaselineError, Change, is_source
from ledger_gate.base.files import write_atomically
from ledger_gate.base.git import pinned_git
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify import table
from ledger_gate.workspace import history
from ledger_gate.workspace.versions import Version


class Mark(msgspec.Struct):
    """The moment at which work began. It holds no file's content."""

    root: str
    at: float = 0
    state: int | None = None
    # Where undo keeps no record, the work is compared with this commit, but for these files.
    commit: str | None = None
    uncommitted: list[str] = []
    is_judged: bool = False  # the main agent's work up to here has had its result


@dataclass(frozen=True)
class RecordedStart(Baseline):
    recorded: dict[str, Change] = field(default_factory=dict)
    present: frozenset[str] = frozenset()

    def changes(self) -> dict[str, Change]:
        return self.recorded

    def names(self) -> set[str]:
        added = {name for name, change in self.recorded.items() if change.before is None}
        return {*self.present, *self.recorded} - added


@dataclass(frozen=True)
class Progress:
    start: Baseline | BaselineError
    own: frozenset[str] = frozenset()
    by_others: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()  # its own, which somebody else changed too


def mark_now(folder: str, context: Context) -> Mark:
    root = os.path.realpath(folder)
    mark = Mark(root, context.now, history.state(root))
    if mark.state is None:
        with contextlib.suppress(BaselineError):  # which is reported at the stop
            head = Baseline.at_commit(Path(root), "HEAD", pinned_git())
            mark.commit, mark.uncommitted = head.commit, list(head.changes())
    return mark


def save(event: Event, mark: Mark) -> None:
    write_atomically(table.start_file(event.session_id, event.agent_id), msgspec.json.encode(mark))


def load(event: Event) -> Mark | None:
    try:
        path = table.start_file(event.session_id, event.agent_id)
        return msgspec.json.decode(path.read_bytes(), type=Mark)
    except (OSError, msgspec.DecodeError):
        return None


def progress(event: Event, mark: Mark | None, agents: set[str] | None) -> Progress:
    """`agents` are those that the worker answers for; None is the whole session."""
    try:
        if mark and mark.state is not None:
            return _recorded(event, Path(mark.root), mark.state, agents)
        if mark and mark.commit:
            start = Baseline.at_commit(Path(mark.root), mark.commit, pinned_git())
            changed = frozenset(start.changes())
            return Progress(start, changed, shared=changed.intersection(mark.uncommitted))
        raise BaselineError("neither undo nor git recorded the folder when the work began")
    except BaselineError as error:
        return Progress(error)


def _recorded(event: Event, root: Path, state: int, agents: set[str] | None) -> Progress:
    if (files := history.changed(str(root), state)) is None:
        raise BaselineError("undo's record of the folder does not reach back to the work's start")
    start = RecordedStart(root, git=pinned_git())
    start = replace(start, present=frozenset(start.present_names()))
    own, others = set(), set()
    for file in files:
        name = os.path.relpath(file.path, root)
        change = Change(_content(file.before), _content(file.after))
        authors = {
            each.session_id == event.session_id and (agents is None or each.agent_id in agents)
            for each in file.authors
        }
        is_by_product = True not in authors and file.after and name not in start.present
        if is_source(name) and change.before != change.after and not is_by_product:
            start.recorded[name] = change
            own |= {name} if True in authors else set()
            others |= {name} if False in authors or file.by_others else set()
    return Progress(start, frozenset(own), frozenset(others - own), frozenset(others & own))


def _content(version: Version | None) -> bytes | None:
    """A link or a very large file is there, but has no text to judge."""
    if version is None:
        return None
    content = history.read(version) if version.kind == "file" else b""
    return content if content and len(content) <= MAX_FILE_BYTES else b""
