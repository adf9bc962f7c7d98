"""The claim check's tables, as first released, still hold a session's evidence and its turn."""

from pathlib import Path

import pytest

from tests.formats.test_formats import restore

pytestmark = pytest.mark.in_process


def test_a_stored_session_is_still_judged(installed, session):
    restore(Path(__file__).with_name("v2") / "claims.sql", installed.state / "ledger-gate.db")
    stop = {"session_id": "sample-session", "last_assistant_message": "All tests pass."}
    answer = session.fire("Stop", **stop)
    assert answer.decision == "pass"  # it was sent back in this turn already
    assert "test_sum" in answer.json["systemMessage"]
    assert "2 files" in answer.json["systemMessage"]
