"""`ledger-gate verify` in real npm and uv workspaces, whose packages are installed as links."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.home import git, make_project, write_files

pytestmark = pytest.mark.in_process

JS_TEST = """const test = require('node:test'), assert = require('node:assert');
test('total', () => {
  assert.equal(require('core').total([1, 2]), 3);
});
"""
NPM = {
    ".gitignore": "node_modules\n",
    "package.json": {"workspaces": ["packages/*"], "scripts": {"test": "node --test app.test.js"}},
    "packages/core/package.json": {"name": "core", "version": "1.0.0"},
    "packages/core/index.js": "exports.total = (all) => all[0] + all[1];\n",
    "app.test.js": JS_TEST,
}
PROJECT = '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.11"\n'
UV = {
    ".gitignore": ".venv\n__pycache__\n",
    "pyproject.toml": PROJECT.format("app")
    + 'dependencies = ["core"]\n[tool.uv.workspace]\nmembers = ["packages/*"]\n'
    + "[tool.uv.sources]\ncore = { workspace = true }\n",
    "packages/core/pyproject.toml": PROJECT.format("core")
    + '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n',
    "packages/core/src/core/__init__.py": "def total(all):\n    return sum(all)\n",
    "test_app.py": "import core\n\n\ndef test_total():\n    assert core.total([1, 2]) == 3\n",
}
# The files, how to install them, the test command, and work that breaks `total` and adds `count`.
WORKSPACES = {
    "npm": (
        NPM,
        "npm install",
        "npm test",
        {
            "packages/core/index.js": "exports.total = () => 0;\nexports.count = () => 2;\n",
            "app.test.js": JS_TEST
            + JS_TEST.partition("\n")[2].replace("total", "count").replace("3)", "2)"),
        },
    ),
    "uv": (
        UV,
        "uv sync",
        "uv run --no-sync python -m pytest -q",
        {
            "packages/core/src/core/__init__.py": "total = min\ncount = len\n",
            "test_new.py": "import core\n\n\ndef test_count():\n    assert core.count([1]) == 1\n",
        },
    ),
}


class Workspace:
    def __init__(self, home, folder, kind):
        self.home, self.root = home, folder / kind
        files, install, self.command, self.regression = WORKSPACES[kind]
        tools = [Path(sys.executable).parent, Path(shutil.which("npm")).parent, "/usr/bin", "/bin"]
        self.env = {
            "PATH": os.pathsep.join(map(str, tools)),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "UV_OFFLINE": "1",
            "UV_PYTHON": sys.executable,
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }
        make_project(self.root, files)
        home.run(*install.split(), cwd=self.root, env=self.env)
        for packages in self.root.glob(".venv/lib/*/site-packages"):  # pytest, with no download
            (packages / "tools.pth").write_text(str(Path(pytest.__file__).parents[1]))
        git(self.root, "add", ".")
        git(self.root, "commit", "-qm", "Lock")

    def verify(self, *options, **fields):
        path = self.root.parent / "contract.json"
        path.write_text(
            json.dumps({"objective": "Provide more", "run_tests": self.command} | fields)
        )
        arguments = ("verify", path, "--json", *options)
        done = self.home.cli(*arguments, cwd=self.root, env=self.env, check=False)
        return json.loads(done.stdout)["status"]


@pytest.fixture
def workspace(installed, tmp_path):
    return lambda kind: Workspace(installed, tmp_path, kind)


def test_added_script_leaves_node_modules_alone(workspace):
    npm = workspace("npm")
    scripts = NPM["package.json"]["scripts"] | {"lint": "eslint ."}
    write_files(npm.root, {"package.json": NPM["package.json"] | {"scripts": scripts}})
    assert npm.verify(run_tests="sh -c 'npm ci && npm test'") == "passed"
    assert (npm.root / "node_modules/core/index.js").exists()


def test_added_fixture_leaves_the_environment_alone(workspace):
    uv = workspace("uv")
    write_files(uv.root, {"conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2\n"})
    assert uv.verify(run_tests="uv run python -m pytest -q") == "passed"
    uv.home.run(uv.root / ".venv/bin/python", "-c", "from core import total")


def test_old_code_never_runs(workspace, tmp_path):
    npm = workspace("npm")
    write_files(tmp_path, {"data/kept": "Kept."})
    (npm.root / "data").symlink_to(tmp_path / "data")
    write_files(npm.root, {"app.test.js": f"require('fs').rmSync('data/kept');\n{JS_TEST}"})
    git(npm.root, "add", ".")
    git(npm.root, "commit", "-qm", "Clean up")
    write_files(npm.root, {"app.test.js": JS_TEST})
    npm.verify()
    assert (tmp_path / "data/kept").exists()


@pytest.mark.parametrize("kind", WORKSPACES)
def test_regression_is_never_an_old_failure(workspace, kind):
    space = workspace(kind)
    write_files(space.root, space.regression)
    assert space.verify() == "blocked"
    git(space.root, "add", ".")
    git(space.root, "commit", "-qm", "Work")
    assert space.verify("--base", "HEAD~1") == "blocked"  # the first attempt is no evidence

    git(space.root, "checkout", "-q", "HEAD~1")
    assert space.verify() == "passed"
    git(space.root, "checkout", "-q", "-")
    assert space.verify("--base", "HEAD~1") == "failed"


def test_failure_seen_at_the_base_commit_is_excused(workspace):
    uv = workspace("uv")
    write_files(uv.root, {"test_old.py": "def test_legacy():\n    assert 1 + 1 == 3\n"})
    git(uv.root, "add", ".")
    git(uv.root, "commit", "-qm", "Debt")
    assert uv.verify() == "failed"
    write_files(uv.root, {"test_new.py": UV["test_app.py"].replace("_total", "_again")})
    assert uv.verify() == "passed"


def test_attempt_inside_a_submodule_is_no_run_before_the_work(workspace, tmp_path):
    npm = workspace("npm")
    inner = make_project(tmp_path / "inner", {"one.js": "module.exports = 1;\n"})
    git(npm.root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", inner, "inner")
    test = "test('unit', () => {\n  assert.equal(require('./inner/one.js'), 1);\n});\n"
    write_files(npm.root, {"app.test.js": JS_TEST + test})
    git(npm.root, "commit", "-qam", "Use it")
    write_files(npm.root, {"inner/one.js": "module.exports = 2;\n"})
    assert npm.verify() == "failed"
    write_files(npm.root, {"notes.md": "Notes."})
    assert npm.verify(required_files=["notes.md"], must_pass=["total"]) == "blocked"
