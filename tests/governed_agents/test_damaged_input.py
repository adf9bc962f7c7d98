"""Seeded damage to what each reader is given. It answers, or refuses with a reason."""

import contextlib
import json
import random

import pytest

from governed_agents.contract import TaskContract
from governed_agents.documents import DocumentError, parse, split_front_matter
from governed_agents.gates.suite.inventory import altered_setup
from governed_agents.gates.suite.inventory import tests_in as inventory_of
from governed_agents.gates.suite.output import read_output
from governed_agents.report import Claim, parse_report
from governed_agents.runs.config import parse_config

PIECES = [*"[]{}():-&*!?|>'\"`\n\0 %#", "\\U9", "\\UFFFFFFFF", "\\ud800", "9" * 5000, "null", "²"]


def damaged(text, count=300):
    choose = random.Random(3)
    for _ in range(count):
        letters = list(text)
        for _ in range(choose.randint(1, 3)):
            letters[choose.randrange(len(letters))] = choose.choice(PIECES)
        yield "".join(letters)


def contract_objective(text):
    contract = TaskContract.from_dict(parse(text))
    assert contract.frozen() == contract
    return contract.objective


@pytest.mark.parametrize(
    ("read", "sample"),
    [
        (contract_objective, 'objective: "Go far"\nrequired_files: [src/a.py]\nrun_lint: no\n'),
        (contract_objective, '{"objective": "Go far", "max_retries": 2}'),
        (lambda text: parse_config(text).task, 'task: "Go far"\ntools: {shell: on}\n'),
        (lambda text: split_front_matter(text)[0].text("name"), '---\nname: "Go far"\n---\nBody'),
    ],
    ids=["YAML contract", "JSON contract", "run config", "skill"],
)
def test_document_gives_storable_text_or_a_reason(read, sample):
    accepted = []
    for text in damaged(sample):
        with contextlib.suppress(DocumentError):
            accepted.append(read(text).encode())
    assert 0 < len(accepted) < 300


def test_last_report_counts_whatever_comes_before_it():
    earlier = 'All tests pass. {"status": "success", "files_created": ["a.py"]} Done.'
    for text in damaged(earlier):
        last = json.dumps({"status": "blocked", "what_i_need": "a key \ud800"})
        report = parse_report(f"{text}\n```json\n{last}\n```")
        assert (report.claim, report.reason) == (Claim.BLOCKED, "a key ?"), text


def test_runner_output_never_gives_more_failures_than_tests():
    output = "Ran 2 tests in 1s\n\nFAILED (failures=3)\n2 examples, 1 failure\n1..1\nnot ok 1 a"
    for reading in map(read_output, damaged(output)):
        assert 0 <= reading.failures <= (reading.executed or 0)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "def test_a():\n    assert f(1) == 2\n"),
        ("a.js", "it('a', () => {\n  expect(f(1)).toBe(2);\n});\n"),
    ],
)
def test_damaged_file_alters_the_set_up_only_if_it_differs_or_cannot_be_read(name, source):
    for after in map(str.encode, damaged(source)):
        is_unreadable = inventory_of(name, after) is None
        assert bool(altered_setup(name, after, after)) == is_unreadable
        assert altered_setup(name, source.encode(), after) or not is_unreadable
