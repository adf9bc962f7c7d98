"""Git's ignore rules, applied without git so that any folder is treated alike."""

import os
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore import GitIgnorePatternError
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from ledger_gate.git import run_git
from ledger_gate.ledger.roots import Root
from ledger_gate.ledger.sources import MAX_FILE_BYTES
from ledger_gate.paths import folders


def compile_patterns(lines: list[str]) -> GitIgnoreSpec:
    patterns = []
    for line in lines:
        try:
            pattern = GitIgnoreSpecPattern(line)
        except GitIgnorePatternError:
            continue  # Git also skips a pattern that it cannot read.
        if pattern.include is not None:
            patterns.append(pattern)
    return GitIgnoreSpec(patterns)


@dataclass(frozen=True)
class Ignores:
    """The ignore files in force in one folder, innermost first, each with the folder it rules."""

    layers: tuple[tuple[str, GitIgnoreSpec], ...] = ()

    def with_file(self, file: str, folder: str) -> "Ignores":
        if not os.path.isfile(file):
            return self
        try:
            with open(file, encoding="utf-8-sig", errors="replace") as stream:
                spec = compile_patterns(stream.read(MAX_FILE_BYTES).splitlines())
        except OSError:
            return self
        return Ignores(((folder.rstrip("/") + "/", spec), *self.layers)) if len(spec) else self

    def hides(self, path: str) -> bool:
        """`path` is absolute. A folder's ends with a slash."""
        for folder, spec in self.layers:
            verdict = spec.check_file(path.removeprefix(folder)).include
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
    personal = os.path.join(top, chosen) if chosen else f"{_config_home()}/git/ignore"
    common = f"{repo}/.git" if os.path.isdir(f"{repo}/.git") else repo
    return [(personal, top), (f"{common}/info/exclude", top), *files]


def _config_home() -> str:
    # Git looks here on macOS too, where our own config folder is under Library.
    return os.environ.get("XDG_CONFIG_HOME") or f"{folders().client.home}/.config"
