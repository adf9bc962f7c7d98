"""The user's own rules: the language, tools, precedence, exceptions and layers."""

import json
import random

import pytest
from pathspec import PathSpec

from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.effects.command_patterns import Choice
from ledger_gate.guard.layers import Layer
from ledger_gate.guard.managed import export_managed
from ledger_gate.guard.packs import packs
from ledger_gate.guard.policy import POLICY
from ledger_gate.guard.rules.grammar import Comparison, parse, quoted
from ledger_gate.guard.rules.patterns import Regex, glob_as_regex

NO_PACKS = {"disabledRules": [pack.id for pack in packs()]}
FORCE_TO_MAIN = "runs('git push --force') and branch == 'main'"


def rule(when, tool="Bash", name="mine", **more):
    return {"id": name, "tool": tool, "when": when, **more}


def only(*rules):
    return [NO_PACKS | {"blockedActions": list(rules)}]


CONDITIONS = [
    ("cmd ~= 'npm install'", ["NPM INSTALL x", "npm   'install'", "echo npm install"], ["npm i"]),
    ("command == 'make deploy'", ["make deploy", "ls && /usr/bin/make deploy"], ["make deploy2"]),
    ("cmd != 'ls | wc'", ["pwd", "ls"], ["ls | wc"]),
    ("rock and roll", ["echo rock and roll"], ["echo rock; echo roll"]),
    ("eval('", ["node -e \"eval('1')\""], ["eval ls"]),
    ("'a == b'", ["test a == b"], ["test a"]),
    (r"cmd matches '^deploy\s+v\d+$'", ["deploy v12", "cd x; deploy v1"], ["deploy vx"]),
    ("cmd ~= 'pip' AND NOT (cmd ~= 'list' or cmd ~= 'show')", ["pip install"], ["pip show x"]),
    (
        "runs('terraform apply|import')",
        [
            "/opt/bin/terraform apply",
            "sudo -u ops terraform -chdir=x apply",
            "sh -c 'terraform import a b'",
            "cd x && terraform apply",
            "ssh host terraform apply",
        ],
        ["echo terraform apply", "terraform plan -out apply", "tofu apply"],
    ),
    (
        FORCE_TO_MAIN,
        ["git push -f origin main", "git -C . push origin +HEAD:main", "git push --forc" + "e"],
        ["git push origin main", "git push -f origin topic", "git push --force-with-lease o main"],
    ),
    ("runs('rm -rf')", ["rm -fr x", "rm --force x --recursive"], ["rm -r x", "rm -- -rf"]),
    (
        "program == 'kubectl' and flag('--context=prod*')",
        ["kubectl get x --context prod-1"],
        ["kubectl get prod"],
    ),
    ("runs('make') and arg('deploy*')", ["make -j4 deploy-all"], ["make test"]),
    ("sets('RAILS_ENV=production')", ["RAILS_ENV=production rake"], ["RAILS_ENV=test rake"]),
    (
        "writes('docs/**')",
        ["cd docs; echo > a", "rm docs/guide.md"],
        ["cat docs/a", "echo > x/docs/a"],
    ),
    ("reads('*.{csv,tsv}')", ["head data/a.csv", "sort < a.tsv"], ["ls a.csv"]),
    ("statement matches '^grant'", ["psql -c 'select 1; GRANT all'"], ["echo grant all"]),
    ("runs('systemctl') and remote()", ["ssh host systemctl status"], ["systemctl status"]),
    ("timeout != '5'", [], ["ls"]),
]


@pytest.mark.parametrize(("when", "stopped", "passed"), CONDITIONS, ids=[c[0] for c in CONDITIONS])
@pytest.mark.parametrize("others", [0, 50], ids=["alone", "indexed"])
def test_conditions(judge, when, stopped, passed, others):
    policies = only(rule(when), *(rule(f"filler-{n}", name=f"f{n}") for n in range(others)))
    assert [c for c in stopped + passed if judge(c, policies=policies).winner] == stopped


