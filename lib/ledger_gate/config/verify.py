"""The `delegation` section of config.json."""

import os
from typing import Any

from ledger_gate.base.paths import expand_home
from ledger_gate.config.section import Section

RUN_OPTION = "ledger_gate_run"  # `python -X`, on the hooks that a run wires for itself
_READ_ONLY_AGENTS = ("Explore", "Plan", "claude-code-guide", "statusline-setup")


class DefaultContract(Section, frozen=True):
    """Applies to the subagents of one repository, with or without a contract of their own."""

    repo: str
    contract: dict[str, Any]
    agent_types: tuple[str, ...] = ()  # none: every type that can edit

    def __post_init__(self) -> None:
        from governed_agents.contract import TaskContract

        if not os.path.isabs(expand_home(self.repo)):
            raise ValueError("repo must be an absolute path")
        TaskContract.from_dict(self.contract, objective="any")

    def covers(self, repo: str, agent_type: str) -> bool:
        types = self.agent_types
        is_listed = agent_type in types if types else agent_type not in _READ_ONLY_AGENTS
        return is_listed and os.path.realpath(expand_home(self.repo)) == repo


class DelegationSettings(Section, frozen=True):
    default_contracts: tuple[DefaultContract, ...] = ()
    reviewer_model: str = "sonnet"

    def default_for(self, repo: str, agent_type: str) -> dict[str, Any] | None:
        covering = (each for each in self.default_contracts if each.covers(repo, agent_type))
        return next((each.contract for each in covering), None)
