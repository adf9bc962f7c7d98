import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ledger_gate.ledger.overlay import root_of_edit
from ledger_gate.projects import find_project
from tests.support.home import QUERY_TOOL, git, wait_until, write_files
from tests.support.model import use


def edit(session, file):
    tool_input = {"file_path": str(file)}
    return session.fire("PostToolUse", tool_name="Edit", tool_input=tool_input, tool_response={})


def is_idle(home):
    return not list(home.cache.glob("indexes/*.due")) and not home.processes("ledger.refresh")


@pytest.fixture
def outside_ledger():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts.append((body, self.headers["Authorization"], time.time()))
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status = [], 202
        server.url = f"http://127.0.0.1:{server.server_port}/api/admin/overlay/refresh"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_session_starts_with_guidance_and_a_warm_index(installed, session, project):
    started = session.fire("SessionStart", source="startup")
    assert started.context == installed.cli("guidance").stdout.strip()
    wait_until(lambda: is_idle(installed))
    assert installed.json("index", cwd=project)["parsed"] == 0
    assert not installed.session(project, LEDGER_GATE_MODE="off").fire("SessionStart").context
    assert not installed.session(installed.path).fire("SessionStart").context


def test_an_edit_refreshes_the_index_in_the_background(installed, session, project):
    installed.cli("index", cwd=project)
    write_files(project, {"src/new.py": "def brand_new(): pass\n"})
    assert edit(session, project / "src/new.py").exit_code == 0
    wait_until(lambda: is_idle(installed))
    report = installed.json("index", cwd=project)
    assert (report["files"], report["parsed"]) == (4, 0)


def test_posts_are_debounced_and_the_last_edit_is_kept(installed, session, project, outside_ledger):
    write_files(installed.path, {"token": "s3cret\n"})
    ledger = {"overlayUrl": outside_ledger.url, "overlayTokenFile": "~/token"}
    installed.configure(ledger=ledger | {"debounceSeconds": 4})
    edit(session, project / "first.py")
    wait_until(lambda: outside_ledger.posts)
    for name in ("second.py", "third.py", "last.py"):
        edit(session, project / name)
    wait_until(lambda: is_idle(installed))
    first, last = outside_ledger.posts
    assert first[:2] == ({"root": str(project), "file": f"{project}/first.py"}, "Bearer s3cret")
    assert last[0]["file"] == f"{project}/last.py"


def test_a_failing_outside_ledger_is_a_fault_and_no_block(
    installed, session, project, outside_ledger
):
    outside_ledger.status = 500
    installed.configure(ledger={"overlayUrl": outside_ledger.url})
    assert edit(session, project / "a.py").exit_code == 0
    wait_until(lambda: is_idle(installed))
    assert "answered 500" in (installed.state / "faults/overlay").read_text()


@pytest.mark.parametrize(
    ("file", "root"),
    [
        ("project/src/wt-helpers/a.py", "project"),
        ("project/.claude/worktrees/fix/a.py", "project/.claude/worktrees/fix"),
        ("ws-1/motmaster-api/src/a.py", "ws-1/motmaster-api"),
        ("wt-fix/src/a.py", "wt-fix"),
        ("loose/a.py", None),
    ],
)
def test_the_root_of_an_edit(home, project, file, root):
    path = str(project.parent / file)
    found = root_of_edit(path, find_project(path))
    assert (found and found.path) == (root and str(project.parent / root))


def test_the_brief_comes_once_for_each_transcript(installed, project):
    installed.configure(gate={"mode": "advisory", "brief": True})
    write_files(project, {".claude/settings.json": {"permissions": {"deny": ["Read(README.md)"]}}})
    session = installed.session(project)
    first = session.read()
    assert "src/billing.py: InvoiceBuilder" in first.context
    assert "README" not in first.context
    assert session.read().context == ""
    assert "InvoiceBuilder" in session.subagent().read().context


def test_the_ledger_follows_the_real_client_into_a_worktree(client, project):
    git(project, "worktree", "add", "-q", ".claude/worktrees/fix")
    write_files(project, {".claude/worktrees/fix/new.py": "def worktree_only(): pass\n"})
    ask = use(QUERY_TOOL, query="worktree_only")
    run = client([ask, use("Bash", command="cd .claude/worktrees/fix"), ask], allow=["Bash"])
    before, _, after = run.main.results
    assert run.main.saw("Consult the code ledger first")
    assert "new.py" not in before.text
    assert "new.py:1 function worktree_only" in after.text


def test_the_ledger_follows_the_client_s_own_worktrees(client, project):
    ask = use(QUERY_TOOL, query="add_numbers")
    helper = {"description": "Help", "prompt": "HELPER: go", "run_in_background": False}
    script = [
        ask,
        use("Agent", isolation="worktree", **helper),
        use("EnterWorktree", name="fix"),
        ask,
    ]
    run = client(script, {"HELPER": [ask]}, allow=["Agent", "EnterWorktree"])
    assert f"root: {project}/.claude/worktrees/" in run.subagents["HELPER"].results[0].text
    assert f"root: {project}/.claude/worktrees/fix\n" in run.main.results[-1].text


def test_read_rules_on_the_client_s_command_line_count(client, installed):
    settings = json.dumps({"permissions": {"deny": ["Read(./README.md)"]}})
    flags = ["--disallowedTools", "WebFetch,Read(./src/billing.py)", "--settings", settings]
    command = use("Bash", command="ledger-gate query InvoiceBuilder")
    run = client([use("mcp__mot-ledger__orient_me"), command], allow=["Bash"], arguments=flags)
    mapped, searched = run.main.results
    assert "(1 files)" in mapped.text
    assert '{"citations":[]}' in searched.text