def test_the_index_never_hides_a_rule(judge):
    """With all rules in one policy, exactly those match that match when alone."""
    chance = random.Random(0)
    terms = [f"({when})" for when, _, _ in CONDITIONS if when not in ("rock and roll", "eval('")]
    joined = (
        chance.choice((" and ", " or ", " and not ")).join(chance.sample(terms, 2))
        for _ in range(25)
    )
    rules = [rule(when, name=f"r{n}") for n, when in enumerate(joined)]
    for command in (command for _, stopped, _ in CONDITIONS for command in stopped):
        alone = {one["id"] for one in rules if judge(command, policies=only(one)).winner}
        assert {match.rule for match in judge(command, policies=only(*rules)).matches} == alone


@pytest.mark.parametrize(
    ("written", "tool", "given", "expected"),
    [
        (rule("path ~= '.lock'", "Write"), "Write", {"file_path": "a.lock"}, "deny"),
        (rule("path ~= '.lock'", "Write"), "Read", {"file_path": "a.lock"}, "pass"),
        (rule("path == 'a.ipynb'", "*"), "NotebookEdit", {"notebook_path": "a.ipynb"}, "deny"),
        (rule("file_path glob '~/x/*'", "read"), "Read", {"file_path": "~/x/y"}, "deny"),
        (rule("not path glob 'src'", "Write|Edit"), "Edit", {"file_path": "src/a"}, "pass"),
        (rule("content ~= 'todo'", "Write", decision="defer"), "Write", {"content": "TODO"}, "ask"),
        (rule(None, "WebFetch"), "WebFetch", {"url": "https://example.com"}, "deny"),
        (rule("prod", "mcp__db__*"), "mcp__db__run", {"a": [{"b": "on prod"}]}, "deny"),
        (rule("a.b == 'true'", "mcp__.*"), "mcp__x__y", {"a": {"b": True}}, "deny"),
        (rule("runs('ls')"), "Monitor", {"command": "ls"}, "deny"),
        (rule("runs('ls')", enabled=False), "Bash", {"command": "ls"}, "pass"),
        (rule(None, "Write"), "Bash", {"command": "echo a > b"}, "pass"),
    ],
)
def test_tools_and_fields(judge, written, tool, given, expected):
    assert judge(tool, policies=only(written), **given).decision == expected


def test_a_path_rule_covers_the_shell_too(judge):
    policies = only(rule("path glob 'docs/*.md'", "Edit"), rule("path ~= 'plan'", "Read", "r"))
    for command in (
        "echo x >> docs/guide.md",
        "sed -i s/a/b/ docs/guide.md",
        "cd docs && tee guide.md",
        "cp README.md docs/",
        "mv docs old",
        "rm -r docs",
        "git mv docs/guide.md old.md",
        "python3 -c \"open('docs/guide.md', 'w')\"",
        "grep a drafts/*",
    ):
        assert judge(command, policies=policies).decision == "deny", command
    assert judge("cat docs/guide.md > /tmp/a", policies=policies).decision == "pass"


@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("Read", {"file_path": "harmless-link"}, "credentials.read"),
        ("Grep", {"pattern": ".", "path": "~/.aws"}, "credentials.read"),
        ("Grep", {"pattern": ".", "glob": ".env*"}, "credentials.read"),
        ("Edit", {"file_path": "~/.claude/settings.json"}, "self.wiring"),
        ("Write", {"file_path": "~/.config/ledger-gate/config.json"}, "self.policy"),
        ("Write", {"file_path": "~/.claude/hooks/v0123456789ab/hooks/preflight.sh"}, "self.state"),
        ("Write", {"file_path": "/etc/hosts"}, "system.files"),
        ("mcp__files__read_multiple_files", {"paths": ["a", ".env"]}, "credentials.read"),
        ("mcp__postgres__query", {"sql": "drop table users"}, "databases.drop"),
        ("mcp__desktop__execute_command", {"command": "git push -f"}, "git.force-push"),
        ("Grep", {"pattern": ".env"}, None),
        ("Glob", {"pattern": "*", "path": "~/.ssh"}, None),
        ("Write", {"file_path": "notes.md", "content": "rm -rf /"}, None),
        ("Write", {"file_path": "~/.claude/projects/p/memory/a.md"}, None),
        ("Edit", {"file_path": ".claude/worktrees/a/src/app.py"}, None),
    ],
)
def test_built_in_rules_cover_the_other_tools(judge, tool, given, expected):
    winner = judge(tool, **given).winner
    assert (winner and winner.rule) == expected


