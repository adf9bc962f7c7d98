"""The command that runs a project's tests, as its own files show it. Nothing is run."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_PYTHON_MANAGERS = {"uv": "uv run --frozen python", "poetry": "poetry run python"}
_BY_FILE = {
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test --workspace",
    "mix.exs": "mix test",
    "pom.xml": "mvn test",
    "gradlew": "./gradlew test",
    ".rspec": "bundle exec rspec",
    "phpunit.xml": "vendor/bin/phpunit",
    "phpunit.xml.dist": "vendor/bin/phpunit",
}
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "requirements*.txt")
_PYTHON_TESTS = (
    "test_*.py",
    "*_test.py",
    "test*/test_*.py",
    "test*/*/test_*.py",
    "*/test*/test_*.py",
)


def find_test_commands(root: Path) -> list[str]:
    """One for each language that has tests. `make test` is the last resort: it may do much more."""
    found = [
        *_python(root),
        *_node(root),
        *(run for n, run in _BY_FILE.items() if (root / n).exists()),
    ]
    has_target = re.search(r"^test *:(?!=)", _text(root / "Makefile"), re.M)
    return list(dict.fromkeys(found)) or (["make test"] if has_target else [])


def _python(root: Path) -> Iterator[str]:
    settings = "".join(_text(path) for name in _PYTHON_SETTINGS for path in root.glob(name))
    tests = [path for pattern in _PYTHON_TESTS for path in root.glob(pattern)]
    if not tests and "pytest" not in settings:
        return
    environment = next((n for n in (".venv", "venv") if (root / n / "bin/python").exists()), "")
    if environment:  # `uv run` would also change the environment and the lock file
        python = f"{environment}/bin/python"
    else:
        locked = (tool for tool in _PYTHON_MANAGERS if (root / f"{tool}.lock").exists())
        python = next((_PYTHON_MANAGERS[tool] for tool in locked if shutil.which(tool)), "python3")
    sources = [_text(path) for path in tests[:20]]
    is_unittest = all("unittest" in text and "pytest" not in text for text in sources)
    if "pytest" in settings or not is_unittest:
        yield f"{python} -m pytest -q"
    elif (root / "manage.py").exists():
        yield f"{python} manage.py test"
    else:
        folder = os.path.relpath(tests[0].parent, root).partition("/")[0]
        is_found = folder == "." or (root / folder / "__init__.py").exists()
        yield f"{python} -m unittest" + ("" if is_found else f" discover {folder}")


def _node(root: Path) -> Iterator[str]:
    try:
        package = json.loads(_text(root / "package.json"))
        script = package.get("scripts", {}).get("test", "")
    except (ValueError, AttributeError):
        return
    manager = next(
        (run for lock, run in _PACKAGE_MANAGERS.items() if (root / lock).exists()), "npm"
    )
    if script and "no test specified" not in str(script):
        yield "bun run test" if manager == "bun" else f"{manager} test"
    elif (root / "pnpm-workspace.yaml").exists():
        yield "pnpm --recursive test"
    elif package.get("workspaces"):
        yield "npm test --workspaces --if-present"


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
