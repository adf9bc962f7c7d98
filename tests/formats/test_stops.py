"""Stopped calls and the report's counts, as first released, still read the same."""

from pathlib import Path

import pytest

from tests.formats.test_formats import restore

pytestmark = pytest.mark.in_process


def test_stored_stops_keep_their_answers(installed):
    restore(Path(__file__).with_name("v2") / "stops.sql", installed.state / "ledger-gate.db")
    report = installed.json("report", "--since", "2020-01-01")
    assert [stop["subject"] for stop in report["stopped"]] == ["terraform destroy"]
    assert report["gate"] == {"denials": 1, "turns": 1, "answers": 2, "answers_used": 1}
    asks = installed.decisions("--verdict", "ask")
    assert [row["answer"] for row in asks] == ["not-approved", "allowed-once"]
