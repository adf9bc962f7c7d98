"""From a real issue to the lines that its fix changed: the ledger, plain BM25 and semble.

Only the held-out repositories are used. Each issue is asked whole, at the commit before its fix.
"""

import argparse
import math
import re
import statistics
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import lru_cache

import psutil

from bench import ledger_issue_data as data
from bench.ledger import Ledger, Peer, add_semble_arguments
from bench.timing import scratch_install
from ledger_gate.core.citations import read_citations
from ledger_gate.ledger.answer import CONFIDENT
from ledger_gate.ledger.file_kinds import format_of, role_of
from ledger_gate.ledger.lanes.hit import SURE_FILES

CHUNK_LINES = 100


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger_issues", description=__doc__)
    data.add_data_arguments(parser)
    add_semble_arguments(parser)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth issue")
    options = parser.parse_args(arguments)
    sample = data.read_issues(options.issues, held_out=True)[:: options.every]
    issues = data.by_repository(sample, options.mirrors)
    results, costs = defaultdict(list), defaultdict(list)
    with scratch_install() as (home, project), ExitStack() as stack:
        trees = project.parent / "trees"
        home.configure(ledger={"roots": [str(trees)]})
        ledger = Ledger(stack, home, project)
        peer = options.semble and Peer(stack, home, options.semble, options.model)
        for folder, own in issues.items():
            tree = trees / folder.parent.name
            tree.mkdir(parents=True)
            for issue in own:
                check_out(folder, issue["commit"], tree, home.environment)
                found = {"ledger-gate": ask(ledger, tree, issue, costs)}
                found["plain BM25"] = bm25(tree, issue["issue"])
                if peer:
                    found["semble"] = peer.index(tree, issue["issue"])["places"]
                for name, places in found.items():
                    results[name].append((issue, data.scores(issue, places)))
    print(data.HEADING)
    for name, rows in results.items():
        data.print_scores(name, rows)
    for name, values in costs.items():
        middle, mean = statistics.median(values), statistics.mean(values)
        print(
            f"{name}: median {middle:.2f}, mean {mean:.2f}, most {max(values):.2f} ({len(values)})"
        )


def check_out(folder, commit, tree, environment):
    """Writes only the files that differ, so that the index is brought up to date quickly."""
    variables = environment | {"GIT_INDEX_FILE": f"{tree}.index"}
    data.git(folder, "--work-tree", tree, "read-tree", "--reset", "-u", commit, env=variables)
    if not any(tree.iterdir()):
        raise SystemExit(f"{commit} of {folder} could not be checked out.")


def ask(ledger, tree, issue, costs):
    ledger.index(tree)
    answer = ledger.server.text("query_ledger", query=issue["issue"], root=str(tree), limit=10)
    places = [(cited.path, cited.start_line, cited.end_line) for cited in read_citations(answer)]
    server = psutil.Process(ledger.server.process.pid)
    before = sum(server.cpu_times()[:2])
    usual = ledger.ask(tree, issue["issue"])
    costs["warm query, CPU ms"].append(1000 * (sum(server.cpu_times()[:2]) - before))
    costs["MCP server, MB"].append(server.memory_info().rss / 2**20)
    costs["characters"].append(len(usual))
    costs["share of the cited block"].append(1 - usual.rindex("```json cited") / len(usual))
    stated = re.search(r"^Confidence: (\d+)%", answer, re.MULTILINE)
    confidence = int(stated[1]) / 100 if stated else float(bool(places))
    first = list(dict.fromkeys(path for path, _, _ in places))[:SURE_FILES]
    group = "confident" if confidence >= CONFIDENT else "unsure"
    costs[f"{group}, stated confidence"].append(confidence)
    costs[f"{group}, right"].append(any(path in issue["changed"] for path in first))
    return places


def bm25(tree, text):
    """Over runs of lines of the code, without its tests."""
    paths = (str(file.relative_to(tree)) for file in tree.rglob("*") if file.is_file())
    chunks = {
        (path, start, start + CHUNK_LINES - 1): counts
        for path in paths
        if format_of(path) == "code" and role_of(path) != "test"
        for start, counts in chunks_of((tree / path).read_text(errors="replace"))
    }
    usual = statistics.mean(counts.total() for counts in chunks.values())
    asked, scores = words_of(text), Counter()
    having = Counter(word for counts in chunks.values() for word in counts.keys() & asked.keys())
    for place, counts in chunks.items():
        slack = 1.2 * (0.25 + 0.75 * counts.total() / usual)
        for word in counts.keys() & asked.keys():
            rarity = math.log1p((len(chunks) - having[word] + 0.5) / (having[word] + 0.5))
            scores[place] += asked[word] * rarity * counts[word] / (counts[word] + slack)
    return [place for place, _ in scores.most_common(100)]


@lru_cache(maxsize=5000)
def chunks_of(text):
    lines = text.split("\n")
    starts = range(0, len(lines), CHUNK_LINES)
    return [(at + 1, words_of("\n".join(lines[at : at + CHUNK_LINES]))) for at in starts]


def words_of(text):
    return Counter(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)))
