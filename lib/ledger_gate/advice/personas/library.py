"""personas.json: the experts, and what calls for each."""

import re
import zlib
from pathlib import Path
from typing import Annotated, Literal
from unicodedata import normalize

from msgspec import Meta, convert, field
from msgspec.structs import replace

from ledger_gate.advice.personas.triggers import Triggers, check_triggers
from ledger_gate.base.files import Json, parse_json_object
from ledger_gate.config.models import check_model
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import InvalidDocument

ToolNames = tuple[Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_.-]*\*?$(?!\n)")], ...]
Id = Annotated[str, Meta(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$(?!\n)", max_length=64)]


class Persona(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=80)]
    wrapper_prompt: Annotated[str, Meta(min_length=1, max_length=20_000)]
    id: Id | None = None
    expertise: Annotated[str, Meta(max_length=500)] = ""
    enabled: bool = True
    recommended_model: str | None = None  # the routed model if left out
    allow_tools: ToolNames = ()  # every tool if empty
    deny_tools: ToolNames = ()
    triggers: Triggers = field(default_factory=Triggers)

    @property
    def slug(self) -> str:
        """The id, which is also the name of the exported subagent."""
        plain = re.sub("[\u0300-\u036f]", "", normalize("NFKD", self.name)).lower()  # no accents
        return self.id or "-".join(re.findall(r"[a-z0-9]+", plain))[:64].strip("-")


class Library(Section, frozen=True):
    personas: Annotated[tuple[Persona, ...], Meta(max_length=500)]
    version: Literal[1] = 1


def _validate(library: Library) -> None:
    seen: set[str] = set()
    for number, persona in enumerate(library.personas):
        place = f"$.personas[{number}]"
        if re.search(r"[\x00-\x1f\x7f-\x9f]", persona.name) or persona.name.isspace():
            raise InvalidDocument("a name is one line of text", f"{place}.name")
        if not persona.slug:
            raise InvalidDocument("this name gives no id, so set one", f"{place}.id")
        if persona.slug in seen:
            raise InvalidDocument(f"the id {persona.slug!r} is used twice", f"{place}.id")
        seen.add(persona.slug)
        check_model(persona.recommended_model, f"{place}.recommendedModel")
        check_triggers(persona.triggers, f"{place}.triggers")


def assign_ids(written: Json) -> None:
    """For a save: give an id to each persona whose name yields none, or that of another."""
    known = set(PERSONAS.own().value.personas)
    personas = convert(written, Library).personas
    taken: set[str] = set()
    # Those that are there already come first, and so keep their ids.
    for number, persona in sorted(enumerate(personas), key=lambda pair: pair[1] not in known):
        slug = persona.slug
        if not persona.id and (not slug or slug in taken):
            if sum(other.name.casefold() == persona.name.casefold() for other in personas) > 1:
                raise InvalidDocument("another persona has this name", f"$.personas[{number}].name")
            checksum = zlib.crc32(persona.name.encode(errors="replace"))
            slug = f"{slug[:55].strip('-') or 'persona'}-{checksum:08x}"
            written["personas"][number]["id"] = slug
        taken.add(slug)


def _merge_with_team(team: Library, own: Library) -> Library:
    taken = {persona.slug for persona in team.personas}
    added = (persona for persona in own.personas if persona.slug not in taken)
    return replace(team, personas=(*team.personas, *added))


def starters() -> Json:
    path = Path(__file__).with_name("starters.json")
    return parse_json_object(path.read_bytes(), path)


PERSONAS = SharedDocument(
    "personas.json",
    Library,
    starter=starters,
    validate=_validate,
    merge=_merge_with_team,
)
