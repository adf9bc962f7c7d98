from ledger_gate.base.changes import Change, made


def test_the_first_backup_and_the_latest_two_are_kept(tmp_path):
    file, own = tmp_path / "settings[1].json", tmp_path / "settings[1].json.bak"
    own.write_text("mine")
    for number in range(6):
        with made([Change(file, b"%d" % number, b"%d" % (number + 1), is_users=True)]):
            pass
    assert sorted(each.read_text() for each in tmp_path.glob("*.bak")) == ["0", "4", "5", "mine"]
