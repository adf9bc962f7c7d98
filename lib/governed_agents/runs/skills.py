"""The skills that a run enables. No other skill is read, so none becomes active by itself."""

import re
from dataclasses import dataclass
from pathlib import Path

from governed_agents.documents import DocumentError, read_text, split_front_matter

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    folder: Path


def load_skill(directory: Path, name: str) -> Skill:
    if not _NAME.fullmatch(name) or len(name) > 64:
        raise DocumentError(f"`{name}` is not a skill's name: use a-z, 0-9 and single hyphens")
    path = directory / name / "SKILL.md"
    if not path.is_file():
        raise DocumentError(f"skill `{name}` is enabled, but {path} does not exist")
    try:
        return _read(path, name)
    except DocumentError as error:
        raise DocumentError(f"{path}: {error}") from None


def _read(path: Path, name: str) -> Skill:
    header, body = split_front_matter(read_text(path))
    if header.required_text("name") != name:
        header.refuse("name", f"must be `{name}`, like its folder")
    description = header.required_text("description")
    if len(description) > 1024:
        header.refuse("description", "is longer than 1024 characters")
    status = header.text("status") or header.section("metadata", None).text("status")
    if status.lower() == "candidate":
        raise DocumentError("is a candidate; review it and remove that status before enabling it")
    return Skill(name, description, body, path.parent)
