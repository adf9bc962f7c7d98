"""Names that the client and we both go by."""

import os

from ledger_gate.config.tool_names import LEDGER_SERVER as LEDGER_SERVER

SHELL_TOOLS = frozenset({"Bash", "PowerShell", "Monitor", "Shell"})
EDITING_TOOLS = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})
AGENT_TOOLS = frozenset({"Agent", "Task"})
_AGENT_MARK = "CLAUDECODE"  # the client sets this variable in an agent's shell


def started_by_agent() -> bool:
    return bool(os.environ.get(_AGENT_MARK))


def agent_variables(project_dir: str) -> dict[str, str]:
    """What holds a command that a hook runs for an agent to what that agent may read."""
    client = os.environ.get("CLAUDE_PID", "")
    return {_AGENT_MARK: "1", "CLAUDE_PROJECT_DIR": project_dir, "CLAUDE_PID": client}
