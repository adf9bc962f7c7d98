"""What a person reads: the examples in `--help`, and the log's lines."""

import os
import re
import shlex
import subprocess

import pytest
import typer

from ledger_gate.cli.main import build_app

pytestmark = pytest.mark.in_process

WITH_EXAMPLES = (
    "audit bypasses compose console croute demo experiment health log personas replay route serve "
    "token"
)


@pytest.mark.parametrize("name", WITH_EXAMPLES.split())
def test_help_shows_examples_whose_options_exist(name):
    top = typer.main.get_command(build_app(name))
    named = top.commands[name]
    assert "Example: " in named.epilog
    for each in (named, *getattr(named, "commands", {}).values()):
        for example in re.findall(r"Example: (?:ledger-gate )?(.*)", each.epilog or ""):
            command, words = top, shlex.split(example)
            while words and hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {opt for one in command.params for opt in one.opts + one.secondary_opts}
            if not command.context_settings.get("ignore_unknown_options"):
                assert {word for word in words if word.startswith("--")} <= known, example


def test_the_log_names_a_guarded_call_and_its_rule_once(installed, session):
    installed.cli("enable")
    session.consult()
    session.bash("git push --force nowhere main")
    [line] = installed.cli("log", "--verdict", "ask").stdout.splitlines()
    assert (line.count("git push --force"), line.count("git.force-push")) == (1, 1)
    assert "It overwrites history" in line


@pytest.mark.install
def test_a_reader_that_has_left_gets_no_complaint(installed):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        finished = subprocess.run(
            [installed.command, "status"],
            env=installed.environment,
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert (finished.returncode, finished.stderr) == (0, b"")
