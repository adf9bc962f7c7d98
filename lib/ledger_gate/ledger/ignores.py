"""Git's ignore rules, applied without git so that any folder is treated alike."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import re2
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from ledger_gate.errors import UserError
from ledger_gate.git import run_git
from ledger_gate.ledger.roots import Root
from ledger_gate.ledger.sources import MAX_FILE_BYTES
from ledger_gate.paths import folders

# The library's regular expressions for these endings match only the start of a path.
_OPEN_ENDING = re.compile(r"(^!?|/)\*(\*?)(/?)\s*$")


class Patterns:
    """Lines in .gitignore syntax. Each judges one file or folder, and not what is inside it.

    That is how git works, and `GitIgnoreSpec` does not: it lets `!lib/` bring back lib/debug.log.
    """

    def __init__(self, lines: list[str]) -> None:
        options = re2.Options()
        options.log_errors = False
        self._set = re2.Set.FullMatchSet(options)
        self._excludes: list[bool] = []
        for line in lines:
            closed = _OPEN_ENDING.sub(lambda end: f"{end[1]}{'**/' * len(end[2])}?*{end[3]}", line)
            with suppress(ValueError, re2.error):  # git also skips a pattern that it cannot read
                regex, excludes = GitIgnoreSpecPattern.pattern_to_regex(closed)
                if excludes is not None:
                    self._set.Add(regex)
                    self._excludes.append(excludes)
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


@dataclass(frozen=True)
class Ignores:
    """The ignore files in force in one folder, innermost first, each with the folder it rules."""

    layers: tuple[tuple[str, Patterns], ...] = ()

    def with_file(self, file: str, folder: str) -> "Ignores":
        if not os.path.isfile(file):
            return self
        try:
            with open(file, encoding="utf-8-sig", errors="replace") as stream:
                patterns = Patterns(stream.read(MAX_FILE_BYTES).splitlines())
        except OSError:
            return self
        except re2.error:
            raise UserError(f"{file} has too many patterns, so nothing here is indexed.") from None
        return Ignores(((folder.rstrip("/") + "/", patterns), *self.layers)) if patterns else self

    def hides_root(self, root: str) -> bool:
        return any(
            patterns.covers(f"{root}/".removeprefix(folder)) for folder, patterns in self.layers
        )

    def hides(self, path: str) -> bool:
        """`path` is absolute. A folder's ends with a slash."""
        for folder, patterns in self.layers:
            verdict = patterns.verdict(path.removeprefix(folder))
            if verdict is not None:
                return verdict
        return False


def outer_ignore_files(root: Root) -> list[tuple[str, str]]:
    """Ignore files that rule a root from outside it, weakest first, each with its folder."""
    if root.project is None:
        return []
    top, repo, git_dir = root.project
    above = [
        str(folder) for folder in reversed(Path(root.path).parents) if folder.is_relative_to(top)
    ]
    files = [(f"{folder}/.gitignore", folder) for folder in above]
    if git_dir is None:
        return files
    chosen = os.fsdecode(run_git(top, "config", "--path", "core.excludesFile") or b"").strip()
    # Git looks in ~/.config on macOS too, where our own config folder is under Library.
    usual = dict.fromkeys([folders().client.home / ".config", folders().config.parent])
    personal = [os.path.join(top, chosen)] if chosen else [f"{one}/git/ignore" for one in usual]
    common = f"{repo}/.git" if os.path.isdir(f"{repo}/.git") else repo
    return [*((file, top) for file in [*personal, f"{common}/info/exclude"]), *files]
