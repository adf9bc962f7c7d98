import pytest

from ledger_gate.clients.calls import tool_event
from ledger_gate.effects.analysis import analyse
from ledger_gate.effects.searches import sought
from ledger_gate.experiment.outcomes import identifiers

WIDE = [
    "grep -rn InvoiceBuilder src",
    "cd src && egrep -R 'class InvoiceBuilder' . --include=*.py | head",
    r"rg -t py -e '\bInvoiceBuilder\b'",
    "/usr/bin/rg invoice_builder src/ README.md",
    "git -C . grep -n InvoiceBuilder -- '*.py'",
    "find . -name '*InvoiceBuilder*'",
    "find . -type f | xargs grep InvoiceBuilder",
    "git ls-files | xargs grep InvoiceBuilder",
    "grep InvoiceBuilder src/*.py",
    "bash -c 'timeout 5 fd InvoiceBuilder'",
]
NARROW = [
    "grep -n InvoiceBuilder src/billing.py",
    "grep -r InvoiceBuilder gone/billing.py",
    "rg InvoiceBuilder src/billing.py",
    "git log | grep InvoiceBuilder",
    "pytest | rg InvoiceBuilder",
    "echo 'grep -r InvoiceBuilder .'",
    "git commit -m 'find InvoiceBuilder'",
    "grep -r 'unclosed",
]


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def searched(tool, folder, **given):
    return sought(analyse(tool_event(tool, given, str(folder))))


def test_searches_made_through_bash(tmp_path):
    for command in WIDE:
        patterns = searched("Bash", tmp_path, command=command)
        assert identifiers(patterns or "") == {"invoicebuilder"}, command
    for command in NARROW:
        assert searched("Bash", tmp_path, command=command) is None, command


def test_the_clients_own_search_tools(tmp_path):
    (tmp_path / "v1.2").mkdir()
    for path, expected in (("", "Foo"), ("src", "Foo"), ("v1.2", "Foo"), ("src/app.py", None)):
        assert searched("Grep", tmp_path, pattern="Foo", path=path) == expected
