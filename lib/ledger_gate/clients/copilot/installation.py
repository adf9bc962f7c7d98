"""Copilot CLI behind the `Wiring` protocol: a hooks file of our own, and `mcp-config.json`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledger_gate.base.changes import Change, json_change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, format_json, read_object, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import hook_command, jsonc
from ledger_gate.clients.claude import hook_runner, wiring
from ledger_gate.clients.copilot.settings import config_folder
from ledger_gate.clients.wiring import Added, HookAnswer, Problem, Wiring, moved_folder, restored
from ledger_gate.config.tool_names import LEDGER_SERVER

_EVENTS = hook_command.EVENTS | {"PostToolUseFailure": hook_command.EVENTS["PostToolUse"]}
_PROJECT_FOLDERS = (".github/copilot", ".claude")


class Installation(Wiring):
    def __init__(self, user: UserFolders) -> None:
        self.user, self.folder = user, config_folder(user)
        self.hooks = self.folder / "hooks/ledger-gate.json"
        self.servers = self.folder / "mcp-config.json"

    def found(self) -> Added:
        return Added.of(self.servers)

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        program, *arguments = hook_command.server_command(home, "copilot")
        # The ledger's tools are marked as read-only, so Copilot calls them without asking.
        server = {"type": "local", "command": program, "args": arguments, "tools": ["*"]}
        return [
            json_change(self.servers, lambda now: wiring.with_server(now, server)),
            Change(self.hooks, read_or_none(self.hooks), format_json(self._wanted()), None, True),
        ], added

    def disconnect(self, added: Added) -> list[Change]:
        def without_ours(now: Json) -> Json:
            return {"mcpServers": {}} | wiring.with_server(now, None)  # it insists on that key

        servers = [restored(self.servers, without_ours, added)] if self.servers.exists() else []
        return [Change(self.hooks, read_or_none(self.hooks), None), *servers]

    def obstacles(self) -> Iterator[Problem]:
        return self.hook_killers(None)

    def remarks(self) -> Iterator[str]:
        if self._server(LEDGER_SERVER) and not self.ledger_command():
            yield f"Your own `{LEDGER_SERVER}` server is kept, and is Copilot CLI's ledger."

    def limits(self) -> Iterator[str]:
        yield "it shows you no notice from a hook, such as the receipt at a stop."
        yield "it lets a call run if the hook times out."
        yield "no hook hears how a command ended once it has gone to the background."
        yield "it asks before `ledger-gate query`, so a headless agent has only the ledger's tool."

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        if exactly:
            yield from moved_folder("Copilot CLI", "COPILOT_HOME", self.folder, config_folder)
        try:
            if read_object(self.hooks) != self._wanted():
                yield Problem(f"{self.hooks} is missing or was changed")
        except UserError as error:
            yield Problem(f"{error}. Copilot CLI ignores that file's hooks")

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        for path, content in self._settings(folder).items():
            if content.get("disableAllHooks") is True:
                what = f"{path} sets disableAllHooks, so Copilot CLI runs no hook"
                yield Problem(what, "Remove that key.")

    def copies(self, here: Path) -> Iterator[Problem]:
        for path in (*here.glob(".github/hooks/*.json"), *self.hooks.parent.glob("*.json")):
            if path != self.hooks:
                yield from hook_command.copy_in(path)

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        listed = self._server(server).get("tools", ["*"])
        if not self._server(server) or not {"*", tool.rpartition("__")[2]} & set(listed):
            fix = "" if server == LEDGER_SERVER else "Add it with /mcp."
            yield Problem(f"the {server} server, or its tool, is not in {self.servers}", fix)
        for path, content in self._settings(folders[-1]).items():
            disabled = content.get("disabledMcpServers")
            if isinstance(disabled, list) and server in disabled:
                yield Problem(f"{path} disables {server} in Copilot CLI", "Enable it with /mcp.")

    def ledger_command(self) -> list[str] | None:
        return wiring.command_of(self._server(LEDGER_SERVER))

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        from ledger_gate.clients.copilot.tools import own_name
        from ledger_gate.clients.payloads import response_text

        payload = hook_runner.sample_payload(session, project, call)
        payload["tool_name"] = own_name(call["tool"])
        if "response" in call:
            payload["tool_result"] = {"text_result_for_llm": response_text(call["response"])}
        events = {
            event: [
                {
                    "hooks": [
                        {"command": hook.get("exec"), "args": hook.get("args")} for hook in hooks
                    ]
                }
            ]
            for event, hooks in section(read_object(self.hooks), "hooks").items()
        }
        return hook_runner.fire({"hooks": events}, payload, environment)

    def _wanted(self) -> Json:
        events = {}
        for event, (hook, seconds, timeout) in _EVENTS.items():
            program, *arguments = hook_command.hook_words(self.user, "copilot", hook, seconds)
            entry = {"type": "command", "exec": program, "args": arguments, "timeoutSec": timeout}
            events[event] = [entry]
        return {"version": 1, "hooks": events}

    def _server(self, name: str) -> Json:
        return section(read_object(self.servers), "mcpServers", name)

    def _settings(self, folder: str | Path | None) -> dict[Path, Json]:
        paths = [self.folder / "settings.json", self.folder / "config.json"]
        for name in _PROJECT_FOLDERS if folder and Path(folder) != self.user.home else ():
            paths += Path(folder or "", name).glob("settings*.json")
        return {path: jsonc.read_leniently(path) for path in paths}
