"""The ledger for the rest of the product. Heavy to import: never use it in the hook daemon.

`session` is the folder in which an agent's session started, and holds the call to what that agent
may read. Leave it out when a person asks. Expected failures raise `UserError`.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from typing import TypeVar

from ledger_gate.base.errors import Refusal, UserError
from ledger_gate.base.projects import is_within, project_or_folder
from ledger_gate.config.settings import config
from ledger_gate.guard.read_rules import forbidden_reads
from ledger_gate.ledger.access import Session, absolute
from ledger_gate.ledger.answer import CONFIDENT, Answer, write_answer, write_within
from ledger_gate.ledger.index import Index
from ledger_gate.ledger.lanes.choose import as_issue, search
from ledger_gate.ledger.lanes.hit import SURE_FILES, Found
from ledger_gate.ledger.overlay import request_refresh
from ledger_gate.ledger.prompts import has_subject
from ledger_gate.ledger.recovery import rebuilding_if_damaged
from ledger_gate.ledger.references.questions import recognise
from ledger_gate.ledger.repo_map import draw_map
from ledger_gate.ledger.roots import Root, is_too_wide, open_root
from ledger_gate.ledger.scan import TreeTooLarge
from ledger_gate.ledger.view import StaleFile, View

DEFAULT_LIMIT = 8
MAX_LIMIT = 100
MAX_QUERY_CHARACTERS = 100_000
_VOLUNTEERED_BYTES = 1700  # under 600 tokens
_WAIT_SECONDS = 3.0
_OTHER_WORKTREES = 3
_ATTEMPTS = 5
_GO_RECEIVER = re.compile(r"(?<![^ .])\(\*(\w+)\)(?=\.\w+$)")  # as in `(*Server).Run`
_IDENTIFIER = re.compile(r"[a-z](?:[A-Z]|_\w)")

T = TypeVar("T")

_indexes: dict[str, Index] = {}
_lock = threading.Lock()


def query(
    text: str, root: str | None = None, limit: int | None = None, *, session: str | None = None
) -> Answer:
    """Search `root`, by default the project of the session or of the working directory."""
    text = _cleaned(text)
    if not text:
        raise Refusal(
            "empty-query", "The query is empty. Give a question, a symbol or a quoted string."
        )
    if len(text) > MAX_QUERY_CHARACTERS:
        raise Refusal(
            "query-too-long", f"The query is over the limit of {MAX_QUERY_CHARACTERS:,} characters."
        )
    cites_all = limit is not None
    limit = DEFAULT_LIMIT if limit is None else limit
    if limit < 1:
        raise Refusal("bad-arguments", f"The limit must be at least 1, not {limit}.")

    text = _GO_RECEIVER.sub(r"\1", text)

    def ask(view: View) -> Answer:
        sought = text
        if question := recognise(text):
            from ledger_gate.ledger.references.answers import answer

            if references := answer(view, question, limit if cites_all else None):
                return references
            if question.kind in ("uses", "callers") and _IDENTIFIER.search(question.subject):
                sought = question.subject.removesuffix("?")  # whose answer says what is missing
        lane, found = search(view, sought, min(limit, MAX_LIMIT))
        return write_answer(view.root, lane, found, view.pending, cites_all=cites_all)

    return _with_view(_folder(root, session), session, ask)


def volunteer(
    prompt: str,
    root: str | None = None,
    *,
    session: str | None = None,
    least: float = CONFIDENT,
    known: Container[str] = (),
) -> Answer | None:
    """A short answer to what a person asked of an agent, if its confidence is at `least`.

    It leaves out `known` files, and is None if the best is one of them. It does not wait for an
    index that is being built.
    """
    text = _cleaned(prompt[:MAX_QUERY_CHARACTERS])
    if not has_subject(text):
        return None

    def ask(view: View) -> Answer | None:
        found = Found([]) if view.pending else as_issue(view, text, SURE_FILES)
        if not found.hits or found.confidence < least or found.hits[0].path in known:
            return None
        found = replace(found, hits=[hit for hit in found.hits if hit.path not in known])
        return write_within(view.root, "issue", found, _VOLUNTEERED_BYTES)

    return _with_view(_folder(root, session), session, ask, waits=False)


def missed_uses(root: str, earlier: dict[str, bytes | None], *, session: str | None = None) -> str:
    """Lists the uses that no longer fit, given what the changed files held before."""
    from ledger_gate.ledger.references.answers import list_missed

    return _with_view(root, session, lambda view: list_missed(view, earlier))


def orient(path: str | None = None, *, session: str | None = None) -> str:
    """A map of a folder, or the outline of a file, in at most 4,000 characters."""
    top = project_or_folder(session or os.getcwd())
    if "\0" in (path or "") or not os.path.exists(target := absolute(path or "", top)):
        raise Refusal("not-found", f"{path} does not exist.")
    target = os.path.realpath(target)
    root = project_or_folder(target if os.path.isdir(target) else os.path.dirname(target))
    if is_within(root, top) and not (is_too_wide(top) or os.path.exists(f"{root}/.git")):
        root = top
    scope = target.removeprefix(root).strip("/")
    try:
        return _with_view(root, session, lambda view: draw_map(view, scope))
    except TreeTooLarge:
        if not scope or not os.path.isdir(target):
            raise
        return _with_view(target, session, draw_map)


def refresh(root: str) -> str:
    """Has a folder indexed in the background, debounced. Returns the folder's real path."""
    opened = open_root(root)
    request_refresh(opened, config().ledger.debounce_seconds)
    return opened.path


def _cleaned(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", " ").strip()


def _folder(root: str | None, session: str | None) -> str:
    start = session or os.getcwd()
    return absolute(root, start) if root else project_or_folder(start)


def _with_view(folder: str, session: str | None, use: Callable[[View], T], waits: bool = True) -> T:
    deadline = time.monotonic() + (_WAIT_SECONDS if waits else 0)
    agent = None if session is None else Session(session)
    with _lock:
        root = agent.open_root(folder) if agent else open_root(folder)
    is_forbidden = forbidden_reads(root.top)
    is_denied = agent.denied_reads(root) if agent else None

    @cache
    def may_read(path: str) -> bool:
        file = f"{root.path}/{path}"
        return not (is_forbidden(file) or (is_denied and is_denied(file)))

    def work() -> T:
        for _ in range(_ATTEMPTS):
            index = _index_of(root)
            try:
                view = index.view(may_read, deadline)
                if not index.was_discarded:  # by a builder that found it damaged
                    with index.snapshot():
                        return use(view)
            except StaleFile as stale:
                index.writer.remove([stale.path])
        raise UserError(f"Files in {root.path} keep changing during the search. Ask again.")

    with _lock:
        return rebuilding_if_damaged(root, work)


def _index_of(root: Root) -> Index:
    max_files = config().ledger.max_files
    index = _indexes.pop(root.path, None)
    if index and (index.was_discarded or (index.root, index.max_files) != (root, max_files)):
        index.close()
        index = None
    if not index:
        _make_room_for(root)
    _indexes[root.path] = index = index or Index(root, max_files)
    return index


def _make_room_for(root: Root) -> None:
    """Keeps the last index that was used, and the worktrees in which subagents may take turns."""
    worktrees = [path for path, index in _indexes.items() if index.file == root.index_file]
    for path in _indexes.keys() - {*list(_indexes)[-1:], *worktrees[-_OTHER_WORKTREES:]}:
        _indexes.pop(path).close()
