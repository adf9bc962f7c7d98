"""What is recorded of a call's effects. Only the commands that are said to read are ever run."""

import os
import subprocess

import msgspec

from ledger_gate.clients.calls import tool_event
from ledger_gate.effects.analysis import analyse
from ledger_gate.effects.summary import summarize
from tests.guard.scenes import make_busy_project

READS = r"""
ls -la src | head -3
cd src && cat app.py 2>/dev/null; wc -l *.py
git status --short && git --no-pager log --oneline -3 && git -C . diff HEAD
git branch -a; git stash list
git branch --contains HEAD; git reflog -3; git config --list; base64 README.md
sed -n '1,2p;/def/p' src/app.py | sed 's/a/b/g' | sort | uniq -c
grep -rn add src | awk -F: '{print $1}'
find . -name '*.py' | xargs grep -l add
for f in src/*.py; do echo "$f"; LC_ALL=C tail -1 "$f"; done
if [ -f README.md ]; then cat README.md; fi
"""
MAY_WRITE_ANYTHING = r"""
./cat README.md
PATH=bin:$PATH; ls
GIT_EXTERNAL_DIFF=./tool git diff
git -c diff.external=./tool diff
git diff --output=a
git my-alias
git config a.b c
git reflog expire --all
gh api -X POST a
gh api a -f b=c
gh pr checkout 1
go env -w A=b
gofmt -l -w .
python3 -c 'print(1)'
npm test | tail
bash run.sh
source env.sh
ls $(./tool)
[[ -n $(./tool) ]]
echo $(( $(./tool) + 1 ))
case $(./tool) in a) ls;; esac
cat <(./tool)
find . -exec ./tool {} +
ls | xargs ./tool
sort $OPTIONS README.md
uniq README.md copy.md
sed 's/a/b/w out' README.md
sed -i.bak s/a/b/ README.md
awk '{print > "out"}' README.md
rg --pre ./tool a
echo a > "$OUT"
echo a >&$OUT
$TOOL
n=a; while true; do touch $n; n=b$n; done
echo 'unclosed
"""


def summary(cwd, tool="Bash", **given):
    return summarize(analyse(tool_event(tool, given, str(cwd))))


def test_what_is_said_to_only_read_changes_nothing(tmp_path):
    project = make_busy_project(tmp_path / "project")

    def files():
        return {p: p.is_file() and p.read_bytes() for p in project.rglob("*") if p.name != "index"}

    before = files()
    for command in READS.strip().splitlines():
        assert summary(project, command=command).only_reads, command
        subprocess.run(["bash", "-c", command], cwd=project, check=True, capture_output=True)
    assert files() == before


def test_in_doubt_a_command_may_write_anything(busy_project):
    found = {c: summary(busy_project, command=c) for c in MAY_WRITE_ANYTHING.strip().splitlines()}
    assert [c for c, each in found.items() if each.only_reads or not each.writes_unnamed] == []


def test_changes_are_named(busy_project):
    for command, written, deleted in (
        ("echo a > b; sed -i s/a/b/ README.md", ["b", "README.md"], []),
        ("cd src && mv app.py main.py", ["src/main.py"], ["src/app.py"]),
        ("rm harmless-link; mkdir -p new", ["new"], ["harmless-link"]),
        ("echo a >> harmless-link", [".env"], []),
        ("git branch -D unmerged && git commit -m a", [], []),
    ):
        found = summary(busy_project, command=command)
        assert [os.path.relpath(path, busy_project) for path in found.written] == written
        assert [os.path.relpath(path, busy_project) for path in found.deleted] == deleted
        assert not (found.only_reads or found.writes_unnamed), command
    assert summary(busy_project, command="rm -r do*").deleted == (f"{busy_project}/do*",)
    assert summary(busy_project, command="git -c a=b stash").rewrites_tree


def test_other_tools(busy_project):
    assert summary(busy_project, "Read", file_path="README.md").only_reads
    assert summary(busy_project, "Edit", file_path="a").written == (f"{busy_project}/a",)
    assert summary(busy_project, "Agent", prompt="Look").delegates
    assert summary(busy_project, "Grep", pattern="add").searches == "add"
    assert summary(busy_project, "Grep", pattern="add", path="src/app.py").searches is None
    assert summary(busy_project, "mcp__fs__read_file", path="a").writes_unnamed
    assert not summary(busy_project, "NewTool", command="ls").only_reads


def test_no_secret_is_recorded(busy_project):
    token = "ghp_" + "aB3dE6gH9" * 4
    for command in (f"grep -r {token} .", f"touch {token}", f"API_KEY={token[4:]}; rg $API_KEY"):
        assert token[4:].encode() not in msgspec.json.encode(summary(busy_project, command=command))
