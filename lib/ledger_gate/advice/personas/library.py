"""personas.json: the experts, and what calls for each."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal
from unicodedata import normalize

from msgspec import Meta, convert, field
from msgspec.structs import force_setattr, replace

from ledger_gate.advice.personas.triggers import Triggers, check_triggers
from ledger_gate.base.files import Json, parse_json_object
from ledger_gate.config.models import check_model
from ledger_gate.config.section import Section
from ledger_gate.config.shared import SharedDocument
from ledger_gate.config.snapshot import InvalidDocument

_TOOL = Meta(
    pattern=r"^[A-Za-z][A-Za-z0-9_.-]*\*?$(?!\n)",
    description="a tool's name with no spaces, which may end in *",
)
_ID = Meta(
    pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$(?!\n)",
    max_length=64,
    description="small Latin letters and digits with single hyphens, such as billing-expert",
)
ToolNames = tuple[Annotated[str, _TOOL], ...]
Id = Annotated[str, _ID]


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

    def __post_init__(self) -> None:
        force_setattr(self, "personas", _with_ids(self.personas, {}))


def _with_ids(personas: Sequence[Persona], earlier: dict[str, str]) -> tuple[Persona, ...]:
    """An id for each whose name yields none, or that of another. `earlier` has ids by name."""
    taken = {each.id or earlier.get(each.name) for each in personas}
    named = []
    for persona in personas:
        given = persona.id or earlier.get(persona.name)
        slug = given or persona.slug
        if not given and (not slug or slug in taken):
            slug = f"{slug[:55].strip('-') or 'persona'}-{_checksum(persona.name)}"
        taken.add(slug)
        named.append(persona if slug == persona.slug else replace(persona, id=slug))
    return tuple(named)


def pin_ids(written: Json) -> None:
    """For a save: write down each id that the name alone does not give, so that none changes."""
    earlier = {persona.name: persona.slug for persona in PERSONAS.own().value.personas}
    personas = convert(written.get("personas"), tuple[Persona, ...])
    for number, persona in enumerate(_with_ids(personas, earlier)):
        if persona.id:
            written["personas"][number]["id"] = persona.id


def _validate(library: Library) -> None:
    ids: set[str] = set()
    names: set[str] = set()
    for number, persona in enumerate(library.personas):
        place, name = f"$.personas[{number}]", persona.name.casefold()
        if re.search(r"[\x00-\x1f\x7f-\x9f]", persona.name) or persona.name.isspace():
            raise InvalidDocument("must be one line of text", f"{place}.name")
        is_made = persona.slug.endswith(_checksum(persona.name))
        if name in names and (is_made or persona.slug in ids):
            raise InvalidDocument("another persona has this name", f"{place}.name")
        if persona.slug in ids:
            raise InvalidDocument(f"another persona has the id {persona.slug!r}", f"{place}.id")
        ids.add(persona.slug)
        names.add(name)
        check_model(persona.recommended_model, f"{place}.recommendedModel")
        check_triggers(persona.triggers, f"{place}.triggers")


def _checksum(name: str) -> str:
    return f"{zlib.crc32(name.encode(errors='replace')):08x}"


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
