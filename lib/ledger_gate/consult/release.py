"""Consulting the ledger on behalf of an agent that cannot."""

import subprocess

from ledger_gate.base.errors import UserError, read_refusal
from ledger_gate.base.processes import clean_environment, module_command
from ledger_gate.clients.protocol import Client
from ledger_gate.core.citations import Citation, read_citations

_SECONDS = 10


def consult_for_agent(client: Client, query: str, root: str, project_dir: str) -> list[Citation]:
    """Ask in a process of its own, held to what the agent itself may read."""
    try:
        finished = subprocess.run(
            module_command("ledger_gate", "query", "--json", "--root", root, "--", query),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=project_dir,
            env=clean_environment() | client.agent_variables(project_dir),
            timeout=_SECONDS,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"no answer within {_SECONDS} seconds") from None
    except OSError as error:
        raise UserError(str(error)) from None
    if finished.returncode:
        raise read_refusal(finished.stdout) or UserError(
            finished.stderr.strip().rpartition("\n")[2]
        )
    return read_citations(finished.stdout)
