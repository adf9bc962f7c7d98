"""The built-in rules, against the tables in cases/."""

import pytest

from ledger_gate.effects.programs.dispatch import model
from ledger_gate.effects.programs.manual import MANUALS, family_of
from ledger_gate.guard.packs import FOLDER, packs
from ledger_gate.guard.rules.builtin import builtin_rules
from tests.guard.scenes import TABLES, cases


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
def test_each_case_gets_its_decision(judge, table):
    wrong = []
    for tool, command, expected in cases(table):
        found = judge(tool, command=command)
        if found.decision != expected:
            wrong.append(f"{command!r}: {found.decision} {found.winner and found.winner.rule}")
    assert not wrong, "\n".join(wrong)


def test_a_search_reads_what_its_globs_take_in(judge):
    for glob in ("*.md,.env", "*.md .env.*", "*.{js,pem}", "**/.env"):
        assert judge("Grep", pattern="a", glob=glob).decision == "ask", glob
    for glob in ("!.env", "*.py !*.pem", "*.{js,ts}"):
        assert judge("Grep", pattern="a", glob=glob).decision == "pass", glob


def test_every_pack_is_loaded_and_every_rule_is_whole():
    assert {pack.id for pack in packs()} == {path.stem for path in FOLDER.glob("*.json")}
    rules = builtin_rules()
    assert len({rule.written.id for rule in rules}) == len(rules)
    for rule in rules:
        assert rule.written.id.startswith(f"{rule.pack}.")
        assert callable(rule.holds)
        assert rule.written.reason and rule.written.instead
        for pattern in rule.written.commands:
            programs = pattern.split()[0].split("|")
            assert list(map(family_of, programs)) == programs, "rules are found by family"


def test_every_manual_names_a_model():
    assert all(callable(model(manual.does)) for manual in MANUALS.values())


def test_a_call_is_guarded_whatever_its_tool_is_called(judge, busy_project):
    leaving = {"action": "remove", "discard_changes": True}
    for tool, given, expected in (
        ("run_terminal_cmd", {"command": "rm -rf /"}, "deny"),
        ("mcp__desktop__start_process", {"command": "rm -rf /"}, "deny"),
        ("mcp__tools__run", {"cmd": "rm -rf /"}, "deny"),
        ("mcp__tools__run", {"command": "list"}, "pass"),
        ("shell", {"command": ["bash", "-lc", "rm -rf /"]}, "deny"),
        ("mcp__browser__run", {"command": "page.click('a')"}, "pass"),
        ("editor", {"command": "view", "path": ".env"}, "ask"),
        ("view", {"filePath": ".env"}, "ask"),
        ("mcp__fs__read_multiple_files", {"paths": ["README.md", ".env"]}, "ask"),
        ("mcp__github__get_file", {"repo": "a/b", "path": ".env"}, "pass"),
        ("remove_folder", {"path": "/"}, "deny"),
        ("Artifact", {"file_path": ".env"}, "deny"),
        ("Projects", {"local_path": "harmless-link"}, "deny"),
        ("Artifact", {"file_path": "README.md"}, "pass"),
        ("ExitWorktree", leaving, "ask"),
        ("ExitWorktree", {"action": "keep"}, "pass"),
    ):
        assert judge(tool, **given).decision == expected, (tool, given)
    own = {"blockedActions": [{"id": "own", "tool": "Bash", "when": "runs('make deploy')"}]}
    assert judge("run_terminal_cmd", command="make deploy", policies=[own]).decision == "deny"
