"""What the console's forms and testers ask of the server."""

from tests.web.server import GOVERNANCE


def test_a_refused_field_is_named_and_explained_in_plain_words(admin):
    persona, rule = {"name": "A", "wrapperPrompt": "p"}, {"id": "a", "when": "runs('a')"}
    for route, body, field, cause in [
        ("routing-table", {"threshold": 85}, "threshold", "must be at most 1"),
        ("routing-table", {"minSamples": 1.5}, "minSamples", "must be a whole number"),
        ("routing-table", {"escalationModel": "haiku"}, "escalationModel", "is weaker than sonnet"),
        (
            "routing-table",
            {"buckets": {"sql": {"escalationModel": "haiku"}}},
            "buckets.sql.escalationModel",
            "is weaker than sonnet",
        ),
        ("personas", {"personas": [persona, persona]}, "personas[1].name", "another persona"),
        ("personas", {"personas": [persona | {"name": "a" * 81}]}, "personas[0].name", "80 char"),
        (
            "personas",
            {"personas": [persona | {"denyTools": ["a b"]}]},
            "personas[0].denyTools[0]",
            "must be a tool's name",
        ),
        ("policy", {"blockedActions": [rule, rule]}, "blockedActions[1].id", "already named 'a'"),
        ("replay/estimate", {"n": 0}, "n", "must be at least 1"),
        ("replay/estimate", {"models": []}, "models", "is required"),
    ]:
        problem = admin.post(f"{GOVERNANCE}/{route}", json=body).json()
        assert problem["field"] == field and cause in problem["cause"]


def test_any_persona_name_is_saved_and_the_tester_says_what_the_hook_says(
    admin, installed, session
):
    installed.configure(governance={"enabled": True}, gate={"mode": "off"})
    library = admin.get(f"{GOVERNANCE}/personas").json()
    for name in ("C++ Expert", "C# Expert", "数据库专家", "Эксперт"):
        added = {"name": name, "wrapperPrompt": "p", "triggers": {"keywords": ["zebrafish"]}}
        library["personas"].insert(0, added)
        library = admin.put(f"{GOVERNANCE}/personas", json=library).raise_for_status().json()
    assert ["id" in one for one in library["personas"][:4]] == [True, True, True, False]

    names = [one["name"] for one in library["personas"]]
    for task, suggested in (("run the tests", 0), ("count the zebrafish", 3)):
        tried = admin.post(f"{GOVERNANCE}/test-advice", json={"task": task}).json()["personas"]
        said = session.prompt(task).context or ""
        assert [one["name"] for one in tried] == [name for name in names if name in said]
        assert len(tried) == suggested


def test_a_replay_can_go_back_from_a_task_file_to_recorded_queries(
    admin, installed, session, project
):
    session.consult(query="where is main")
    (project / "tasks.txt").write_text("from a file")
    installed.cli("replay", "sample", "--tasks", "tasks.txt", cwd=project)
    for body, examples in (({}, ["from a file"]), ({"recorded": True}, ["where is main"])):
        assert admin.post(f"{GOVERNANCE}/replay/estimate", json=body).json()["examples"] == examples
