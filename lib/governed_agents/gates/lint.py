"""The lint gate: the work adds no finding. The diff, or an earlier run, tells old debt."""

import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from governed_agents.baseline import Change
from governed_agents.files import expand
from governed_agents.gates.settings import tool_settings
from governed_agents.gates.syntax import syntax_error
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status, blocked, shortlist
from governed_agents.seen_runs import SeenRun, digest

_LINTERS = {
    "ruff": ("check", "--no-cache", "--no-fix", "--output-format=concise", "--force-exclude"),
    "flake8": (),
    "pylint": ("--errors-only", "--score=n", "--persistent=n"),
}
# Real bugs only. flake8 gets no project settings, because they can load the project's code.
# ruff takes an old Python for granted, in which a newer builtin would be an undefined name.
_BUGS_ONLY = {
    "ruff": ("--select=F63,F7,F82", "--target-version=py314"),
    "flake8": ("--select=F63,F7,F82", "--isolated"),
}
_FINDING = re.compile(r"^(?:\./)?([^\s:][^:\n]*)[:(](\d+)(?:[:,]\d+)?\)?: *(.+)$", re.M)
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?ruff\.toml|\.flake8|\.?pylintrc|pyproject\.toml|setup\.cfg|tox\.ini"
    r"|\.eslintrc[.\w]*|eslint\.config\.\w+)$"
)
_SHARED_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_TOOLS = "ruff|flake8|pylint|mypy|pyright|pycodestyle"
# These judge each file by itself, so the work cannot cause a finding in a file that it left alone.
_FILE_BY_FILE = re.compile(r"(?:\S*/|uvx |uv run |\S+ -m )?(?:ruff|flake8|pyflakes|pycodestyle)\b")
_QUOTED_NAME = re.compile(r"[`'](?:[\w.]+\.)?(\w+)[`']")
_SILENCED = re.compile(r"#\s*(?:(?:ruff|flake8):\s*noqa\s*$|pylint:\s*skip-file)", re.I | re.M)


@dataclass(frozen=True)
class _Finding:
    file: str
    line: int
    message: str
    text: str


def check_lint(work: Work) -> CheckResult | None:
    wanted = work.contract.run_lint
    if wanted is False:
        return None
    names = _python_files(work)
    linter = next(filter(work.find_program, _LINTERS), None)
    if isinstance(wanted, str):
        return _judge(work, wanted, None)
    if wanted is None:
        names = [name for name in names if not syntax_error((work.root / name).read_bytes())]
        if not names or linter not in _BUGS_ONLY:
            return None
        return _judge(work, [linter, *_LINTERS[linter], *_BUGS_ONLY[linter]], names)
    if linter is None:
        return blocked("lint", f"no linter is installed ({', '.join(_LINTERS)})")
    if silenced := [n for n in names if n in work.changes and work.changes[n].gains(_SILENCED)]:
        return CheckResult("lint", Status.FAILED, (f"{silenced[0]} turns the linter off",))
    if not names:
        return CheckResult("lint", Status.PASSED, ("no Python file changed",))
    return _judge(work, [linter, *_LINTERS[linter]], names)


def _judge(work: Work, command: str | list[str], names: list[str] | None) -> CheckResult:
    done = work.run(command if names is None else [*command, *(f"./{name}" for name in names)])
    output = done.output.replace(f"{work.root}/", "")
    found = [_Finding(m[1], int(m[2]), m[3], m[0]) for m in _FINDING.finditer(output)]
    if done.fault:
        return blocked("lint", done.fault, done.tail)
    if done.exit_code and not found:
        if names is not None or done.exit_code in (126, 127):
            cause = f"the linter could not run (exit code {done.exit_code})"
            return blocked("lint", cause, done.tail)
        if not work.baseline or _was_clean(work, command):
            return CheckResult("lint", Status.FAILED, ("the linter failed",), done.tail)
        return blocked("lint", "the linter failed, and its output cannot be read", done.tail)
    found = found if done.exit_code else []
    new, unsure = _new_findings(work, command, found)
    if new:
        return CheckResult("lint", Status.FAILED, tuple(each.text for each in new))
    if unsure:
        cause = "no run from before the work shows whether these are new"
        return CheckResult("lint", Status.BLOCKED, (cause, *(each.text for each in unsure)))
    if work.contract.run_lint and (settings := changed_lint_settings(work)):
        return blocked("lint", f"the changes to {shortlist(settings)} may hide findings")
    return CheckResult(
        "lint", Status.PASSED, (f"{len(found)} older findings remain",) if found else ()
    )


