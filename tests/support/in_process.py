"""A home whose hooks and commands run in the test's own process, for tests of rules.

The wiring, the payloads, the pipeline, the database and the answers are the real ones. Only the
preflight, the daemon and Python's start are left out, which are most of a short test's cost.
"""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from unittest import mock

import psutil

from ledger_gate.cli import main as command_line
from ledger_gate.core.context import Call
from ledger_gate.core.events import HookEnvironment
from ledger_gate.daemon import protocol
from ledger_gate.store import journal, local
from tests.support.home import Answer, Home

_NEEDS_PROCESSES = "this test is about processes: mark it `install`"


class InProcessHome(Home):
    def wire_like(self, original):
        self.settings_file.parent.mkdir()
        shutil.copy(original.settings_file, self.settings_file)
        shutil.copy(original.registry_file, self.registry_file)
        link = self.path / ".claude/hooks/ledger-gate"
        link.parent.mkdir()
        link.symlink_to(original.version_home)
        return self._remember_install()

    def run_hook(self, hook, payload, variables, cwd):
        [name] = (word for word in hook["args"] if word.partition("@")[0] in protocol.HOOKS)
        sent = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        with _as_process(variables, cwd):
            caller = HookEnvironment.read(variables, "CLAUDE_PROJECT_DIR"), journal.local_identity()
            call_id = journal.new_call_id()
            frame = protocol.answer(name, sent, Call(call_id, "daemon", *caller))
            if frame.status == "own":
                frame = protocol.answer(name, sent, Call(call_id, "entrypoint", *caller))
        assert frame.status in ("pass", "deny"), f"only the preflight can answer {frame}"
        exit_code = 2 if frame.status == "deny" else 0
        return Answer(exit_code, frame.stdout.decode(), frame.stderr.decode())

    def cli(self, *arguments, cwd=None, env=None, check=True, input=""):
        words = [str(argument) for argument in arguments]
        assert words[:1] != ["daemon"], _NEEDS_PROCESSES
        stdin, stdout, stderr = (
            io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True)
            for data in (input.encode(), b"", b"")
        )
        exit_code = 0
        with (
            _as_process(self.environment | (env or {}), cwd or self.path),
            mock.patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr),
        ):
            try:
                command_line.run(command_line.build_app(words[0] if words else ""), words)
            except SystemExit as ending:
                exit_code = ending.code or 0
        said = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
        finished = subprocess.CompletedProcess(words, exit_code, *said)
        assert not (check and exit_code), finished.stdout + finished.stderr
        return finished

    @property
    def daemon_pid(self):
        raise AssertionError(_NEEDS_PROCESSES)

    def processes(self, containing=""):
        """Background work that was started for this home, which runs on the tests' Python."""
        found = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                ours = process.environ().get("HOME") == str(self.path)
                if ours and containing in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def close(self):
        self.stop_processes()
        local._shared.pop(f"{self.state}/{local.FILE_NAME}", None)


@contextlib.contextmanager
def _as_process(variables, cwd):
    assert threading.current_thread() is threading.main_thread(), _NEEDS_PROCESSES
    texts = {name: str(value) for name, value in variables.items()}
    with mock.patch.dict(os.environ, texts, clear=True), contextlib.chdir(cwd):
        yield
