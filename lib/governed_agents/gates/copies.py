"""Throwaway copies of the work folder, in which a command can be tried on other contents."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from governed_agents.baseline import CACHES, INSTALLED, BaselineError, Contents
from governed_agents.files import is_inside

MAX_COPIED_BYTES = 1 << 30


@contextlib.contextmanager
def copy_with(root: Path, replaced: Contents) -> Iterator[Path]:
    """Installed packages are linked. Build output is copied, or a build would overwrite it."""
    with tempfile.TemporaryDirectory(prefix="governed-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / (root.name or "root")
        total = 0
        for size in _copy(root, copy, copy.parent):
            if (total := total + size) > MAX_COPIED_BYTES:
                raise BaselineError(f"{root} is too large to be tried in a copy (over 1 GB)")
        for name, content in replaced.items():
            _replace(copy, name, content)
        yield copy


def _copy(source: Path, target: Path, scratch: Path) -> Iterator[int]:
    target.mkdir()
    for entry in list(os.scandir(source)):
        path, new = Path(entry), target / entry.name
        if entry.name in CACHES or path == scratch or path.match(".claude/worktrees"):
            continue
        if entry.is_symlink():
            new.symlink_to(os.readlink(entry))
        elif entry.is_file():
            yield entry.stat().st_size
            shutil.copy2(entry, new)
        elif entry.name in INSTALLED or (path / "pyvenv.cfg").exists():
            new.symlink_to(path)
        elif entry.is_dir() and not (path / "CACHEDIR.TAG").exists():
            yield from _copy(path, new, scratch)


def _replace(copy: Path, name: str, content: bytes | None) -> None:
    path = copy / name
    if not is_inside(path.parent, copy):
        raise BaselineError(f"{name} is now behind a link, so its old state cannot be tried")
    if content is None or path.is_symlink():
        path.unlink(missing_ok=True)
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
