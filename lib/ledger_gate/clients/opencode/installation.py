"""OpenCode behind the `Wiring` protocol.

Our plugin also registers the MCP server, so none of the user's own files is edited.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, parse_object, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import hook_command, jsonc
from ledger_gate.clients.claude import hook_runner
from ledger_gate.clients.opencode import tools
from ledger_gate.clients.opencode.settings import config_folder, project_files, user_files
from ledger_gate.clients.wiring import Added, HookAnswer, Problem, Wiring, moved_folder
from ledger_gate.config.tool_names import LEDGER_SERVER

_SOURCE = "lib/ledger_gate/clients/opencode/plugin.js"
_MARK = b"// Written by the ledger-gate installer"
_HOOKS = hook_command.EVENTS | dict.fromkeys(
    ("PostToolUseFailure", "PostToolBatch"), hook_command.EVENTS["PostToolUse"]
)


class Installation(Wiring):
    def __init__(self, user: UserFolders) -> None:
        self.user, self.plugin = user, config_folder(user) / "plugins/ledger-gate.js"

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        before = read_or_none(self.plugin)
        # A damaged copy of ours is replaced too, so whatever else has this name is backed up.
        is_foreign = before is not None and _MARK not in before
        return [Change(self.plugin, before, self._wanted(home), 0o644, is_foreign)], added

    def disconnect(self, added: Added) -> list[Change]:
        before = read_or_none(self.plugin)
        return [Change(self.plugin, before, None)] if _MARK in (before or b"") else []

    def limits(self) -> Iterator[str]:
        yield "it cannot ask, so a call that needs your consent is denied."
        yield "`--pure` starts it without plugins, and attached files reach no hook."
        yield "it has no hook at the stop, so each text of the agent is checked for claims."

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        if exactly:
            yield from moved_folder(
                "OpenCode", "XDG_CONFIG_HOME", config_folder(self.user), config_folder
            )
        # OpenCode skips a plugin with a mistake in it and says nothing, so any edit counts.
        if read_or_none(self.plugin) != self._wanted(home):
            yield Problem(f"{self.plugin} is missing or was changed")

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            yield Problem("OPENCODE_PURE is set, so OpenCode loads no plugin", "Unset it.")

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        paths = (*user_files(self.user), *project_files(folders[0]))
        files = {path: jsonc.read_leniently(path) for path in paths}
        name = tools.native(tool, {})[0]
        if server != LEDGER_SERVER and not any(
            section(each, "mcp", server) for each in files.values()
        ):
            yield Problem(f"the {server} server is not in OpenCode's settings", "Add it there.")
        for path, content in files.items():
            entry = section(content, "mcp", server)
            if entry.get("enabled") is False or entry.keys() == {"enabled"}:
                yield Problem(f"{path} keeps {server} from starting", "Remove that entry.")
            for key in ("tools", "permission"):
                rules = [
                    it for glob, it in section(content, key).items() if fnmatchcase(name, glob)
                ]
                if rules and rules[-1] in (False, "deny", "ask"):  # the last that matches counts
                    yield Problem(f"`{key}` in {path} stops {name}", "Allow that tool there.")

    def ledger_command(self) -> list[str] | None:
        return self._wired().get("command")

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        tool, given = tools.native(call["tool"], call["input"])
        payload = hook_runner.sample_payload(
            session, project, call | {"tool": tool, "input": given}
        )
        event = payload["hook_event_name"]
        payload["servers"] = re.findall("^mcp__(.+?)__", call["tool"])
        if not (words := section(self._wired(), "hooks").get(event)):
            raise UserError(f"{self.plugin} has no {event} hook")
        hook = {"command": words[0], "args": words[1:]}
        return hook_runner.answer(hook, payload, environment)

    def _wanted(self, home: Path) -> bytes:
        hooks = {
            event: hook_command.hook_words(self.user, "opencode", hook, seconds)
            for event, (hook, seconds, _) in _HOOKS.items()
        }
        timeouts = {event: seconds * 1000 for event, (*_, seconds) in _HOOKS.items()}
        wired = {"hooks": hooks, "timeouts": timeouts, "server": LEDGER_SERVER}
        wired["command"] = hook_command.server_command(home, "opencode")
        # A rollback takes the earlier version's plugin. A plan has not built its version yet.
        source = read_or_none(home / _SOURCE) or Path(__file__).with_name("plugin.js").read_bytes()
        return source.replace(b"WIRED = {}", f"WIRED = {json.dumps(wired)}".encode())

    def _wired(self) -> Json:
        found = re.search(rb"(?m)^const WIRED = (.*);$", read_or_none(self.plugin) or b"")
        return parse_object(found[1] if found else None, self.plugin)
