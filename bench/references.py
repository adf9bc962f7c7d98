"""`uses of` against compilers, beside `git grep -w` and codegraph: mean F1 over (path, line).

Each TREE is a git work tree, given as LANGUAGE:FOLDER. TOOLS is a folder in which
`npm install pyright typescript@5 @colbymchenry/codegraph` has run. go, java and rust-analyzer come
from PATH. The compilers' answers are kept in TOOLS/truth.
"""

import argparse
import os
import pickle
import random
import re
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from bench import references_truth
from ledger_gate.ledger import api
from tests.support.home import Home

FEWEST_USES, MOST_USES = 2, 40


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench references", description=__doc__)
    parser.add_argument("tools", type=Path, metavar="TOOLS")
    parser.add_argument("trees", nargs="+", metavar="TREE")
    parser.add_argument("--symbols", type=int, default=60, help="how many from each tree")
    parser.add_argument("--codegraph", action="store_true", help="run it too")
    parser.add_argument("--errors", action="store_true", help="print the ledger's mistakes")
    options = parser.parse_args(arguments)
    everything = []
    with scratch_home():
        for given in options.trees:
            language, _, folder = given.partition(":")
            rows = measure(Path(folder).resolve(), language, options)
            report(Path(folder).name, rows)
            everything += rows
    report("all", everything)
    report("shared names", [row for row in everything if row["is_shared"]])


@contextmanager
def scratch_home():
    """For queries in this process."""
    with tempfile.TemporaryDirectory() as scratch:
        variables = Home(Path(scratch, "home")).environment | {"PATH": os.environ["PATH"]}
        with patch.dict(os.environ, variables):
            yield


def indexed(tree):
    while api.query("main", str(tree)).pending:
        time.sleep(0.2)


def truth_of(tree, language, tools):
    kept = tools / "truth" / f"{tree.name}.pickle"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(pickle.dumps(references_truth.uses(tree, language, tools.resolve())))
    return pickle.loads(kept.read_bytes())


def measure(tree, language, options):
    truth = truth_of(tree, language, options.tools)
    files = set(references_truth.sources(tree, language))
    namesakes = count_definitions(tree, files, truth)
    fit = sorted(one for one, uses in truth.items() if FEWEST_USES <= len(uses) <= MOST_USES)
    # pyright's answer for a parameter that has its function's name looks like the function.
    fit = [one for one in fit if language != "python" or one[1:] not in truth[one]]
    peer = options.codegraph and codegraph_uses(tree, options.tools)
    indexed(tree)
    rows = []
    for symbol in random.Random(0).sample(fit, min(options.symbols, len(fit))):
        question, wanted = f"uses of {symbol.path}:{symbol.line}", truth[symbol]
        api.query(question, str(tree))
        started = time.process_time()
        found = getattr(api.query(question, str(tree)), "references", [])
        seconds = time.process_time() - started
        listed = {(one.path, one.line) for one in found if one.path in files}
        certain = {(one.path, one.line) for one in found if one.certain} & listed
        scores = {"ledger": f1(certain, wanted), "grep": f1(grep(tree, symbol, language), wanted)}
        if peer:
            scores["codegraph"] = f1({one for one in peer[symbol] if one[0] in files}, wanted)
        counts = {"uses": len(wanted), "missed": len(wanted - listed), "seconds": seconds}
        rows.append({"scores": scores, "is_shared": namesakes[symbol.name] > 1, **counts})
        if options.errors and certain != wanted:
            kinds = {"wrong": certain - wanted, "only possible": wanted & listed - certain}
            print_errors(tree, symbol, kinds | {"missed": wanted - listed})
    return rows


def count_definitions(tree, files, truth):
    """For each name: how many definitions the compiler found in use, or a keyword shows."""
    counts = defaultdict(set)
    for symbol in truth:
        counts[symbol.name].add(symbol[1:])
    for path in files:
        for number, line in enumerate((tree / path).read_text(errors="replace").split("\n"), 1):
            if match := re.search(r"\b(?:def|fn|function|func(?: \(.*?\))?) (\w+)", line):
                counts[match[1]].add((path, number))
    return {name: len(places) for name, places in counts.items()}


def grep(tree, symbol, language):
    globs = [f"*{suffix}" for suffix in references_truth.SUFFIXES[language]]
    command = ["git", "grep", "-zwnF", symbol.name, "--", *globs]
    printed = subprocess.run(command, cwd=tree, capture_output=True).stdout.decode(errors="replace")
    places = (line.split("\0") for line in printed.split("\n") if line)
    return {(path, int(line)) for path, line, *_ in places} - {symbol[1:]}


def codegraph_uses(tree, tools):
    file = tree / ".codegraph" / "codegraph.db"
    if not file.exists():
        command = [tools.resolve() / "node_modules/.bin/codegraph", "init", tree]
        quiet = os.environ | {"DO_NOT_TRACK": "1", "CODEGRAPH_TELEMETRY": "0"}
        subprocess.run(
            command, env=quiet, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute(
            "SELECT used.name, used.file_path, used.start_line, used.end_line, "
            "user.file_path, line FROM edges "
            "JOIN nodes used ON used.id = target JOIN nodes user ON user.id = source "
            "WHERE edges.kind IN ('calls', 'references', 'instantiates', 'decorates') AND line"
        ).fetchall()
    found = defaultdict(set)
    for name, home, start, end, path, line in rows:
        for home_line in range(start, min(end, start + 8) + 1):  # annotations may come first
            found[name, home, home_line].add((path, line))
    return found


def f1(found, wanted):
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def print_errors(tree, symbol, places_by_kind):
    print(f"{symbol.name} {symbol.path}:{symbol.line}")
    for kind, places in places_by_kind.items():
        for path, line in sorted(places)[:2]:
            text = (tree / path).read_text(errors="replace").split("\n")[line - 1].strip()
            print(f"  {kind} ({len(places)}) {path}:{line} {text[:110]}")


def report(title, rows):
    if rows:
        scores = [f"{by} {mean(row['scores'][by] for row in rows):.3f}" for by in rows[0]["scores"]]
        missed, uses = (sum(row[name] for row in rows) for name in ("missed", "uses"))
        cost = median(row["seconds"] for row in rows) * 1000
        print(f"{title}, {len(rows)} symbols: {', '.join(scores)};", end=" ")
        print(f"missed {missed} of {uses}; median {cost:.0f} ms of CPU", flush=True)
