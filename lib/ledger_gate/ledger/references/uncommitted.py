"""What the files with uncommitted changes held at the last commit."""

import os

from governed_agents.git import GitError
from governed_agents.secrets import redact_file
from ledger_gate.base.errors import Refusal, UserError
from ledger_gate.base.git import pinned_git, run_git
from ledger_gate.base.projects import find_project
from ledger_gate.ledger import sources
from ledger_gate.ledger.file_kinds import suffix_of
from ledger_gate.ledger.references.codebase import Codebase
from ledger_gate.ledger.syntax.grammars import BY_SUFFIX
from ledger_gate.workspace.git_files import texts_in_head

_MAX_FILES = 300


def committed_texts(codebase: Codebase) -> dict[str, str | None]:
    """By path. A new file has None."""
    root = codebase.view.root
    if find_project(root) is None or run_git(root, "rev-parse", "--verify", "HEAD") is None:
        raise Refusal("not-found", f"{root} has no commit to compare with. Ask `impact of NAME`.")
    try:
        changed = _paths(root, "diff", "--name-only", "--no-renames", "--relative", "HEAD", "--")
        untracked = _paths(root, "ls-files", "--others", "--exclude-standard")
    except GitError as error:
        raise UserError(f"The uncommitted change cannot be read: {error}") from error
    # Nothing may tell git to ignore a virtual environment or `node_modules`.
    changed += (path for path in untracked if path in codebase.paths)
    paths = [one for one in changed if suffix_of(one) in BY_SUFFIX and codebase.view.may_read(one)]
    if len(paths) > _MAX_FILES:
        raise Refusal(
            "bad-arguments",
            f"{len(paths):,} source files have uncommitted changes, over the limit of "
            f"{_MAX_FILES}. Ask `impact of NAME`.",
        )
    real = os.path.realpath(root)
    held = texts_in_head([f"{real}/{path}" for path in paths])
    return {path: as_indexed(path, held.get(f"{real}/{path}")) for path in paths}


def as_indexed(path: str, data: bytes | None) -> str | None:
    """Earlier content as the index would have it, with secrets masked."""
    if data is None or len(data) > sources.MAX_FILE_BYTES:
        return None
    return redact_file(sources.text_of(data), path)


def _paths(root: str, command: str, *arguments: str) -> list[str]:
    listed = pinned_git().run(root, command, "-z", *arguments, timeout=10)
    return os.fsdecode(listed).split("\0")[:-1]
