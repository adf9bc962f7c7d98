"""Fits the ledger's ranker of issues, and writes its weights. Held-out repositories are not read.

It prints what each fifth of the repositories scores with weights that were fitted on the rest.
"""

import argparse
import re
from collections import Counter, defaultdict
from importlib.resources import files
from itertools import compress, pairwise
from pathlib import Path

import msgspec
import numpy as np

from bench import ledger_issue_data as data
from bench.ledger_issue_cases import read_cases
from bench.ledger_issue_network import fit_network
from ledger_gate.ledger.answer import CONFIDENT
from ledger_gate.ledger.issues import ranker
from ledger_gate.ledger.issues.reading import read_issue
from ledger_gate.ledger.lanes.hit import SURE_FILES

FOLDS = 5
FILE_DECAY = 0.003
PLACE_DECAY = 0.002
# What a commit counts for beside an issue. Its author knew the file, and often names it.
COMMIT_FOR_FILES = 0.08
COMMIT_FOR_PLACES = 0.16
CONFIDENCE_DECAY = 0.0005
COMMON_IN_REPOSITORIES = 12
# Ways to ask, with their weights when ranking is fitted. The others teach only when to doubt:
# a stray sentence of the issue, and a sentence and a title from the issue of another project.
RANKED = {"issue": 1, "title": 0.4}
EVIDENCE = """constant lead known issue_length project_size text_amount text_covers path_named
    module_named in_traceback name_unsaid_all name_unsaid_title best_spelled_rare best_qualified
    best_pairs_title best_pairs_prose best_phrase_title best_phrase_prose best_at_line""".split()  # noqa: SIM905
CONFIDENCE_BANDS = (0, 0.4, CONFIDENT, 0.9, 1)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench ledger_issues_fit", description=__doc__)
    data.add_data_arguments(parser)
    parser.add_argument("cache", type=Path, metavar="CACHE", help="a folder to keep the signals in")
    options = parser.parse_args(arguments)
    issues = data.read_issues(options.issues, held_out=False)
    common = commonness(issues)
    cases = list(read_cases(issues, options.mirrors, options.cache, common))
    model = fit(cases, common)
    text = msgspec.json.format(msgspec.json.encode(model, order="sorted"), indent=1)
    text = re.sub(rb"\[[^]]*\]", lambda numbers: b"".join(numbers[0].split()), text)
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


def fit(cases, common):
    """Confidence is fitted to rankings by weights that had not seen their repository."""
    ranked = []
    for seen, unseen in folds_of(cases, lambda case: case):
        model = fit_ranking(seen)
        ranked += [
            (case, ranker.rank(model, case.candidates)) for case in unseen if case.form != "commit"
        ]
    print(data.HEADING)
    for form in RANKED:
        own = [(case, ranking) for case, ranking in ranked if case.form == form]
        data.print_scores(form, [(case.issue, score(case, ranking)) for case, ranking in own])
    print_calibration(ranked)
    model = fit_ranking(cases)
    return ranker.Model(model.file, model.place, *fit_confidence(ranked), common)


def folds_of(items, case_of):
    """The items of most repositories and those of the rest, so that each is in the rest once."""
    repositories = [case_of(item).issue["repo"] for item in items]
    by_size = Counter(repositories).most_common()
    folds = {repo: place % FOLDS for place, (repo, _) in enumerate(by_size)}
    for fold in range(FOLDS):
        seen, unseen = [], []
        for item, repo in zip(items, repositories, strict=True):
            (unseen if folds[repo] == fold else seen).append(item)
        yield seen, unseen


def score(case, ranking):
    places = case.candidates.places
    rows = ranker.best_places(ranking, places.files, 10)
    return data.scores(case.issue, [(case.paths[places.files[r]], *places.spans[r]) for r in rows])


def fit_ranking(cases):
    cases = [case for case in cases if case.form in (*RANKED, "commit") and case.right_places.any()]
    sizes = Counter(case.issue["repo"] for case in cases if case.form in RANKED)

    def weights(of_commit):
        return [
            RANKED[case.form] * sizes[case.issue["repo"]] ** -0.3
            if case.form in RANKED
            else of_commit
            for case in cases
        ]

    by_file = [(case.candidates.signals, case.right_files) for case in cases]
    by_place = []
    for case in cases:
        inside = case.right_files[case.candidates.places.files]
        signals = {name: values[inside] for name, values in case.candidates.places.signals.items()}
        by_place.append((signals, case.right_places[inside]))
    return ranker.Model(
        fit_network(by_file, weights(COMMIT_FOR_FILES), FILE_DECAY),
        fit_network(by_place, weights(COMMIT_FOR_PLACES), PLACE_DECAY),
        {},
        {},
        {},
    )


def is_right(case, ranking):
    return case.right_files[np.argsort(-ranking.files)[:SURE_FILES]].any()


def fit_confidence(ranked):
    """A stray sentence counts as relevant only if it led to a right file."""
    known = [ranker.evidence(case.candidates, ranking) for case, ranking in ranked]
    right = np.array([is_right(*pair) for pair in ranked])
    is_task = np.array([case.form in RANKED for case, _ in ranked])
    tasks = list(compress(known, is_task))
    return (
        fit_logistic(known, EVIDENCE, is_task | right),
        fit_logistic(tasks, ["constant", "lead"], right[is_task]),
    )


def fit_logistic(known, names, wanted):
    rows = np.array([[one[name] for name in names] for one in known])
    decay = CONFIDENCE_DECAY * len(rows) * np.diag([name != "constant" for name in names])
    fitted = np.zeros(len(names))
    for _ in range(15):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        curve = (rows.T * (chances * (1 - chances))) @ rows + decay
        fitted -= np.linalg.solve(curve, (chances - wanted) @ rows + decay @ fitted)
    return dict(zip(names, fitted.round(3).tolist(), strict=True))


def print_calibration(ranked):
    by_form = defaultdict(list)
    for seen, unseen in folds_of(ranked, lambda pair: pair[0]):
        model = ranker.Model({}, {}, *fit_confidence(seen), {})
        for case, ranking in unseen:
            stated = ranker.confidence(model, case.candidates, ranking)
            by_form[case.form].append((stated, is_right(case, ranking)))
    print("\nFor each band of confidence: answers, their mean confidence, and the share right")
    for form, pairs in by_form.items():
        stated, right = np.array(pairs).T
        bands = ((low <= stated) & (stated < high) for low, high in pairwise(CONFIDENCE_BANDS))
        cells = (
            f"{band.sum():8}{stated[band].mean():5.0%}{right[band].mean():5.0%}"
            if band.any()
            else f"{0:8}{'':10}"
            for band in bands
        )
        print(f"{form:18}{''.join(cells)}")
