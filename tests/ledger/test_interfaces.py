"""The command line and the MCP server, as installed."""

import asyncio
import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ListRootsResult, Root

from ledger_gate.base.errors import read_refusal
from ledger_gate.base.paths import python_of
from ledger_gate.core.citations import read_citations
from tests.support.home import git, make_project, wait_until, write_files
from tests.support.mcp import McpClient, ledger_server

MANY_FILES = {f"src/m{n}.py": f"def made_{n}(): pass\n" for n in range(60)}


def test_query_builds_the_index_and_gives_paths_from_the_root(installed, project):
    answer = installed.json("query", "InvoiceBuilder", cwd=project / "src")
    assert answer["citations"] == [
        {"path": "src/billing.py", "start_line": 1, "end_line": 3, "symbol": "InvoiceBuilder"}
    ]
    assert (
        installed.cli("query", "InvoiceBuilder", "--root", project).stdout == answer["text"] + "\n"
    )
    assert installed.json("index", "--root", project)["parsed"] == 0


def test_an_agent_s_command_is_held_to_its_project(installed, project, tmp_path):
    other = make_project(tmp_path / "other")
    command = ("query", "add_numbers", "--root", other)
    refused = installed.cli(*command, cwd=project, env={"CLAUDECODE": "1"}, check=False)
    assert refused.returncode == 1
    assert json.loads(refused.stdout)["error"]["code"] == "outside-roots"
    assert "src/app.py" in installed.cli(*command, cwd=project).stdout


def test_racing_first_queries_all_answer(installed, project):
    write_files(project, MANY_FILES)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: installed.json("query", "made_7", cwd=project), range(3)))
    assert all(
        answer["pending"] or answer["citations"][0]["path"] == "src/m7.py" for answer in answers
    )
    assert installed.json("index", cwd=project)["files"] == 63


def test_index_shows_progress_on_a_terminal(installed, project):
    write_files(project, MANY_FILES)
    ours, theirs = pty.openpty()
    environment = installed.environment | {"TERM": "xterm"}
    subprocess.run(
        [installed.command, "index"], cwd=project, env=environment, stderr=theirs, check=True
    )
    assert b"63/63" in os.read(ours, 65_536)
    os.close(ours)
    os.close(theirs)


def test_the_server_answers_in_plain_text_and_leaves_with_its_client(installed, project):
    git(project, "worktree", "add", "-q", "../worktree")
    write_files(project.parent, {"worktree/new.py": "def worktree_only(): pass\n"})
    with ledger_server(installed, project) as server:
        tools = server.request("tools/list")["tools"]
        assert [tool["name"] for tool in tools] == ["query_ledger", "orient_me", "suggest_personas"]
        assert all(tool["annotations"]["readOnlyHint"] for tool in tools)
        assert "structuredContent" not in server.call("query_ledger", query="add_numbers")
        answer = server.text("query_ledger", query="worktree_only", root="../worktree")
        assert answer.startswith(f"root: {project.parent}/worktree\n")
        assert read_citations(answer)[0].path == "new.py"
        assert read_citations(server.text("query_ledger", query="worktree_only")) == []
        assert "src/billing.py: InvoiceBuilder" in server.text("orient_me")
        assert "SQL" in server.text("suggest_personas", task="speed up this slow SQL query")
        for arguments, code, named in [
            ({}, "bad-arguments", "`query`"),
            ({"query": "a", "limit": "many"}, "bad-arguments", "limit"),
            ({"query": "a", "root": "nowhere"}, "not-found", "nowhere"),
        ]:
            result = server.call("query_ledger", **arguments)
            assert result["isError"]
            refusal = read_refusal(result["content"][0]["text"])
            assert refusal.code == code and named in str(refusal)
        server.process.stdin.close()
        assert server.process.wait(20) == 0


def test_guidance_is_written_once_and_checked(installed, project):
    file = project / "CLAUDE.md"
    own = b"\xef\xbb\xbf# Rules\r\n\r\nCaf\xe9."
    file.write_bytes(own)
    assert installed.cli("guidance", "--check", file, check=False).returncode == 1
    assert installed.json("guidance", "--write", file)["changed"]
    assert not installed.json("guidance", "--write", file)["changed"]
    written = file.read_bytes()
    assert written.startswith(own)
    assert installed.cli("guidance").stdout.replace("\n", "\r\n").encode() in written
    file.write_bytes(written.replace(b"first", b"last") + b"More.\r\n")
    assert installed.cli("guidance", "--check", file, check=False).returncode == 1
    installed.cli("guidance", "--write", file)
    installed.cli("guidance", "--check", file)
    assert file.read_bytes() == written + b"More.\r\n"
    file.write_bytes(written[:-20])
    assert "markers" in installed.cli("guidance", "--write", file, check=False).stderr
    assert file.read_bytes() == written[:-20]


def test_a_killed_build_leaves_no_worker_and_the_next_one_finishes(installed, project):
    body = "".join(f"def made_{n}(value):\n    return value + {n}\n" for n in range(1500))
    write_files(project, {f"src/m{n}.py": body for n in range(25)})
    command = [installed.command, "index"]
    with subprocess.Popen(command, cwd=project, env=installed.environment) as build:
        wait_until(lambda: build.poll() is not None or psutil.Process(build.pid).children())
        build.kill()
    wait_until(lambda: not installed.processes(" index"))
    assert installed.json("index", cwd=project)["files"] == 28


@pytest.mark.parametrize("protocol", ["2025-11-25", "2026-07-28"])
def test_a_folder_added_during_the_session_is_a_root_while_it_stays(installed, project, protocol):
    added = make_project(project.with_name("added 100%"))
    listed = [project, added]

    async def list_roots(_context):
        return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in listed])

    async def ask_twice():
        command, variables = str(installed.command), installed.environment
        server = StdioServerParameters(command=command, args=["mcp"], env=variables, cwd=project)
        mode = "legacy" if protocol < "2026" else protocol
        async with Client(server, mode=mode, list_roots_callback=list_roots) as client:
            question = "query_ledger", {"query": "add_numbers", "root": str(added)}
            before = await client.call_tool(*question)
            listed.remove(added)
            return before, await client.call_tool(*question)

    before, after = asyncio.run(ask_twice())
    assert read_citations(before.content[0].text)[0].path == "src/app.py"
    assert "outside-roots" in after.content[0].text


def test_an_answer_tells_of_a_degraded_gate_and_of_an_uninstall(installed, project, tmp_path):
    write_files(installed.state, {"faults/example": "0 something broke"})
    version = tmp_path / "version"
    version.symlink_to(installed.version_home)
    command = [python_of(version), "-m", "ledger_gate", "mcp"]
    with McpClient(command, project, installed.environment) as server:
        answer = server.text("query_ledger", query="add_numbers")
        version.unlink()
        (orphaned,) = server.call("query_ledger", query="add_numbers")["content"]
    assert "ledger-gate health`.\n```json cited" in answer
    assert "was uninstalled" in orphaned["text"]
