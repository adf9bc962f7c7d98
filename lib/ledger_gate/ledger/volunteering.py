"""`python -m ledger_gate.ledger.volunteering ROOT [KNOWN_FILE]...` answers a task on its input.

It prints nothing unless the ledger is sure. The gate runs it at each prompt in `assist`.
"""

import gc
import os
import sys


def main(root: str, *known: str) -> None:
    gc.disable()  # the process is short, and mostly imports
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy starts a thread for each core
    import msgspec

    from ledger_gate.base.errors import UserError
    from ledger_gate.ledger.access import agent_session
    from ledger_gate.ledger.api import volunteer

    try:
        answer = volunteer(sys.stdin.read(), root, session=agent_session(), known=known)
    except UserError as error:
        sys.exit(str(error))
    if answer:
        offer = {"text": answer.text, "citations": answer.citations}
        sys.stdout.buffer.write(msgspec.json.encode(offer))
        sys.stdout.flush()
    os._exit(0)  # unloading takes longer than the search


if __name__ == "__main__":
    main(*sys.argv[1:])
