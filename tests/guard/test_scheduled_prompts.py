import pytest

from tests.support.home import write_files

pytestmark = pytest.mark.in_process


@pytest.mark.parametrize("prompt", ["Check acme.", "Check acme. " * 200])
def test_a_prompt_is_no_persons_for_as_long_as_it_is_scheduled(installed, session, project, prompt):
    installed.cli("enable")
    screen = {"id": "acme", "pattern": "acme"}
    write_files(installed.config, {"policy.json": {"blockedPrompts": [screen]}})
    session.fire("Stop", session_crons=[{"id": "1", "prompt": prompt[:1000]}])
    assert session.prompt(prompt).decision == "pass"
    assert session.prompt("Describe acme.").decision == "deny"
    assert installed.session(project).prompt(prompt).decision == "deny"
    session.fire("Stop", session_crons=[])
    assert session.prompt(prompt).decision == "deny"

    calls = {"CronCreate": prompt, "ScheduleWakeup": "Poll acme.", "WebFetch": "Describe acme."}
    for tool, text in calls.items():  # in a turn that never ends
        session.fire("PostToolUse", tool_name=tool, tool_input={"prompt": text}, tool_response={})
    assert [session.prompt(text).decision for text in calls.values()] == ["pass", "pass", "deny"]
