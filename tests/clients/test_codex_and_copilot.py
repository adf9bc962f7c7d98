"""The ways of Codex and Copilot CLI, from their payloads and transcripts."""

import json
import random
import tomllib
from unittest.mock import ANY

import pytest

from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import registry
from ledger_gate.clients.codex import toml_text
from ledger_gate.clients.payloads import UnreadablePayload
from ledger_gate.core.actions import Delegate, Mcp, ReadFiles, Shell, WriteFiles
from ledger_gate.core.events import Kind
from tests.support.home import write_files

pytestmark = pytest.mark.in_process
TIME = "2020-01-02T11:45:53.910Z"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def parse(client, kind=Kind.BEFORE_TOOL, **fields):
    payload = {"session_id": "s", "cwd": "/r", "hook_event_name": kind} | fields
    return registry.parse(json.dumps(payload).encode(), (kind,), wired_for=client)


def send(session, hook, **fields):
    payload = {"session_id": session.id, "cwd": str(session.project)} | fields
    return session.send("", payload, hook={"args": [hook]})


@pytest.fixture(autouse=True)
def _scratch_home(installed, monkeypatch):
    for name, value in installed.environment.items():
        monkeypatch.setenv(name, value)


MIXED = patch(
    *("*** Add File: a b.txt\r", "+*** Delete File: text", "  *** Delete File: /gone"),
    *("*** Update File: old.py", "*** Move to: src/new.py", "@@", "-x", "+y"),
)
MIXED_WRITES = WriteFiles(
    ("/r/a b.txt", "/r/src/new.py"), ("/gone", "/r/old.py"), is_patch=True, replaced=ANY
)


@pytest.mark.parametrize(
    ("client", "tool", "given", "name", "action"),
    [
        ("codex", "apply_patch", {"command": MIXED}, "Edit", MIXED_WRITES),
        ("copilot", "Edit", MIXED, "Edit", MIXED_WRITES),
        ("codex", "view_image", {"path": "a"}, "Read", ReadFiles(("/r/a",))),
        ("codex", "write_stdin", {"chars": "ls\n"}, "Bash", Shell("ls\n", in_background=True)),
        ("copilot", "write_bash", {"input": "ls{enter}"}, "Bash", Shell("ls\n", False, True)),
        ("copilot", "Grep", {"paths": ["a", "b"]}, "Grep", ReadFiles(("/r/a", "/r/b"))),
        (
            "codex",
            "collaborationspawn_agent",
            {"message": "Go", "agent_type": "worker"},
            "Agent",
            Delegate("Go", "", "worker"),
        ),
        ("codex", "mcp__my_db__drop", {}, "mcp__my-db__drop", Mcp("my-db", "drop", {})),
        ("copilot", "my-db-drop-it", {}, "mcp__my-db__drop-it", Mcp("my-db", "drop-it", {})),
        ("copilot", "some-one-get", {}, "mcp__some-one__get", Mcp("some-one", "get", {})),
    ],
)
def test_a_call_is_put_in_the_users_vocabulary(installed, client, tool, given, name, action):
    servers = {".codex/config.toml": '[mcp_servers.my-db]\ncommand = "db"\n'}
    write_files(
        installed.path, servers | {".copilot/mcp-config.json": {"mcpServers": {"my-db": {}}}}
    )
    event = parse(client, tool_name=tool, tool_input=given)
    assert (event.tool, event.action) == (name, action)


def test_a_patch_is_refused_rather_than_read_in_part():
    many = patch(*(f"*** Delete File: {number}" for number in range(1001)))
    with pytest.raises(UnreadablePayload):
        parse("codex", tool_name="apply_patch", tool_input={"command": many})


@pytest.mark.parametrize("tool", ["Edit", "Write"])
def test_a_rule_on_written_text_holds_for_every_client(installed, project, tool):
    rule = {"id": "marker", "tool": tool, "when": "content ~= 'FORBIDDEN'", "decision": "deny"}
    write_files(installed.config, {"policy.json": {"blockedActions": [rule]}})
    session = installed.session(project, LEDGER_GATE_MODE="off")
    text = patch("*** Update File: README.md", "-a", "*** Add File: b", "+FORBIDDEN")
    calls = [("codex", "apply_patch", {"command": text}), ("copilot", "Edit", text)]
    calls += [("copilot", "Write", {"path": "b", "file_text": "FORBIDDEN"})] * (tool == "Write")
    for client, name, given in calls:
        answer = send(
            session, f"require_ledger_consulted@{client}", tool_name=name, tool_input=given
        )
        assert answer.exit_code == 2 and "marker" in answer.stderr, (client, name)


