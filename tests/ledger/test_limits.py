import os
import random
import shlex
import sqlite3
import sys
from contextlib import closing

import pytest

from ledger_gate.base.errors import Refusal, UserError
from ledger_gate.ledger import access, api
from ledger_gate.ledger.access import Session
from ledger_gate.ledger.roots import open_root
from ledger_gate.ledger.scan import Scanner
from tests.support.home import git, make_project, write_files

SECRET = "needle_value = 1\n"


def test_unfit_files_are_neither_returned_nor_stored(found, home, project, tmp_path):
    write_files(tmp_path, {"outside/leak.py": SECRET})
    write_files(home.path, {".config/git/ignore": "personal.py\n"})
    names = ["built/a.py", "deep/local.py", "excluded.py", "personal.py", ".env", "keys/id_rsa"]
    write_files(
        project,
        dict.fromkeys([*names, "node_modules/p/i.js", "app.min.js", "env/lib/a.py"], SECRET),
    )
    write_files(
        project,
        {
            ".gitignore": "\ufeffbuilt/\r\n",
            "deep/.gitignore": "local.py\n",
            ".git/info/exclude": "excluded.py\n",
            "env/pyvenv.cfg": "",
            "binary.py": SECRET + "\0",
            "large.py": SECRET + "#\n" * 500_000,
            "bundle.js": "needle_value=1;" * 500,
            "nested/.git/info/exclude": "own.py\n",
            "nested/own.py": SECRET,
        },
    )
    (project / "link.py").symlink_to(tmp_path / "outside/leak.py")
    (project / "linked").symlink_to(tmp_path / "outside")
    os.mkfifo(project / "pipe.py")
    assert found("needle_value") == found('"needle_val"') == []
    assert not any(b"needl" in file.read_bytes() for file in home.cache.glob("indexes/*"))


def test_a_new_ignore_rule_takes_effect_at_once(found, project):
    write_files(project, {".gitignore": "nothing\n", "src/extra.py": SECRET})
    assert found("needle_value") == ["src/extra.py"]
    write_files(project, {".gitignore": "extra.py\n"})
    assert found("needle_value") == found("needle_value", project / "src") == []


def test_ignore_rules_agree_with_git(home, tmp_path):
    chance = random.Random(4)
    files = [
        f"{a}{b}{name}"
        for a in ("", "a/", "b/")
        for b in ("", "a/", "c/")
        for name in ("x.py", "y.js")
    ]
    project = make_project(tmp_path / "ignoring", {"keep": ""})
    write_files(project, dict.fromkeys(files, ""))
    patterns = shlex.split("* */ a a/ /a a/* a/** **/a a/**/x.py *.py /x.py b/* [xy].js c/**/ ** [")
    patterns += ["[[:alpha:]].py", "a[!x]", "***/c", "a\r\r", "A", "X.PY"]
    for turn in range(120):
        if turn == 100:
            git(project, "config", "core.ignoreCase", "true")
        rules = {
            f"{folder}.gitignore": "".join(
                chance.choice(["", "", "!"]) + pattern + "\n"
                for pattern in chance.sample(patterns, chance.randint(0, 3))
            )
            for folder in ("", "a/")
        }
        write_files(project, rules)
        ours = set(Scanner(open_root(project), 1000).scan()) - {"keep"}
        assert ours == set(git(project, "ls-files", "-o", "--exclude-standard").split()), rules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_folder_outside_git_and_files_as_windows_saves_them(ask, home, tmp_path, encoding):
    write_files(home.path, {".config/git/ignore": "personal.py\n"})
    plain = tmp_path / "plain"
    plain.mkdir()
    code = "def first():\r\n    # café\r\n    pass\r\n"
    files = {"A.PY": code, "local.py": code, "personal.py": code, ".gitignore": "local.py\r\n"}
    for name, text in files.items():
        (plain / name).write_bytes(text.encode(encoding))
    for query in ("first", '"    pass"'):
        assert [*map(str, ask(query, plain).citations)] == ["A.PY:1-3 first"]


def refused(code):
    return pytest.raises(Refusal, check=lambda refusal: refusal.code == code)


def test_a_home_folder_or_a_huge_tree_is_refused(ask, home):
    for folder in (home.path, "/"):
        with refused("home-folder"):
            ask("anything", folder)
    home.configure(ledger={"maxFiles": 2})
    with pytest.raises(UserError, match="more than 2 files"):
        ask("anything")
    assert not list(home.cache.glob("indexes/*"))


def test_a_repository_cannot_make_the_ledger_run_a_program(found, project, tmp_path):
    for key in ("core.fsmonitor", "filter.x.clean", "core.pager"):
        git(project, "config", key, f"touch {tmp_path}/ran")
    write_files(project, {".gitattributes": "* filter=x\n"})
    assert found("add_numbers")
    assert not (tmp_path / "ran").exists()


def test_an_agent_reads_only_its_project_its_worktrees_and_listed_roots(found, home, project):
    other = make_project(project.parent / "other")
    git(project, "worktree", "add", "-q", "../worktree")
    write_files(project.parent, {"claim/.git": f"gitdir: {project}/.git/worktrees/worktree"})
    write_files(project, {".gitignore": "private/\n", "private/a.py": SECRET})
    write_files(
        project, {".claude/settings.json": {"permissions": {"additionalDirectories": [str(other)]}}}
    )
    (project / "door").symlink_to(other)
    assert found("add_numbers", "../worktree", session=project) == ["src/app.py"]
    assert found("add_numbers", project, session=project.parent / "worktree") == ["src/app.py"]
    assert found("add_numbers", "src", session=project) == ["app.py"]
    outside = dict.fromkeys((other, "door", "../claim"), "outside-roots")
    ignored = dict.fromkeys(("private", ".git"), "ignored-folder")
    for root, code in (outside | ignored | {"..": "home-folder"}).items():
        with refused(code):
            found("add_numbers", root, session=project)
    with refused("outside-roots"):
        api.orient(str(other), session=str(project))
    home.configure(ledger={"roots": [str(other)]})
    assert found("add_numbers", other, session=project) == ["src/app.py"]


