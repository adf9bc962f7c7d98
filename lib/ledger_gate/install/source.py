"""The files that make up a version, wherever this copy of the installer came from."""

import hashlib
import os
import sys
from pathlib import Path

from ledger_gate.base.paths import PREFLIGHT, SHIPPED, TEMPLATE

_PACKAGE = Path(__file__).resolve().parents[1]
LOCK = "requirements/runtime.txt"


def source_files(top: Path = SHIPPED, lib: Path = _PACKAGE.parent) -> dict[str, bytes]:
    """Each file of a versioned home, by its place there."""
    trees = {
        "hooks": top / "hooks",
        "lib/ledger_gate": lib / "ledger_gate",
        "lib/governed_agents": lib / "governed_agents",
    }
    files = {name: (top / name).read_bytes() for name in ("install.sh", LOCK, TEMPLATE)}
    for place, tree in trees.items():
        for path in tree.rglob("*"):
            inside = path.relative_to(tree)
            if path.is_file() and not {"__pycache__", "shipped"} & set(inside.parts):
                files[f"{place}/{inside}"] = path.read_bytes()
    files[PREFLIGHT] = with_pins((top / PREFLIGHT).read_bytes(), {})
    return files


def with_pins(script: bytes, pinned: dict[str, str]) -> bytes:
    """A script with its paragraph of pinned values, which starts with `home=`, filled in."""
    values = " ".join(f"{name}={_quoted(value)}" for name, value in ({"home": ""} | pinned).items())
    before, _, rest = script.partition(b"\nhome=")
    return before + os.fsencode(f"\n{values}\n\n") + rest.partition(b"\n\n")[2]


def real_python() -> str:
    """The interpreter itself, past any version manager's shim or virtual environment."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def version_of(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256(os.fsencode(f"{real_python()} {sys.version_info[:2]}"))
    for name in sorted(files):
        digest.update(os.fsencode(name) + hashlib.sha256(files[name]).digest())
    return f"v{digest.hexdigest()[:12]}"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
