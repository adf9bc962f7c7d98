"""Consulting the ledger on an agent's behalf, in a process of its own."""

import subprocess
from collections.abc import Sequence

import msgspec

from ledger_gate.base.errors import UserError, read_refusal
from ledger_gate.base.processes import clean_environment, module_command
from ledger_gate.clients.protocol import Client
from ledger_gate.core.citations import Citation, read_citations

_QUERY_SECONDS = 10
_PROMPT_SECONDS = 2  # a person is waiting


class TooSlow(UserError):
    pass


class Offer(msgspec.Struct):
    """An answer that the ledger is sure enough of to give unasked."""

    text: str
    citations: list[Citation]


def consult_for_agent(client: Client, query: str, root: str, session_folder: str) -> list[Citation]:
    command = module_command("ledger_gate", "query", "--json", "--root", root, "--", query)
    return read_citations(_run(command, "", client, session_folder, _QUERY_SECONDS))


def offer_for(
    client: Client, task: str, least: float, known: Sequence[str], root: str, session_folder: str
) -> Offer | None:
    """The task goes through a pipe, as any user of the machine can read a command line."""
    command = module_command("ledger_gate.ledger.volunteering", root, str(least), *known)
    found = _run(command, task, client, session_folder, _PROMPT_SECONDS)
    return msgspec.json.decode(found, type=Offer) if found else None


def _run(command: list[str], given: str, client: Client, session_folder: str, seconds: int) -> str:
    """The process is held to what the agent itself may read."""
    try:
        finished = subprocess.run(
            command,
            input=given,
            capture_output=True,
            cwd=session_folder,
            env=clean_environment() | client.agent_variables(session_folder),
            timeout=seconds,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise TooSlow(f"no answer within {seconds} seconds") from None
    except OSError as error:
        raise UserError(str(error)) from None
    if finished.returncode:
        raise read_refusal(finished.stdout) or UserError(
            finished.stderr.strip().rpartition("\n")[2]
        )
    return finished.stdout
