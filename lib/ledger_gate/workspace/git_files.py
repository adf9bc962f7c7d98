"""What the files in a git folder mean, where comparing their bytes would mislead."""

import io
import os
import re

from governed_agents.git import GitError
from ledger_gate.base.git import pinned_git, run_git
from ledger_gate.base.paths import state_folder
from ledger_gate.base.projects import Repos
from ledger_gate.workspace import contents, known, scope
from ledger_gate.workspace.store import Store
from ledger_gate.workspace.versions import Edit, Version

_MOST_ASKED_BY_NAME, _SECONDS = 500, 2
_FETCHED = re.compile(r"/(?:FETCH_HEAD$|refs/remotes(?:/|$)|objects/(?:\w\w|pack)$)")


def only_grows(path: str) -> bool:
    """Later commits may need an object, and an undo takes back no push or fetch."""
    return bool(
        scope.repository_of_object(path) or (scope.is_in_git(path) and _FETCHED.search(path))
    )


def is_side_file(name: str) -> bool:
    """By its name inside the git folder: a file that people do not think of."""
    is_log = name.startswith("logs/") and name != "logs/refs/stash"
    return is_log or name.startswith("objects/") or bool(re.fullmatch(r"[A-Z_]+(?<!^HEAD)", name))


def is_index(path: str) -> bool:
    return path.endswith("/index") and scope.is_in_git(path)


def is_chmod(edit: Edit) -> bool:
    return bool(edit.before and edit.after and edit.before.mode != edit.after.mode)


def earlier_heads(store: Store, edits: list[Edit]) -> list[str]:
    """The commits that were checked out before these edits."""
    logs = (edit.before for edit in edits if edit.path.endswith("/logs/HEAD"))
    words = (lines[-1].split()[1:2] for log in logs if (lines := lines_of(store, log)))
    return [word.decode() for found in words for word in found if word.isalnum()]


def is_housekeeping(store: Store, edit: Edit) -> bool:
    if only_grows(edit.path):
        return edit.after is not None and not is_chmod(edit)
    return is_same(store, edit.path, edit.before, edit.after)


def is_same(store: Store, path: str, one: Version | None, other: Version | None) -> bool:
    """`git status` and editors rewrite the index all the time, without staging anything."""
    if one == other:
        return True
    if not (one and other and is_index(path)):
        return False
    staged = _staged(store, path, one)
    return staged is not None and staged == _staged(store, path, other)


def _staged(store: Store, index: str, version: Version) -> bytes | None:
    import tempfile

    if (data := contents.load(store, version.content)) is None:
        return None
    with tempfile.NamedTemporaryFile(dir=state_folder("undo")) as copy:
        copy.write(data)
        copy.flush()
        folder = os.path.dirname(index)
        variables = {"GIT_DIR": folder, "GIT_INDEX_FILE": copy.name}
        try:
            return pinned_git().run(folder, "ls-files", "-stvz", env=variables, timeout=1)
        except GitError:
            return None


def committed(paths: list[str], revisions: tuple[str, ...] = ("HEAD",)) -> dict[str, list[str]]:
    """The ids of each path's content in those revisions that have it."""
    found: dict[str, list[str]] = {path: [] for path in paths}
    for root, inside in _by_repository(paths).items():
        if len(inside) > _MOST_ASKED_BY_NAME:  # each such question reads a whole tree again
            for revision in revisions:
                listed = run_git(root, "ls-tree", "-rz", revision, timeout=_SECONDS) or b""
                for entry in os.fsdecode(listed).split("\0")[:-1]:
                    about, _, name = entry.partition("\t")
                    found.get(f"{root}/{name}", []).append(about.split()[2])
            continue
        asked = [(path, revision) for path in inside for revision in revisions]
        said = _cat_files(root, "--batch-check=%(objectname)", asked)
        for (path, _), line in zip(asked, os.fsdecode(said).split("\n"), strict=False):
            if line.isalnum():
                found[path].append(line)
    return found


def texts_in_head(paths: list[str]) -> dict[str, bytes]:
    found = {}
    for root, inside in _by_repository(paths).items():
        asked = [(path, "HEAD") for path in inside]
        said = io.BytesIO(_cat_files(root, "--batch=%(objectsize)", asked))
        for path in inside:
            if (size := said.readline().strip()).isdigit():
                found[path] = said.read(int(size) + 1)[:-1]
    return found


def _by_repository(paths: list[str]) -> dict[str, list[str]]:
    repos, by_root = Repos(), dict[str, list[str]]()
    for path in paths:
        project = repos.project(os.path.dirname(path))
        if project and project.git_dir and "\n" not in path:
            by_root.setdefault(project.root, []).append(path)
    return by_root


def _cat_files(root: str, option: str, asked: list[tuple[str, str]]) -> bytes:
    lines = "".join(f"{revision}:{path[len(root) + 1 :]}\n" for path, revision in asked)
    try:
        return pinned_git().run(
            root, "cat-file", option, stdin=os.fsencode(lines), timeout=_SECONDS
        )
    except GitError:
        return b""


def lines_of(store: Store, version: Version | None) -> list[bytes]:
    return ((version and contents.load(store, version.content)) or b"").splitlines(keepends=True)


def dropped_stashes(store: Store, before: Version | None, after: Version | None) -> list[bytes]:
    """The lines of the stash's log that are gone. The second word of each is its commit."""
    left = [line.split()[1:2] for line in lines_of(store, after)]
    lines = lines_of(store, before)
    return [line for line in lines if (commit := line.split()[1:2]) and commit not in left]


def packed_refs(store: Store, version: Version | None) -> dict[str, bytes]:
    pairs = (line.split() for line in lines_of(store, version) if b" refs/" in line)
    return {os.fsdecode(pair[1]): pair[0] for pair in pairs if b".." not in pair[1]}


def is_packed_as(store: Store, path: str, version: Version | None) -> bool:
    """Whether this is a ref that `packed-refs` now holds with that value."""
    folder, _, name = path.partition("/.git/refs/")
    if not (name and version):
        return False
    packed = packed_refs(store, known.version_at(store, f"{folder}/.git/packed-refs"))
    return [packed.get(f"refs/{name}", b"") + b"\n"] == lines_of(store, version)


def linked(log: list[bytes]) -> list[bytes]:
    """Each line of a ref's log starts with the commit of the line before, which git goes by."""
    commits = [line.split()[1] for line in log]
    earlier = [b"0" * len(commits[0]), *commits]
    return [commit + line[len(commit) :] for commit, line in zip(earlier, log, strict=False)]
