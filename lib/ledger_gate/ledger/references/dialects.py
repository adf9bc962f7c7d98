"""Which files can refer to each other."""

from ledger_gate.ledger.file_kinds import suffix_of

_SUFFIXES = {
    "python": "py pyi pyw ipynb",
    "script": "js jsx mjs cjs ts mts cts tsx vue svelte astro",
    "rust": "rs",
    "java": "java kt kts scala groovy",
    "c": "c h cc cpp cxx hh hpp hxx ipp cu m mm",
    "ruby": "rb rake gemspec erb",
    "shell": "sh bash zsh bats",
    "elixir": "ex exs",
}
_LANGUAGES = {suffix: name for name, listed in _SUFFIXES.items() for suffix in listed.split()}

RESOLVED = frozenset({"python", "script", "go", "rust", "java"})
"""The languages whose imports and types are followed. The others go by scope and name."""


def language_of(path: str) -> str:
    suffix = suffix_of(path)
    return _LANGUAGES.get(suffix, suffix)
