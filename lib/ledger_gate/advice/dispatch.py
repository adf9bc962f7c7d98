"""Giving a contract to its routed model, and to a stronger one if that falls short."""

from collections.abc import Sequence
from pathlib import Path

from governed_agents.baseline import BaselineError
from governed_agents.contract import TaskContract, load_contract
from governed_agents.documents import DocumentError
from governed_agents.openclaw_wrapper import spawn_governed
from governed_agents.outcome import Outcome
from governed_agents.reputation import ReputationError
from ledger_gate.base.errors import UserError
from ledger_gate.clients.registry import DEFAULT, started_by_agent
from ledger_gate.verify import approval, records, terminal


def approved_contract(path: Path) -> TaskContract:
    try:
        contract = load_contract(path)
    except DocumentError as error:
        raise UserError(str(error)) from None
    if refused := approval.refusal(contract, path, Path.cwd()):
        raise UserError(refused.details)
    return contract


def run_contract(
    contract: TaskContract, task: str, model: str, escalation_model: str, arguments: Sequence[str]
) -> Outcome:
    terminal.treat_signals_as_interrupt()
    try:
        outcome = spawn_governed(
            contract,
            DEFAULT,
            model=model,
            escalate_to=escalation_model,
            context=task,
            arguments=arguments,
        )
    except (BaselineError, ReputationError) as error:
        raise UserError(str(error)) from None
    if not started_by_agent():  # the agent's own work is judged when it stops
        records.note_verification(outcome, Path.cwd())
    return outcome
