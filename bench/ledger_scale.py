"""The ledger on 100,000 and a million lines: index, worktree, queries, and hooks meanwhile."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench.hooks import FLOOR, read_call
from bench.timing import empty_bash, interleave, print_ratios, scratch_install
from ledger_gate.ledger.file_kinds import format_of
from tests.support.home import git, make_project
from tests.support.mcp import ledger_server

QUERIES = {
    "words": "how is the connection closed after a timeout error",
    "symbol": "close",
    "exact": '"must be a positive integer"',
    "exact, part of a word": '"rtificat_"',
}


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger_scale", description=__doc__)
    installed = [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    parser.add_argument("code", nargs="*", default=installed, help="folders to draw code from")
    parser.add_argument("--lines", type=int, default=1_000_000)
    options = parser.parse_args(arguments)
    with scratch_install() as (home, project):
        small, large = (
            make_tree(project.with_name(f"lines-{lines}"), options.code, lines)
            for lines in (options.lines // 10, options.lines)
        )
        worktrees = [project.with_name(f"worktree-{number}") for number in (1, 2, 3)]
        for worktree in worktrees:
            git(large, "worktree", "add", "-q", worktree)
        print(f"{'index':28}{'files':>8}{'s':>8}{'as command':>12}{'peak MB':>9}{'on disk MB':>12}")
        _, whole, *shared = (time_index(home, tree) for tree in (small, large, *worktrees))
        print(f"a worktree, as a command: 1/{whole / statistics.median(shared):.1f} of the index")
        for tree in (small, large):
            time_queries(home, tree)
        while_indexing(home, project, large)


def make_tree(folder, sources, lines):
    files = [
        (Path(source), path)
        for source in sources
        for path in sorted(Path(source).rglob("*.*"))
        if format_of(path.name) == "code" and path.is_file() and path.stat().st_size < 500_000
    ]
    random.Random(0).shuffle(files)
    for source, path in files:
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        if (lines := lines - copy.read_bytes().count(b"\n")) <= 0:
            return make_project(folder, {})
    raise SystemExit(f"{lines:,} more lines of code are needed: name more folders.")


def start_index(home, tree):
    command = [home.command, "index", "--root", tree, "--json"]
    return subprocess.Popen(command, env=home.environment, stdout=subprocess.PIPE)


def time_index(home, tree):
    started, peak = time.perf_counter(), 0
    with start_index(home, tree) as process:
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(one.memory_info().rss for one in [parent, *parent.children()]))
            with suppress(subprocess.TimeoutExpired):
                built = json.loads(process.communicate(timeout=0.2)[0])
    seconds = time.perf_counter() - started
    disk = max(file.stat().st_size for file in home.cache.glob("indexes/*.sqlite"))
    print(
        f"{tree.name:28}{built['files']:8}{built['seconds']:8.2f}{seconds:12.2f}"
        f"{peak / 2**20:9.0f}{disk / 2**20:12.0f}"
    )
    return seconds


def time_queries(home, tree):
    edited = tree / "edited.py"

    def after_an_edit():
        edited.write_text(f"def edited_{time.time_ns()}(): pass\n")
        server.text("query_ledger", query="edited")

    with ledger_server(home, tree) as server:
        calls = {
            name: lambda query=query: server.text("query_ledger", query=query)
            for name, query in QUERIES.items()
        }
        calls |= {"after an edit": after_an_edit, "orient_me": lambda: server.text("orient_me")}
        print(f"\n{tree.name} through MCP, median ms")
        for name, call in calls.items():
            print(f"  {name:26}{statistics.median(interleave({name: call}, 7)[name]):8.1f}")
        print(f"  server, MB{psutil.Process(server.process.pid).memory_info().rss / 2**20:24.0f}")


def while_indexing(home, project, tree):
    home.configure(gate={"calls": 1_000_000})
    session = home.session(project)
    session.consult()
    shutil.rmtree(home.cache / "indexes")
    started = time.perf_counter()
    answer = home.json("query", QUERIES["words"], "--root", tree)
    print(
        f"\nfirst query, no index: {time.perf_counter() - started:.1f} s, "
        f"{len(answer['citations'])} citations, {answer['pending']} files pending\n"
    )
    samples = interleave(
        {FLOOR: empty_bash(home), "pass, while indexing": read_call(session, 0)}, 200
    )
    if not home.processes("ledger.build"):
        print("The build ended before the last hook was timed.")
    print_ratios(samples, FLOOR)
