"""A baseline on disk, which holds no secret and no more than verification reads.

Every file has a digest, which tells whether it changed. Only code and the settings of test tools
also keep their text, masked. The rest is recovered from the work folder, as far as it is still
there.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from governed_agents.baseline import Baseline, NotCompared, read_file
from governed_agents.git import Git
from governed_agents.secrets import MASK, redact_file

Digest = Callable[[bytes], str]  # a keyed one, so that it confirms no guess at a password

_FORMAT_VERSION = 2
_READ_BY_GATES = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|swift|php|cs|exs?|dart|lua"
    r"|[ch](pp)?|cc|(ba|z)?sh|bats|mk|gradle)$"
    r"|(^|/)((gnu)?makefile|justfile|rakefile|package\.json|pyproject\.toml|setup\.cfg|go\.mod"
    r"|cargo\.toml|pom\.xml|requirements[^/]*\.txt|\.gitignore"
    r"|\.?(pytest|tox|ruff|flake8|pylint|mypy|coverage|jest|vitest|mocha|eslint|tsconfig)[^/]*)$",
    re.I,
)


def save(baseline: Baseline, path: Path, digest: Digest) -> None:
    files = {
        name: None if content is None else _entry(baseline, name, content, digest)
        for name, content in baseline.kept.items()
    }
    saved = {"version": _FORMAT_VERSION, "root": str(baseline.root), "commit": baseline.commit}
    path.touch(mode=0o600)
    path.write_text(json.dumps(saved | {"files": files}))


def load(path: Path, digest: Digest, git: Git) -> Baseline:
    saved = json.loads(path.read_bytes())
    root = Path(saved["root"])
    kept = {
        name: None if entry is None else _recovered(entry, root / name, digest)
        for name, entry in saved["files"].items()
    }
    return Baseline(root, saved["commit"], kept, git=git)


def _entry(baseline: Baseline, name: str, content: bytes, digest: Digest) -> dict[str, Any]:
    entry = {"size": len(content), "digest": digest(content)}
    is_read = _READ_BY_GATES.search(name) or content.startswith(b"#!")
    if name in baseline.private or not is_read or b"\0" in content:
        return entry
    text = redact_file(content.decode(errors="surrogateescape"), name)
    pairs = enumerate(zip(content.split(b"\n"), _lines(text), strict=True))
    masked_lines = [(number, digest(real)) for number, (real, shown) in pairs if real != shown]
    return entry | {"text": text, "masked_lines": masked_lines}


def _recovered(entry: dict[str, Any], path: Path, digest: Digest) -> bytes:
    try:
        now = read_file(path) or b""
    except NotCompared:
        now = b""
    if digest(start := now[: entry["size"]]) == entry["digest"]:
        return start  # unchanged, or only added to
    if "text" not in entry:
        return f"{MASK} {entry['digest']}\n".encode()
    lines = _lines(entry["text"])
    # A masked line that is still in the file must not look edited.
    present = {digest(line): line for line in now.split(b"\n")} if entry["masked_lines"] else {}
    for number, line_digest in entry["masked_lines"]:
        lines[number] = present.get(line_digest, lines[number])
    return b"\n".join(lines)


def _lines(text: str) -> list[bytes]:
    return text.encode(errors="surrogateescape").split(b"\n")
