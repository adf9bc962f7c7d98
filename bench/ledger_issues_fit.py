"""Fits the ledger's ranker of issues, and writes its weights. Held-out repositories are not read.

It first prints what the same fit scores on each fifth of the repositories, fitted on the rest.
"""

import argparse
import pickle
import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from bench import ledger_issue_data as data
from ledger_gate.ledger.documents import document_of
from ledger_gate.ledger.file_kinds import format_of, is_notebook, is_worth_reading, role_of
from ledger_gate.ledger.issues import ranker
from ledger_gate.ledger.issues.candidates import Candidates, candidates_for
from ledger_gate.ledger.issues.reading import read_issue
from ledger_gate.ledger.lanes.hit import SURE_FILES
from ledger_gate.ledger.notebooks import cells_of
from ledger_gate.ledger.sources import MAX_FILE_BYTES
from ledger_gate.ledger.syntax.definition import Outline

FOLDS = 5
FILE_DECAY = 0.02
PLACE_DECAY = 0.005
CONFIDENCE_DECAY = 0.0005
COMMON_IN_REPOSITORIES = 12
# Ways to ask, with their weights when ranking is fitted. The others teach only when to doubt:
# a stray sentence of the issue, and a sentence and a title from the issue of another project.
RANKED = {"issue": 1, "title": 0.4}
FOREIGN = ("foreign sentence", "foreign title")
EVIDENCE = """constant lead known issue_length project_size text_amount text_covers path_named
    module_named in_traceback name_covered name_covered_by_title best_spelled_rare best_qualified
    best_pairs_title best_pairs_prose best_phrase_title best_phrase_prose best_at_line""".split()  # noqa: SIM905


class Case(NamedTuple):
    issue: dict
    form: str
    paths: list[str]
    candidates: Candidates
    right_files: np.ndarray
    right_places: np.ndarray


class Tree:
    """The code of one commit, as the ranker sees it through an index."""

    def __init__(self, documents, numbers):
        self._documents = documents
        self.paths = {number: documents[number][0] for number in numbers}
        self.source = {item for item, path in self.paths.items() if role_of(path) == "source"}

    def may_read(self, _path):
        return True

    def outline(self, number):
        return msgspec.msgpack.decode(self._documents[number][1], type=Outline)

    def body_codes(self, number):
        return self._documents[number][-1]


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger_issues_fit", description=__doc__)
    data.add_data_arguments(parser)
    parser.add_argument("cache", type=Path, metavar="CACHE", help="a folder for parsed files")
    options = parser.parse_args(arguments)
    issues = data.read_issues(options.issues, held_out=False)
    common = commonness(issues)
    cases = list(read_cases(issues, options.mirrors, options.cache, common))
    model = fit(cases, common)
    text = msgspec.json.format(msgspec.json.encode(model, order="sorted"), indent=1)
    Path(str(files("ledger_gate.ledger.issues") / "model.json")).write_bytes(text + b"\n")


def commonness(issues):
    """A repository with many issues counts for less than their number."""
    sizes = Counter(issue["repo"] for issue in issues)
    shares, repositories = Counter(), defaultdict(set)
    for issue in issues:
        for term in set().union(*read_issue(issue["issue"]).terms.values()):
            shares[term] += sizes[issue["repo"]] ** -0.5
            repositories[term].add(issue["repo"])
    total = sum(size**0.5 for size in sizes.values())
    common = (term for term in shares if len(repositories[term]) >= COMMON_IN_REPOSITORIES)
    return {term: round(shares[term] / total, 2) for term in common}


def read_cases(issues, mirrors, cache, common):
    chance = random.Random(1)
    cache.mkdir(exist_ok=True)
    for folder, own in data.by_repository(issues, mirrors).items():
        file = cache / f"{own[0]['repo'].replace('/', '+')}.pk"
        if not file.exists():
            file.write_bytes(pickle.dumps(parse_commits(folder, own)))
        documents, trees = pickle.loads(file.read_bytes())
        others = [issue["issue"] for issue in issues if issue["repo"] != own[0]["repo"]]
        for issue, numbers in trees:
            tree, text = Tree(documents, numbers), issue["issue"]
            forms = {
                "issue": text,
                "title": text.partition("\n")[0],
                "sentence": sentence_of(text, chance),
                "foreign sentence": sentence_of(chance.choice(others), chance),
                "foreign title": chance.choice(others).partition("\n")[0],
            }
            if chance.random() < 0.7:
                del forms["foreign title"]
            for form, asked in forms.items():
                if candidates := candidates_for(tree, read_issue(asked), common):
                    yield labelled(issue, form, tree, candidates)


def parse_commits(folder, issues):
    """Each version of a file once, and each issue with the numbers of its commit's files."""
    documents, numbers, trees = [], {}, []
    command = ["git", "--git-dir", folder, "cat-file", "--batch"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=-1
    ) as git:
        for issue in issues:
            listing = data.git(folder, "ls-tree", "-r", "-z", issue["commit"])
            entries = re.findall(r"100\d+ blob (\w+)\t([^\0]+)", listing.decode(errors="replace"))
            for blob, path in entries:
                if (blob, path) not in numbers and format_of(path) == "code":
                    document = is_worth_reading(path) and parsed(git, blob, path)
                    numbers[blob, path] = len(documents) if document else None
                    documents += [(path, document.outline, document.body_codes)] if document else []
            trees.append((issue, [n for n in map(numbers.get, entries) if n is not None]))
    return documents, trees


