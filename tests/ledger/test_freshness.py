import os
import random
import shutil
import sqlite3
import sys
import time

import pytest

from ledger_gate.base.errors import UserError
from ledger_gate.ledger import api, scan
from ledger_gate.ledger.build import build
from ledger_gate.ledger.roots import open_root
from tests.support.home import git, wait_until, write_files


@pytest.fixture(autouse=True)
def trust_new_folders(monkeypatch):
    """Listings of folders this young are otherwise never reused, which would hide their faults."""
    monkeypatch.setattr(scan, "_SETTLED_NS", 15_000_000)


def test_an_edit_that_keeps_size_and_time_shows(ask, found, project):
    file = project / "src/app.py"
    assert found("add_numbers") == ["src/app.py"]
    before = file.stat()
    file.write_text("def sum_figures(a, b):\n    return a + b\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found("sum_figures") == ["src/app.py"]
    assert found("add_numbers") == []


def test_lines_are_right_even_where_stamps_never_change(ask, project, monkeypatch):
    monkeypatch.setattr(scan, "_SIGNATURE", lambda _status: (1, 1, 1, 1))
    assert ask("add_numbers").citations[0].start_line == 1
    write_files(project, {"src/app.py": "\n\ndef add_numbers():\n    pass\n"})
    assert ask("add_numbers").citations[0].start_line == 3


def test_emptied_renamed_and_deleted_code_is_not_cited(found, project):
    assert found("InvoiceBuilder") == ["src/billing.py"]
    git(project, "mv", "src", "lib")
    assert found("InvoiceBuilder") == ["lib/billing.py"]
    (project / "lib/billing.py").write_text("")
    assert found("InvoiceBuilder") == []
    shutil.rmtree(project / "lib")
    assert found("add_numbers") == []


def test_a_branch_switch_shows(found, project):
    git(project, "switch", "-qc", "feature")
    write_files(project, {"src/feature.py": "def only_on_branch(): pass\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Feature")
    assert found("only_on_branch") == ["src/feature.py"]
    git(project, "switch", "-q", "main")
    assert found("only_on_branch") == []


def test_answers_follow_any_run_of_changes(ask, project):
    chance, lines = random.Random(3), {}
    for _ in range(50):
        path = chance.choice(["a.py", "x/b.py", "x/y/c.py", "z/d.py"])
        if path in lines and chance.random() < 0.4:
            (project / path).unlink()
            del lines[path]
        else:
            lines[path] = chance.randint(1, 9)
            write_files(project, {path: "\n" * (lines[path] - 1) + "def moving_part(): pass\n"})
        for _ in range(chance.choice([1, 3])):  # the third finds the tree watched
            time.sleep(0.01)
            assert {one.path: one.start_line for one in ask("moving_part").citations} == lines


def edit_through_a_new_hard_link(home, project):
    os.link(project / "src/app.py", project.parent / "twin.py")
    (project.parent / "twin.py").write_text(FRESH)


def replace_the_folder_above(home, project):
    project.parent.rename(project.parent.with_name("old"))
    write_files(project, {"src/app.py": FRESH})


def save_by_renaming(home, project):
    write_files(project.parent, {"draft": FRESH})
    (project.parent / "draft").replace(project / "src/app.py")


FRESH = "def fresh_name(): pass\n"
QUIET_CHANGES = {
    "in place": lambda home, project: write_files(project, {"src/app.py": FRESH}),
    "a new folder": lambda home, project: write_files(project, {"src/a/b/new.py": FRESH}),
    "an ignore file": lambda home, project: write_files(project, {"src/.gitignore": "*.bak\n"}),
    "git's own ignores": lambda home, project: (home.config.parent / "git/ignore").unlink(),
    "a hard link": edit_through_a_new_hard_link,
    "the folder above": replace_the_folder_above,
    "a rename": save_by_renaming,
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
@pytest.mark.parametrize("change", QUIET_CHANGES)
def test_a_watched_tree_is_not_scanned_until_it_changes(change, found, home, project, monkeypatch):
    root = shutil.copytree(project, project.parent / "above/tree")
    write_files(root, {"src/.gitignore": "hidden.py\n", "src/hidden.py": FRESH, "skip.py": FRESH})
    write_files(home.config.parent, {"git/ignore": "skip.py\n"})
    looks, signature = [], scan._SIGNATURE
    monkeypatch.setattr(scan, "_SIGNATURE", lambda one: looks.append(one) or signature(one))

    def is_answered_without_a_scan():
        looks.clear()
        assert found("fresh_name", root) == []
        return not looks

    wait_until(is_answered_without_a_scan)
    QUIET_CHANGES[change](home, root)
    assert len(found("fresh_name", root)) == 1


@pytest.mark.parametrize("place", ["../beside", ".claude/worktrees/inside"])
def test_a_worktree_shares_the_index_and_adds_what_differs(found, home, project, place):
    write_files(project, {"logo.bin": "\0"})
    assert build(open_root(project)).parsed == 4
    git(project, "worktree", "add", "-q", place)
    worktree = (project / place).resolve()
    write_files(worktree, {"src/app.py": "def worktree_only(): pass\n", "logo.bin": "\0"})
    built = build(open_root(worktree))
    assert (built.parsed, built.reused) == (1, 2)
    assert len(list(home.cache.glob("indexes/*.sqlite"))) == 1
    assert found("worktree_only", worktree) == ["src/app.py"]
    assert found("add_numbers", worktree) == found("worktree_only") == []
    assert found("InvoiceBuilder") == found("InvoiceBuilder", worktree) == ["src/billing.py"]


def test_old_versions_and_removed_worktrees_leave_the_index(found, project):
    git(project, "worktree", "add", "-q", "../gone")
    write_files(project.parent, {"gone/extra.py": "x = 1\n"})
    found("x", project.parent / "gone")
    shutil.rmtree(project.parent / "gone")
    write_files(project, {"src/app.py": "y = 2\n"})
    found("y")
    database = sqlite3.connect(open_root(project).index_file)
    assert database.execute("SELECT count(*) FROM documents").fetchone() == (3,)
    database.execute("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
    database.close()


def test_not_indexed_yet_is_not_the_same_as_no_match(ask, project, monkeypatch):
    assert ask("add_numbers").pending == 0
    write_files(project, {f"new/m{n}.py": f"def fresh_{n}(): pass\n" for n in range(60)})
    monkeypatch.setattr(api, "_WAIT_SECONDS", 0)
    early = ask("fresh_7")
    assert (early.pending, early.citations) == (60, [])
    assert "Still indexing: 60 files" in early.text
    assert ask("add_numbers").citations
    wait_until(lambda: not ask("fresh_7").pending)
    assert ask("fresh_7").citations[0].path == "new/m7.py"


@pytest.mark.parametrize("damage", ["garbage", "truncated", "middle", "deleted", "no table"])
def test_a_damaged_index_rebuilds_itself(installed, project, damage):
    installed.cli("index", cwd=project)
    (file,) = installed.cache.glob("indexes/*.sqlite")
    data = file.read_bytes()
    if damage == "deleted":
        shutil.rmtree(installed.cache)
    elif damage == "no table":
        sqlite3.connect(file).executescript("DROP TABLE files").connection.close()
    else:
        middle = data[:20_000] + b"\xff" * (len(data) - 20_000)
        file.write_bytes(
            {"garbage": b"x" * 9000, "truncated": data[:30_000], "middle": middle}[damage]
        )
    assert installed.json("query", "InvoiceBuilder", cwd=project)["citations"]


def test_an_index_deleted_while_open_is_built_again(found, home, project):
    assert found("add_numbers")
    shutil.rmtree(home.cache)
    assert found("add_numbers")
    assert open_root(project).index_file.exists()


def test_an_unusable_cache_folder_is_named(ask, home):
    write_files(home.cache, {"indexes": "a file in the way"})
    with pytest.raises(UserError, match=r"indexes.*cannot be used"):
        ask("add_numbers")
