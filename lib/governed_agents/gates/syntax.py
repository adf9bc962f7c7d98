"""The AST gate: required and changed Python files parse, as do required JSON, TOML and JS."""

import ast
import re
import sys
import warnings

from governed_agents.gates.formats import SUFFIXES, format_error
from governed_agents.gates.work import Work
from governed_agents.results import CheckResult, Status

_FIXTURE_FOLDERS = {"fixtures", "__fixtures__", "testdata", "templates"}


def is_fixture(name: str) -> bool:
    """Such a file may be broken on purpose, or not yet be code."""
    return not _FIXTURE_FOLDERS.isdisjoint(name.split("/"))


def check_syntax(work: Work) -> CheckResult | None:
    sources = {
        name: change.after
        for name, change in work.changes.items()
        if name.endswith(".py")
        and change.after
        and not is_fixture(name)
        and not syntax_error(change.before or b"")
    }
    sources |= {n: (work.root / n).read_bytes() for n in work.promised if n.endswith(".py")}
    others = [name for name in work.promised if name.endswith(SUFFIXES) and not is_fixture(name)]
    if not (sources or others) or not work.contract.check_syntax:
        return None
    errors = {name: syntax_error(source) for name, source in sources.items()}
    findings = tuple(f"{name}:{error}" for name, error in errors.items() if error)
    if findings and _parses_with_the_projects_python(work, [n for n in errors if errors[n]]):
        findings = ()
    findings += tuple(f"{name}: {error}" for name in others if (error := format_error(work, name)))
    return CheckResult("ast", Status.FAILED if findings else Status.PASSED, findings)


def parse_python(source: bytes) -> ast.Module:
    """Raises SyntaxError for whatever keeps it from being read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


def syntax_error(source: bytes) -> str:
    try:
        parse_python(source)
    except SyntaxError as error:
        return f"{error.lineno or 1}: {error.msg}"
    return ""


def _version_of_venv(work: Work) -> int:
    """The x of Python 3.x, or 0."""
    for folder in (work.root, *work.root.parents):
        for settings in (folder / ".venv/pyvenv.cfg", folder / "venv/pyvenv.cfg"):
            if settings.is_file():
                found = re.search(rb"(?m)^version\w* *= *3\.(\d+)", settings.read_bytes())
                return int(found[1]) if found else 0
    return 0


def _parses_with_the_projects_python(work: Work, names: list[str]) -> bool:
    """The project may use syntax that is newer than our own interpreter."""
    # The project's own interpreter is its content, and is not run. ruff knows every version.
    if (version := _version_of_venv(work)) > sys.version_info.minor and work.find_program("ruff"):
        options = ["--isolated", "--no-cache", "--select=F7", f"--target-version=py3{version}"]
        return work.run(["ruff", "check", *options, *(f"./{n}" for n in names)]).exit_code == 0
    script = "import ast, sys\nfor name in sys.argv[1:]: ast.parse(open(name, 'rb').read())"
    return work.run(["python3", "-I", "-S", "-c", script, *names]).exit_code == 0