def parsed(git, blob, path):
    git.stdin.write(f"{blob}\n".encode())
    git.stdin.flush()
    size = git.stdout.readline().split()[-1]
    saved = git.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
    saved = cells_of(saved) if is_notebook(path) else saved
    is_test = role_of(path) == "test"  # the ranker uses no outline of theirs
    return len(saved) <= MAX_FILE_BYTES and document_of(path, saved, is_plain=is_test)


def sentence_of(text, chance):
    sentences = re.findall(r"(?:(?<=\n)|(?<=[.!?] ))[A-Z][^\n.!?]{3,200}", text)
    return chance.choice(sentences or [""])


def labelled(issue, form, tree, candidates):
    changed = {} if form in FOREIGN else issue["changed"]
    paths = [tree.paths[document] for document in candidates.documents]
    places = candidates.places
    right_places = [
        any(span.start <= line <= span.end for line in changed.get(paths[file], ()))
        for span, file in zip(places.spans, places.files, strict=True)
    ]
    kept = {name: values.astype("f4") for name, values in places.signals.items()}
    small = replace(candidates, places=replace(places, signals=kept, codes=None, numbers=None))
    return Case(issue, form, paths, small, np.isin(paths, list(changed)), np.array(right_places))


def fit(cases, common):
    """Confidence is fitted to rankings by weights that had not seen their repository."""
    sizes = Counter(case.issue["repo"] for case in cases)
    folds = {repo: place % FOLDS for place, (repo, _) in enumerate(sizes.most_common())}
    ranked = []
    for fold in range(FOLDS):
        model = fit_ranking([case for case in cases if folds[case.issue["repo"]] != fold])
        unseen = [case for case in cases if folds[case.issue["repo"]] == fold]
        ranked += [(case, ranker.rank(model, case.candidates)) for case in unseen]
    print(data.HEADING)
    for form in RANKED:
        own = [(case, ranking) for case, ranking in ranked if case.form == form]
        data.print_scores(form, [(case.issue, score(case, ranking)) for case, ranking in own])
    model = fit_ranking(cases)
    return ranker.Model(model.file, model.place, fit_confidence(ranked), common)


def score(case, ranking):
    places = case.candidates.places
    rows = ranker.best_places(ranking, places.files, 10)
    return data.scores(
        case.issue, [(case.paths[places.files[r]], *places.spans[r][:2]) for r in rows]
    )


def fit_ranking(cases):
    cases = [case for case in cases if case.form in RANKED and case.right_places.any()]
    sizes = Counter(case.issue["repo"] for case in cases)
    weights = np.array([RANKED[case.form] * sizes[case.issue["repo"]] ** -0.3 for case in cases])
    by_file = [(case.candidates.signals, case.right_files) for case in cases]
    by_place = []
    for case in cases:
        inside = case.right_files[case.candidates.places.files]
        signals = {name: values[inside] for name, values in case.candidates.places.signals.items()}
        by_place.append((signals, case.right_places[inside]))
    return ranker.Model(
        fit_softmax(by_file, weights, FILE_DECAY),
        fit_softmax(by_place, weights, PLACE_DECAY),
        {},
        {},
    )


def fit_softmax(groups, weights, decay):
    """Newton's method on the cross-entropy between each group's softmax and its right rows."""
    names = list(groups[0][0])
    rows = np.concatenate([np.stack([signals[name] for name in names], 1) for signals, _ in groups])
    wanted = np.concatenate([right / right.sum() for _, right in groups])
    group = np.repeat(np.arange(len(groups)), [len(right) for _, right in groups])
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    weights = weights / weights.sum()
    fitted = np.zeros(len(names))
    for step in range(8):
        odds = np.exp(rows @ fitted)
        chances = odds / np.bincount(group, odds)[group]
        means = np.add.reduceat(rows * chances[:, None], starts)
        curve = (rows.T * (chances * weights[group])) @ rows - (means.T * weights) @ means
        slope = ((chances - wanted) * weights[group]) @ rows + 2 * decay * fitted
        change = np.linalg.solve(curve + 2 * decay * np.eye(len(names)), slope)
        fitted -= change * min(1, 0.25 * (step + 1))  # a full first step overshoots
    return dict(zip(names, fitted.round(3).tolist(), strict=True))


def fit_confidence(ranked):
    """Logistic regression. Prints how often each way of asking is then confident, and right."""
    known = [ranker.evidence(case.candidates, ranking) for case, ranking in ranked]
    rows = np.array([[one[name] for name in EVIDENCE] for one in known])
    right = np.array(
        [case.right_files[np.argsort(-r.files)[:SURE_FILES]].any() for case, r in ranked]
    )
    decay = CONFIDENCE_DECAY * len(rows) * np.diag([name != "constant" for name in EVIDENCE])
    fitted = np.zeros(len(EVIDENCE))
    for _ in range(15):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        curve = (rows.T * (chances * (1 - chances))) @ rows + decay
        fitted -= np.linalg.solve(curve, (chances - right) @ rows + decay @ fitted)
    forms = np.array([case.form for case, _ in ranked])
    for form in dict.fromkeys(forms):
        sure = (forms == form) & (chances >= 0.7)
        print(f"{form}: {sure.sum()} of {sum(forms == form)} confident, {right[sure].sum()} right")
    return dict(zip(EVIDENCE, fitted.round(3).tolist(), strict=True))
