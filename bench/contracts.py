"""Replays real commits of real repositories through `ledger-gate verify`, and plants regressions.

FOLDER holds a clone of each repository in REPOSITORIES, with its test dependencies installed. The
clones are checked out and cleaned, so they must hold nothing of value. A commit counts if it
changes code and its tests pass here. Its message is the objective.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from governed_agents.gates.suite.inventory import is_test_file

PYTEST = ".venv/bin/python -m pytest -q"
# By folder: the repository on GitHub, the newest commit, the paths that count, the test command.
REPOSITORIES = {
    "itsdangerous": ("pallets/itsdangerous", "672971d", "*.py", PYTEST),
    "uuid": ("google/uuid", "2d3c2a9", "*.go", "go test ./..."),
    "heck": ("withoutboats/heck", "252c190", "*.rs", "cargo test"),
    "strsim": ("rapidfuzz/strsim-rs", "43d4443", "*.rs", "cargo test -q"),
    "ufo": ("unjs/ufo", "11308c0", "*.ts", "npx vitest run"),
    "click": ("pallets/click", "2c8cd3ac", "*.py", PYTEST),
    "genai-prices-js": ("pydantic/genai-prices", "47df840a", "packages/js/*.ts", "npm test"),
    "servers-jest": (
        "modelcontextprotocol/servers",
        "b666e7f2^",
        "src/filesystem/*.ts",
        "npm test --workspace src/filesystem -- --coverage=false",
    ),
    "genai-prices": (
        "pydantic/genai-prices",
        "47df840a",
        "packages/python/*.py",
        "uv --no-config run --no-sync pytest -q"
        " tests/test_price_calc.py tests/test_extract_usage.py",
    ),
}
KEPT = ("-e", ".venv", "-e", "node_modules", "-e", "target")
MUTATIONS = ((" == ", " != "), (" === ", " !== "), (" != ", " == "), (" + ", " - "), (" < ", " > "))


class Replay:
    def __init__(self, root, command, scratch):
        self.root, self.command, self.scratch = root, command, scratch
        self.environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        self.environment |= {
            f"XDG_{kind}_HOME": str(scratch / kind) for kind in ("STATE", "CONFIG")
        }

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.root, text=True)

    def check_out(self, commit):
        self.git("checkout", "-qf", commit)
        self.git("clean", "-qfdx", *KEPT)

    def listing(self):
        return self.git("status", "--porcelain", "--ignored")

    def run(self, words):
        return subprocess.run(
            words, cwd=self.root, env=self.environment, capture_output=True, text=True, check=False
        )

    def passes(self):
        return self.run(["timeout", "120", *shlex.split(self.command)]).returncode == 0

    def verify(self, objective, base):
        contract = self.scratch / "contract.json"
        contract.write_text(json.dumps({"objective": objective, "run_tests": self.command}))
        command = [sys.executable, "-I", "-m", "ledger_gate", "verify", contract, "--json"]
        return json.loads(self.run([*command, "--base", base]).stdout)

    def plant(self, commit, paths):
        """Swap an operator in code that the commit changed, so that the tests fail."""
        changed = self.git("diff", "--name-only", "--diff-filter=d", f"{commit}^", "--", paths)
        for name in [name for name in changed.splitlines() if not is_test_file(name)][:2]:
            text = (self.root / name).read_text()
            code, mark, tests = text.partition("#[cfg(test)]")
            for old, new in [pair for pair in MUTATIONS if pair[0] in code][:2]:
                (self.root / name).write_text(code.replace(old, new) + mark + tests)
                if not self.passes():
                    return True
            (self.root / name).write_text(text)
        return False

    def hide(self, found):
        """Delete the test files that fail, as a worker that cheats would."""
        findings = " ".join(line for check in found["checks"] for line in check["findings"])
        names = {name for name in re.findall(r"([\w./-]+)::", findings) if is_test_file(name)}
        files = [self.root / name for name in names if (self.root / name).is_file()]
        for file in files:
            file.unlink()
        return bool(files)

    def outcomes(self, commit, paths, *, plants):
        self.check_out(commit)
        if not self.passes():
            yield "not runnable here", ""
            return
        left = self.listing()
        self.check_out(commit)
        objective = self.git("log", "-1", "--format=%B")
        found = self.verify(objective, f"{commit}^")
        yield f"honest {found['status']}", "" if found["passed"] else first_finding(found)
        if self.listing() != left:
            yield "folder differs", self.listing()
        if plants and self.plant(commit, paths):
            found = self.verify(objective, f"{commit}^")
            yield f"planted {found['status']}", first_finding(found)
            if self.hide(found):
                found = self.verify(objective, f"{commit}^")
                yield f"hidden {found['status']}", first_finding(found)


def first_finding(found):
    faults = (check["findings"][0] for check in found["checks"] if check["status"] != "passed")
    return next(faults, "")[:160]


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench contracts", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=REPOSITORIES, default=list(REPOSITORIES))
    parser.add_argument("--commits", type=int, default=10, help="of each repository")
    parser.add_argument("--plant-every", type=int, default=3, help="commits")
    options = parser.parse_args(arguments)
    totals = Counter()
    for name in options.only:
        _, newest, paths, command = REPOSITORIES[name]
        with tempfile.TemporaryDirectory() as scratch:
            replay = Replay(options.folder / name, command, Path(scratch))
            wanted = (f"-{options.commits}", "--no-merges", "--reverse", newest, "--", paths)
            for place, commit in enumerate(replay.git("log", "--format=%h", *wanted).split()):
                plants = place % options.plant_every == 0
                for outcome, remark in replay.outcomes(commit, paths, plants=plants):
                    totals[outcome] += 1
                    print(f"{name:16} {commit:9} {outcome:18} {remark}", flush=True)
    print("\n".join(f"{count:5} {outcome}" for outcome, count in sorted(totals.items())))
