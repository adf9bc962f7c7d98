"""The advisory brief: a project's map, once for each transcript.

Drawing it may index, so the hook runs this module again as a process of its own.
"""

import subprocess
import sys

from ledger_gate.base.processes import clean_environment, module_command
from ledger_gate.clients import registry
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict
from ledger_gate.ledger.roots import cache_file

_BRIEF_SECONDS = 8


def give_brief(event: Event, context: Context) -> Verdict | None:
    project = context.repos.project(event.cwd) or context.project
    given = cache_file(f"{event.transcript_path or event.session_id}\0{event.agent_id}", "briefed")
    if project is None or context.gate.bypass or given.exists():
        return None
    context.require_own_process()
    variables = registry.get(event.client).agent_variables(context.session_folder)
    try:
        given.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        given.touch(exist_ok=False)
        drawn = subprocess.run(
            module_command("ledger_gate.ledger.brief", project.root),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=clean_environment() | variables,
            timeout=_BRIEF_SECONDS,
            check=True,
        )
    except FileExistsError:  # a parallel call gives it
        return None
    except (OSError, subprocess.SubprocessError) as error:
        return Verdict(detail={"brief": False, "cause": type(error).__name__})
    return Verdict(context=drawn.stdout.decode(), detail={"brief": True})


if __name__ == "__main__":
    from ledger_gate.ledger.access import agent_session
    from ledger_gate.ledger.api import orient

    sys.stdout.write(orient(sys.argv[1], session=agent_session()))
