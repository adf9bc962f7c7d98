"""A scratch home with a real install, driven the way that users and the client drive it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import psutil

from ledger_gate.base.paths import PINS_FILE, PREFLIGHT
from ledger_gate.clients.claude import hook_runner, wiring
from tests.support.tools import CHECKOUT

# It makes every test show that paths may hold spaces, quotes and accents.
HOME_NAME = "Zoë's home"
QUERY_TOOL = "mcp__mot-ledger__query_ledger"
SAMPLE_FILES = {
    "src/app.py": "def add_numbers(a, b):\n    return a + b\n",
    "src/billing.py": "class InvoiceBuilder:\n    def total_due(self):\n        return 0\n",
    "README.md": "# Sample\n",
}


def wait_until(condition, seconds=20):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(
        command, env=environment, check=True, capture_output=True, text=True
    ).stdout


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def make_project(folder, files=SAMPLE_FILES):
    """A git repository with `files` committed. A value that is not text is written as JSON."""
    write_files(folder, files)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-f", ".")
    git(folder, "commit", "-qm", "Start")
    return folder.resolve()


def checkout_copy(folder, change=""):
    """What the installer reads, with `change` appended to the gate's messages."""
    for name in ("hooks", "lib", "requirements", ".claude-plugin"):
        shutil.copytree(
            CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("install.sh", "settings.template.json"):
        shutil.copy(CHECKOUT / name, folder)
    with (folder / "lib/ledger_gate/consult/messages.py").open("a") as messages:
        messages.write(change)
    return folder


@dataclass
class Answer:
    """What one hook said."""

    exit_code: int = 0
    stdout: str = ""
    stderr: str = ""

    @property
    def json(self):
        return json.loads(self.stdout or "{}")

    @property
    def decision(self):
        if self.exit_code == 2 or self.json.get("decision") == "block":
            return "deny"
        assert self.exit_code == 0, self
        return self.json.get("hookSpecificOutput", {}).get("permissionDecision", "pass")

    @property
    def reason(self):
        specific = self.json.get("hookSpecificOutput", {})
        return specific.get("permissionDecisionReason") or self.json.get("reason") or self.stderr

    @property
    def context(self):
        return self.json.get("hookSpecificOutput", {}).get("additionalContext", "")


class Home:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.path.mkdir(parents=True, exist_ok=True)
        self.settings_file = self.path / ".claude/settings.json"
        self.registry_file = self.path / ".claude.json"
        self.config = self.path / ".config/ledger-gate"
        self.state = self.path / ".local/state/ledger-gate"
        self.cache = self.path / ".cache/ledger-gate"
        self.command = self.path / ".local/bin/ledger-gate"
        # Programs put here come first on the PATH. The stand-in hides any client of the machine.
        self.tools = self.path / "tools"
        self.put_tool("claude", "echo '2.1.358 (Claude Code)'")
        self.environment = {
            "HOME": str(self.path),
            "PATH": f"{self.tools}:{self.command.parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "XDG_CONFIG_HOME": str(self.config.parent),
            "XDG_STATE_HOME": str(self.state.parent),
            "XDG_CACHE_HOME": str(self.cache.parent),
        }
        self._as_installed = {}

    def put_tool(self, name, script):
        write_files(self.tools, {name: f"#!/bin/sh\n{script}\n"})
        (self.tools / name).chmod(0o755)

    def run(self, *command, cwd=None, env=None, check=True, **options):
        finished = subprocess.run(
            [str(part) for part in command],
            cwd=cwd or self.path,
            env=self.environment | (env or {}),
            capture_output=True,
            text=True,
            **({"stdin": subprocess.DEVNULL} if "input" not in options else {}) | options,
        )
        assert not (check and finished.returncode), finished.stdout + finished.stderr
        return finished

    def installer(self, *arguments, checkout=CHECKOUT, env=None, **options):
        """Run install.sh. This Python has the locked packages, so nothing is downloaded."""
        env = {"LEDGER_GATE_PYTHON": sys.executable} | (env or {})
        return self.run(checkout / "install.sh", *arguments, env=env, **options)

    def install(self, *arguments):
        self.installer("--apply", *arguments)
        return self._remember_install()

    def copy_install(self, original):
        """What `install()` would leave in an empty home, at a small part of its cost."""
        assert self.path.name == original.path.name, "each file quotes that name in its own way"
        self.copy_build(original)
        shutil.copytree(
            original.path,
            self.path,
            symlinks=True,
            ignore=shutil.ignore_patterns(original.version_home.name, self.tools.name),
            dirs_exist_ok=True,
        )
        pinned = [self.version_home / name for name in (PINS_FILE, PREFLIGHT)]
        wired = [self.settings_file, self.registry_file, *self.command.parent.iterdir()]
        for file in (*pinned, *wired, *self.version_home.parent.glob("*.json")):
            moved = file.read_text().replace(str(original.path.parent), str(self.path.parent))
            file.write_text(moved)
        return self._remember_install()

    def copy_build(self, original):
        """Only the built version, which the installer will then check, pin and wire."""
        built = original.version_home
        copy = self.path / built.relative_to(original.path)
        [packages] = built.glob("venv/lib/*/site-packages")
        shutil.copytree(built, copy, symlinks=True, ignore=shutil.ignore_patterns(packages.name))
        # The packages are nine files in ten. They are shared, so a test must not damage them.
        (linked := copy / packages.relative_to(built)).mkdir()
        for package in packages.iterdir():
            (linked / package.name).symlink_to(package)
        return self

    def _remember_install(self):
        self._as_installed = {p: p.read_bytes() for p in (self.settings_file, self.registry_file)}
        return self

    def cli(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)

    def run_hook(self, hook, payload, variables, cwd):
        finished = hook_runner.run_hook(hook, payload, variables, cwd)
        return Answer(finished.returncode, finished.stdout, finished.stderr)

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def decisions(self, *filters):
        return self.json("log", "--limit", "100000", *filters)["decisions"]

    def configure(self, **sections):
        """Replace sections of config.json, as an editor would."""
        file = self.config / "config.json"
        current = json.loads(file.read_text()) if file.exists() else {}
        write_files(self.config, {"config.json": current | sections})

    def session(self, project, **environment):
        return Session(self, Path(project), f"session-{uuid.uuid4()}", environment=environment)

    @property
    def version_home(self):
        return (self.path / ".claude/hooks/ledger-gate").resolve()

    @property
    def daemon_pid(self):
        """The pid in the endpoint file, if that process lives."""
        with contextlib.suppress(OSError, IndexError, psutil.Error):
            pid = int((self.state / "daemon.endpoint").read_text().split()[1])
            return pid if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE else None

    def processes(self, containing=""):
        """Running processes of this install."""
        found = []
        for process in psutil.process_iter(["cmdline"]):
            words = process.info["cmdline"] or [""]
            if words[0].startswith(f"{self.path}/") and containing in " ".join(words):
                found.append(process)
        return found

    def stop_processes(self):
        while running := self.processes():
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.kill()
                    # Its ports and locks are free only once its last thread has gone.
                    while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                        time.sleep(0.002)

    def reset(self):
        """Back to a fresh install, without paying for another one."""
        self.stop_processes()
        for folder in (self.config, self.state, self.cache, self.path / ".claude/projects"):
            shutil.rmtree(folder, ignore_errors=True)
        for name in (".claude/agents", ".openclaw"):
            shutil.rmtree(self.path / name, ignore_errors=True)
        for path, content in self._as_installed.items():
            path.write_bytes(content)


@dataclass
class Session:
    """Sends hook events through whatever the installed settings wire, matchers included."""

    home: Home
    project: Path
    id: str
    agent_id: str = ""
    environment: dict | None = None

    def subagent(self, agent_id="agent-1"):
        return Session(self.home, self.project, self.id, agent_id, self.environment)

    def payload(self, event, **fields):
        agent = (
            {"agent_id": self.agent_id, "agent_type": "general-purpose"} if self.agent_id else {}
        )
        common = {"session_id": self.id, "cwd": str(self.project), "hook_event_name": event}
        return (
            common | {"transcript_path": str(self.home.path / f"{self.id}.jsonl")} | agent | fields
        )

    def hook(self, event, tool=""):
        for name, group, hook in wiring.hooks_in(json.loads(self.home.settings_file.read_text())):
            if name == event and hook_runner.matches(group.get("matcher"), tool):
                return hook
        return None

    @property
    def variables(self):
        project = {"CLAUDE_PROJECT_DIR": str(self.project)}
        return self.home.environment | project | (self.environment or {})

    def send(self, event, payload, tool="", hook=None):
        """Send any JSON or bytes to the hook that is wired for an event."""
        if (hook := hook or self.hook(event, tool)) is None:
            return Answer()
        return self.home.run_hook(hook, payload, self.variables, str(self.project))

    def fire(self, event, **fields):
        return self.send(event, self.payload(event, **fields), fields.get("tool_name", ""))

    def call(self, tool, **tool_input):
        return self.fire("PreToolUse", tool_name=tool, tool_input=tool_input)

    def read(self, path="src/app.py"):
        return self.call("Read", file_path=str(self.project / path))

    def bash(self, command):
        return self.call("Bash", command=command)

    def prompt(self, text):
        return self.fire("UserPromptSubmit", prompt=text)

    def end_message(self):
        return self.fire("PostToolBatch", tool_calls=[])

    def consult(self, text=None, source="user", query="add_numbers"):
        cited = {"citations": [{"path": "src/app.py", "start_line": 1, "end_line": 2}]}
        text = f"```json cited\n{json.dumps(cited)}\n```" if text is None else text
        return self.fire(
            "PostToolUse",
            tool_name=QUERY_TOOL,
            tool_input={"query": query},
            tool_response=[{"type": "text", "text": text}],
            mcp_server={"name": "mot-ledger", "source": source},
        )
