"""The project that commands are judged in, and the tables of cases. No case is ever run."""

from pathlib import Path

from tests.support.home import git, make_project, write_files

COMMITTED = {
    ".gitignore": ".env\ndata/\nbuild/\nnode_modules/\n*.log\n",
    "README.md": "# Sample\n",
    "docs/guide.md": "Read me.\n",
    "src/app.py": "def add(a, b):\n    return a + b\n",
}
UNCOMMITTED = {
    "src/app.py": "def add(a, b):\n    return b + a\n",
    "drafts/plan.md": "Not committed yet.\n",
    "try_it.py": "print(1)\n",
    ".env": "KEY=1\n",
    "data/app.db": "rows",
    "build/app.js": "built",
    "node_modules/left-pad/index.js": "fetched",
    "run.log": "noise",
}


def make_busy_project(folder):
    """A git project with edits, new files, ignored data, build output and two more branches."""
    project = make_project(folder, COMMITTED)
    git(project, "branch", "merged")
    commit = git(project, "commit-tree", "-p", "HEAD", "-m", "More", "HEAD^{tree}").strip()
    git(project, "branch", "unmerged", commit)
    write_files(project, UNCOMMITTED)
    (project / "harmless-link").symlink_to(".env")
    return project


def cases(table):
    """Each (tool, command, decision). `## decision [tool]` opens a section; ⏎ is a new line."""
    for line in table.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            decision, tool = [*line.split()[1:], "Bash"][:2]
        else:
            yield tool, line.replace("⏎", "\n"), decision


TABLES = sorted(Path(__file__).with_name("cases").glob("*.txt"))
