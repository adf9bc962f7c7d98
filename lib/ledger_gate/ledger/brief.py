"""The advisory brief: a project's map, once for each transcript.

Drawing it may index, so the hook runs this module again as a process of its own.
"""

import subprocess
import sys

from ledger_gate.context import Context
from ledger_gate.events import Event
from ledger_gate.ledger.roots import cache_file
from ledger_gate.processes import clean_environment, module_command
from ledger_gate.verdicts import Verdict

_BRIEF_SECONDS = 8


def give_brief(event: Event, context: Context) -> Verdict | None:
    project = context.repos.project(event.cwd) or context.project
    given = cache_file(f"{event.transcript_path or event.session_id}\0{event.agent_id}", "briefed")
    if project is None or context.gate.bypass or given.exists():
        return None
    context.require_own_process()
    session = context.session_folder
    try:
        given.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        given.touch(exist_ok=False)
        drawn = subprocess.run(
            module_command("ledger_gate.ledger.brief", project.root, session),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=clean_environment(),
            timeout=_BRIEF_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return Verdict(context=drawn.stdout.decode(), detail={"brief": True})


if __name__ == "__main__":
    from ledger_gate.ledger.api import orient

    sys.stdout.write(orient(sys.argv[1], session=sys.argv[2]))
