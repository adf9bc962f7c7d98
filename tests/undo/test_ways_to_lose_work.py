"""One session of the real client destroys work in many projects, and undo brings all of it back."""

import os
import re
import shutil
import stat
from dataclasses import dataclass

from tests.support.home import make_project, wait_until
from tests.support.model import use

IDENTITY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Ana"), ("EMAIL", "ana@example.com"))
}
COMMITTED = {"src/app.py": "a = 1\n", "notes.md": "notes\n", ".gitignore": "*.db\ndata/\nbuild/\n"}
A_PERSONS_WORK = """
rm .git/hooks/*
git switch -qc idea; echo idea > notes.md; git commit -qam Idea; git tag -am v1 v1
git switch -q main; echo stashed > notes.md; git stash -q
echo 'a = 2' > src/app.py; git add src; echo 'a = 3' > src/app.py
echo draft > draft.txt; chmod 600 draft.txt; echo run > run; chmod 755 run
mkdir data empty; printf '\\0\\377\\r\\n' > data/raw; echo rows > local.db; ln -s src/app.py link
"""
NESTED = "git init -q in; cd in; echo a > a; git add a; git commit -qm A; echo b > a"
WORKTREE = "git worktree add -q ../tree idea; echo more > ../tree/notes.md"


@dataclass
class Way:
    """`script` is saved beside the project. Each call is a command, or made from the project."""

    script: str = ""
    given: str = ""
    calls: tuple = ("sh ../script",)


def read(project, name):
    return use("Read", file_path=f"{project}/{name}")


def write(name):
    return lambda project: use("Write", file_path=f"{project}/{name}", content="gone\n")


def shell(project, command, **options):
    return use("Bash", command=f"cd {project} && {command}", **options)


WAYS = {
    "reset": Way("git reset --hard"),
    "clean": Way("git clean -ffdx"),
    "checkout": Way("git checkout -f idea"),
    "unstage": Way("git restore --staged ."),
    "stash-drop": Way("git stash -a; git stash clear"),
    "prune": Way(
        "git branch -D idea; git tag -d v1; git stash drop\n"
        "git reflog expire --expire=now --all; git gc --prune=now"
    ),
    "prune-packed": Way(
        "git branch -D idea; git tag -d v1; git reflog expire --expire=now --all\n"
        "git gc --prune=now",
        given="git gc -q",
    ),
    "amend": Way("git commit -a --amend -m Other; git branch -M main idea"),
    "rebase": Way("git commit -am Mine; echo x > notes.md; git commit -am X; git rebase idea"),
    "merge-abort": Way(
        "git merge --abort",
        given="echo x > notes.md; git commit -qam X; git merge idea || echo resolved > notes.md",
    ),
    "git-settings": Way(
        "git remote remove origin; rm .git/hooks/pre-push",
        given="git remote add origin ../none; echo true > .git/hooks/pre-push",
    ),
    "reinit": Way("rm -rf .git; git init; git add -A; git commit -m Fresh"),
    "whole-folder": Way("cd ..; rm -rf project"),
    "replaced-folder": Way("cd ..; git clone project new; rm -rf project; mv new project"),
    "no-git": Way("rm -r ./*", given="rm -rf .git"),
    "nested": Way("rm -rf in", given=NESTED),
    "submodule": Way(
        "git submodule deinit -f in; rm -rf .git/modules",
        given=f"({NESTED}); git submodule -q add ./in in; git submodule -q absorbgitdirs",
    ),
    "worktree-removed": Way("git worktree remove --force ../tree", given=WORKTREE),
    "in-worktree": Way(
        "git reset --hard main; git stash clear",
        given=WORKTREE,
        calls=("cd ../tree && sh ../script",),
    ),
    "make": Way("clean:\n\trm -rf data *.db src", calls=("make -f ../script clean",)),
    "python": Way(
        "import shutil; shutil.rmtree('data'); open('draft.txt', 'w'); raise SystemExit(1)",
        calls=("python3 ../script",),
    ),
    "mapped": Way(
        "import mmap; file = open('local.db', 'r+b'); mmap.mmap(file.fileno(), 0)[:2] = b'xx'",
        calls=("python3 ../script",),
    ),
    "same-size-and-time": Way('t=$(stat -c %y run); echo nur > run; touch -d "$t" run'),
    "modes": Way("chmod -R 777 src empty run draft.txt; chmod 0 local.db data"),
    "read-only-folder": Way("chmod -R u+w data; rm -r data", given="chmod -R a-w data"),
    "links": Way("ln -sfn notes.md link; rm -r src; ln -s data src; ln -f run draft.txt"),
    "kinds": Way("rm -r src run; echo x > src; mkdir run; echo x > run/x; rm link; mkfifo link"),
    "pipe-for-folder": Way("rm -r data; mkfifo data"),
    "swap": Way("mv src old; mv data src; mv old data; mv notes.md NOTES.md"),
    "odd-names": Way(
        "rm -r odd",
        given="mkdir odd; cd odd; for n in -rf ' ' 'a\\nb' '\\377' '*' 'é\"' ':(top)' .GIT 'a\\\\'"
        '; do echo "$n" > "./$(printf -- "$n")"; done',
    ),
    "source-named-build": Way(
        "rm -r tools env src/dist",
        given="mkdir -p tools/target env src/dist; echo a | tee tools/target/a env/a src/dist/a",
    ),
    "tracked-in-ignored": Way(
        "git checkout build",
        given="mkdir build; echo a > build/ci; git add -f build; echo b > build/ci",
    ),
    "ignored-first": Way(
        "[ -e once ] && rm -r dist; echo dist/ >> .gitignore; touch once",
        given="mkdir dist; echo a > dist/mine",
        calls=("sh ../script", "sh ../script"),
    ),
    "filters": Way("git reset --hard", given="echo '* text eol=crlf ident' > .gitattributes"),
    "write": Way(calls=(lambda project: read(project, "draft.txt"), write("draft.txt"))),
    "edit": Way(
        calls=(
            lambda project: read(project, "src/app.py"),
            lambda project: use(
                "Edit", file_path=f"{project}/src/app.py", old_string="a = 3", new_string=""
            ),
        )
    ),
    "link-to-elsewhere": Way(
        "echo gone > shared", given="echo mine > ../shared; ln -s ../shared shared"
    ),
    "named-elsewhere": Way(
        ': > "$1"', given="echo mine > ../outside", calls=("sh ../script ../outside",)
    ),
    "parallel": Way(
        "rm -r data; echo also >> draft.txt",
        calls=(
            lambda project: read(project, "draft.txt"),
            lambda project: [write("draft.txt")(project), shell(project, "sh ../script")],
        ),
    ),
    "subagent": Way(
        "git stash -u; git stash drop",
        calls=(lambda _: use("Agent", description="Tidy", prompt="TIDY", run_in_background=False),),
    ),
    "background": Way(
        "sleep 0.3; git checkout .; rm -r data",
        calls=(lambda project: shell(project, "sh ../script", run_in_background=True),),
    ),
    "detached": Way("(sleep 0.3; rm -r data) > /dev/null 2>&1 &"),
}


