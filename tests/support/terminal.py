"""The real Claude Code client in a terminal, for what only a person at the keyboard meets."""

import contextlib
import json
import os
import pty
import re
import select
import subprocess
import tempfile
import termios
import time

from tests.support.home import wait_until
from tests.support.model import ScriptedModel
from tests.support.tools import client_binary

ENTER, ESCAPE = "\r", "\x1b"
_DIALOG_SECONDS = 0.7  # a dialog that has just opened ignores keys
_DRAWING = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\s")  # spaces are often drawn as cursor moves


class Terminal:
    def __init__(self, descriptor, conversation):
        self.main = conversation
        self._descriptor, self._drawn = descriptor, b""

    def wait_until(self, condition, seconds=60):
        def keep_reading():  # or the client would block on its output
            while select.select([self._descriptor], [], [], 0)[0]:
                self._drawn += os.read(self._descriptor, 65536)
            return condition()

        try:
            return wait_until(keep_reading, seconds)
        except (AssertionError, OSError) as error:
            raise AssertionError(self._text()[-2000:]) from error

    def wait_for(self, words):
        self.wait_until(lambda: self.shows(words))

    def shows(self, words):
        """Whether these words were drawn since the last key."""
        return _DRAWING.sub("", words) in self._text()

    def answer(self, key, until):
        time.sleep(_DIALOG_SECONDS)
        self.press(key)
        self.wait_until(until)

    def press(self, keys):
        self._drawn = b""
        os.write(self._descriptor, keys.encode())

    def _text(self):
        return _DRAWING.sub("", self._drawn.decode(errors="replace"))


@contextlib.contextmanager
def interactive_client(home, project, script, *, prompt="Do the task.", allow=()):
    """A session of someone who has been through the first-run dialogs."""
    allowed = ["--allowedTools", *allow] if allow else []
    command = [client_binary(), prompt, "--permission-mode", "default", *allowed]
    with ScriptedModel(script) as model, tempfile.TemporaryDirectory() as scratch:
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [model.environment["ANTHROPIC_API_KEY"]]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        registry = json.loads(home.registry_file.read_text())
        home.registry_file.write_text(json.dumps(registry | answered))
        temporary = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), scratch)
        variables = {"SHELL": "/bin/bash", "TERM": "xterm-256color"} | temporary | model.environment
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        process = subprocess.Popen(
            command,
            cwd=project,
            env=home.environment | variables,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        try:
            yield Terminal(ours, model.main)
        finally:
            process.kill()
            process.wait()
            os.close(ours)
