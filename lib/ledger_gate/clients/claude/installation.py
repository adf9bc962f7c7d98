"""Claude Code behind the `Wiring` protocol."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledger_gate.base.changes import Change, json_change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, read_object, section
from ledger_gate.base.paths import TEMPLATE, UserFolders
from ledger_gate.clients.claude import hazards, hook_runner, probe, server_policy, wiring
from ledger_gate.clients.claude.managed_sources import managed_sources
from ledger_gate.clients.claude.settings import (
    SettingsFile,
    all_settings,
    config_folder,
    servers_file,
    settings_file,
)
from ledger_gate.clients.wiring import Added, HookAnswer, Problem, Wiring, moved_folder, restored
from ledger_gate.config.tool_names import LEDGER_SERVER

_LIKE_OUR_RULES = rf"mcp__{LEDGER_SERVER}__|Bash\((?:.*/)?ledger-gate'? query:"


class Installation(Wiring):
    def __init__(self, user: UserFolders) -> None:
        self.user = user
        self.settings, self.servers = settings_file(user), servers_file(user)

    def found(self) -> Added:
        if self.user.plugin_data:
            return Added([], None)
        file = self._users_file()
        rules = file.permissions("allow") if wiring.our_hooks(file.content) else []
        ours = [rule for rule in rules if re.match(_LIKE_OUR_RULES, rule)]
        return Added.of(self.settings)._replace(rules=ours)

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        if self.user.plugin_data:  # the client does a plugin's wiring
            return [], added
        wanted, server = wiring.wanted_settings(template, home, self.user), wiring.our_server(home)
        changes = [
            json_change(self.servers, lambda now: wiring.with_server(now, server)),
            json_change(self.settings, lambda now: wiring.with_settings(now, wanted, added.rules)),
        ]
        ours, present = wanted["permissions"]["allow"], self._users_file().permissions("allow")
        rules = [rule for rule in ours if rule in added.rules or rule not in present]
        return changes, added._replace(rules=rules)

    def disconnect(self, added: Added) -> list[Change]:
        def without_ours(current: Json) -> Json:
            return wiring.with_settings(current, {}, added.rules)

        settings = restored(self.settings, without_ours, added)
        return [settings, json_change(self.servers, lambda now: wiring.with_server(now, None))]

    def obstacles(self) -> Iterator[Problem]:
        file = self._users_file()
        yield from hazards.hook_killers(file)
        if (program := probe.find_client(self.user.home)) is None:
            return
        if version := probe.outdated_version(program):
            what = f"Claude Code is {version}, and ledger-gate needs {probe.OLDEST} or later"
            yield Problem(what, "Run `claude update`.")
        elif cause := probe.why_hooks_are_dropped(program, file.content):
            yield Problem(f"the client runs no hook under {file.path}: {cause}", "Mend that value.")

    def remarks(self) -> Iterator[str]:
        tool = f"mcp__{LEDGER_SERVER}__query_ledger"
        for problem in hazards.refused_consults(self._users_file(), tool):
            yield f"Warning: {problem}"
        if self._server(LEDGER_SERVER) and not self.ledger_command():
            yield f"Your own `{LEDGER_SERVER}` server is kept, and is the ledger."

    def leftovers(self) -> Iterator[str]:
        if "ledger-gate" in str(read_object(self.settings).get("statusLine")):
            yield f"Your statusLine in {self.settings} still runs ledger-gate. Remove it there."

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        if exactly:
            wired = self.settings.parent
            yield from moved_folder("the client", "CLAUDE_CONFIG_DIR", wired, config_folder)
        try:
            settings = read_object(self.settings)
        except UserError as error:
            yield Problem(f"{error}. The client ignores that file's hooks", "Mend it.")
            return
        if self.user.plugin_data:
            if not hazards.enables_plugin(settings):
                yield Problem("the plugin is not enabled for this user", "Enable it with /plugin.")
            return
        wanted, found = wiring.our_hooks(self._wanted(home)), wiring.our_hooks(settings)
        if exactly:
            wrong = {each[0] for each in wanted + found if wanted.count(each) != found.count(each)}
        else:
            wrong = {each[0] for each in wanted if each[:2] not in [hook[:2] for hook in found]}
        if wrong:
            how = "missing, changed or outdated hooks" if exactly else "lost hooks"
            yield Problem(f"{self.settings} has {how} for {', '.join(sorted(wrong))}")

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        files = [*all_settings(folder), *managed_sources()]
        for file in files:
            yield from hazards.hook_killers(file)
        yield from hazards.hook_locks(files, bool(self.user.plugin_data))

    def copies(self, here: Path) -> Iterator[Problem]:
        return hazards.copies_of_the_gate(self.user, here)

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        if server == LEDGER_SERVER and not self.user.plugin_data and not self._server(server):
            yield Problem(f"the {server} server is not in {self.servers}")
        projects = section(read_object(self.servers), "projects")
        for folder in folders:
            if server in (section(projects, str(folder)).get("disabledMcpServers") or ()):
                yield Problem(f"{server} is disabled for {folder}", "Enable it with /mcp.")
        files = [*all_settings(folders[-1]), *managed_sources()]
        yield from self._server_blocks(files, server)
        for file in files:
            yield from hazards.refused_consults(file, tool)
        if not any(hazards.has_rule(file, "allow", tool) for file in files):
            fix = f"Add it to permissions.allow in {self.settings}."
            yield Problem(f"{tool} is not allowed, so headless sessions cannot consult", fix)

    def variables_set(self, folder: Path) -> dict[str, Json]:
        return {str(file.path): section(file.content, "env") for file in all_settings(folder)}

    def ledger_command(self) -> list[str] | None:
        return wiring.command_of(self._server(LEDGER_SERVER))

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        payload = hook_runner.sample_payload(session, project, call)
        is_plugin = self.user.plugin_data
        settings = self._wanted(self.user.active_home) if is_plugin else read_object(self.settings)
        return hook_runner.fire(settings, payload, {**environment, "CLAUDE_PROJECT_DIR": project})

    def _server_blocks(self, files: list[SettingsFile], name: str) -> Iterator[Problem]:
        data = self.user.plugin_data
        if data is None or name != LEDGER_SERVER:
            return server_policy.blocks(files, name, self._server(name), is_plugin=False)
        root = os.fsdecode(read_or_none(data / "source") or b"").rstrip("\n")
        server = {"command": "/bin/bash", "args": ["-p", f"{root}/hooks/plugin.sh", "mcp"]}
        return server_policy.blocks(files, f"plugin:ledger-gate:{name}", server, is_plugin=True)

    def _wanted(self, home: Path) -> Json:
        return wiring.wanted_settings((home / TEMPLATE).read_bytes(), home, self.user)

    def _users_file(self) -> SettingsFile:
        return SettingsFile("user", self.settings, read_object(self.settings))

    def _server(self, name: str) -> Json:
        return section(read_object(self.servers), "mcpServers", name)
