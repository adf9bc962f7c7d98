"""`python -m ledger_gate.ledger.volunteering ROOT [KNOWN_FILE]...` answers a task on its input.

It prints nothing unless the ledger is sure. The gate runs it at each prompt in `assist`.
"""

import os
import sys
from collections.abc import Container

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.ledger.access import agent_session
from ledger_gate.ledger.answer import Answer, Room, write_answer
from ledger_gate.ledger.api import volunteer
from ledger_gate.ledger.lanes.hit import Found


def news_for(task: str, root: str, session: str | None, known: Container[str]) -> Answer | None:
    """The answer without the files that the agent was given before, unless its best is one."""
    answer = volunteer(task, root, session=session)
    if answer is None or answer.hits[0].path in known:
        return None
    new = [hit for hit in answer.hits if hit.path not in known]
    if new == answer.hits:
        return answer
    return write_answer(
        root, answer.lane, Found(new, confidence=answer.confidence), 0, room=Room(800, 0)
    )


def main(root: str, *known: str) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy starts a thread for each core
    try:
        answer = news_for(sys.stdin.read(), root, agent_session(), known)
    except UserError as error:
        sys.exit(str(error))
    if answer:
        offer = {"text": answer.text, "citations": answer.citations}
        sys.stdout.buffer.write(msgspec.json.encode(offer))
        sys.stdout.flush()
    os._exit(0)  # unloading takes longer than the search


if __name__ == "__main__":
    main(*sys.argv[1:])
