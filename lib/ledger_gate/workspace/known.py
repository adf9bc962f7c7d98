"""What the store last saw at each path."""

import io
import os
import stat
from typing import NamedTuple

from ledger_gate.workspace import contents
from ledger_gate.workspace.store import Store, beneath, bounds
from ledger_gate.workspace.versions import (
    Version,
    decode,
    encode,
    is_special,
    signature_of,
    stand_in,
)

_COLUMNS = "version, signature, is_pending"


class Row(NamedTuple):
    text: str
    signature: str = ""  # empty if the file must be read again to know
    is_pending: bool = False

    @property
    def version(self) -> Version:
        version = decode(self.text)
        assert version
        return version

    @property
    def is_listed(self) -> bool:
        return self.text.startswith("folder") and not self.is_pending


def row_at(store: Store, path: str) -> Row | None:
    found = store.rows(f"SELECT {_COLUMNS} FROM files WHERE folder = ? AND name = ?", *_key(path))
    return Row(*found[0]) if found else None


def version_at(store: Store, path: str) -> Version | None:
    row = row_at(store, path)
    return row.version if row else None


def rows_in(store: Store, folder: str) -> dict[str, Row]:
    found = store.rows(f"SELECT name, {_COLUMNS} FROM files WHERE folder = ?", os.fsencode(folder))
    return {os.fsdecode(each[0]): Row(*each[1:]) for each in found}


def rows_under(store: Store, folder: str) -> list[tuple[str, Row]]:
    """Each folder comes before what it holds."""
    sql = f"SELECT folder, name, {_COLUMNS} FROM files WHERE {beneath('folder')} ORDER BY 1, 2"
    found = store.rows(sql, *bounds(folder))
    return [(os.fsdecode(b"/".join(each[:2])), Row(*each[2:])) for each in found]


def links_under(store: Store, folder: str, most: int) -> list[str]:
    sql = (
        "SELECT folder, name FROM files INDEXED BY links"
        f" WHERE version LIKE 'link%' AND {beneath('folder')} LIMIT {most}"
    )
    return [os.fsdecode(b"/".join(each)) for each in store.rows(sql, *bounds(folder))]


def count_under(store: Store, folder: str, most: int) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM files WHERE {beneath('folder')} LIMIT {most})"
    return int(store.value(sql, *bounds(folder)))


def put(
    store: Store, path: str, version: Version, signature: str = "", is_pending: bool = False
) -> None:
    sql = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)"
    store.rows(sql, *_key(path), encode(version), signature, is_pending)


def drop(store: Store, path: str) -> None:
    store.rows("DELETE FROM files WHERE folder = ? AND name = ?", *_key(path))


def drop_under(store: Store, folder: str) -> None:
    store.rows(f"DELETE FROM files WHERE {beneath('folder')}", *bounds(folder))


def is_on_disk(store: Store, path: str, version: Version | None) -> bool:
    """Whether this is what stands at `path` now."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return version is None
    if is_special(found):
        return version is None
    if version is None or not version.has_bytes:
        return version is not None and stat.S_ISDIR(found.st_mode)
    row = row_at(store, path)
    if row and row.version == version and row.signature == signature_of(found):
        return True
    if stat.S_ISLNK(found.st_mode):
        target = os.readlink(os.fsencode(path))
        return version == Version("link", 0, contents.content_id(io.BytesIO(target), len(target)))
    if not stat.S_ISREG(found.st_mode) or version[:2] != ("file", stat.S_IMODE(found.st_mode)):
        return False
    if not version.is_saved:
        return version.content == stand_in(found)
    with contents.open_regular(path) as stream:
        return version.content == contents.content_id(stream, found.st_size)


def _key(path: str) -> tuple[bytes, bytes]:
    folder, _, name = os.fsencode(path).rpartition(b"/")
    return folder, name
