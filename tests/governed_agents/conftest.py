import os
import shutil
import sys
from pathlib import Path

import pytest

# The real pytest, less garbage collection and idle plugins, which take much of a tiny suite's time.
LEAN_PYTEST = f"""#!{sys.executable} -S
import gc, os, sys
gc.disable()
gc.collect = lambda: 0
sys.path.append({str(Path(pytest.__file__).parents[1])!r})
import pytest
unused = "cacheprovider debugging doctest faulthandler legacypath logging pastebin stepwise"
code = pytest.main(["--tb=line", *("-pno:" + name for name in unused.split()), *sys.argv[1:]])
sys.stdout.flush()
os._exit(code)
"""


@pytest.fixture(autouse=True)
def scratch_environment(tmp_path, monkeypatch):
    """A scratch home, and a PATH on which no agent program of this machine is found."""
    node = Path(os.path.realpath(shutil.which("node") or "/bin/false"))
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "node").symlink_to(node)
    (tools / "pytest").write_text(LEAN_PYTEST)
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
