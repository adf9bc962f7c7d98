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
MEGABYTE = 2**20
OVERSIZED = {
    "substitutions": "echo " + "$(" * 1000 + "ls" + ")" * 1000,
    "subshells": "( " * 1000 + "ls" + " )" * 1000,
    "conditions": "if true; then " * 1000 + "ls" + "; fi" * 1000,
    "defaults": "echo " + "${a:-" * 1000 + "}" * 1000,
    "wrappers": "sudo " * 1000 + "ls",
    "evals": "eval " * 1000 + "ls",
    "commands": "ls;" * (MEGABYTE // 3),
    "arguments": "rm " + "a " * (MEGABYTE // 2),
    "braces": "echo " + "{a,b}" * 40,
    "doubling": "a=xx;" + "a=$a$a;" * 60,
    "loops": "for a in {a..z}; do " * 8 + "ls" + "; done" * 8,
    "functions": "f0() { ls; };"
    + "".join(f"f{n + 1}() {{ f{n}; f{n}; }};" for n in range(20))
    + "f20",
}
