"""What a path says about a file: its format, and the part it plays in the project."""

import re
from functools import lru_cache
from typing import Literal

from ledger_gate.ledger.syntax.grammars import BY_SUFFIX

Format = Literal["code", "sql", "markdown", "prose", "config", "other"]
Role = Literal["source", "test", "example", "vendored", "docs", "config", "other"]

_OTHER_CODE = (
    "swift kt kts scala ex exs erl hrl hs lua zig dart r jl pl pm ps1 psm1 groovy gradle clj cljs "
    "el lisp ml mli fs nim cr m mm vue svelte astro sol proto graphql gql prisma tf vb fish d v "
    "ipynb pyx pxd"
)
_FORMATS: dict[str, Format] = {
    **dict.fromkeys([*BY_SUFFIX, *_OTHER_CODE.split()], "code"),
    **dict.fromkeys(["sql", "ddl", "psql"], "sql"),
    **dict.fromkeys(["md", "mdx", "markdown"], "markdown"),
    **dict.fromkeys(["rst", "txt", "adoc", "rdoc", "org", "tex"], "prose"),
    **dict.fromkeys(
        ["json", "jsonc", "yml", "yaml", "toml", "ini", "cfg", "conf", "properties", "mk"], "config"
    ),
    "makefile": "config",
    "justfile": "config",
}
_UNREAD_SUFFIXES = (
    "png jpg jpeg gif ico svg webp pdf zip gz jar woff woff2 ttf eot mp3 mp4 pyc so dll exe o a "
    "class wasm map lock lockb snap pbxproj sqlite sqlite3 db min.js min.css"
)
_UNREAD_ENDINGS = (
    *(f".{suffix}" for suffix in _UNREAD_SUFFIXES.split()),
    *(
        "-min.js",
        "-min.css",
        "-lock.json",
        "-lock.yaml",
        "/go.sum",
        "/npm-shrinkwrap.json",
        "/.git",
    ),
)
_TEST = re.compile(
    r"(?:^|/)(?:(?i:(?:[^/]*[._-])?_*(?:tests?|e2e|testdata)_*|__(?:specs?|fixtures?|mocks?)__"
    r"|tests?[._-][^/]*)|[^/]*[a-z]Tests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|conftest\.py|tests?\.\w+)$"
    r"|(?:[._-](?:tests?|test-d)|[a-z0-9]Tests?)\.\w+$"
    # In these languages a spec is a kind of value, as in task_spec.go.
    r"|(?:[._-]spec|[a-z0-9]Spec)\.(?!(?:py|go|rs|java|c|cc|cpp|h|hpp)$)\w+$"
)
_EXAMPLE = re.compile(r"(?:^|/)_?examples/|\.stories\.\w+$|\.ipynb$", re.IGNORECASE)
_VENDORED = re.compile(
    r"(?:^|/)(?:vendored|_vendor|third[_-]?party|generated)/"
    r"|[._](?:pb|pb2|g|gen|generated|designer)\.\w+$",
    re.IGNORECASE,
)
# These names give a role to a part of a project. Inside its source they are only packages.
_PARTS: dict[Role, re.Pattern[str]] = {
    "test": re.compile(r"(?:^|/)(?:[^/]*[._-])?_*(?:specs?|fixtures?|mocks?)_*/", re.IGNORECASE),
    "example": re.compile(
        r"(?:^|/)(?:[^/]*[._ -])?_?(?:examples?|samples?|demos?|bench(?:es|marks?)?|playground"
        r"|tutorials?|fuzz(?:ing)?|docs?(?:_src)?|documentation)/|^(?:www|website)/",
        re.IGNORECASE,
    ),
    "vendored": re.compile(
        r"(?:^|/)(?:vendor|deps|dist|legacy|deprecated|compat)/|^extern(?:al)?/", re.IGNORECASE
    ),
}
_INSIDE_SOURCE = re.compile(r"(?:^|/)(?:src|lib|apps?|internal|pkg|Sources)/.*")
# Python projects keep their tests in tests/, and what they offer to others' tests in package/test/.
_TESTING_PACKAGE = re.compile(r"^(?!src/)([a-z_]+/)test/(?=\w+\.py$)")
_HISTORY = re.compile(
    r"(?:^|/)(?:change-?log|changes|history|news|release.?notes)(?:\.(?:md|rst|txt|adoc))?$",
    re.IGNORECASE,
)
# In a Java-style tree the folders are a package name, such as com/example.
_PACKAGE_FOLDERS = re.compile(r"(?<=src/main/)(?:java|kotlin|scala)/.*/")


def suffix_of(path: str) -> str:
    """The part after the last dot in lower case, or the whole name if it has no dot."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def format_of(path: str) -> Format:
    return (
        "config"
        if path.endswith(("CMakeLists.txt", "requirements.txt"))
        else _FORMATS.get(suffix_of(path), "other")
    )


def is_worth_reading(name: str) -> bool:
    """False for media, compiled files, lock files and minified files."""
    return not f"/{name.lower()}".endswith(_UNREAD_ENDINGS)


def is_notebook(path: str) -> bool:
    return suffix_of(path) == "ipynb"


def is_history(path: str) -> bool:
    return bool(_HISTORY.search(path))


@lru_cache(maxsize=20_000)
def role_of(path: str) -> Role:
    path = _TESTING_PACKAGE.sub(r"\1", _PACKAGE_FOLDERS.sub("", path))
    file_format = format_of(path)
    if file_format in ("markdown", "prose"):
        return "docs"
    part = _INSIDE_SOURCE.sub("/", path)
    if _TEST.search(path) or _PARTS["test"].search(part):
        return "test"
    if file_format in ("config", "other"):
        return "config" if file_format == "config" else "other"
    if _EXAMPLE.search(path) or _PARTS["example"].search(part):
        return "example"
    return "vendored" if _VENDORED.search(path) or _PARTS["vendored"].search(part) else "source"
