"""The limits of the undo store."""

from typing import Annotated

from msgspec import Meta

from ledger_gate.config.section import Section

_MEGABYTE = 1024 * 1024


class UndoSettings(Section, frozen=True):
    days: Annotated[float, Meta(gt=0, le=3650)] = 7
    store_megabytes: Annotated[float, Meta(gt=0, le=1e7)] = 2048
    file_megabytes: Annotated[float, Meta(gt=0, le=1024)] = 50

    @property
    def store_bytes(self) -> int:
        return int(self.store_megabytes * _MEGABYTE)

    @property
    def file_bytes(self) -> int:
        return int(self.file_megabytes * _MEGABYTE)
