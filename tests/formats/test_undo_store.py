import shutil
from pathlib import Path

import pytest

from tests.formats.test_formats import restore

pytestmark = pytest.mark.in_process
V2 = Path(__file__).with_name("v2")


def test_the_first_undo_store_opens(installed):
    restore(V2 / "undo.sql", installed.state / "undo/store.db")
    *_, undo, removal, edit = installed.json("changes")["changes"]
    assert (undo["kind"], removal["undone"], edit["files"]) == ("undo", True, ["notes.txt"])
    assert "-first\n+second" in installed.json("changes", edit["id"])["changes"][0]["diff"]


def test_a_store_with_a_shared_and_a_passed_over_change_opens(installed):
    restore(V2 / "undo-shared.sql", installed.state / "undo/store.db")
    assert [c["kind"] for c in installed.json("changes", "--session", "first")["changes"]] == [
        "call",
        "shared",
    ]
    assert installed.json("undo", check=False)["changes"] == [1]  # only the plan


def test_a_record_in_the_reserve_joins_the_journal(installed):
    installed.state.mkdir(parents=True)
    shutil.copy(V2 / "journal.reserve", installed.state)
    assert [row["gate"] for row in installed.decisions("--tool", "Read")] == ["no-storage"]
