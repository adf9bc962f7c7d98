import json
import random

import msgspec
import pytest
import yaml

from ledger_gate.advice.fingerprint import fingerprint
from ledger_gate.advice.personas.library import Library, starters
from ledger_gate.advice.personas.triggers import Triggers, check_triggers, fired
from ledger_gate.config.snapshot import InvalidDocument
from tests.support.model import use

pytestmark = pytest.mark.in_process


def persona(name, **fields):
    return {"name": name, "wrapperPrompt": f"You are {name}."} | fields


def suggested(home, task):
    return home.json("personas", "suggest", task)["personas"]


def reasons(triggers, task):
    return [signal.why for signal in fired(msgspec.convert(triggers, Triggers), fingerprint(task))]


def test_each_starter_leads_on_its_own_kind_of_task(installed):
    tasks = {
        "Performance Tuner": "checkout is slow",
        "Legal / Compliance Expert": "can we ship this AGPL library",
        "Security Reviewer": "look for XSS in the profile",
        "Accessibility Auditor": "the modal traps keyboard focus",
        "SQL Optimiser": "optimise the slow query in reports.sql",
        "Test Writer": "add unit tests for the cart",
    }
    assert [one["name"] for one in installed.json("personas")["personas"]] == list(tasks)
    assert [suggested(installed, task)[0]["name"] for task in tasks.values()] == list(tasks)
    both = suggested(installed, "The SQL query behind the activity page is slow; optimise it")
    assert {one["name"] for one in both} == {"Performance Tuner", "SQL Optimiser"}
    assert suggested(installed, "show the author of the latest build") == []


@pytest.mark.parametrize(
    ("triggers", "fits", "why", "does_not_fit"),
    [
        ({"keywords": ["tax"]}, "Taxes are off", "matches tax", "call a taxi about syntax"),
        (
            {"keywords": ["invoic"]},
            "fix invoicing",
            "matches invoic",
            "fix it, don't touch invoices",
        ),
        ({"keywords": ["C++"]}, "port it to c++", "matches C++", "port it to c"),
        ({"keywords": ["go.mod"]}, "tidy Go.mod.", "matches go.mod", "tidy logo.mod or go.mode"),
        ({"keywords": ["drag and drop"]}, "Drag and drop it", "matches drag and drop", "drop it"),
        ({"keywords": ["請求"]}, "この請求書を直す", "matches 請求", "直す"),
        ({"keywords": ["cafe\u0301."]}, "fix the Café", "matches café", "fix the cafe"),
        ({"regex": r"pay-\d+"}, "see PAY-12", "matches its pattern", "see pay-day"),
        ({"categories": ["docs"]}, "update the readme", "docs task", "update the parser"),
        (
            {"fileGlobs": ["infra/**/*.tf"]},
            "fix /r/infra/a/b.tf",
            "touches infra/**/*.tf",
            "fix b.tf",
        ),
        ({"minBlastRadius": 4}, "refactor a.py", "blast radius 4", "fix a.py"),
    ],
)
def test_each_kind_of_trigger(triggers, fits, why, does_not_fit):
    assert (reasons(triggers, fits), reasons(triggers, does_not_fit)) == ([why], [])


@pytest.mark.parametrize(
    "task",
    [
        "why is this failing?",
        "handle the edge case where the list is empty",
        "ok run the tests and commit",
        "are the tests green?",
        "make the button blue",
        "use an optimistic update in the reducer",
        "git checkout the auth-refactor branch",
        "add .env to gitignore",
        "why?\n" + "".join(f"    at run (src/{name}.js:1:5)\n" for name in "abcdefghijklm"),
        'why?\n  File "/venv/site-packages/django/contrib/auth/views.py", line 2, in get',
    ],
)
def test_everyday_prompts_give_no_starter_a_firm_lead(task):
    for starter in msgspec.convert(starters(), Library).personas:
        assert all(signal.is_guess for signal in fired(starter.triggers, fingerprint(task)))


def test_any_trigger_is_refused_or_runs_and_a_keyword_finds_itself():
    chance = random.Random(3)
    pieces = [
        *"+#.,'/*[(\\- ",
        " and ",
        " With ",
        "the",
        "a.py",
        "Tax",
        "iOS",
        "2",
        "é",
        "慢",
        "://",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 4)))
        task = fingerprint(f"zork {text} zork b.py")
        for triggers in (Triggers((text,)), Triggers(regex=text), Triggers(file_globs=(text,))):
            try:
                check_triggers(triggers, "$")
            except InvalidDocument:
                continue
            assert fired(triggers, task) or not triggers.keywords, text


