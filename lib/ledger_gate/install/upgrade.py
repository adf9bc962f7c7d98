"""What `--apply` would build and change."""

import argparse
import shlex
import sys
from pathlib import Path

from governed_agents.reputation import openclaw_workspace
from ledger_gate.base import changes
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import (
    CODE_ROOT,
    SHIPPED,
    TEMPLATE,
    UserFolders,
)
from ledger_gate.clients import registry
from ledger_gate.clients.receipt import Addition, read_receipt
from ledger_gate.install import environment, home, plan, source, switch_plan

_VERSIONS_KEPT = 3


class Upgrade:
    """This copy of the source, as the next version."""

    def __init__(self, user: UserFolders, options: argparse.Namespace) -> None:
        self.user, self.options = user, options
        # Once asked for, the skill follows every upgrade.
        self.workspace = (
            str(openclaw_workspace()) if options.openclaw else read_receipt(user).openclaw
        )
        self.files = source.source_files()
        self.home = user.versions / source.version_of(self.files)
        self.names = list(plan.receipt_with(user, options.clients).clients)
        self.wirings = [registry.wiring(name, user) for name in self.names]

    @property
    def repair(self) -> str:
        def command(*words: str | Path) -> str:
            plugin = ("--plugin-data", self.user.plugin_data) if self.user.plugin_data else ()
            return shlex.join(map(str, (*words, "--apply", *plugin)))

        if SHIPPED != CODE_ROOT:
            return command(sys.executable, "-m", "ledger_gate", "install")
        first, second = command(CODE_ROOT / "install.sh"), command(self.home / "install.sh")
        return first if first == second else f"{first} (or, if that is gone, {second})"

    def check_settings(self) -> None:
        """Refuse settings under which the gate would be wired and yet dead."""
        for wiring in self.wirings:
            for problem in wiring.obstacles():
                raise UserError(str(problem))

    def report(self) -> None:
        for wiring in self.wirings:
            for remark in wiring.remarks():
                print(remark)
            for problem in wiring.copies(Path.cwd()):
                print(f"Warning: {problem}")
        for hint in plan.unwired_hints(self.user, self.names):
            print(hint)

    def changes(self) -> list[changes.Change]:
        receipt = plan.receipt_with(self.user, self.names)
        earlier = [version for version in receipt.versions if version != self.home.name]
        kept = [*earlier, self.home.name][-_VERSIONS_KEPT:]
        receipt = receipt._replace(
            versions=kept, openclaw=self.workspace, additions=self._additions(kept)
        )
        return plan.install_changes(self.user, receipt, self.files[TEMPLATE], self.repair)

    def _additions(self, kept: list[str]) -> tuple[Addition, ...]:
        before = read_receipt(self.user)
        if before.versions[-1:] != [self.home.name]:
            return tuple(each for each in before.additions if each.version in kept[:-1])
        added = [name for name in self.names if name not in before.clients]
        earlier = switch_plan.undoing_flags(self.options.enable, self.options.mode)
        adds_skill = bool(self.workspace and not before.openclaw)
        if not (added or earlier or adds_skill):
            return before.additions
        return (*before.additions, Addition(self.home.name, added, earlier, adds_skill))

    def build(self) -> None:
        pinned = [self.repair, str(self.user.plugin_data or "")]
        if home.matches_its_name(self.home) and environment.is_whole(self.home):
            home.pin(self.home, self.home, pinned)
        else:
            print(f"Building {self.home}", flush=True)
            home.build(self.home, self.files, pinned)
