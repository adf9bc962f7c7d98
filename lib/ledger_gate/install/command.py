"""`install.sh`: plan, apply, roll back or uninstall."""

import argparse
import contextlib
import fcntl
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from governed_agents import skill
from governed_agents.reputation import openclaw_workspace
from ledger_gate.base.errors import UserError, reader_may_leave
from ledger_gate.base.paths import (
    CODE_ROOT,
    TEMPLATE,
    ClientFolders,
    client_folders_from_environment,
    read_pins,
)
from ledger_gate.clients.claude import versions, wiring
from ledger_gate.clients.claude.names import LEDGER_SERVER
from ledger_gate.clients.claude.settings import SettingsFile, read_object, section
from ledger_gate.install import changes, environment, hazards, home, plan, source, switch_plan

_VERSIONS_KEPT = 3


@reader_may_leave()
def main(arguments: list[str], program: str = "install.sh") -> None:
    parser = _parser(program)
    options = parser.parse_args(arguments)
    if (options.enable or options.openclaw) and (options.rollback or options.uninstall):
        parser.error("--enable and --openclaw go with --apply")
    client = client_folders_from_environment()._replace(plugin_data=options.plugin_data)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that changes are taken back
    try:
        if options.apply:
            _apply(client, options)
        elif options.rollback:
            _roll_back(client)
        elif options.uninstall:
            _uninstall(client)
        else:
            _show_plan(client, options)
    except (UserError, OSError) as error:
        sys.exit(f"ledger-gate: {error}\nYour settings were left as they were.")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program, description="With no option, show what --apply would change."
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--apply", action="store_true", help="install, upgrade or repair")
    action.add_argument("--rollback", action="store_true", help="undo the last install")
    action.add_argument("--uninstall", action="store_true", help="remove it; your data stays")
    parser.add_argument("--enable", action="store_true", help="with --apply: turn every switch on")
    parser.add_argument(
        "--openclaw", action="store_true", help="with --apply: add the governed-agents skill"
    )
    parser.add_argument("--plugin-data", type=Path, help=argparse.SUPPRESS)
    return parser


class _Upgrade:
    """This copy of the source, as the next version."""

    def __init__(self, client: ClientFolders, openclaw: bool) -> None:
        self.client = client
        # Once asked for, the skill follows every upgrade.
        self.workspace = (
            str(openclaw_workspace()) if openclaw else plan.read_receipt(client).openclaw
        )
        self.files = source.source_files()
        self.home = client.hooks / source.version_of(self.files)
        self.client_version = (
            versions.NEWEST if client.plugin_data else versions.installed_version(client.home)
        )

    @property
    def repair(self) -> str:
        def command(*words: str | Path) -> str:
            plugin = ("--plugin-data", self.client.plugin_data) if self.client.plugin_data else ()
            return shlex.join(map(str, (*words, "--apply", *plugin)))

        if source.TOP != CODE_ROOT:
            return command(sys.executable, "-m", "ledger_gate", "install")
        first, second = command(CODE_ROOT / "install.sh"), command(self.home / "install.sh")
        return first if first == second else f"{first} (or, if that is gone, {second})"

    def check_settings(self) -> None:
        """Refuse settings under which the gate would be wired and yet dead."""
        user = SettingsFile("user", self.client.settings, read_object(self.client.settings))
        for problem in chain(hazards.hook_killers(user), hazards.dropped_by_client(self.client)):
            raise UserError(str(problem))
        for problem in hazards.refused_consults(user, f"mcp__{LEDGER_SERVER}__query_ledger"):
            print(f"Warning: {problem}")

    def changes(self) -> list[changes.Change]:
        receipt = plan.read_receipt(self.client)
        earlier = [version for version in receipt.versions if version != self.home.name]
        kept = [*earlier, self.home.name][-_VERSIONS_KEPT:]
        receipt = receipt._replace(versions=kept, openclaw=self.workspace)
        template = self.files[TEMPLATE]
        return plan.install_changes(
            self.client, receipt, template, self.client_version, self.repair
        )

    def build(self) -> None:
        marks_messages = versions.understands(self.client_version, "PostToolBatch")
        pinned = [self.repair, "yes" if marks_messages else "", str(self.client.plugin_data or "")]
        if home.matches_its_name(self.home) and environment.is_whole(self.home):
            home.pin(self.home, self.home, pinned)
        else:
            print(f"Building {self.home}", flush=True)
            home.build(self.home, self.files, pinned)