def _was_clean(work: Work, command: str | list[str]) -> bool:
    before = work.past(command).before if isinstance(command, str) else None
    return before is not None and not before.failed


def _new_findings(
    work: Work, command: str | list[str], found: list[_Finding]
) -> tuple[list[_Finding], list[_Finding]]:
    """Those that the work added, and those that it may have."""
    ids = _ids(found)
    own = [each for each in found if each.file not in work.by_others]
    if isinstance(command, str):
        past = work.past(command)
        work.record(command, SeenRun.of(time.time(), dict.fromkeys(ids.values(), "")))
        if past.before:
            own = [each for each in own if not past.excuses(ids[each])]
    if not work.baseline:
        return own, []
    caused = _caused_by_diff(work, own)
    if not isinstance(command, str) or _FILE_BY_FILE.match(command):
        return caused, []
    return ([each for each in own if past.is_new(ids[each])], own) if past.before else (caused, own)


def _ids(found: list[_Finding]) -> dict[_Finding, str]:
    """Without line numbers, which any edit shifts."""
    counts: Counter[str] = Counter()
    ids = {}
    for each in found:
        name = f"{each.file}::{digest(re.sub(r'[0-9]+', '', each.message))}"
        counts[name] += 1
        ids[each] = f"{name}-{counts[name]}"
    return ids


def _caused_by_diff(work: Work, found: list[_Finding]) -> list[_Finding]:
    """Findings on a line that the work wrote, or about a name that it took out of the file."""
    origins = {new: old for old, new in _moves(work).items()}
    diffs = {
        name: _diff(Change(work.changes[origins.get(name, name)].before, work.changes[name].after))
        for name in {each.file for each in found} & work.changes.keys()
    }
    caused = []
    for each in found:
        written, removed = diffs.get(each.file, (set(), set()))
        if each.line in written or removed.intersection(_QUOTED_NAME.findall(each.message)):
            caused.append(each)
    return caused


def _diff(change: Change) -> tuple[set[int], set[str]]:
    """The numbers of the new lines, and the words that became fewer."""
    before, after = (text.splitlines() for text in change.texts)
    blocks = SequenceMatcher(None, before, after).get_matching_blocks()
    kept = {block.b + offset + 1 for block in blocks for offset in range(block.size)}
    old, new = (Counter(re.findall(r"\w+", text)) for text in change.texts)
    return set(range(1, len(after) + 1)) - kept, set(old - new)


def changed_lint_settings(work: Work) -> list[str]:
    changed = []
    for name, change in work.changes.items():
        if _SETTINGS.search(name) and name not in work.required:
            old, new = (tool_settings(name, text, _TOOLS) for text in change.texts)
            if old != new or not name.endswith(_SHARED_SETTINGS):
                changed.append(name)
    return changed


def _python_files(work: Work) -> list[str]:
    scope = [path for name in work.contract.lint_paths for path in expand(work.root, name)]
    if work.baseline:
        names = [name for name, change in work.changes.items() if change.after is not None]
    elif scope:
        found = (file for path in scope for file in (path, *path.rglob("*.py")) if file.is_file())
        names = [os.path.relpath(file, work.root) for file in found]
    else:
        names = work.required
        if work.contract.run_lint and not any(name.endswith(".py") for name in names):
            return ["."]
    if work.contract.lint_paths:
        names = [n for n in names if any((work.root / n).is_relative_to(path) for path in scope)]
    return [name for name in names if name.endswith((".py", ".pyi"))]


def _moves(work: Work) -> dict[str, str]:
    """Old name to new name, for files that moved with their content or their base name."""
    added = {name: each.after for name, each in work.changes.items() if each.before is None}
    by_content = {content: name for name, content in added.items()}
    by_base = {Path(name).name: name for name in added}
    return {
        name: new
        for name, each in work.changes.items()
        if each.after is None
        and (new := by_content.get(each.before) or by_base.get(Path(name).name))
    }
