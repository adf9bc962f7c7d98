"""Names that the client and we both go by."""

import os

LEDGER_SERVER = "mot-ledger"
SHELL_TOOLS = frozenset({"Bash", "PowerShell", "Monitor", "Shell"})
AGENT_TOOLS = frozenset({"Agent", "Task"})
AGENT_MARK = "CLAUDECODE"  # the client sets this variable in an agent's shell


def started_by_agent() -> bool:
    return bool(os.environ.get(AGENT_MARK))