def test_the_model_is_pinned_or_routed_and_always_an_alias(installed, write_config):
    triggers = {"categories": ["docs"]}
    asleep = persona("Asleep", triggers=triggers, enabled=False)
    pinned = persona("A", triggers=triggers, recommendedModel="claude-opus-4-8")
    write_config(
        personas={"personas": [asleep, pinned, persona("B", triggers=triggers)]},
        routing_table={"buckets": {"docs": {"model": "haiku"}}},
    )
    found = suggested(installed, "update the readme")
    assert [one["recommendedModel"] for one in found] == ["opus", "haiku"]


def test_the_tool_scope_loses_what_the_policy_denies_outright(installed, write_config):
    rules = [
        {"id": "offline", "tool": "web*|mcp__mail__send"},
        {"id": "some", "tool": "Bash", "when": "cmd ~= 'deploy'"},
        {"id": "asks", "tool": "Read", "decision": "defer"},
    ]
    scope = {"allowTools": ["Read", "Bash", "WebFetch", "Edit"], "denyTools": ["Edit"]}
    write_config(
        policy={"blockedActions": rules},
        personas={"personas": [persona("A", triggers={"keywords": ["go"]}, **scope)]},
    )
    [found] = suggested(installed, "go")
    assert found["allowTools"] == ["Read", "Bash", "mcp__mot-ledger__query_ledger"]
    assert found["denyTools"] == ["Edit", "WebFetch", "WebSearch", "mcp__mail__send"]


@pytest.mark.parametrize(
    ("personas", "complaint"),
    [
        ([persona("A b"), persona("a B")], "personas[1].name: another persona has this name"),
        ([persona("A", id="a"), persona("B", id="a")], "personas[1].id: another persona has"),
        ([persona("A", id="../../up")], "personas[0].id"),
        ([persona("A", triggers={"regex": "("})], "personas[0].triggers.regex"),
        ([persona("A", triggers={"keywords": ["?!"]})], "holds no word"),
        ([persona("A", allowTools=["Read\nhooks: x"])], "personas[0].allowTools[0]"),
        ([persona("A", recommendedModel="gpt")], "'gpt' is no model"),
        ([persona("A", recommendedModel="opus.")], "'opus.' is no model"),
    ],
)
def test_a_bad_library_is_named_and_the_starters_hold(installed, write_config, personas, complaint):
    write_config(personas={"personas": personas})
    finished = installed.cli("personas")
    assert complaint in finished.stderr and "Performance Tuner" in finished.stdout


def test_a_name_in_any_script_needs_no_id(installed, write_config):
    names = ["数据库专家", "Эксперт SQL", "Аудитор SQL", "C++ Expert", "C# Expert"]
    write_config(personas={"personas": [persona(name) for name in names]})
    assert not installed.cli("personas", "export").stderr
    exported = {path.stem for path in (installed.path / ".claude/agents").iterdir()}
    assert len(exported) == len(names) and {"sql", "c-expert"} < exported


def test_export_follows_the_library_and_spares_the_users_files(installed, write_config):
    agents = installed.path / ".claude/agents"
    installed.cli("personas", "export")
    (agents / "copy.md").write_text((agents / "sql-optimiser.md").read_text())
    edited = (agents / "test-writer.md").read_text() + "My own rule.\n"
    (agents / "test-writer.md").write_text(edited)
    odd = persona("Odd", expertise='a: "b" --- #c\nhooks: d')
    write_config(personas={"personas": [odd, persona("Test Writer")]})

    finished = installed.cli("personas", "export", check=False)

    assert finished.returncode == 1 and "test-writer.md" in finished.stderr
    assert {path.stem for path in agents.iterdir()} == {"copy", "odd", "test-writer"}
    assert (agents / "test-writer.md").read_text() == edited
    header = yaml.safe_load((agents / "odd.md").read_text().split("---")[1])
    assert header == {"name": "odd", "description": 'Odd. a: "b" -- #c hooks: d', "model": "sonnet"}
    installed.cli("personas", "export", "--force")
    assert "My own rule" not in (agents / "test-writer.md").read_text()


def test_the_client_gets_advice_asks_for_personas_and_runs_an_exported_one(governed, client):
    governed.cli("personas", "export")
    task = "check the login form for XSS"
    delegate = use(
        "Agent",
        subagent_type="security-reviewer",
        description="Review",
        prompt="REVIEW it",
        run_in_background=False,
    )
    script = [use("mcp__mot-ledger__suggest_personas", task=task), delegate]

    run = client(script, {"REVIEW": ["Clean."]}, prompt=task, arguments=["--model", "haiku"])

    assert run.main.saw("Consider wrapping sub-agents: Security Reviewer")
    answer = json.loads(run.main.results[0].text)
    assert (answer["category"], answer["personas"][0]["persona"]) == (
        "security",
        "security-reviewer",
    )
    reviewer = run.subagents["REVIEW"]
    assert "haiku" in run.main.models[0] and "opus" in reviewer.models[0]
    assert reviewer.saw("You review code for flaws")
    assert "Read" in reviewer.tools and "Edit" not in reviewer.tools
