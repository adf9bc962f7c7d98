"""Gemini CLI behind the `Wiring` protocol. Its settings have Claude Code's shape, and comments."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import hook_command, jsonc
from ledger_gate.clients.claude import hook_runner, wiring
from ledger_gate.clients.gemini import tools
from ledger_gate.clients.gemini.settings import all_settings, config_folder, in_force, is_trusted
from ledger_gate.clients.wiring import Added, HookAnswer, Problem, Wiring, moved_folder
from ledger_gate.config.tool_names import LEDGER_SERVER, mcp_parts

_NAME = "ledger-gate"
_DENIAL = '{"decision":"deny"'
_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
}
# The client starts bash without -p, and with a project's `.env`. Output from ~/.bashrc or BASH_ENV
# would void an answer, and SHELLOPTS=noexec would keep the hook from running at all.
_PLAIN_SHELL = {"SHLVL": "1", "BASH_ENV": "", "SHELLOPTS": "", "BASHOPTS": ""}


class Installation(Wiring):
    def __init__(self, user: UserFolders) -> None:
        self.user, self.settings = user, config_folder(user) / "settings.json"

    def found(self) -> Added:
        return Added.of(self.settings)

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        python, *arguments = hook_command.server_command(home, "gemini")
        # Without `trust`, a headless session is not offered the server's tools.
        server = {"command": python, "args": arguments, "trust": True}
        return [jsonc.change(self.settings, lambda now: _with(now, self._wanted(), server))], added

    def disconnect(self, added: Added) -> list[Change]:
        change = jsonc.change(self.settings, lambda now: _with(now, {}, None))
        original = None if added.settings_before is None else os.fsencode(added.settings_before)
        was, now = jsonc.parse(original, self.settings), self._read()
        is_unchanged = _with(now, {}, None) == _with(was, {}, None) and not wiring.our_hooks(was)
        if is_unchanged and jsonc.rewritten(original, now) == change.before:
            change = change._replace(after=original)  # not even a comment is new: every byte back
        return [change]

    def obstacles(self) -> Iterator[Problem]:
        return self.hook_killers(None)

    def remarks(self) -> Iterator[str]:
        yield "Gemini CLI runs hooks only in folders that you have told it to trust."
        if self._server(LEDGER_SERVER) and not self.ledger_command():
            yield f"Your own `{LEDGER_SERVER}` server in Gemini CLI is kept, and is the ledger."

    def limits(self) -> Iterator[str]:
        yield "it cannot ask safely, so a call that needs your consent is denied."
        yield "it lets a call run if the hook times out."
        yield "`@file` in a prompt reaches no hook."
        yield "a subagent's calls count as its parent's, so parallel ones' contracts go unchecked."

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        if exactly:
            yield from moved_folder(
                "Gemini CLI", "GEMINI_CLI_HOME", self.settings.parent, config_folder
            )
        try:
            found = wiring.our_hooks(self._read())
        except UserError as error:
            yield Problem(f"{error}. Gemini CLI does not start with that file", "Mend it.")
            return
        wanted = wiring.our_hooks(self._wanted())
        compared = slice(None if exactly else 2)  # the event and the matcher come first
        wired = [each[compared] for each in found]
        if wrong := [each[0] for each in wanted if each[compared] not in wired]:
            yield Problem(f"{self.settings} has missing or changed hooks for {', '.join(wrong)}")

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        files = all_settings(self.user, folder)
        enabled, source = in_force(files, "hooksConfig", "enabled")
        if enabled is False:
            what = f"{source} sets hooksConfig.enabled to false, so Gemini CLI runs no hook"
            yield Problem(what, "Remove that key.")
        for path, content in files.items():
            if _lists(section(content, "hooksConfig").get("disabled"), _NAME):
                what = f"{path} lists {_NAME} in hooksConfig.disabled"
                yield Problem(what, f"Run `/hooks enable {_NAME}` in Gemini CLI.")
        if folder and not is_trusted(self.user, folder):
            what = f"Gemini CLI does not trust {folder}, so it runs no hook there"
            yield Problem(what, "Start `gemini` there and trust the folder.")

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        if not (entry := self._server(server)):
            yield Problem(f"the {server} server is not in {self.settings}")
        elif entry.get("trust") is not True:
            what = f"{server} lacks `trust` in {self.settings}, so headless sessions cannot consult"
            yield Problem(what, 'Give it `"trust": true`.')
        switches = jsonc.read_leniently(self.settings.with_name("mcp-server-enablement.json"))
        if section(switches, server.lower()).get("enabled") is False:
            yield Problem(
                f"{server} is disabled in Gemini CLI", f"Run `gemini mcp enable {server}`."
            )
        for path, content in all_settings(self.user, folders[0]).items():
            rules = section(content, "mcp")
            is_left_out = rules.get("allowed") and not _lists(rules["allowed"], server)
            is_hidden = _lists(
                section(content, "mcpServers", server).get("excludeTools"), "query_ledger"
            )
            if is_left_out or is_hidden or _lists(rules.get("excluded"), server):
                yield Problem(f"{path} keeps {server} from Gemini CLI", "Allow it there.")

    def ledger_command(self) -> list[str] | None:
        return wiring.command_of(self._server(LEDGER_SERVER))

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        event = "AfterTool" if "response" in call else "BeforeTool"
        tool, given = tools.native(call["tool"], call["input"])
        payload: Json = {"session_id": session, "cwd": project, "hook_event_name": event}
        payload |= {"tool_name": tool, "tool_input": given}
        if mcp := mcp_parts(call["tool"]):
            payload["mcp_context"] = {"server_name": mcp[0], "tool_name": mcp[1]}
        if "response" in call:
            payload["tool_response"] = {"llmContent": call["response"]}
        for name, _, hook in wiring.our_hooks(self._read()):
            if name == event:
                command = {"command": hook_command.bash(), "args": ["-c", hook["command"]]}
                variables = {**environment, **section(hook, "env")}
                said = hook_runner.answer(command, payload, variables)
                return said._replace(is_denial=said.is_denial or said.output.startswith(_DENIAL))
        raise UserError(f"{self.settings} has no {event} hook of ours")

    def _wanted(self) -> Json:
        def entry(hook: str, seconds: int, timeout: int) -> Json:
            return {
                "name": _NAME,
                "type": "command",
                "command": hook_command.sourced_line(self.user, "gemini", hook, seconds),
                "timeout": timeout * 1000,
                "env": _PLAIN_SHELL,
            }

        hooks = {event: entry(*hook_command.EVENTS[twin]) for event, twin in _EVENTS.items()}
        groups: Json = {event: [{"hooks": [hook]}] for event, hook in hooks.items()}
        stop = entry(*hook_command.EVENTS["SubagentStop"])
        groups["BeforeTool"].append({"matcher": "^complete_task$", "hooks": [stop]})
        return {"hooks": groups}

    def _read(self) -> Json:
        return jsonc.parse(read_or_none(self.settings), self.settings)

    def _server(self, name: str) -> Json:
        return section(self._read(), "mcpServers", name)


def _with(settings: Json, hooks: Json, server: Json | None) -> Json:
    return wiring.with_server(wiring.with_settings(settings, hooks), server)


def _lists(value: object, name: str) -> bool:
    return isinstance(value, list) and name in value
