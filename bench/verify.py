"""What verification adds to a 2 s test command, and how the structural layer grows."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.timing import interleave, print_ratios
from governed_agents.contract import TaskContract
from governed_agents.open_ended.profiles import PROFILES
from governed_agents.open_ended.structural import check_structure, outline_for
from governed_agents.orchestrator import GovernedOrchestrator
from tests.support.home import git, make_project

MODULE = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(40))
SLOW_TEST = "import time\n\n\ndef test_slow():\n    time.sleep(1.7)\n"
COMMAND = [sys.executable, "-B", "-m", "pytest", "-q", "test_slow.py"]
SHAPES = {
    "prose": "## Findings\n\n" + "The sample held 12 of 40 cases, and we read each.\n" * 20,
    "headings": "## Part\nx\n",
    "one line": "word * _ [ ( ",
}


def time_verification(folder, files, rounds):
    sources = {f"src/{n // 100}/module_{n}.py": MODULE for n in range(files)}
    project = make_project(folder / str(files), sources | {"test_slow.py": SLOW_TEST})
    time.sleep(1.1)  # git rereads every file that is as new as its index
    git(project, "status")

    def whole_task():
        contract = TaskContract("Add", required_files=["new.py"], run_tests=shlex.join(COMMAND))
        task = GovernedOrchestrator(contract, "bench", project, db_path=folder / "scores.db")
        (project / "new.py").write_text(MODULE)
        assert task.record_success().passed
        (project / "new.py").unlink()

    run = partial(subprocess.run, cwd=project, capture_output=True, check=True)
    bare, scratch_home = partial(run, COMMAND), {"HOME": str(folder), "PATH": os.environ["PATH"]}
    path = folder / "contract.json"
    path.write_text(json.dumps({"objective": "Add", "run_tests": shlex.join(COMMAND)}))
    command = [sys.executable, "-m", "ledger_gate", "verify", path, "--base", "HEAD"]
    candidates = {
        "test command": bare,
        f"baseline, gates and score, {files} files": whole_task,
        f"ledger-gate verify, {files} files": partial(run, command, env=scratch_home),
    }
    print_ratios(interleave(candidates, rounds), "test command")


def time_structure():
    profile = PROFILES["planning"]

    def check(text):
        check_structure(outline_for(text, profile), profile)

    print(f"{'structural layer, ms per MB':30}{'0.1 MB':>10}{'1 MB':>10}{'10 MB':>10}")
    for shape, unit in SHAPES.items():
        texts = {size: unit * int(size * 1e6 / len(unit)) for size in (0.1, 1, 10)}
        samples = interleave({size: partial(check, text) for size, text in texts.items()}, 1)
        rates = (statistics.median(times) / size for size, times in samples.items())
        print(f"{shape:30}" + "".join(f"{rate:10.1f}" for rate in rates), flush=True)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench verify", description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--files", type=int, nargs="+", default=[500, 10_000])
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        for files in options.files:
            time_verification(Path(scratch), files, options.rounds)
    time_structure()