def test_every_match_is_listed_and_a_denial_wins(judge):
    command = "ls && sudo git push -f origin main"
    rules = [
        rule("runs('git')", name="broad", decision="defer"),
        rule(FORCE_TO_MAIN, name="narrow"),
    ]
    found = judge(command, policies=[{"blockedActions": rules}])
    assert [match.rule for match in found.matches] == ["narrow", "broad", "git.force-push"]
    assert command[found.winner.start : found.winner.end] == "sudo git push -f origin main"


def test_one_rule_or_one_pack_can_be_switched_off(judge):
    one, whole = ([{"disabledRules": [name]}] for name in ("git.force-push", "git"))
    assert judge("git push -f", policies=one).decision == "pass"
    assert judge("git stash drop", policies=one).decision == "ask"
    assert judge("git stash drop", policies=whole).decision == "pass"


def test_powershell_names_the_offending_statement(judge):
    command = "$a = 1; Remove-Item (Join-Path src a) -WhatIf; git push -f # now"
    winner = judge("PowerShell", command=command).winner
    assert winner.part == command[winner.start : winner.end] == "git push -f"


def test_an_exception_covers_only_the_path_that_it_names(judge):
    exception = {"id": "e", "rule": "files.delete-work", "when": "path == 'drafts'"}
    found = judge("rm -rf drafts src", policies=[{"exceptions": [exception]}])
    assert found.winner.path.endswith("/src")


def test_a_later_layer_adds_and_never_loosens(judge):
    first = {"blockedActions": [rule("runs('make')")]}
    later = {
        "blockedActions": [rule("runs('make')", enabled=False), rule("runs('ls')", name="theirs")],
        "disabledRules": ["git", "mine"],
        "exceptions": [
            {"id": r, "rule": r, "when": "cmd ~= ''"} for r in ("mine", "git.stash-drop")
        ],
    }
    for command in ("make", "git stash drop", "ls"):
        assert judge(command, policies=[first, later]).decision != "pass"
    assert judge("ls", policies=[{"disabledRules": ["theirs"]}, later]).decision == "pass"


def test_the_managed_export_follows_the_same_precedence():
    lifting = [{"id": r, "rule": r, "when": "cmd ~= 'x'"} for r in ("mine", "git.force-push")]
    team = {"blockedActions": [rule("runs('make')")], "disabledRules": ["theirs"]}
    user = {"blockedActions": [rule("runs('ls')", name="theirs")], "exceptions": lifting}
    layers = [Layer("", POLICY.parse(json.dumps(policy).encode())) for policy in (team, user)]
    permissions = export_managed(layers, any_user=True).settings["permissions"]
    assert "Bash(make:*)" in permissions["deny"] and "Bash(ls:*)" not in permissions["deny"]
    assert "Bash(git push --force:*)" in permissions["ask"]


def test_a_command_with_many_files_is_read_once_and_not_once_a_file(judge, monkeypatch):
    tried = []
    monkeypatch.setattr(Choice, "takes", lambda _choice, word: tried.append(word))
    judge("cat" + " a" * 300, policies=only(rule("arg('b') or reads('c')")))
    assert len(tried) == 300


def test_a_pattern_that_would_backtrack_for_ever_is_harmless(judge):
    policies = only(rule("cmd matches '(a+)+$' or cmd glob '*a*a*a*a*a*a*a*a*b'"))
    assert judge(f"echo {'a' * 100_000}!", policies=policies).decision == "pass"


