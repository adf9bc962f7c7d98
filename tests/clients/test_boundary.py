"""Only the adapters know a client's tools, events and variables."""

import ast
import re

import pytest

from ledger_gate.clients import calls
from ledger_gate.core.events import Kind
from tests.support.home import CHECKOUT

PACKAGE = CHECKOUT / "lib/ledger_gate"
TOOL = "|".join([*calls.known_tools(), *(kind.value for kind in Kind)])
EVENT = "|".join(kind.value for kind in Kind if kind is not Kind.STOP)
# Many tools are named by a plain word, so a sentence may hold one; a list or a query may not.
NAME = re.compile(
    rf"^(?:{TOOL})(?:[|, ]+(?:{TOOL}))*$|'(?:{TOOL})'|\b(?:{EVENT})\b|\bCLAUDE(?:CODE|_)|mcp__"
)
EXEMPT = {
    "core/events.py": "the stored names of events, and the variable that the preflight relays",
    "base/paths.py": "where our own code is installed",
    "advice/compose.py": "the heading of a prompt is the plain word Task",
    "config/tool_names.py": "the defaults of config.json, in the users' vocabulary",
    "effects/shell/state.py": "variables that a command may use to name a protected file",
}


def names_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    quoted_types = {
        item for node in nodes if isinstance(node, ast.Subscript) for item in ast.walk(node.slice)
    }
    imported = {node.name for node in nodes if isinstance(node, ast.alias | ast.ClassDef)}
    return [
        (node.lineno, node.value)
        for node in nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
        if NAME.search(node.value) and not (node in quoted_types and node.value in imported)
    ]


def test_no_client_is_named_outside_the_adapters():
    found = {
        name: names
        for path in PACKAGE.rglob("*.py")
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith("clients/")
        if name not in EXEMPT and (names := names_in(path.read_bytes()))
    }
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        'event.tool == "Bash"',
        'tools = "Edit|Write"',
        """rows("SELECT 1 FROM decisions WHERE tool = 'Shell'")""",
        'query = f"event = PreToolUse {rest}"',
        'os.environ["CLAUDE_PROJECT_DIR"]',
    ],
)
def test_a_name_is_found_however_it_is_used(source):
    assert names_in(source)
