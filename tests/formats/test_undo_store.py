from pathlib import Path

import pytest

from tests.formats.test_formats import restore

pytestmark = pytest.mark.in_process


def test_the_first_undo_store_opens(installed):
    restore(Path(__file__).with_name("v2") / "undo.sql", installed.state / "undo/store.db")
    *_, undo, removal, edit = installed.json("changes")["changes"]
    assert (undo["kind"], removal["undone"], edit["files"]) == ("undo", True, ["notes.txt"])
    assert "-first\n+second" in installed.json("changes", edit["id"])["changes"][0]["diff"]
