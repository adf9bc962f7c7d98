"""Codex behind the `Wiring` protocol: `hooks.json`, and our server and trust in `config.toml`."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ledger_gate.base.changes import Change, json_change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, read_object, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import hook_command
from ledger_gate.clients.claude import hook_runner, wiring
from ledger_gate.clients.codex import settings, toml_text, trust
from ledger_gate.clients.wiring import Added, HookAnswer, Problem, Wiring, moved_folder, restored
from ledger_gate.config.tool_names import LEDGER_SERVER

_SERVER = ("mcp_servers", LEDGER_SERVER)
_STATE = ("hooks", "state")
# After one second Codex starts a turn without the tools of a server that is still starting. To
# mark ours as `required` instead would end every session while Python is broken.
_GRACE = "mcp_optional_startup_grace_ms"
_GRACE_LINE = f"{_GRACE} = 10000 # ledger-gate: time for the ledger's server to start"
_REVIEW = "Start Codex and trust them in /hooks, or put `codex` on your PATH and install again."


class Installation(Wiring):
    def __init__(self, user: UserFolders) -> None:
        self.user, self.folder = user, settings.config_folder(user)
        self.hooks, self.config = self.folder / "hooks.json", self.folder / "config.toml"

    def found(self) -> Added:
        return Added.of(self.hooks)

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        program, *arguments = hook_command.server_command(home, "codex")
        # The ledger's tools are marked as read-only, so Codex calls them without asking.
        server = {"command": program, "args": arguments}

        def with_server(text: str) -> str:
            if self._has_own_ledger():
                return text
            text = toml_text.with_values(text, _SERVER, server)
            is_set = _GRACE in settings.read(self.config)
            return text if is_set else toml_text.with_first_line(text, _GRACE_LINE)

        hooks = json_change(self.hooks, lambda now: wiring.with_settings(now, self._wanted()))
        return [self._config_change(with_server), hooks], added

    def planned(self, home: Path) -> Iterator[str]:
        if shutil.which("codex") and not self._is_trusted():
            yield (
                f"Would have `codex app-server` record trust in {self.config} for these hooks of "
                f"ours, and no others: {', '.join(self._wanted()['hooks'])}."
            )

    def settle(self, home: Path) -> None:
        if program := shutil.which("codex"):
            with trust.app_server(program, self.folder) as ask:
                if waiting := trust.waiting_hooks(ask, self.hooks, self._commands()):
                    trust.record(ask, waiting)
                    print(f"Codex now trusts our {len(waiting)} hooks.")

    def disconnect(self, added: Added) -> list[Change]:
        places = trust.places_without_ours(read_object(self.hooks))
        states = section(settings.read(self.config), *_STATE)
        ours = [key for key in states if self._moved(key, places) is None]

        def place_of(table: toml_text.Table) -> toml_text.Table | None:
            if table[:2] == _SERVER:
                return table if self._has_own_ledger() else None
            if table == _STATE:
                return None if ours and len(ours) == len(states) else table
            if table[:2] != _STATE:
                return table
            key = self._moved(table[2], places)
            return (*_STATE, key, *table[3:]) if key else None

        def without_ours(text: str) -> str:
            text = re.sub(rf"{_GRACE_LINE}\r?\n", "", text)
            return toml_text.with_tables_moved(text, place_of)

        return [
            restored(self.hooks, lambda now: wiring.with_settings(now, {}), added),
            self._config_change(without_ours),
        ]

    def obstacles(self) -> Iterator[Problem]:
        settings.parse(read_or_none(self.config), self.config)
        yield from _hooks_off(self.config)
        if unknown := read_object(self.hooks).keys() - {"hooks", "description"}:
            what = f"Codex ignores {self.hooks} because of its key `{min(unknown)}`"
            yield Problem(what, "Remove that key.")

    def remarks(self) -> Iterator[str]:
        if not shutil.which("codex") and not self._is_trusted():
            yield f"Warning: Codex skips our hooks until they are trusted. {_REVIEW}"
        if self._has_own_ledger():
            yield f"Your own `{LEDGER_SERVER}` server is kept, and is Codex's ledger."

    def limits(self) -> Iterator[str]:
        yield "it cannot ask you, so a call that needs your consent is denied."
        yield "no hook sees its web searches, or text that it types into a running command."
        yield "no hook hears of a consult that failed."
        yield "its newest models encrypt a subagent's task, so a contract there cannot be read."

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        if exactly:
            yield from moved_folder("Codex", "CODEX_HOME", self.folder, settings.config_folder)
        try:
            found = wiring.our_hooks(read_object(self.hooks))
        except UserError as error:
            yield Problem(f"{error}. Codex ignores that file's hooks", "Mend it.")
            return
        program = shutil.which("codex")
        if wrong := [each[0] for each in wiring.our_hooks(self._wanted()) if each not in found]:
            yield Problem(f"{self.hooks} has missing or changed hooks for {', '.join(wrong)}")
        elif (program or (self.folder / "sessions").is_dir()) and not self._is_trusted(
            program if exactly else None
        ):
            what = f"Codex skips hooks of ours in {self.hooks}: they are untrusted or switched off"
            yield Problem(what, "" if program else _REVIEW)

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        for path in (self.config, *(settings.project_files(folder, self.user) if folder else ())):
            yield from _hooks_off(path)

    def copies(self, here: Path) -> Iterator[Problem]:
        for config in settings.project_files(here, self.user):
            yield from hook_command.copy_in(config.with_name("hooks.json"))

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        if not section(settings.read(self.config), "mcp_servers", server):
            fix = "" if server == LEDGER_SERVER else "Add it with `codex mcp add`."
            yield Problem(f"the {server} server is not in {self.config}", fix)
        query = tool.rpartition("__")[2]
        for path in (self.config, *settings.project_files(folders[0], self.user)):
            entry = section(settings.read(path), "mcp_servers", server)
            is_listed = query in entry.get("enabled_tools", [query])
            if not (entry.get("enabled", True) and is_listed) or query in entry.get(
                "disabled_tools", ()
            ):
                yield Problem(f"{path} switches off {server} or its {query}", "Switch it on there.")

    def ledger_command(self) -> list[str] | None:
        return wiring.command_of(self._server())

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        from ledger_gate.clients.codex.tools import own_name

        payload = hook_runner.sample_payload(session, project, call)
        if path := call["input"].get("file_path"):
            patch = f"*** Begin Patch\n*** Add File: {path}\n*** End Patch"
            payload |= {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        elif call["tool"].startswith("mcp__"):
            payload["tool_name"] = own_name(call["tool"])
        return hook_runner.fire(read_object(self.hooks), payload, environment)

    def _wanted(self) -> Json:
        events = {}
        for event, (hook, seconds, timeout) in hook_command.EVENTS.items():
            command = hook_command.hook_line(self.user, "codex", hook, seconds)
            entry = {"type": "command", "command": command, "timeout": timeout}
            # At a prompt or a stop, blocking on failure would lock the user out.
            entry |= {"onFailure": "block"} if hook == hook_command.BEFORE_TOOL_HOOK else {}
            events[event] = [{"hooks": [entry]}]
        return {"hooks": events}

    def _commands(self) -> list[str]:
        return [hook["command"] for _, _, hook in wiring.our_hooks(self._wanted())]

    def _is_trusted(self, program: str | None = None) -> bool:
        """Only Codex itself can tell whether a recorded hash still fits."""
        if program:
            with trust.app_server(program, self.folder) as ask:
                return not trust.waiting_hooks(ask, self.hooks, self._commands())
        states = section(settings.read(self.config), *_STATE)
        trusted = {
            trust.place_in(key, self.hooks)
            for key in states
            if "trusted_hash" in section(states, key) and states[key].get("enabled", True)
        }
        places = trust.places_without_ours(read_object(self.hooks))
        ours = {place for place, after in places.items() if after is None}
        return bool(ours) and ours <= trusted

    def _moved(self, key: str, places: dict[trust.Place, trust.Place | None]) -> str | None:
        """Without our hooks, later ones move up, and their trust has to follow them."""
        if (place := trust.place_in(key, self.hooks)) is None:
            return key
        if place not in places:  # of a hook that is gone; it must not be in another's way
            return None if place in places.values() else key
        after = places[place]
        return after.key(key.rsplit(":", 3)[0]) if after else None

    def _server(self) -> Json:
        return section(settings.read(self.config), *_SERVER)

    def _has_own_ledger(self) -> bool:
        return bool(self._server()) and not self.ledger_command()

    def _config_change(self, edit: Callable[[str], str]) -> Change:
        before = read_or_none(self.config)
        settings.parse(before, self.config)
        text = (before or b"").decode()
        if (edited := edit(text)).rstrip() == text.rstrip():
            return Change(self.config, before, before, is_users=True)
        try:
            settings.parse(edited.encode(), self.config)
        except UserError:
            raise UserError(
                f"{self.config} has `mcp_servers` or `hooks` as an inline table or with dotted "
                "keys. Write each as a [table], then try again."
            ) from None
        return Change(self.config, before, edited.encode() or None, is_users=True)


def _hooks_off(path: Path) -> Iterator[Problem]:
    features = section(settings.read(path), "features")
    for name in ("hooks", "codex_hooks"):
        if features.get(name) is False:
            what = f"{path} sets features.{name} to false, so Codex runs no hook"
            yield Problem(what, "Remove that line.")
