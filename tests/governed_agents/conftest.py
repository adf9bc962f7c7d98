import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.governed_agents import warm_pytest


@pytest.fixture(scope="session")
def warm_runner():
    # A socket's path must be short.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        command = [sys.executable, "-I", warm_pytest.__file__, str(listener.fileno())]
        with subprocess.Popen(command, env={}, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            yield f"#!{sys.executable} -IS{warm_pytest.CLIENT.format(address=address)}"


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path, monkeypatch, warm_runner):
    """A scratch home, and a PATH on which no agent program of this machine is found."""
    node = Path(os.path.realpath(shutil.which("node") or "/bin/false"))
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "node").symlink_to(node)
    (tools / "pytest").write_text(warm_runner)
    (tools / "pytest").chmod(0o755)
    (tmp_path / "home").mkdir()
    for name in set(os.environ) - {"LANG", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{tools}:{Path(sys.executable).parent}:/usr/bin:/bin")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return (tmp_path / "work").resolve()


@pytest.fixture
def put_program(tmp_path):
    """`put_program(name, source)` puts a Python program first on the PATH."""

    def put(name, source):
        path = tmp_path / "tools" / name
        path.write_text(f"#!{sys.executable} -IS\nimport json, os, sys, time\n{source}\n")
        path.chmod(0o755)

    return put
