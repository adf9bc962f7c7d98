"""One file must neither break the ledger nor bloat it."""

import os
import signal
import subprocess
import sys

import pytest

from ledger_gate.ledger import documents
from ledger_gate.ledger.roots import open_root
from tests.support.home import write_files
from tests.support.mcp import ledger_server

ENDLESS_GENERICS = "// zebra crossing\n" + "a<\n" * 80_000
NEIGHBOUR = {"A.java": "class Aardvark {}\n", "C.java": "class Capybara {}\n"}
PEAK_OF_INDEXING = """
import resource, subprocess, sys
command = [sys.executable, "-m", "ledger_gate.ledger.build", sys.argv[1]]
subprocess.run(command, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")


@on_linux
def test_a_file_that_exhausts_the_parser_is_indexed_as_text(home, project, ask, found):
    write_files(project, {**NEIGHBOUR, "B.java": ENDLESS_GENERICS})
    command = [sys.executable, "-c", PEAK_OF_INDEXING, project]
    assert int(subprocess.check_output(command, env=home.environment)) < 300
    assert found("zebra crossing") == ["B.java"]
    assert "class Aardvark" in ask("Aardvark").text
    assert ask("Aardvark").lane == ask("Capybara").lane == "symbol"


@on_linux
def test_the_server_does_not_grow_with_such_a_file(installed, project):
    with ledger_server(installed, project) as server:
        server.text("query_ledger", query="anything")
        write_files(project, {"B.java": ENDLESS_GENERICS})
        assert "B.java" in server.text("query_ledger", query="zebra crossing")
        with open(f"/proc/{server.process.pid}/status") as status:
            (peak,) = [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
    assert peak < 120 * 1024


def test_a_long_name_with_many_members_does_not_bloat_the_index(home, project, found):
    members = "".join(f"  func zebra{number}() {{}}\n" for number in range(3000))
    write_files(project, {"long.swift": f"class {'A' * 10_000} {{\n{members}}}\n"})
    assert found("zebra7") == ["long.swift"]
    index = open_root(project).index_file
    assert sum(file.stat().st_size for file in index.parent.iterdir()) < 3_000_000


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_worker_that_ends_costs_only_its_file(home, project, ask, monkeypatch, is_killed):
    real, own_pid = documents.outline, os.getpid()

    def outline(path, data):
        if path != "B.java":
            return real(path, data)
        if is_killed and os.getpid() != own_pid:
            os.kill(os.getpid(), signal.SIGKILL)
        raise KeyError(path)

    monkeypatch.setattr(documents, "outline", outline)
    write_files(project, {**NEIGHBOUR, "B.java": "class Zebra {}\n"})
    cited = [ask(name).citations[0] for name in ("Aardvark", "Zebra", "Capybara")]
    assert [one.symbol for one in cited] == ["Aardvark", "", "Capybara"]
    assert cited[1].path == "B.java"
    assert (home.state / "errors.log").exists() is not is_killed
