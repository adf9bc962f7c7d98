"""Git's ignore rules, applied without git so that any folder is treated alike."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import re2
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from ledger_gate.base.errors import UserError
from ledger_gate.base.git import run_git
from ledger_gate.base.paths import folders
from ledger_gate.ledger.roots import Root
from ledger_gate.ledger.sources import MAX_FILE_BYTES, text_of

_LINE_END = re.compile(r"\r?\n")
_OPEN_ENDING = re.compile(r"(^!?|/)\*(\*?)(/?) *$")
_MANY_STARS = re.compile(r"(?<!\\)\*{3,}")
_NEGATED_SET = re.compile(r"\[\^(?![]-])")
_NAMED_SETS = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": " ",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": " ",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "a-fA-F0-9",
}


class Patterns:
    """Lines in .gitignore syntax. Each judges one file or folder, and not what is inside it.

    That is how git works, and `GitIgnoreSpec` does not: it lets `!lib/` bring back lib/debug.log.
    """

    def __init__(self, text: str, ignores_case: bool) -> None:
        options = re2.Options()
        options.log_errors = False
        options.case_sensitive = not ignores_case
        self._set = re2.Set.FullMatchSet(options)
        self._excludes: list[bool] = []
        for line in _LINE_END.split(text):
            with suppress(ValueError, re2.error):  # git also skips a pattern that it cannot read
                if rule := _translated(line):
                    self._set.Add(rule[0])
                    self._excludes.append(rule[1])
        self._set.Compile()

    def __bool__(self) -> bool:
        return bool(self._excludes)

    def verdict(self, path: str) -> bool | None:
        """What the last matching line says, if any. A folder's path ends with a slash."""
        matches = self._set.Match(path)
        return self._excludes[max(matches)] if matches else None

    def covers(self, path: str) -> bool:
        """Whether a file, or any folder above it, is excluded."""
        above = [path[: slash.end()] for slash in re.finditer("/", path)]
        return any(map(self.verdict, [*above, path] if path else []))


def _translated(line: str) -> tuple[str, bool] | None:
    """A regular expression and whether it excludes, corrected where the library is not like git."""
    if line.rstrip(" ") != line.rstrip():  # such as macOS's `Icon\r`, which is not `Icon`
        return None
    for name, members in _NAMED_SETS.items():
        line = line.replace(name, members)
    line = _MANY_STARS.sub("**", line)
    # The library's expressions for these endings match only the start of a path.
    line = _OPEN_ENDING.sub(lambda end: f"{end[1]}{'**/' * len(end[2])}?*{end[3]}", line)
    regex, excludes = GitIgnoreSpecPattern.pattern_to_regex(line)
    if regex is None or excludes is None:
        return None
    return _NEGATED_SET.sub("[^/", regex), excludes


# The same text gives the same object, which is how a scan knows that rules have not changed.
patterns_of = lru_cache(maxsize=1024)(Patterns)


class Ignores(NamedTuple):
    """The ignore files in force in one folder, innermost first, each with the folder it rules."""

    ignores_case: bool
    layers: tuple[tuple[str, Patterns], ...] = ()

    def with_file(self, file: str, folder: str) -> "Ignores":
        if not os.path.isfile(file):
            return self
        try:
            with open(file, "rb") as stream:
                patterns = patterns_of(text_of(stream.read(MAX_FILE_BYTES)), self.ignores_case)
        except OSError:  # as git does
            return self
        except re2.error:
            raise UserError(f"{file} has too many patterns, so nothing here is indexed.") from None
        layer = folder.rstrip("/") + "/", patterns
        return self._replace(layers=(layer, *self.layers)) if patterns else self

    def hides(self, path: str) -> bool:
        """`path` is absolute. A folder's ends with a slash."""
        for folder, patterns in self.layers:
            verdict = patterns.verdict(path.removeprefix(folder))
            if verdict is not None:
                return verdict
        return False


class OuterRules(NamedTuple):
    """The ignore files that rule a root from outside it, weakest first, each with its folder."""

    root: str
    files: list[tuple[str, str]]
    ignores_case: bool

    def read(self) -> Ignores:
        rules = nothing = Ignores(self.ignores_case)
        for file, folder in self.files:
            rules = rules.with_file(file, folder)
        # Whoever names an ignored folder as the root wants what is in it.
        is_hidden = any(
            patterns.covers(f"{self.root}/".removeprefix(folder))
            for folder, patterns in rules.layers
        )
        return nothing if is_hidden else rules


def outer_rules(root: Root) -> OuterRules:
    top, settings = root.top, _git_settings(root.top)
    if chosen := settings.get("core.excludesfile"):
        files = [os.path.join(top, chosen)]
    else:  # git's XDG folder lies beside ours
        files = [f"{folders().config.parent}/git/ignore"]
    if root.project and root.project.git_dir:
        repo = root.project.repo
        common = f"{repo}/.git" if os.path.isdir(f"{repo}/.git") else repo
        files.append(f"{common}/info/exclude")
    above = [one for one in reversed(Path(root.path).parents) if one.is_relative_to(top)]
    return OuterRules(
        root.path,
        [*((file, top) for file in files), *((f"{one}/.gitignore", str(one)) for one in above)],
        settings.get("core.ignorecase") == "true",  # what git itself writes on a Mac
    )


def _git_settings(folder: str) -> dict[str, str]:
    wanted = r"^core\.(excludesfile|ignorecase)$"
    listed = os.fsdecode(run_git(folder, "config", "-z", "--path", "--get-regexp", wanted) or b"")
    return dict(entry.partition("\n")[::2] for entry in listed.split("\0"))
