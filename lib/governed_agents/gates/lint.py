"""The lint gate: the work adds no finding. Old debt is subtracted."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from governed_agents.files import expand
from governed_agents.gates.copies import copy_with
from governed_agents.gates.syntax import syntax_error
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status, blocked

_LINTERS = {
    "ruff": ("check", "--no-cache", "--no-fix", "--output-format=concise", "--force-exclude"),
    "flake8": (),
    "pylint": ("--errors-only", "--score=n", "--persistent=n"),
}
# Real bugs only. flake8 gets no project settings, because they can load the project's code.
_BUGS_ONLY = {"ruff": ("--select=F63,F7,F82",), "flake8": ("--select=F63,F7,F82", "--isolated")}
_FINDING = re.compile(r"^(?:\./)?([^\s:][^:\n]*)[:(]\d+(?:[:,]\d+)?\)?: *(.+)$", re.M)
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?ruff\.toml|\.flake8|\.?pylintrc|pyproject\.toml|setup\.cfg|tox\.ini"
    r"|\.eslintrc[.\w]*|eslint\.config\.\w+)$"
)
_SILENCED = re.compile(r"#\s*(?:(?:ruff|flake8):\s*noqa\s*$|pylint:\s*skip-file)", re.I | re.M)


@dataclass(frozen=True)
class _Linted:
    findings: Counter[tuple[str, str]]  # by file and message, without line numbers
    lines: dict[tuple[str, str], str]
    failed: bool
    fault: str
    tail: str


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
    baseline = work.baseline
    settings = [n for n in work.changes if _SETTINGS.search(n) and n not in work.required]
    if baseline and settings and work.contract.run_lint:
        with copy_with(work.root, work.originals(settings)) as copy:
            now = _lint(work, command, names, copy)
    else:
        now = _lint(work, command, names, work.root)
    if now.fault:
        return blocked("lint", now.fault, now.tail)
    if not now.failed:
        return CheckResult("lint", Status.PASSED)
    new = now.findings.copy()
    if baseline:
        with copy_with(work.root, work.originals(work.all_changes)) as copy:
            before = _lint(work, command, _before_moves(work, names), copy)
        if before.fault or (before.failed and not now.findings):
            reason = before.fault or "it failed before the work too, and its output cannot be read"
            return blocked("lint", reason, now.tail)
        moved = _moves(work)
        new -= Counter({(moved.get(f, f), text): n for (f, text), n in before.findings.items()})
    if not now.findings:
        return CheckResult("lint", Status.FAILED, ("the linter failed",), now.tail)
    if findings := tuple(now.lines[key] for key in new if key[0] not in work.by_others):
        return CheckResult("lint", Status.FAILED, findings)
    return CheckResult("lint", Status.PASSED, (f"{now.findings.total()} older findings remain",))


def _lint(work: Work, command: str | list[str], names: list[str] | None, folder: Path) -> _Linted:
    if names is not None:
        if not (paths := [f"./{name}" for name in names if (folder / name).exists()]):
            return _Linted(Counter(), {}, False, "", "")
        command = [*command, *paths]
    done = work.run(command, folder)
    found = list(_FINDING.finditer(done.output.replace(f"{folder}/", "")))
    keys = [(each[1], re.sub(r"\b\d+\b", "", each[2])) for each in found]
    fault = done.fault
    if done.exit_code and not found and (names is not None or done.exit_code in (126, 127)):
        fault = f"the linter could not run (exit code {done.exit_code})"
    lines = {key: each[0] for key, each in zip(keys, found, strict=True)}
    return _Linted(Counter(keys), lines, bool(done.exit_code), fault, done.tail)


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


def _before_moves(work: Work, names: list[str] | None) -> list[str] | None:
    return names and [*names, *(old for old, new in _moves(work).items() if new in names)]