def _show_plan(client: ClientFolders, options: argparse.Namespace) -> None:
    upgrade = _Upgrade(client, options.openclaw)
    upgrade.check_settings()
    planned = [change for change in upgrade.changes() if change.before != change.after]
    if not planned:
        print(
            f"{upgrade.home.name} is installed and wired. --apply would only check and repair it."
        )
    else:
        print(f"Would build {upgrade.home}, with {source.real_python()}.")
        for change in planned:
            print(change.diff() if change.is_users else f"Would write {change.path}")
        for folder in skill.folders(Path(upgrade.workspace)) if upgrade.workspace else ():
            print(f"Would write {folder}")
    for line in switch_plan.lines(options.enable):
        print(line)
    if planned:
        print("Nothing was changed. Run again with --apply to install.")
    _report_copies(client)


def _apply(client: ClientFolders, options: argparse.Namespace) -> None:
    upgrade = _Upgrade(client, options.openclaw)
    upgrade.check_settings()
    changes.check_writable(upgrade.changes())  # before the wait for a build
    was_installed = client.active_link.exists()
    with _alone(client):
        upgrade.build()
        # Worked out again, as a running client may have rewritten its files meanwhile.
        _activate(client, upgrade.home, upgrade.changes(), *["--enable"] * options.enable)
    server = section(read_object(client.registry), "mcpServers", LEDGER_SERVER)
    if server and not wiring.is_our_server(server):
        print(f"Your own `{LEDGER_SERVER}` server was kept, and is the ledger.")
    if shutil.which("ledger-gate") is None:
        print(f"Add {client.bin} to your PATH to use the `ledger-gate` command.")
    _report_copies(client)
    what_next = (
        "Open sessions carry on with it" if was_installed else "Start a new Claude Code session"
    )
    print(f"Done: {upgrade.home.name} is installed. {what_next}.")


def _roll_back(client: ClientFolders) -> None:
    if not plan.receipt_path(client).exists():
        raise UserError("ledger-gate is not installed, so there is nothing to roll back.")
    if len(plan.read_receipt(client).versions) < 2:
        print("There is no earlier version, so this undoes the install itself.")
        _uninstall(client)
        return
    with _alone(client):
        receipt = plan.read_receipt(client)
        receipt = receipt._replace(versions=receipt.versions[:-1])
        earlier = client.hooks / receipt.versions[-1]
        pins = read_pins(earlier)
        if pins is None:
            raise UserError(f"the earlier version, {earlier}, is gone. Use --apply or --uninstall.")
        template = (earlier / TEMPLATE).read_bytes()
        version = versions.installed_version(client.home)
        _activate(
            client, earlier, plan.install_changes(client, receipt, template, version, pins.repair)
        )
    print(f"Done: rolled back to {earlier.name}.")


def _uninstall(client: ClientFolders) -> None:
    receipt = plan.read_receipt(client)
    planned = plan.uninstall_changes(client, receipt)
    if not client.active_link.is_symlink() and all(each.before == each.after for each in planned):
        print("ledger-gate is not installed.")
        return
    with _alone(client), changes.made(planned):
        active = client.active_link.resolve()
        client.active_link.unlink(missing_ok=True)
        kept = ""
        with contextlib.suppress(UserError):  # without its link, a daemon leaves by itself too
            kept = environment.run_module(active, "ledger_gate.install.lifecycle", "remove")
        home.uninstall_all(client.hooks)
        if receipt.openclaw:
            skill.uninstall(Path(receipt.openclaw))
    if "ledger-gate" in str(read_object(client.settings).get("statusLine")):
        print(f"Your statusLine in {client.settings} still runs ledger-gate. Remove it there.")
    print(f"Done: ledger-gate is uninstalled. {kept}".rstrip())


def _activate(
    client: ClientFolders, chosen: Path, planned: list[changes.Change], *flags: str
) -> None:
    with changes.linked(client.active_link, chosen.name), changes.made(planned):
        print(environment.run_module(chosen, "ledger_gate.install.lifecycle", "prove", *flags))
        if workspace := plan.read_receipt(client).openclaw:
            print(f"Installed the OpenClaw skill in {skill.install(Path(workspace))}")
    home.retire_unused(client.hooks, plan.read_receipt(client).versions)


def _report_copies(client: ClientFolders) -> None:
    for problem in hazards.copies_of_the_gate(client, Path.cwd()):
        print(f"Warning: {problem}")


@contextlib.contextmanager
def _alone(client: ClientFolders) -> Iterator[None]:
    """One installer at a time. filelock is not installed yet, and a folder needs no lock file."""
    client.hooks.mkdir(parents=True, exist_ok=True)
    folder = os.open(client.hooks, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
