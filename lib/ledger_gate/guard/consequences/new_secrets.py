"""Whether a commit would put a secret into history that is not there yet."""

import os
import re
from collections.abc import Iterator

from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.secret_content import LONGEST, issued_secrets
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings

_DIFF = ("diff", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix", "-M")
_MOST_FILES = 5000


def commits_secret(analysis: Analysis, run: Effect) -> bool:
    around, commit = analysis.around, run.command
    if commit.remote or not marks.is_known(commit.cwd) or not os.path.isdir(commit.cwd):
        return False
    earlier = analysis.before(run)
    runs = (effect.command for effect in earlier if effect.kind == "run")
    adds = [step for step in runs if step.family == "git" and step.operands[:1] == ["add"]]
    diffs = [around.git(commit.cwd, *_DIFF, "--cached")]
    if commit.has("--all") or commit.own_operands:
        diffs.append(around.git(commit.cwd, *_DIFF, "--", *_paths(commit)))
    for add in {(add.cwd, add.text): add for add in adds}.values():
        diffs.append(around.git(add.cwd, *_DIFF, "--", *_paths(add)))
        if any(around.content(path).secret_lines for path in _new_files(around, add)):
            return True
    # What this very call writes is not on disk yet.
    written = analysis.call.source[: adds[-1].start] if adds else ""
    names = {os.path.basename(effect.path) for effect in earlier if effect.kind == "write"}
    if any(issued_secrets(written, name) for name in sorted(names)[:5]):
        return True
    return any(_adds_secret(os.fsdecode(diff[:LONGEST])) for diff in set(diffs) if diff)


def _paths(command: Command) -> list[str]:
    names = command.own_operands
    return names if names and all(map(marks.is_known, names)) else [":/"]


def _new_files(around: Surroundings, add: Command) -> Iterator[str]:
    ignoring = () if add.has("--force") else ("--exclude-standard",)
    if not add.has("--update"):
        listed = around.git(add.cwd, "ls-files", "-z", "--others", *ignoring, "--", *_paths(add))
        for name in os.fsdecode(listed or b"").split("\0")[:-1][:_MOST_FILES]:
            if not os.path.islink(path := os.path.join(add.cwd, name)):
                yield path


def _adds_secret(diff: str) -> bool:
    removed = "\n".join(re.findall(r"(?m)^-.*", diff))
    for part in diff.split("\ndiff --git "):
        name, _, hunks = part.partition("\n+++ ")[2].partition("\n")
        added = "\n".join(re.findall(r"(?m)^\+(.*)", hunks))
        for secret in issued_secrets(added, name.strip('"\t')):
            if added[secret.start : secret.start + 16] not in removed:  # else it only moved
                return True
    return False
