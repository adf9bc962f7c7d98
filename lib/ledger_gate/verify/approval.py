"""The user's say over what a contract runs."""

from dataclasses import replace
from pathlib import Path

from governed_agents.contract import TaskContract
from governed_agents.results import CheckResult, blocked
from ledger_gate.base.projects import repo_of
from ledger_gate.clients.registry import started_by_agent
from ledger_gate.store import trust


def actions_of(contract: TaskContract) -> list[str]:
    """Its commands, and its council, which calls a model and requests the URLs in the work."""
    return [*contract.commands, *filter(None, [_council(contract)])]


def unapproved(actions: list[str], repo: str, source: str) -> list[str]:
    """Those that the user has yet to approve. `ledger-gate trust` will offer them."""
    claims = (trust.Claim("contract command", repo, action, source) for action in actions)
    return [claim.content for claim in claims if not trust.require(claim)]


def refusal(contract: TaskContract, path: Path, folder: Path) -> CheckResult | None:
    """A person who names a contract file approves what it runs. An agent cannot."""
    if not started_by_agent():
        return None
    actions = unapproved(actions_of(contract), repo_of(str(folder.resolve())), str(path))
    return waiting(actions) if actions else None


def without(contract: TaskContract, actions: list[str]) -> TaskContract:
    lint = replace(contract, run_tests=None).commands
    return replace(
        contract,
        run_tests=None if contract.run_tests in actions else contract.run_tests,
        run_lint=None if lint and lint[0] in actions else contract.run_lint,
        verification_mode=(
            "deterministic" if _council(contract) in actions else contract.verification_mode
        ),
    )


def waiting(actions: list[str]) -> CheckResult:
    listed = ", ".join(f"`{action}`" for action in actions)
    how = "in another terminal: ledger-gate trust"
    return blocked("trust", f"{listed} runs only once the user approves it {how}")


def _council(contract: TaskContract) -> str:
    wanted = f"a council of {contract.council_size} reviewers, with URL checks"
    return wanted if contract.is_open_ended else ""
