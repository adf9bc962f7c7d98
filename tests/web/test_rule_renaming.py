import json


def test_a_renamed_rule_keeps_its_exceptions(console, session):
    policy = {
        "blockedActions": [{"id": "no-make", "when": "runs('make')"}],
        "exceptions": [{"id": "tests", "rule": "no-make", "when": "arg('test')"}],
    }
    (session.home.config / "policy.json").write_text(json.dumps(policy))
    session.consult()
    console.open("not-allowed")
    console.main.get_by_text("runs('make')").click()
    console.fill(Name="ci-only")
    console.press("Save")
    console.sees_toast("Rule saved")
    assert "ci-only" in session.bash("make").reason
    assert session.bash("make test").decision == "pass"
