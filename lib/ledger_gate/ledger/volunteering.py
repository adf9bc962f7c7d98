"""`python -m ledger_gate.ledger.volunteering ROOT LEAST [KNOWN_FILE]...` answers a task on stdin.

It prints nothing below the confidence LEAST. The gate runs it at each prompt in `assist`.
"""

import os
import sys

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.ledger.access import agent_session
from ledger_gate.ledger.api import volunteer


def main(root: str, least: str, *known: str) -> None:
    try:
        answer = volunteer(
            sys.stdin.read(), root, session=agent_session(), least=float(least), known=known
        )
    except UserError as error:
        sys.exit(str(error))
    if answer:
        offer = {"text": answer.text, "citations": answer.citations}
        sys.stdout.buffer.write(msgspec.json.encode(offer))
        sys.stdout.flush()
    os._exit(0)  # unloading takes longer than the search


if __name__ == "__main__":
    main(*sys.argv[1:])
