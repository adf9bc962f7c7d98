"""What the readers of prompts and of closing messages share."""

import re

from ledger_gate.verify.claims.model import Topic

_LONGEST_MESSAGE = 20_000  # of a longer one, both ends are read


def ignoring_case(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I)


def bounded(text: str) -> str:
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]}\n{text[-half:]}"


NOUNS = {
    Topic.TESTS: r"tests?(?: suites?| cases| run)?|specs|suites?|pytest|jest|vitest|rspec",
    Topic.LINT: r"lint(?:ing|ers?|s)?(?: checks?)?|ruff(?: check)?|eslint|clippy|flake8|rubocop"
    r"|golangci-lint|vet",
    Topic.TYPES: r"type[- ]?check(?:s|ing|er)?|types|mypy|pyright|tsc|typescript",
    Topic.BUILD: r"builds?|compilation",
    Topic.ANY: r"checks",
}
TOPICS = {topic: ignoring_case(rf"\b(?:{nouns})\b") for topic, nouns in NOUNS.items()}
