"""Personas as the client's subagent definitions."""

import hashlib
import re
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from ledger_gate.advice.fingerprint import Category
from ledger_gate.advice.personas.library import PERSONAS, Persona
from ledger_gate.advice.personas.scope import tool_scope
from ledger_gate.advice.routing import route_for
from ledger_gate.base.files import write_atomically
from ledger_gate.clients import registry
from ledger_gate.config.models import normalize_model

# A YAML comment. Its hash of the rest tells an untouched export from a file that is the user's.
_MARK = "# Exported by ledger-gate from personas.json, {}\n"
_MARKED = re.compile(_MARK.format(r"(\w{16})"))


class Exported(NamedTuple):
    path: Path
    action: Literal["written", "unchanged", "removed", "kept"]


def export(folder: Path, overwrite: bool = False) -> list[Exported]:
    """Write the enabled personas, and remove earlier exports of any others.

    A file that the user wrote or edited is `kept`, unless `overwrite` is set.
    """
    personas = [persona for persona in PERSONAS.current().value.personas if persona.enabled]
    wanted = {folder / f"{persona.slug}.md": definition(persona) for persona in personas}
    done = [_write(path, text, overwrite) for path, text in wanted.items()]
    for path in sorted(folder.glob("*.md")):
        if path not in wanted and path.is_file() and _is_unedited_export(_read(path), path):
            path.unlink()
            done.append(Exported(path, "removed"))
    return done


def definition(persona: Persona) -> str:
    category = next(iter(persona.triggers.categories), Category.GENERAL)
    description = " ".join(f"{persona.name}. {persona.expertise}".split())
    model = normalize_model(persona.recommended_model or route_for(category).model)
    header = registry.get().agent_front_matter(
        persona.slug, description, model, *tool_scope(persona)
    )
    fields = yaml.safe_dump(header, sort_keys=False, allow_unicode=True, width=10_000)
    prompt = "\n".join(persona.wrapper_prompt.strip().splitlines())
    rest = f"{fields}---\n\n{prompt}\n"
    return f"---\n{_MARK.format(_digest(rest, persona.slug))}{rest}"


def _write(path: Path, text: str, overwrite: bool) -> Exported:
    present = _read(path) if path.exists() else None
    if present == text:
        return Exported(path, "unchanged")
    if present is not None and not overwrite and not _is_unedited_export(present, path):
        return Exported(path, "kept")
    write_atomically(path, text.encode(), mode=0o644)
    return Exported(path, "written")


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def _is_unedited_export(text: str, path: Path) -> bool:
    mark = _MARKED.match(text, len("---\n"))
    return mark is not None and mark[1] == _digest(text[mark.end() :], path.stem)


def _digest(text: str, name: str) -> str:
    return hashlib.sha256(f"{name}\n{text}".encode(errors="replace")).hexdigest()[:16]
