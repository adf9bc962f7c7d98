"""Claude Code in print mode, on our own terminal."""

import os
import subprocess
from collections.abc import Sequence

from governed_agents.engines import cannot_start
from governed_agents.engines.claude import ENGINE

_LONGEST_ARGUMENT = 100_000


def run(prompt: str, model: str, arguments: Sequence[str]) -> int:
    """It takes this process's place, unless the prompt is too long for a command line."""
    if fault := cannot_start("claude"):
        raise FileNotFoundError(fault)
    command = [ENGINE.program, "-p", "--model", model, *arguments]
    text = prompt.encode(errors="replace")
    if len(text) <= _LONGEST_ARGUMENT and b"\0" not in text:
        os.execvp(command[0], [*command, "--", os.fsdecode(text)])
    code = subprocess.run(command, input=text).returncode
    return code if code >= 0 else 128 - code
