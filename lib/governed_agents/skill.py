"""Installing this package into an OpenClaw workspace, as a skill."""

import shutil
import tempfile
from pathlib import Path

from governed_agents.reputation import openclaw_workspace

_PACKAGE = Path(__file__).parent
_MARKER = ".installed-by-governed-agents"


def install(workspace: Path | None = None) -> Path:
    """Copy the package and its SKILL.md into the workspace, and return the package's folder.

    Raises FileExistsError, changing nothing, if either folder belongs to someone else.
    """
    package, skill = folders(workspace)
    for folder in (package, skill):
        if (folder.exists() or folder.is_symlink()) and not _is_ours(folder):
            raise FileExistsError(f"{folder} was not installed by ledger-gate; move it first")
    skill.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=package.parent, prefix=".governed-") as scratch:
        drafts = Path(scratch, "package"), Path(scratch, "skill")
        shutil.copytree(_PACKAGE, drafts[0], ignore=shutil.ignore_patterns("__pycache__"))
        drafts[1].mkdir()
        shutil.copyfile(_PACKAGE / "SKILL.md", drafts[1] / "SKILL.md")
        for draft in drafts:
            (draft / _MARKER).touch()
        uninstall(workspace)
        shutil.move(drafts[0], package)
        shutil.move(drafts[1], skill)
    return package


def uninstall(workspace: Path | None = None) -> None:
    """Remove what `install` made. Reputation stays."""
    for folder in filter(_is_ours, folders(workspace)):
        shutil.rmtree(folder)


def folders(workspace: Path | None = None) -> tuple[Path, Path]:
    root = workspace or openclaw_workspace()
    return root / "governed_agents", root / "skills" / "governed-agents"


def _is_ours(folder: Path) -> bool:
    return (folder / _MARKER).exists()
