import json

import pytest

from ledger_gate.base.projects import find_project
from ledger_gate.ledger.overlay import root_of_edit
from tests.support.home import QUERY_TOOL, git, make_project, wait_until, write_files
from tests.support.model import use
from tests.support.server import LocalServer


def edit(session, file):
    tool_input = {"file_path": str(file)}
    return session.fire("PostToolUse", tool_name="Edit", tool_input=tool_input, tool_response={})


def is_idle(home):
    return not list(home.cache.glob("indexes/*.due")) and not home.processes("ledger.refresh")


class OutsideLedger(LocalServer):
    status = 202

    def respond(self, _request):
        return self.status, {}


@pytest.fixture
def outside_ledger():
    with OutsideLedger() as server:
        yield server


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
    wait_until(lambda: outside_ledger.requests)
    for name in ("second.py", "third.py", "last.py"):
        edit(session, project / name)
    wait_until(lambda: is_idle(installed))
    first, last = outside_ledger.requests
    assert first.json == {"root": str(project), "file": f"{project}/first.py"}
    assert first.headers["Authorization"] == "Bearer s3cret"
    assert last.json["file"] == f"{project}/last.py"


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
    found = root_of_edit(path, find_project(path), ".claude/worktrees")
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


def test_the_root_follows_a_session_that_moves_to_another_project(session, project):
    other = make_project(project.with_name("other"))
    nested = make_project(project / "vendor/nested")

    def root_from(cwd, **arguments):
        call = {"tool_name": QUERY_TOOL, "tool_input": {"query": "a", **arguments}}
        answer = session.fire("PreToolUse", cwd=str(cwd), **call)
        return answer.json.get("hookSpecificOutput", {}).get("updatedInput", {}).get("root")

    assert root_from(other / "src") == str(other)
    assert root_from(other, root="src") == f"{other}/src"
    assert root_from(other, root=str(project)) is None
    assert root_from(project / "src") is root_from(nested) is None


def test_the_ledger_follows_the_real_client_into_worktrees(client, project):
    git(project, "worktree", "add", "-q", ".claude/worktrees/own")
    write_files(project, {".claude/worktrees/own/new.py": "def worktree_only(): pass\n"})
    ask = use(QUERY_TOOL, query="worktree_only")
    helper = {"description": "Help", "prompt": "HELPER: go", "run_in_background": False}
    script = [
        ask,
        use("Bash", command="cd .claude/worktrees/own"),
        ask,
        use("Bash", command=f"cd {project}"),
        use("Agent", isolation="worktree", **helper),
        use("EnterWorktree", name="fix"),
        ask,
    ]
    run = client(script, {"HELPER": [ask]}, allow=["Bash", "Agent", "EnterWorktree"])
    before, _, after, *_, entered = run.main.results
    assert run.main.saw("Consult the code ledger first")
    assert "new.py" not in before.text
    assert "new.py:1 function worktree_only" in after.text
    assert f"root: {project}/.claude/worktrees/" in run.subagents["HELPER"].results[0].text
    assert f"root: {project}/.claude/worktrees/fix\n" in entered.text


def test_the_client_s_command_line_hides_files_and_adds_folders(client, installed, project):
    installed.configure(gate={"mode": "advisory", "brief": True})
    added, claimed = (make_project(project.with_name(name)) for name in ("added", "claimed"))
    own = {"permissions": {"additionalDirectories": [str(claimed)]}}
    write_files(project, {".claude/settings.local.json": own})
    settings = json.dumps({"permissions": {"deny": ["Read(./README.md)"]}})
    flags = ["--disallowedTools", "WebFetch,Read(./src/billing.py)", "--settings", settings]
    script = [
        use("Bash", command="true"),
        use("mcp__mot-ledger__orient_me"),
        use("Bash", command="ledger-gate query InvoiceBuilder"),
        use(QUERY_TOOL, query="add_numbers", root=str(added)),
        use("Bash", command=f"ledger-gate query add_numbers --root {added}"),
        use(QUERY_TOOL, query="add_numbers", root=str(claimed)),
    ]
    run = client(script, allow=["Bash"], arguments=[*flags, "--add-dir", "../added"])
    _, mapped, searched, by_tool, by_command, refused = run.main.results
    assert run.main.saw("src/app.py: add_numbers")
    assert not run.main.saw("src/billing.py: ")
    assert "src/app.py" in mapped.text
    assert "README" not in mapped.text
    assert '{"citations":[]}' in searched.text
    assert "src/app.py:1-2" in by_tool.text
    assert "src/app.py:1-2" in by_command.text
    assert "outside-roots" in refused.text