@pytest.mark.parametrize(
    "rule",
    [
        "Read(./src/billing.py)",
        "Read(src/**)",
        "Read(billing.*)",
        "Read(/src/bill*)",
        "Read(**/billing.py)",
        "Read(/{project}/src)",
        "Read(//**/billing.py)",
        "Read(~/link/src/*.py)",
        "Read(../project/src/billing.py)",
        "Read",
    ],
)
def test_a_read_rule_added_later_hides_the_file_from_an_agent(ask, found, home, project, rule):
    (home.path / "link").symlink_to(project)
    git(project, "worktree", "add", "-q", "../worktree")
    assert found("InvoiceBuilder", session=project) == ["src/billing.py"]
    denied = {"permissions": {"deny": [rule.format(project=project)]}}
    write_files(project, {".claude/settings.local.json": denied})
    for root in (project, "src", "../worktree"):
        for query in ("InvoiceBuilder", "total due of an invoice", '"total_due"'):
            assert "billing" not in ask(query, root, session=project).text
    for start in (project / "src", project.parent / "worktree"):
        assert found("InvoiceBuilder", start, session=start) == []
    assert "Invoice" not in api.orient(session=str(project))
    assert found("InvoiceBuilder") == ["src/billing.py"]


def test_a_read_rule_hides_the_file_that_it_names_whatever_the_name(home, project):
    chance = random.Random(7)
    pieces = [*"#!()é+^$.{}-aB", " x"]
    for _ in range(100):
        path = "".join(chance.choices(pieces, k=3)).lstrip("! ") + "d/a.py"
        rule = chance.choice(["", "./", "/", f"/{project}/"]) + chance.choice([path, path[:-5]])
        write_files(
            project, {".claude/settings.json": {"permissions": {"deny": [f"Read({rule})"]}}}
        )
        is_denied = Session(str(project)).denied_reads(open_root(project))
        assert is_denied(f"{project}/{path}"), rule
        assert not is_denied(f"{project}/src/app.py"), rule


def test_a_relative_rule_of_the_user_holds_in_every_root(found, home, project):
    other = make_project(project.with_name("other"))
    home.configure(ledger={"roots": [str(other)]})
    denied = {"permissions": {"deny": ["Read(./src/billing.py)"]}}
    write_files(project, {".claude/settings.json": denied})
    assert found("InvoiceBuilder", other, session=project) == ["src/billing.py"]
    write_files(home.path, {".claude/settings.json": denied})
    assert found("InvoiceBuilder", other, session=project) == []


@pytest.mark.parametrize("owner", ["user", "package"])
def test_relative_rules_hold_in_a_package_that_the_session_moved_to(
    found, home, project, monkeypatch, owner
):
    files = {"package/src/open.py": SECRET, "package/src/closed.py": SECRET}
    package = make_project(project.with_name("other"), files) / "package"
    monkeypatch.setattr(access, "working_folders", [str(package)])
    denied = {"permissions": {"deny": ["Read(./src/closed.py)"]}}
    write_files(home.path if owner == "user" else package, {".claude/settings.json": denied})
    assert found("needle_value", package, session=project) == ["src/open.py"]
    assert found("needle_value", package / "src", session=project) == ["open.py"]
    if owner == "user":
        assert found("needle_value", package.parent, session=package.parent) == [
            "package/src/open.py"
        ]


def test_a_session_that_moved_home_cannot_search_hidden_folders(found, home, project, monkeypatch):
    write_files(home.path, {".tool/settings.py": SECRET})
    monkeypatch.setattr(access, "working_folders", [str(home.path)])
    with refused("outside-roots"):
        found("needle_value", home.path / ".tool", session=project)


def test_an_answer_does_not_reveal_which_words_a_denied_file_has(ask, home, project):
    write_files(
        home.path, {".claude/settings.json": {"permissions": {"deny": ["Read(src/billing.py)"]}}}
    )
    present, absent = (
        ask(f"{word} numbers", session=project).text for word in ("invoice", "walrus")
    )
    assert present.replace("invoice", "walrus") == absent


def test_a_policy_rule_hides_a_file_from_everyone_until_it_is_removed(found, home, project):
    assert found("InvoiceBuilder") == ["src/billing.py"]
    rule = {"id": "no-billing", "tool": "Read", "when": "path ~= 'billing'", "decision": "deny"}
    write_files(home.config, {"policy.json": {"blockedActions": [rule | {"reason": "Private."}]}})
    assert found("InvoiceBuilder") == []
    write_files(project, {"src/billing.py": "class Edited: pass\n"})
    assert found("Edited") == []
    write_files(home.config, {"policy.json": {"blockedActions": []}})
    assert found("Edited") == ["src/billing.py"]


def test_a_large_build_leaves_one_segment_and_finds_everything(home, project, found):
    write_files(project, {f"m/f{n}.py": f"def handler_{n}(): pass\n" for n in range(1100)})
    root = open_root(project)
    home.run(sys.executable, "-m", "ledger_gate.ledger.build", project)
    with closing(sqlite3.connect(root.index_file)) as index:
        assert index.execute("SELECT count(DISTINCT segid) FROM search_idx").fetchone() == (1,)
    assert [found(f"handler_{n}") for n in (0, 1099)] == [["m/f0.py"], ["m/f1099.py"]]
