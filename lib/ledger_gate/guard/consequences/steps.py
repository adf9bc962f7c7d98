"""What git's status will be once the earlier steps of the same call have run."""

import os
import re
from typing import NamedTuple

from ledger_gate.base.projects import is_within
from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import located
from ledger_gate.effects.surroundings import Surroundings

CHANGED = frozenset("MATU")
_MOST_STEPS = 30
_SWITCHES = ("checkout", "switch")
_MAKERS = ("init", "clone")
_QUOTED = r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*\""""
_MAY_SKIP_A_STEP = (
    r"\|\||(?<![&>])&(?![&>])|[\[({!]|\b(?:if|case|while|until|for|test|grep|false)\b"
)


class Entry(NamedTuple):
    code: str  # git's two letters: the index, then the work tree
    path: str

    @property
    def is_changed(self) -> bool:
        return not CHANGED.isdisjoint(self.code)


def _new_folder(run: Command) -> str:
    names = run.own_operands
    if run.operands[0] == "clone" and len(names) == 1:
        return os.path.basename(names[0].rstrip("/")).removesuffix(".git")
    return names[-1] if names else "."


class Steps:
    """The git commands and the changes to files that come before one command."""

    def __init__(self, around: Surroundings, earlier: list[Effect], script: str) -> None:
        """`script` is the call's text up to that command."""
        self._around, self._script = around, script
        self._changes = [e for e in earlier if e.kind in ("write", "delete") and not e.appends]
        runs = (effect.command for effect in earlier if effect.kind == "run")
        self._git = [run for run in runs if run.family == "git" and run.subcommands]

    def _in(self, root: str) -> list[Command]:
        projects = ((run, self._around.repos.project(run.cwd)) for run in self._git)
        return [run for run, found in projects if found and found.root == root and not run.remote]

    def has_run(self, root: str, *names: str) -> bool:
        return any(run.operands[0] in names for run in self._in(root))

    def branches(self, folder: str) -> list[str]:
        """Those that may be checked out there by now."""
        project, names = self._around.repos.project(folder), [self._around.branch(folder)]
        for run in self._in(project.root)[-_MOST_STEPS:] if project else ():
            if run.operands[0] in _SWITCHES and not run.paths:
                made = run.values("-b", "-B", "--create", "--force-create", "--orphan")
                for name in (made or run.own_operands)[:1]:
                    is_sure = name != "-" and marks.is_known(name) and self._surely_runs(run)
                    names = [name] if is_sure else [*names, name]
        return names

    def makes_repository(self, folder: str) -> bool:
        """Whether a folder that is not there yet becomes one, and nothing is moved or linked."""
        if self._moves_or_links():
            return False
        made = (located(run, _new_folder(run)) for run in self._git if run.operands[0] in _MAKERS)
        return any(is_within(folder, top) and not os.path.lexists(top) for top in made)

    def makes(self, path: str) -> bool:
        """Whether a file or folder that is not there yet is written, and holds nothing older."""
        if os.path.lexists(path) or self._moves_or_links():
            return False
        written = (c.path for c in self._changes if c.kind == "write" and not c.command.remote)
        return any(is_within(self._around.real(each), path) for each in written)

    def _moves_or_links(self) -> bool:
        return any(change.command.family in ("mv", "ln") for change in self._changes)

    def applied(self, root: str, entries: list[Entry]) -> list[Entry]:
        if len(self._git) > _MOST_STEPS:  # too many to follow, so all may be at stake
            return [Entry("??" if e.code[0] in "?!" else "MM", e.path) for e in entries]
        if self._unignores(root):
            entries = [Entry("??", e.path) if e.code == "!!" else e for e in entries]
        for run in self._in(root):
            if not run.has("--dry-run", "--help"):
                is_sure = self._surely_runs(run)
                codes = ((self._code_after(run, entry, is_sure), entry.path) for entry in entries)
                entries = [Entry(code, path) for code, path in codes if code]
        return entries

    def _surely_runs(self, run: Command) -> bool:
        """Git may refuse a commit or a switch, so only `&&` shows that one was made."""
        before, after = (
            re.sub(_QUOTED, "", self._script[a:b]) for a, b in ((0, run.start), (run.end, None))
        )
        is_chained = run.operands[0] not in ("commit", *_SWITCHES) or not re.search(
            r"[;\n|]", after.replace("&&\n", "")
        )
        is_placed = run.end <= len(self._script)
        return is_placed and is_chained and not re.search(_MAY_SKIP_A_STEP, before + after)

    def _code_after(self, run: Command, entry: Entry, is_sure: bool) -> str:
        """The entry's code after one command, or nothing if git then has its content."""
        code, name, paths = entry.code, run.operands[0], run.own_operands
        if (name == "restore" and run.has("--staged")) or (name == "reset" and not run.options):
            return {"A": "??", "M": " M", "T": " T"}.get(code[0], code)
        if name == "rm" and run.has("--cached") and self._names(run, paths, entry):
            return "??"
        if not is_sure or run.has("-p", "--patch", "-i", "--interactive", "--pathspec-from-file"):
            return code
        if name == "add" and code != "!!" and not run.has("-N", "--intent-to-add"):
            is_taken = self._names(run, paths, entry) if paths else run.has("--all", "--update")
            if is_taken and not (code == "??" and run.has("--update")):
                return (
                    "A " if code == "??" or code[0] == "A" else "M " if entry.is_changed else code
                )
        if name == "commit" and not paths and code[0] not in "?!":
            return "" if run.has("--all") or code[1] == " " else f" {code[1]}"
        is_whole = paths in ([], ["push"]) or paths[0] == "save"
        if name == "stash" and is_whole and not run.has("-S", "--staged"):
            is_left = code == "!!" or (code == "??" and not run.has("--include-untracked"))
            return code if is_left and not run.has("--all") else ""
        return code

    def _names(self, run: Command, paths: list[str], entry: Entry) -> bool:
        if any(path.startswith(":") or not marks.is_known(path) for path in paths):
            return False
        return any(is_within(entry.path, self._around.real(located(run, path))) for path in paths)

    def _unignores(self, root: str) -> bool:
        """Whether a `.gitignore` is removed, replaced, or swapped for another branch's."""
        for change in self._changes:
            takes_folder = change.kind == "delete" or change.command.operands[:1] == ["rm"]
            if change.path.endswith(("/.gitignore", "/info/exclude")) or (
                takes_folder and os.path.isfile(f"{change.path}/.gitignore")
            ):
                return True
        for run in self._in(root):
            name, targets = run.operands[0], run.own_operands[:1]
            if name == "switch" and run.has("--orphan"):
                return True
            if name in ("checkout", "switch", "reset") and targets and not run.paths:
                revision = "@{-1}" if targets == ["-"] else targets[0]
                counts = self._around.git(
                    root, "diff", "--numstat", "HEAD", revision, "--", "*.gitignore"
                )
                if counts is None or re.search(rb"\t[1-9]\d*\t", counts):
                    return True
        return False
