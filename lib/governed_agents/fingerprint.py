"""One digest of a folder's files, which tells whether a run was made on the same code."""

import contextlib
import hashlib
import os
from pathlib import Path

from governed_agents.baseline import (
    MAX_TOTAL_BYTES,
    PROSE,
    Baseline,
    BaselineError,
    Contents,
    NotCompared,
    is_source,
    read_file,
)
from governed_agents.git import Git, GitError


def fingerprint(root: Path, git: Git, instead: Contents | None = None) -> str:
    """With `instead` in place of those files. Empty if it cannot be told.

    Prose and what git ignores are left out, and a commit does not change it.
    """
    try:
        staged, unstaged = _listing(root, git)
    except BaselineError:
        return ""
    ids, instead = dict(staged), instead or {}
    algorithm = "sha256" if len(next(iter(staged.values()), "")) == 64 else "sha1"
    deleted = (name for name in instead if not os.path.lexists(root / name))
    total = 0
    for name in filter(_counts, {*unstaged, *deleted, *(staged.keys() & instead.keys())}):
        with contextlib.suppress(NotCompared):
            content = instead[name] if name in instead else read_file(root / name)
            if (total := total + len(content or b"")) > MAX_TOTAL_BYTES:
                return ""
            ids[name] = "" if content is None else _blob_id(content, algorithm, staged.get(name))
    files = sorted((name, blob) for name, blob in ids.items() if blob and _counts(name))
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:32]


def _listing(root: Path, git: Git) -> tuple[dict[str, str], list[str]]:
    """The ids in git's index, and the files that have to be read."""
    staged, unstaged = {}, []
    with contextlib.suppress(GitError):
        listed = git.run(root, "ls-files", "-z", "-t", "-s", "-c", "-m", "-o", "--exclude-standard")
        for line in os.fsdecode(listed).split("\0")[:-1]:
            entry, _, name = line.partition("\t")
            if line[0] == "?":
                unstaged.append(line[2:])
            elif line[0] == "C":
                unstaged.append(name)
            else:
                staged[name] = entry.split()[2]
    return staged, unstaged if staged else Baseline(root, git=git).present_names()


def _blob_id(content: bytes, algorithm: str, staged: str | None) -> str:
    """Git may have stored it with other line ends."""
    ids = [
        hashlib.new(algorithm, b"blob %d\0%b" % (len(each), each)).hexdigest()
        for each in (content, content.replace(b"\r\n", b"\n"))
    ]
    return ids[ids[1] == staged]


def _counts(name: str) -> bool:
    return is_source(name) and not name.endswith(PROSE)
