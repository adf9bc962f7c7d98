"""Each issue's candidate files and places with their signals, for `ledger_issues_fit`.

A cache folder keeps each repository's parsed files and its cases. An entry is made again when the
rows or the code that it came from have changed.
"""

import hashlib
import pickle
import random
import re
import subprocess
import zlib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from bench import ledger_issue_commits
from bench import ledger_issue_data as data
from ledger_gate.ledger.documents import document_of
from ledger_gate.ledger.file_kinds import is_notebook, is_worth_reading, role_of
from ledger_gate.ledger.issues.candidates import Candidates, candidates_for
from ledger_gate.ledger.issues.file_signals import is_ranked
from ledger_gate.ledger.issues.reading import read_issue
from ledger_gate.ledger.notebooks import cells_of
from ledger_gate.ledger.sources import MAX_FILE_BYTES
from ledger_gate.ledger.syntax.definition import Outline

FOREIGN = ("foreign sentence", "foreign title")
"""These ways to ask take their words from the issue of another project."""
PARSING_CODE = "documents.py file_kinds.py notebooks.py sources.py terms.py syntax/*.py"
SIGNAL_CODE = "issues/*.py lanes/signals.py"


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
        return self._documents[number][2]


def read_cases(issues, mirrors, cache, common):
    cache.mkdir(exist_ok=True)
    parsing = digest(code_of(PARSING_CODE))
    own_code = [Path(file).read_text() for file in (__file__, ledger_issue_commits.__file__)]
    signalling = digest([parsing, code_of(SIGNAL_CODE), own_code, issues, common])
    for folder, own in data.by_repository(issues, mirrors).items():
        name = own[0]["repo"].replace("/", "+")
        others = [issue["issue"] for issue in issues if issue["repo"] != own[0]["repo"]]
        parsed_file = cache / f"{name}.{digest([parsing, own])}.files"
        cases_file = cache / f"{name}.{digest([signalling, own])}.cases"
        if not cases_file.exists():
            if not parsed_file.exists():
                store(parsed_file, parse_commits(folder, own))
            commits = ledger_issue_commits.commits_after(folder, own)
            store(cases_file, list(cases_of(*load(parsed_file), commits, others, common)))
        yield from load(cases_file)


def code_of(patterns):
    ledger = Path(str(files("ledger_gate.ledger")))
    return [file.read_text() for each in patterns.split() for file in sorted(ledger.glob(each))]


def digest(value):
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]


def store(file, value):
    """Replaces the entry's older versions."""
    for older in file.parent.glob(f"{file.stem.rpartition('.')[0]}.*{file.suffix}"):
        older.unlink()
    unfinished = file.with_suffix(".part")
    unfinished.write_bytes(zlib.compress(pickle.dumps(value), 1))
    unfinished.rename(file)


def load(file):
    return pickle.loads(zlib.decompress(file.read_bytes()))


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
                if (blob, path) not in numbers and is_ranked(path):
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
    return len(saved) <= MAX_FILE_BYTES and document_of(path, saved)


def cases_of(documents, trees, commits, others, common):
    for issue, numbers in trees:
        tree, text, chance = Tree(documents, numbers), issue["issue"], random.Random(issue["id"])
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
        for commit in commits[issue["id"]]:
            if candidates := candidates_for(tree, read_issue(commit["issue"]), common):
                yield labelled(commit, "commit", tree, candidates)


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
    small = replace(
        places,
        spans=np.array([span[:2] for span in places.spans], "i4"),
        signals={name: values.astype("f2") for name, values in places.signals.items()},
        bodies=None,
    )
    right_files = np.isin(paths, list(changed))
    return Case(
        issue, form, paths, replace(candidates, places=small), right_files, np.array(right_places)
    )
