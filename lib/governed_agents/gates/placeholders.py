"""Required source files that say, and only say, that their work is still to do."""

import ast
import re

from governed_agents.gates.syntax import parse_python, syntax_error
from governed_agents.gates.work import Work

_MAX_BYTES = 20_000
_IMPORTS = (ast.Import, ast.ImportFrom)
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|sh)$")
_TO_DO = re.compile(rb"\b(?:TODO|FIXME|[Pp]laceholder|[Nn]ot (?:yet )?implemented)\b")


def placeholders(work: Work) -> list[str]:
    if work.contract.orders_a_stub:
        return []
    sources = (name for name in work.promised if _SOURCE.search(name))
    small = (name for name in sources if (work.root / name).stat().st_size <= _MAX_BYTES)
    return [name for name in small if _is_placeholder(name, (work.root / name).read_bytes())]


def _is_placeholder(name: str, source: bytes) -> bool:
    if name.endswith("__init__.py"):
        return False
    if all(line.lstrip().startswith((b"#", b"//")) for line in source.splitlines() if line.strip()):
        return bool(_TO_DO.search(source))
    if not name.endswith(".py") or b"NotImplementedError" not in source or syntax_error(source):
        return False
    # A class may be abstract on purpose, so only plain functions count.
    code = [node for node in _code(parse_python(source).body) if not isinstance(node, _IMPORTS)]
    return bool(code) and all(map(_only_raises, code))


def _code(body: list[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings."""
    return [n for n in body if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]


def _only_raises(node: ast.stmt) -> bool:
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    body = _code(getattr(node, "body", [])) if is_function else []
    return bool(body) and ast.unparse(body[0]).startswith("raise NotImplementedError")
