"""The contract of a project that has no contract file: the user's default, or its test command."""

import shlex
from pathlib import Path
from typing import Any

from governed_agents.contract import TaskContract
from governed_agents.discovery import find_test_commands
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import create_unless_present
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.base.paths import state_folder
from ledger_gate.base.projects import repo_of
from ledger_gate.config.settings import CONFIG, config

OBJECTIVE = "The changes in this folder"


def default_contract(root: Path) -> TaskContract | None:
    default = config().delegation.default_for(repo_of(str(root)), "")
    return None if default is None else TaskContract.from_dict(default, OBJECTIVE)


def discovered_contract(root: Path) -> TaskContract:
    commands = find_test_commands(root)
    if not commands:
        raise UserError(
            f"no test command was found in {root}. Write a contract file with `objective` and "
            "`run_tests`, and name it: ledger-gate verify contract.yaml"
        )
    command = commands[0] if len(commands) == 1 else f"sh -c {shlex.quote(' && '.join(commands))}"
    return TaskContract(OBJECTIVE, run_tests=command)


def keep(contract: TaskContract, root: Path) -> None:
    entry = {"repo": repo_of(str(root)), "contract": {"run_tests": contract.run_tests}}

    def add(written: dict[str, Any]) -> None:
        written.setdefault("delegation", {}).setdefault("defaultContracts", []).append(entry)

    CONFIG.update(add)


def is_first_offer(root: Path) -> bool:
    """True once for each repository."""
    mark = state_folder("offered-contracts") / keyed_hash(repo_of(str(root)).encode())
    is_first = not mark.exists()
    create_unless_present(mark, b"")
    return is_first