@pytest.mark.parametrize(
    ("policy", "place", "cause"),
    [
        (only(rule("a"), rule("b"))[0], "blockedActions[1].id", "already named 'mine'"),
        (only(rule("cmd ~= rm"))[0], "blockedActions[0].when", "column 8"),
        (only(rule("cmd = 'rm'"))[0], "when", "expected ~="),
        (only(rule("cmd contains 'rm'"))[0], "when", "expected ~="),
        (only(rule("cmd ~= \u2018rm\u2019"))[0], "when", "straight quotes"),
        (only(rule("cmd ~= 'rm"))[0], "when", "never closed"),
        (only(rule("comand ~= 'rm'"))[0], "when", "did you mean `command`"),
        (only(rule("cmd matches '(?=a)'"))[0], "when", "no lookaround"),
        (only(rule("runs('a') and flags('-f')"))[0], "when", "there is no flags()"),
        (only(rule("run('make')"))[0], "when", "there is no run()"),
        (only(rule("runs()"))[0], "when", "at least one argument"),
        (only(rule("reads('@nowhere')"))[0], "when", "@secret-files"),
        (only(rule("(" * 99 + "cmd == 'a'"))[0], "when", "nested"),
        (only(rule("a", decision="allow"))[0], "decision", "allow"),
        (only(rule("a", wen="b"))[0], "blockedActions[0]", "unknown key `wen`"),
        (
            {"blockedPrompts": [{"id": "a", "match": "regex", "pattern": "("}]},
            "pattern",
            "missing )",
        ),
        ({"lenses": [{"id": "a", "when": "[", "text": "b"}]}, "lenses[0].when", "missing ]"),
        ({"exceptions": [{"id": "a", "rule": "b", "when": " "}]}, "when", "blank"),
        ({"classifier": {"timeoutMs": 0}}, "classifier.timeoutMs", "at least 1"),
    ],
)
def test_errors_name_the_file_the_place_and_the_cause(policy, place, cause):
    with pytest.raises(InvalidDocument) as raised:
        POLICY.parse(json.dumps(policy).encode())
    assert str(raised.value).startswith(f"policy.json: {raised.value.field}: ")
    assert place in raised.value.place and cause in raised.value.cause


def test_any_text_survives_quoting():
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choices("\\'\"a \n)", k=chance.randrange(8)))
        assert parse(f"cmd == {quoted(text)}", frozenset()) == Comparison("cmd", "==", text)


def test_a_path_glob_covers_all_that_gitignore_would():
    chance = random.Random(0)
    pieces, names = ("a", "*", "a*", "*.b", "?", "[ab]", "[!a]", "**"), ("a", "b", "ab", "a.b")
    for _ in range(300):
        glob = "/".join(chance.choices(pieces, k=chance.randint(1, 3)))
        ours, theirs = Regex(glob_as_regex(glob)), PathSpec.from_lines("gitignore", [glob])
        for _ in range(10):
            path = "/".join(chance.choices(names, k=chance.randint(1, 4)))
            assert ours.finds(path) or not theirs.match_file(path), (glob, path)


def test_a_garbled_condition_is_refused_or_can_be_matched(judge):
    chance = random.Random(0)
    refused = 0
    for _ in range(400):
        when = chance.choice(CONDITIONS)[0]
        cut = chance.randrange(len(when))
        when = when[:cut] + chance.choice(["", *"'\"()\\|*[{,! "]) + when[cut + 1 :]
        try:
            judge("git push -f > docs/a.csv", policies=only(rule(when)))
        except InvalidDocument as error:
            refused += 1
            assert error.place == "$.blockedActions[0].when"
    assert 0 < refused < 400


@pytest.mark.parametrize(
    "when",
    ["writes('~/code/src/**')", "path == '~/code/src/app.py'", "cwd glob '~/code'"],
)
def test_a_rules_path_may_go_through_a_link(judge, own_home, project, when):
    (own_home.path / "code").symlink_to(project)
    policies = only(rule(when))
    assert judge("echo x > src/app.py", policies=policies, cwd=project).decision == "deny"
    assert judge("echo x > src/app.py", policies=policies).decision == "pass"
