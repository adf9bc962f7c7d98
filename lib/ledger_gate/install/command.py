"""`install.sh`: plan, apply, roll back or uninstall."""

import argparse
import contextlib
import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from governed_agents import skill
from ledger_gate.base import changes
from ledger_gate.base.errors import UserError, reader_may_leave
from ledger_gate.base.paths import (
    UserFolders,
    read_pins,
    user_folders_from_environment,
)
from ledger_gate.clients import registry
from ledger_gate.clients.receipt import Addition, Receipt, read_receipt, receipt_path, wired_clients
from ledger_gate.config.modes import Mode
from ledger_gate.install import environment, home, leaving, plan, source, switch_plan
from ledger_gate.install.upgrade import Upgrade


@reader_may_leave()
def main(arguments: list[str], program: str = "install.sh") -> None:
    parser = _parser(program)
    options = parser.parse_args(arguments)
    is_adding = options.enable or options.mode or options.openclaw or options.clients
    if is_adding and (options.rollback or options.uninstall):
        parser.error("--enable, --mode, --client and --openclaw go with --apply")
    user = user_folders_from_environment(*registry.folder_variables())
    user = user._replace(plugin_data=options.plugin_data)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that changes are taken back
    try:
        if options.apply:
            _apply(user, options)
        elif options.rollback:
            _roll_back(user)
        elif options.uninstall:
            _uninstall(user)
        else:
            _show_plan(user, options)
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
    action.add_argument(
        "--rollback", action="store_true", help="undo the last upgrade, added client or option"
    )
    action.add_argument("--uninstall", action="store_true", help="remove it; your data stays")
    parser.add_argument("--enable", action="store_true", help="with --apply: turn every switch on")
    parser.add_argument(
        "--mode",
        type=lambda name: name.strip().lower(),
        choices=[mode.value for mode in Mode],
        metavar="MODE",
        help="with --apply: " + ". ".join(f"`{m}` {m.summary}" for m in Mode).replace("%", "%%"),
    )
    parser.add_argument(
        "--client",
        action="append",
        default=[],
        dest="clients",
        metavar="NAME",
        help=f"wire this client too, or `{plan.ALL_CLIENTS}`; default: those wired, or "
        f"{registry.DEFAULT}",
    )
    parser.add_argument(
        "--openclaw", action="store_true", help="with --apply: add the governed-agents skill"
    )
    parser.add_argument("--plugin-data", type=Path, help=argparse.SUPPRESS)
    return parser


def _show_plan(user: UserFolders, options: argparse.Namespace) -> None:
    upgrade = Upgrade(user, options)
    upgrade.check_settings()
    planned = [change for change in upgrade.changes() if change.before != change.after]
    if not planned:
        print(
            f"{upgrade.home.name} is installed and wired. --apply would only check and repair it."
        )
    else:
        # The diffs fill several screens, so the summary comes after them.
        print(*(f"{change.diff()}\n\n" for change in planned if change.is_users), sep="", end="")
        print(f"Would build {upgrade.home}, with {source.real_python()}.")
        for change in planned:
            print(f"Would write {change.path}{', as shown above' * change.is_users}")
        for folder in skill.folders(Path(upgrade.workspace)) if upgrade.workspace else ():
            print(f"Would write {folder}")
    steps = [line for wiring in upgrade.wirings for line in wiring.planned(upgrade.home)]
    for line in (*steps, *switch_plan.lines(options.enable, options.mode)):
        print(line)
    if planned:
        print("Nothing was changed. Run again with --apply to install.")
    upgrade.report()


