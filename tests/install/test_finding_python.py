"""The first command, on machines whose Python is old, incomplete or missing."""

import re
import shutil
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from tests.support.home import CHECKOUT, write_files
from tests.support.server import LocalServer
from tests.support.tools import PACKAGE_ACCESS

PYTHON = sys._base_executable
WITHOUT_ENSUREPIP = "case $* in *ensurepip*) exit 1 ;; esac"
FETCHES = """shift 3; folder=${UV_PYTHON_INSTALL_DIR:-$HOME/uv}
[ "$1" = find ] && exec /bin/ls "$folder/python"
/bin/mkdir -p "$folder" && /bin/cp "$HOME/tools/fetched" "$folder/python"
"""


@pytest.fixture
def machine(empty_home, tmp_path):
    """Runs install.sh where the only programs are the home's tools."""
    script = (CHECKOUT / "install.sh").read_text().replace("/etc/os-release", '"$HOME/os-release"')
    write_files(tmp_path, {"install.sh": re.sub(r"(?m)^(system_folders=).*", r"\1/none", script)})
    (tmp_path / "lib").symlink_to(CHECKOUT / "lib")
    for name in ("dirname", "mktemp", "rm"):
        (empty_home.tools / name).symlink_to(shutil.which(name))
    empty_home.put_tool("python3", "exit 1")  # too old
    only_tools = {"PATH": str(empty_home.tools), "TMPDIR": str(tmp_path)}
    command = [shutil.which("bash"), tmp_path / "install.sh"]
    return lambda *options: empty_home.run(*command, *options, env=only_tools, check=False)


def announced(name, first=""):
    return f'{first}\ncase $* in *install.command*) echo {name} ;; esac\nexec "{PYTHON}" "$@"'


def test_a_python_is_found_wherever_it_is_and_a_complete_one_wins(empty_home, machine):
    empty_home.put_tool("python3.12", announced("incomplete", WITHOUT_ENSUREPIP))
    assert machine("--help").stdout.startswith("incomplete\n")
    empty_home.put_tool("pyenvs", announced("complete"))
    (folder := empty_home.path / ".pyenv/versions/3.13.0/bin").mkdir(parents=True)
    (empty_home.tools / "pyenvs").rename(folder / "python3")
    assert machine("--help").stdout.startswith("complete\n")


def test_uv_fetches_a_python_which_only_an_install_keeps(empty_home, machine, tmp_path):
    empty_home.put_tool("fetched", announced("fetched"))
    empty_home.put_tool("uv", FETCHES)
    plan = machine().stdout
    assert plan.startswith("fetched\n") and "Would build" in plan
    assert not list(tmp_path.rglob("python"))
    assert machine("--apply", "--help").stdout.startswith("fetched\n")
    assert (empty_home.path / "uv/python").exists()


@pytest.mark.parametrize(
    ("release", "tool", "command"),
    [
        ("ID=ubuntu VERSION_ID=22.04", "curl", "curl -LsSf https://astral.sh/uv/install.sh | sh"),
        ("ID=ubuntu VERSION_ID=24.04", "curl", "apt-get install python3"),
        ("ID=rocky VERSION_ID=9.4", "curl", "dnf install python3.12"),
        (None, "brew", "brew install python@"),
    ],
)
def test_without_either_it_names_this_systems_command(empty_home, machine, release, tool, command):
    write_files(empty_home.path, {"os-release": release} if release else {})
    empty_home.put_tool(tool, "exit 1")
    refused = machine()
    assert refused.returncode == 1
    assert command in refused.stderr.splitlines()[-1]


def test_a_python_without_ensurepip_gets_pip_and_only_the_pinned_one(empty_home, tmp_path):
    def download(variables):
        code = (
            "import pathlib, ledger_gate.install.pip_wheel as p; print(p.download(pathlib.Path()))"
        )
        return empty_home.run(sys.executable, "-c", code, env=variables, check=False)

    pip = download(PACKAGE_ACCESS).stdout.strip()
    assert empty_home.run(PYTHON, "-IS", pip, "--version").stdout.startswith("pip ")
    wheel = pip.partition("/")[0]
    write_files(tmp_path, {"pip/index.html": f'<a href="{wheel}">', f"pip/{wheel}": "other"})
    with LocalServer() as index:
        index.RequestHandlerClass = partial(SimpleHTTPRequestHandler, directory=tmp_path)
        write_files(empty_home.path, {".config/pip/pip.conf": f"[global]\nindex-url = {index.url}"})
        assert "expected hash" in download({}).stderr
