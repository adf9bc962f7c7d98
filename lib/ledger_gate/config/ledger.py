"""The `ledger` section of config.json."""

from typing import Annotated

from msgspec import Meta

from ledger_gate.config.gate import FolderName
from ledger_gate.config.section import Section

_ADDRESS = Meta(pattern=r"^(https?://\S+)?$", description="an http:// or https:// address")


class LedgerSettings(Section, frozen=True):
    roots: tuple[FolderName, ...] = ()  # what agents may search besides their own project
    max_files: Annotated[int, Meta(ge=1, le=10_000_000)] = 100_000
    debounce_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 30
    overlay_url: Annotated[str, _ADDRESS] = ""  # an outside ledger's
    overlay_token_file: str = ""
    guidance: bool = True