def test_a_patch_through_codexs_shell_costs_one_call(installed, session):
    installed.configure(gate={"calls": 1})
    query = {"tool_name": "mcp__mot_ledger__query_ledger", "tool_input": {"query": "a"}}
    send(session, "mark_ledger_consulted@codex", **query)
    text = patch("*** Add File: a", "+x")
    shell = {"tool_name": "Bash", "tool_input": {"command": f"apply_patch <<'E'\n{text}\nE"}}
    inner = {"tool_name": "apply_patch", "tool_input": {"command": text}}
    calls = [shell, inner | {"parent_tool_use_id": "1"}, inner]
    answers = [send(session, "require_ledger_consulted@codex", **call) for call in calls]
    assert [answer.decision for answer in answers] == ["pass", "pass", "deny"]


@pytest.mark.parametrize(("code", "kind"), [(0, Kind.AFTER_TOOL), (3, Kind.TOOL_FAILED)])
def test_how_a_command_ended_is_found(tmp_path, code, kind):
    def row(call, exit_code):
        item = {"type": "CommandExecution", "id": call, "exit_code": exit_code}
        return json.dumps({"timestamp": TIME, "payload": {"type": "item_completed", "item": item}})

    (transcript := tmp_path / "t.jsonl").write_text(f'{row("c1", code)}\n{row("c2", 9)}\n{{"c1"')
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}
    text = f"<shellId: 0 completed with exit code 9>\n<shellId: 0 completed with exit code {code}>"
    for event in (
        parse("codex", Kind.AFTER_TOOL, **call, transcript_path=str(transcript)),
        parse("copilot", Kind.AFTER_TOOL, **call, tool_result={"text_result_for_llm": text}),
    ):
        assert (event.kind, event.result.exit_code) == (kind, code)
    for client in ("codex", "copilot"):
        assert parse(client, Kind.AFTER_TOOL, **call).result.exit_code is None


def test_copilots_subagent_belongs_to_its_parents_session_and_stops_once():
    child = {"session_id": "child", "agent_id": "child", "parent_agent_id": "s"}
    event = parse("copilot", Kind.STOP, **child)
    assert (event.session_id, event.agent_id, event.kind) == ("s", "child", Kind.MESSAGE_DONE)


STATEMENTS = [
    "# [mcp_servers.ours]\n",
    'text@ = """\n[mcp_servers.ours]\ncommand = "no"\n"""\n',
    "list@ = [\n  [1], # one\n  [2],\n]\n",
    "code@ = '''\nf() {\n}\n\"\"\"\n''' # shell\n",
    "\n",
    '[mcp_servers."other@"] # theirs\n',
    "[[many]]\n",
    "a@.b = 'é'\n",
]


def test_a_toml_table_comes_and_goes_and_leaves_every_other_byte():
    chance, table = random.Random(0), ("mcp_servers", "ours")
    for _ in range(200):
        picked = enumerate(chance.choices(STATEMENTS, k=chance.randrange(8)))
        text = "".join(each.replace("@", str(number)) for number, each in picked)
        text = text.replace("\n", chance.choice(["\n", "\r\n"]))
        edited = toml_text.with_values(text, table, {"command": "old", "args": []})
        edited = toml_text.with_values(
            edited, table, values := {"command": 'a "b"\\', "args": ["é"]}
        )
        expected = tomllib.loads(text)
        expected.setdefault("mcp_servers", {})["ours"] = values
        assert tomllib.loads(edited) == expected
        assert toml_text.with_tables_moved(edited, lambda at: None if at == table else at) == text


@pytest.mark.parametrize(
    ("settings", "problems"),
    [
        ('\ufeff// mine\n{"disableAllHooks": true, "disabledMcpServers": ["a", "mot-ledger"],}', 1),
        ('{/* "disableAllHooks": true */} // "disabledMcpServers": ["mot-ledger"]', 0),
    ],
)
def test_copilots_switches_count_unless_they_are_commented_out(tmp_path, settings, problems):
    servers = {"mcpServers": {"mot-ledger": {"command": "true"}}}
    write_files(tmp_path / ".copilot", {"settings.json": settings, "mcp-config.json": servers})
    wiring = registry.wiring("copilot", UserFolders(tmp_path))
    assert len([*wiring.obstacles()]) == problems
    assert len([*wiring.ledger_problems([tmp_path], "mot-ledger", "query_ledger")]) == problems