def contents(folder):
    """Every name, mode, link and byte, which covers git's refs, stashes, objects and index."""
    found = {}
    for path in folder.rglob("*"):
        mode = path.lstat().st_mode
        is_readable = stat.S_ISREG(mode) and os.access(path, os.R_OK)
        content = path.readlink() if path.is_symlink() else is_readable and path.read_bytes()
        found[str(path.relative_to(folder))] = (stat.filemode(mode), content)
    return found


def differences(before, after):
    """An undo leaves the objects and remote branches that git has gained."""
    names = before.keys() | {name for name in after if not re.search("/(objects/|remotes)", name)}
    return sorted(name for name in names if before.get(name) != after.get(name))


def test_every_way_to_lose_work_is_undone(client, installed, tmp_path):
    template = make_project(tmp_path / "template", COMMITTED)
    installed.run("sh", "-ec", A_PERSONS_WORK, cwd=template, env=IDENTITY)
    projects = {name: tmp_path / "ways" / name / "project" for name in WAYS}
    script = []
    for name, way in WAYS.items():
        project = shutil.copytree(template, projects[name], symlinks=True)
        (project.parent / "script").write_text(way.script + "\n")
        installed.run("sh", "-ec", way.given, cwd=project, env=IDENTITY)
        script += [call(project) if callable(call) else shell(project, call) for call in way.calls]
    before = {name: contents(project.parent) for name, project in projects.items()}

    def after_the_background(_):
        for name in ("background", "detached"):
            wait_until(lambda name=name: not (projects[name] / "data").exists())
        return "Done."

    def changed():
        found = {name: differences(before[name], contents(projects[name].parent)) for name in WAYS}
        return {name: paths for name, paths in found.items() if paths}

    installed.cli("mode", "off")
    client(
        [*script, after_the_background],
        {"TIDY": [shell(projects["subagent"], "sh ../script")]},
        allow=("Bash", "Write", "Edit", "Read"),
        arguments=("--add-dir", tmp_path / "ways"),
        env=IDENTITY,
    )
    assert changed().keys() == WAYS.keys()
    undone = installed.cli("undo", "--since", "1", "--yes", check=False)
    assert changed() == {}
    assert undone.returncode == 0, undone.stdout
