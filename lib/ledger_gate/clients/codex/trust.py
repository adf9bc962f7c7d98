"""Codex runs a hook only once it is trusted, and knows it by its file, its place and its hash."""

import json
import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, section
from ledger_gate.clients.claude.wiring import is_our_hook

Ask = Callable[[str, Json], Json]
_SECONDS = 60


class Place(NamedTuple):
    event: str  # in snake case
    group: int
    number: int

    def key(self, file: str) -> str:
        return ":".join(map(str, (file, *self)))


def place_in(key: str, file: Path) -> Place | None:
    """The place that a key of `hooks.state` names, if it is in this file."""
    found = re.fullmatch(r"(.+):(\w+):(\d+):(\d+)", key)
    if not found or os.path.realpath(found[1]) != os.path.realpath(file):
        return None
    return Place(found[2], int(found[3]), int(found[4]))


def places_without_ours(hooks: Json) -> dict[Place, Place | None]:
    """Where each hook of the file is once ours are gone, and None for ours."""
    places: dict[Place, Place | None] = {}
    for name, groups in section(hooks, "hooks").items():
        event, dropped = re.sub(r"\B([A-Z])", r"_\1", name).lower(), 0
        for group, entry in enumerate(groups if isinstance(groups, list) else ()):
            listed = entry.get("hooks") if isinstance(entry, dict) else None
            are_ours = list(map(is_our_hook, listed if isinstance(listed, list) else ()))
            for number, is_ours in enumerate(are_ours):
                after = Place(event, group - dropped, number - sum(are_ours[:number]))
                places[Place(event, group, number)] = None if is_ours else after
            dropped += bool(are_ours) and all(are_ours)
    return places


def waiting_hooks(ask: Ask, file: Path, commands: list[str]) -> list[Json]:
    """Those of our hooks that Codex would skip. It raises if Codex does not load them at all."""
    [listed] = ask("hooks/list", {"cwds": [os.sep]})["data"]
    ours = [
        hook
        for hook in listed["hooks"]
        if place_in(hook["key"], file) and hook.get("command") in commands
    ]
    if not ours:
        said = "; ".join(map(str, listed.get("warnings", []) + listed.get("errors", [])))
        raise UserError(f"Codex loads none of our hooks from {file}: {said or 'no reason given'}")
    return [hook for hook in ours if hook["trustStatus"] != "trusted" or not hook["enabled"]]


def record(ask: Ask, hooks: list[Json]) -> None:
    state = {hook["key"]: {"trusted_hash": hook["currentHash"], "enabled": True} for hook in hooks}
    edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
    ask("config/batchWrite", {"edits": [edit]})


@contextmanager
def app_server(program: str, folder: Path) -> Iterator[Ask]:
    """Codex's own interface to its settings. It starts no session and calls no model."""
    with subprocess.Popen(
        [program, "app-server", "--disable", "plugins"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        env=os.environ | {"CODEX_HOME": str(folder)},
        start_new_session=True,  # npm's launcher starts the real program
    ) as server:

        def end() -> None:
            with suppress(OSError):
                os.killpg(server.pid, signal.SIGKILL)

        def ask(method: str, params: Json) -> Json:
            assert server.stdin and server.stdout
            request = json.dumps({"id": method, "method": method, "params": params})
            cause = "no answer. Update Codex, and check that it starts"
            with suppress(OSError, ValueError):
                os.write(server.stdin.fileno(), f"{request}\n".encode())
                for reply in map(json.loads, server.stdout):
                    if reply.get("id") == method:
                        if "error" not in reply:
                            return section(reply, "result")
                        cause = reply["error"].get("message")
                        break
            raise UserError(f"`codex app-server` failed at {method}: {cause}")

        deadline = threading.Timer(_SECONDS, end)
        deadline.start()
        try:
            ask("initialize", {"clientInfo": {"name": "ledger-gate", "version": "1"}})
            yield ask
        finally:
            deadline.cancel()
            end()
