"""A suite that cannot start for want of something that was never the worker's to supply."""

import os
import re
from pathlib import PurePosixPath

from governed_agents.gates.suite.trials import Trials
from governed_agents.gates.work import Work

_MISSING_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([^'\n]+)'")
_UNKNOWN_OPTION = re.compile(r"error: unrecognized arguments: -\S+")
_NO_SCRIPT = re.compile(r"no test specified|Missing script")
_MANIFESTS = ("requirements*.txt", "requirements/*.txt", "pyproject.toml", "package.json")


def setup_fault(trials: Trials) -> str:
    """Why the run says nothing about the work, if that is so."""
    work, scope, now = trials.work, trials.scope, trials.now
    only_loading_failed = all(os.path.isfile(work.root / test) for test in now.failed)
    if not work.changes or (now.passes and not only_loading_failed):
        return ""
    output = now.process.output
    is_about_tests = scope.mentions("tests") or scope.mentions("test")
    refusal = _UNKNOWN_OPTION.search(output) or (not is_about_tests and _NO_SCRIPT.search(output))
    if refusal and not trials.tampering.runner_files:
        return f"the command cannot run, and the work left its settings alone: {refusal[0]}"
    missing = {name.partition(".")[0] for name in _MISSING_MODULE.findall(output)}
    if not missing or any(_is_the_projects(work, name) for name in missing):
        return ""
    unlisted = missing - _declared(work, missing)
    if unlisted and (not work.delivered or any(map(scope.mentions, unlisted))):
        return ""
    if not any(_is_new_import(work, name) for name in unlisted):
        return f"the tests need {', '.join(sorted(missing))}, which is not installed"
    return ""


def lacks_new_import(trials: Trials) -> bool:
    """Whether the run misses a module that only the work asks for."""
    missing = _MISSING_MODULE.findall(trials.now.process.output)
    return any(_is_new_import(trials.work, name) for name in missing)


def _is_new_import(work: Work, module: str) -> bool:
    imports = re.compile(rf"\b(?:import|from|require)\W+{re.escape(module)}\b")
    return any(change.gains(imports) for change in work.changes.values())


def _is_the_projects(work: Work, module: str) -> bool:
    if not module or module.startswith("/"):  # a relative or an absolute path
        return True
    paths = (PurePosixPath(name) for name in (*work.contract.required_files, *work.changes))
    is_touched = any(module in (path.stem, *path.parts) for path in paths)
    return is_touched or any(os.path.exists(work.root / top / module) for top in ("", "src", "lib"))


def _declared(work: Work, modules: set[str]) -> set[str]:
    paths = (path for pattern in _MANIFESTS for path in work.root.glob(pattern) if path.is_file())
    text = "\n".join(path.read_text(errors="replace") for path in paths).lower()
    words = {word.replace("-", "_") for word in re.findall(r"[\w@/-]+", text)}
    return {module for module in modules if module.lower().replace("-", "_") in words}
