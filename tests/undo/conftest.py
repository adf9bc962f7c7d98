import os
import stat
import subprocess
import uuid
from pathlib import Path

import pytest

GIT = {
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Agent:
    """Really runs its calls, between the hooks that a client would fire."""

    def __init__(self, home, project):
        self.home, self.project = home, project
        self.session = home.session(project, LEDGER_GATE_MODE="off")
        self.sends_ids = True

    def fire(self, event, **fields):
        payload = self.session.payload(event, **fields)
        hook = self.session.hook(event, fields.get("tool_name", ""))
        # From the home folder, because a call may have deleted the project.
        return self.home.run_hook(hook, payload, self.session.variables, str(self.home.path))

    def begin(self, tool, **tool_input):
        call = {"tool_name": tool, "tool_input": tool_input}
        call |= {"tool_use_id": str(uuid.uuid4())} if self.sends_ids else {}
        self.before = self.fire("PreToolUse", **call)
        assert self.before.decision != "deny", self.before.reason
        return call

    def end(self, call, failed=False):
        if failed:
            return self.fire("PostToolUseFailure", **call, error="Exit code 1")
        return self.fire("PostToolUse", **call, tool_response={})

    def by_hand(self, command, check=True):
        """What a person does, unseen by any hook."""
        variables = self.home.environment | GIT
        return subprocess.run(
            ["bash", "-ec", command], cwd=self.project, env=variables, check=check
        ).returncode

    def run(self, command, shown=None):
        call = self.begin("Bash", command=shown or command)
        return self.end(call, failed=self.by_hand(command, check=False) != 0)

    def script(self, command):
        """The hooks see only that a program runs."""
        return self.run(command, shown="make clean")

    def write(self, name, text):
        path = self.project / name
        call = self.begin("Write", file_path=str(path), content=text)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return self.end(call)

    def changes(self, *arguments):
        return self.home.json("changes", *arguments)["changes"]

    def undo(self, *arguments):
        return self.home.json("undo", "--yes", *arguments, check=False)


def picture(folder, with_git=False):
    """Every name, with its mode and its bytes or target."""
    seen = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if with_git or name != ".git"]
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            seen[str(path.relative_to(folder))] = (
                path.is_symlink() and os.readlink(path),
                mode,
                content,
            )
    return seen


@pytest.fixture
def agent(installed, project):
    return Agent(installed, project)
