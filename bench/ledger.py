"""The ledger against semble: NDCG@10, cold index, and warm query through MCP.

QUERIES is JSON lines with `repo` (owner/name), `query`, `relevant` and `secondary` (paths).
TREES holds each repository as a folder named owner+name.
"""

import argparse
import json
import math
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import psutil

from bench.timing import scratch_install
from ledger_gate.core.citations import read_citations
from tests.support.mcp import McpClient, ledger_server

PEER_SCRIPT = Path(__file__).with_name("ledger_peer.py")


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger", description=__doc__)
    add_data_arguments(parser)
    add_semble_arguments(parser)
    options = parser.parse_args(arguments)
    by_tree = read_queries(options.queries, options.trees)
    with scratch_install() as (home, project), ExitStack() as stack:
        home.configure(ledger={"roots": [str(tree) for tree in by_tree]})
        engines = [Ledger(stack, home, project)]
        if options.semble:
            engines.append(Semble(stack, home, project, options.semble, options.model))
        figures = {engine: defaultdict(list) for engine in engines}
        for tree, queries in by_tree.items():
            measure(figures, tree, queries)
        report(figures)


def add_data_arguments(parser):
    parser.add_argument("trees", type=Path, metavar="TREES")
    parser.add_argument("queries", type=Path, metavar="QUERIES", nargs="+")


def add_semble_arguments(parser):
    parser.add_argument("--semble", type=Path, help="a virtual environment with semble[mcp]")
    parser.add_argument("--model", default="minishlab/potion-code-16M-v2", help="semble's model")


def read_queries(files, trees):
    by_tree = defaultdict(list)
    for file in files:
        for query in map(json.loads, file.read_text().splitlines()):
            query["labels"] = {*query["relevant"], *query["secondary"]}
            query["set"] = file.stem
            by_tree[trees.resolve() / query["repo"].replace("/", "+")].append(query)
    return by_tree


def ndcg(paths, labels):
    ranked = list(dict.fromkeys(paths))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(ranked) if path in labels)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(labels))))


class Ledger:
    name = "ledger-gate"

    def __init__(self, stack, home, project):
        self.home = home
        self.server = stack.enter_context(ledger_server(home, project))

    def index(self, tree):
        started = time.perf_counter()
        seconds = self.home.json("index", "--root", tree)["seconds"]
        return seconds, time.perf_counter() - started

    def ask(self, tree, query):
        return self.server.text("query_ledger", query=query, root=str(tree))

    def paths(self, tree, query):
        answer = self.server.text("query_ledger", query=query, root=str(tree), limit=30)
        return [cited.path for cited in read_citations(answer)]


class Peer:
    """semble as a library, in a process that keeps its model loaded."""

    def __init__(self, stack, home, environment, model):
        command = [environment.absolute() / "bin/python", "-I", PEER_SCRIPT, model]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = stack.enter_context(
            subprocess.Popen(command, env=home.environment, text=True, **pipes)
        )

    def index(self, tree, query=None):
        print(json.dumps([str(tree), query]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


class Semble:
    name = "semble"

    def __init__(self, stack, home, project, environment, model):
        self.home, self.command = home, environment.absolute() / "bin/semble"
        self.variables = {"SEMBLE_MODEL_NAME": model}
        variables = home.environment | self.variables
        self.server = stack.enter_context(McpClient([self.command], project, variables))
        self.peer = Peer(stack, home, environment, model)
        self._index_in_process(project)  # loads the model

    def index(self, tree):
        seconds = self._index_in_process(tree)
        started = time.perf_counter()
        self.home.run(self.command, "search", "main", tree, env=self.variables)
        return seconds, time.perf_counter() - started

    def _index_in_process(self, tree):
        return self.peer.index(tree)["seconds"]

    def ask(self, tree, query):
        return self.server.text("search", query=query, repo=str(tree), top_k=10)

    def paths(self, tree, query):
        answer = json.loads(self.server.text("search", query=query, repo=str(tree), top_k=30))
        return [hit["file_path"] for hit in answer.get("results", [])]


def measure(figures, tree, queries):
    for engine, own in figures.items():
        in_process, command = engine.index(tree)
        own["index"].append(in_process)
        own["command"].append(command)
        engine.ask(tree, "load the index")
    for query in queries:
        for engine, own in figures.items():
            started = time.perf_counter()
            answer = engine.ask(tree, query["query"])
            own["query"].append((time.perf_counter() - started) * 1000)
            own["characters"].append(len(answer))
            score = ndcg(engine.paths(tree, query["query"]), query["labels"])
            own[f"NDCG@10, {query['set']}"].append(score)


def report(figures):
    def row(label, value_of):
        values = [value_of(engine, own) for engine, own in figures.items()]
        ratio = f"{values[1] / values[0]:10.2f}x" if len(values) > 1 else ""
        print(f"{label:44}" + "".join(f"{value:13.3f}" for value in values) + ratio)

    print(f"{'':44}" + "".join(f"{engine.name:>13}" for engine in figures))
    for key in [key for key in next(iter(figures.values())) if key.startswith("NDCG")]:
        row(key, lambda _, own, key=key: statistics.mean(own[key]))
    row("cold index, all trees, without start-up, s", lambda _, own: sum(own["index"]))
    row("cold index, all trees, as commands, s", lambda _, own: sum(own["command"]))
    row("warm query through MCP, median ms", lambda _, own: statistics.median(own["query"]))
    row(
        "warm query through MCP, p95 ms",
        lambda _, own: statistics.quantiles(own["query"], n=20)[-1],
    )
    row("answer, median characters", lambda _, own: statistics.median(own["characters"]))
    row(
        "MCP server, MB",
        lambda engine, _: psutil.Process(engine.server.process.pid).memory_info().rss / 2**20,
    )
