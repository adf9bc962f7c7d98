"""`tests for` against the tests that fail, and the missed-caller notice against real commits.

tests TREE PYTHON: PYTHON has pytest and what the tree needs. One traced run shows which tests
enter each function, and so would meet an error raised at its start.
commits TREE: replays the latest commits, which it checks out in TREE. Read each notice that it
prints: a commit may really have missed a caller.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from bench.references import indexed, scratch_home
from ledger_gate.ledger import api
from ledger_gate.ledger.references.dialects import RESOLVED, language_of

_TRACER = """
import json, os, sys, pytest
entered, root = {}, os.getcwd() + "/"

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    codes = entered.setdefault(f"{item.location[0]} {item.originalname}", set())
    sys.settrace(lambda frame, *_: codes.add(frame.f_code))
    try:
        return (yield)
    finally:
        sys.settrace(None)

def pytest_sessionfinish():
    def places(codes):
        ours = [c for c in codes if c.co_filename.startswith(root) and "<" not in c.co_qualname]
        return [f"{c.co_filename[len(root):]}:{c.co_qualname}" for c in ours if c.co_flags & 1]
    with open(os.environ["ENTERED"], "w") as file:
        json.dump({test: places(codes) for test, codes in entered.items()}, file)
"""


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench references_changes", description=__doc__)
    parser.add_argument("what", choices=["tests", "commits"])
    parser.add_argument("tree", type=Path, metavar="TREE")
    parser.add_argument("python", nargs="?", metavar="PYTHON")
    parser.add_argument("--count", type=int, default=100, help="functions or commits")
    options = parser.parse_args(arguments)
    with scratch_home():
        if options.what == "tests":
            measure_tests(options.tree.resolve(), options.python, options.count)
        else:
            replay(options.tree.resolve(), options.count)


def functions_by_test(tree, python):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tracer.py").write_text(_TRACER)
        variables = {"PYTHONPATH": f"{scratch}:{tree}/src:{tree}", "ENTERED": f"{scratch}/entered"}
        command = [python, "-m", "pytest", "-q", "-p", "tracer", "-p", "no:cacheprovider", "tests"]
        subprocess.run(command, cwd=tree, env=os.environ | variables, capture_output=True)
        return json.loads(Path(scratch, "entered").read_text())


def measure_tests(tree, python, count):
    entered = functions_by_test(tree, python)
    functions = sorted(
        {one for listed in entered.values() for one in listed if "tests/" not in one}
    )
    indexed(tree)
    hits, shares = [], []
    for function in random.Random(0).sample(functions, min(count, len(functions))):
        found = getattr(api.query(f"tests for {function}", str(tree)), "references", [])
        lines = {one.path: (tree / one.path).read_text().split("\n") for one in found}
        names = [(one.path, lines[one.path][one.line - 1].split("(")[0].split()) for one in found]
        hits.append(any(function in entered.get(f"{path} {line[-1]}", ()) for path, line in names))
        shares.append(len(found) / len(entered))
        if not hits[-1]:
            print(f"no failing test among {len(found)} for {function}", flush=True)
    print(f"{sum(hits)} of {len(hits)} functions get a failing test named, with", end=" ")
    print(f"{mean(shares):.1%} of {len(entered)} tests on average and {max(shares):.1%} at most")


def replay(tree, count):
    def git(*words):
        return subprocess.run(["git", *words], cwd=tree, capture_output=True).stdout

    start, replayed, told = git("rev-parse", "HEAD").decode().strip(), 0, 0
    for commit in git("rev-list", "--first-parent", start).decode().split():
        if replayed == count:
            break
        changed = git("diff", "--name-only", "--no-renames", f"{commit}^", commit).decode()
        paths = [path for path in changed.splitlines() if language_of(path) in RESOLVED]
        if not paths:
            continue
        git("checkout", "-q", "--detach", commit)
        earlier = {path: git("show", f"{commit}^:{path}") or None for path in paths}
        indexed(tree)
        replayed += 1
        if notice := api.missed_uses(str(tree), earlier):
            told += 1
            print(commit, notice, sep="\n", flush=True)
    git("checkout", "-q", "--detach", start)
    print(f"{told} of {replayed} commits that change source files get a notice")
