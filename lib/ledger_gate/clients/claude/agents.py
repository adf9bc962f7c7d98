"""Claude Code's subagents: the files that define them, and its notice that one has ended."""

import contextlib
import re
from pathlib import Path

from ledger_gate.clients.claude.settings import config_folder


def users_folder() -> Path:
    return config_folder() / "agents"


def defined_model(agent_type: str, repo: str) -> str | None:
    from governed_agents.documents import DocumentError, read_text, split_front_matter

    if ":" in agent_type:
        return None  # a plugin's definitions are not read
    for folder in (Path(repo, ".claude/agents"), users_folder()):
        for path in filter(Path.is_file, sorted(folder.glob("**/*.md"))):
            with contextlib.suppress(DocumentError):
                text = read_text(path)
                header = split_front_matter(text)[0] if agent_type in text else None
                if header and header.text("name") == agent_type:
                    return header.text("model")
    return ""


def ended_calls(prompt: str) -> list[str]:
    # What follows the head of a task notification is the subagent's own text.
    head = prompt[:1000].partition("<output-file>")[0]
    return re.findall(r"<tool-use-id>\s*([^<\s]+)", head)