def _apply(user: UserFolders, options: argparse.Namespace) -> None:
    upgrade = Upgrade(user, options)
    upgrade.check_settings()
    changes.check_writable(upgrade.changes())  # before the wait for a build
    wired = wired_clients(user) if user.active_link.exists() else []
    flags = ["--enable"] * options.enable + (["--mode", options.mode] if options.mode else [])
    with _alone(user):
        upgrade.build()
        # Worked out again, as a running client may have rewritten its files meanwhile.
        _activate(user, upgrade.home, upgrade.changes(), *flags)
    if shutil.which("ledger-gate") is None:
        print(f"Add {user.bin} to your PATH to use the `ledger-gate` command.")
    upgrade.report()
    titles = " or ".join(registry.get(name).title for name in upgrade.names if name not in wired)
    what_next = f"Start a new {titles} session" if titles else "Open sessions carry on with it"
    print(f"Done: {upgrade.home.name} is installed. {what_next}.")


def _roll_back(user: UserFolders) -> None:
    if not receipt_path(user).exists():
        raise UserError("ledger-gate is not installed, so there is nothing to roll back.")
    receipt = read_receipt(user)
    if len(receipt.versions) < 2 and not _last_addition(receipt):
        print("There is no earlier version, so this undoes the install itself.")
        _uninstall(user)
        return
    with _alone(user):
        receipt = read_receipt(user)
        skill_home = receipt.openclaw
        if undone := _last_addition(receipt):
            kept_skill = "" if undone.skill else skill_home
            receipt = receipt._replace(additions=receipt.additions[:-1], openclaw=kept_skill)
        else:
            undone = Addition(receipt.versions[-1], [])
            receipt = receipt._replace(versions=receipt.versions[:-1])
        earlier = user.versions / receipt.versions[-1]
        pins = read_pins(earlier)
        if pins is None:
            raise UserError(f"the earlier version, {earlier}, is gone. Use --apply or --uninstall.")
        planned = plan.rollback_changes(user, receipt, pins.repair, undone.clients)
        _activate(user, earlier, planned, *undone.earlier_settings)
        if undone.skill:
            skill.uninstall(Path(skill_home))
    titles = [registry.get(name).title for name in undone.clients]
    without = ", ".join(titles + ["the OpenClaw skill"] * undone.skill)
    print(f"Done: rolled back to {earlier.name}{without and f' without {without}'}.")


def _last_addition(receipt: Receipt) -> Addition | None:
    """What the last install did, if it changed no version."""
    if receipt.additions and receipt.versions[-1:] == [receipt.additions[-1].version]:
        return receipt.additions[-1]
    return None


def _uninstall(user: UserFolders) -> None:
    receipt = plan.receipt_with(user, [])
    planned = plan.uninstall_changes(user, receipt)
    if not user.active_link.is_symlink() and all(each.before == each.after for each in planned):
        print("ledger-gate is not installed.")
        return
    with _alone(user), changes.made(planned):
        active = user.active_link.resolve()
        user.active_link.unlink(missing_ok=True)
        leaving.leave_team(active)
        kept = ""
        with contextlib.suppress(UserError):  # without its link, a daemon leaves by itself too
            kept = environment.run_module(active, "ledger_gate.install.lifecycle", "remove")
        home.uninstall_all(user.versions)
        if receipt.openclaw:
            skill.uninstall(Path(receipt.openclaw))
    for name in receipt.clients:
        for leftover in registry.wiring(name, user).leftovers():
            print(leftover)
    print(f"Done: ledger-gate is uninstalled. {kept}".rstrip())


def _activate(user: UserFolders, chosen: Path, planned: list[changes.Change], *flags: str) -> None:
    with changes.linked(user.active_link, chosen.name), changes.made(planned):
        for name in read_receipt(user).clients:
            registry.wiring(name, user).settle(chosen)
        print(environment.run_module(chosen, "ledger_gate.install.lifecycle", "prove", *flags))
        if workspace := read_receipt(user).openclaw:
            print(f"Installed the OpenClaw skill in {skill.install(Path(workspace))}")
    home.retire_unused(user.versions, read_receipt(user).versions)


@contextlib.contextmanager
def _alone(user: UserFolders) -> Iterator[None]:
    """One installer at a time. filelock is not installed yet, and a folder needs no lock file."""
    user.versions.mkdir(parents=True, exist_ok=True)
    folder = os.open(user.versions, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
