"""A file that the user edits, held as a validated snapshot that follows the file.

A missing or invalid file leaves the last good copy in force, also after a restart, and is
reported as a fault until it is mended.
"""

import contextlib
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import (
    Json,
    Signature,
    create_unless_present,
    format_json,
    parse_json_object,
    signature,
    write_atomically,
)
from ledger_gate.base.paths import folders, state_folder

T = TypeVar("T")

LARGEST_FILE = 8 * 1024 * 1024
# File times move in ticks, so a file this fresh can change again without its times changing.
_TICK_NANOSECONDS = 20_000_000


class InvalidDocument(UserError):
    """`place` is a JSON path such as `$.blockedActions[2].when`, or empty for a syntax error."""

    def __init__(self, cause: str, place: str = "", source: str | Path = "") -> None:
        super().__init__(": ".join(filter(None, (str(source), place, cause))))
        self.cause, self.place = cause, place


class StaleEdit(UserError):
    """The file changed after the editor loaded it."""


class Snapshot(msgspec.Struct, Generic[T], frozen=True):
    value: T
    data: bytes  # the file as it was saved
    error: str | None = None  # why the file on disk is not the one in force

    @property
    def revision(self) -> str:
        return revision_of(self.data)

    def as_written(self) -> Json:
        """A fresh copy of the JSON, without defaults filled in."""
        return parse_json_object(self.data, "the last good copy")


class Document(Generic[T]):
    """One file in the config folder. `validate` raises InvalidDocument(cause, place)."""

    def __init__(
        self,
        name: str,
        model: type[T],
        starter: Callable[[], Json],
        validate: Callable[[T], object] | None = None,
        on_change: Callable[[T], object] | None = None,
    ) -> None:
        self.name, self.model = name, model
        self._starter, self._validate, self._on_change = starter, validate, on_change
        self._held: tuple[str, Signature | None, Snapshot[T]] | None = None
        self._loading = threading.RLock()

    @property
    def path(self) -> Path:
        return folders().config / self.name

    def current(self) -> Snapshot[T]:
        """The snapshot in force, for the price of one stat."""
        path = f"{folders().config}/{self.name}"
        seen, held = signature(path), self._held
        if held and held[0] == path and held[1] == seen:
            return held[2]
        with self._loading:
            snapshot = self._load(held[2] if held and held[0] == path else None)
            if seen and abs(time.time_ns() - seen[0]) < _TICK_NANOSECONDS:
                seen = (0, 0, 0, 0)
            self._held = (path, seen, snapshot)
        return snapshot

    def parse(self, data: bytes, source: str | Path = "") -> T:
        source = source or self.name
        if len(data) > LARGEST_FILE:
            raise InvalidDocument("over the limit of 8 MB", source=source)
        try:
            written = parse_json_object(data, source, _without_repeats)
        except UserError as error:
            raise InvalidDocument(str(error)) from None
        written.pop("$schema", None)
        try:
            msgspec.json.encode(written)  # refuses text that could never be shown or stored
            value = msgspec.convert(written, self.model)
            if self._validate:
                self._validate(value)
        except msgspec.ValidationError as error:
            from ledger_gate.config.validation_errors import explain

            raise InvalidDocument(*explain(error, self.model), source) from None
        except UnicodeEncodeError:
            raise InvalidDocument(
                "a text holds half of a \\u surrogate pair", source=source
            ) from None
        except InvalidDocument as error:
            raise InvalidDocument(error.cause, error.place, source) from None
        return value

    def update(
        self, change: Callable[[Json], object], *, author: str = "", based_on: str | None = None
    ) -> Snapshot[T]:
        """Let `change` edit the JSON in place, then validate, write and audit it."""
        from filelock import FileLock

        with FileLock(state_folder("locks") / self.name, timeout=10), self._loading:
            self.check_editable()
            before = self.current()
            if based_on not in (None, before.revision):
                raise StaleEdit(
                    f"{self.name} was changed by someone else. Reload it and try again."
                )
            written = before.as_written()
            change(written)
            data = format_json(written)
            value = self.parse(data)
            write_atomically(self.path, data)
            self._keep(data, value, author)
            return self.current()

    def check_editable(self) -> None:
        """An invalid file on disk is somebody's unfinished edit, and is never overwritten."""
        if (error := self.current().error) and self.path.exists():
            raise InvalidDocument(f"{error}. Mend or delete that file first.")

    def schema(self) -> Json:
        schema = msgspec.json.schema(self.model)
        schema["$defs"][self.model.__name__]["properties"]["$schema"] = {"type": "string"}
        return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}

    def write_schema(self) -> None:
        write_atomically(folders().config / self._schema_name, format_json(self.schema()))

    @property
    def _schema_name(self) -> str:
        return f"schemas/{Path(self.name).stem}.schema.json"

    @property
    def _last_good(self) -> Path:
        return folders().state / "last-good" / self.name

    def _starter_data(self) -> bytes:
        return format_json({"$schema": f"./{self._schema_name}", **self._starter()})

    def _load(self, held: Snapshot[T] | None) -> Snapshot[T]:
        try:
            if not self.path.exists() and not self._last_good.exists():
                self.write_schema()
                create_unless_present(self.path, self._starter_data())
            with self.path.open("rb") as stream:
                data = stream.read(LARGEST_FILE + 1)
            value = held.value if held and held.data == data else self.parse(data, self.path)
        except InvalidDocument as error:
            return self._fall_back(held, str(error))
        except OSError as error:
            return self._fall_back(held, f"{self.path}: {error.strerror}")
        self._keep(data, value, "")
        faults.clear(self.name)
        return Snapshot(value, data)

    def _fall_back(self, held: Snapshot[T] | None, error: str) -> Snapshot[T]:
        faults.report(self.name, f"{error}; the last good copy is in force")
        if held:
            return Snapshot(held.value, held.data, error)
        try:
            data = self._last_good.read_bytes()
            value = self.parse(data)
        except (OSError, InvalidDocument):
            data = self._starter_data()
            value = self.parse(data)
        return Snapshot(value, data, error)

    def _keep(self, data: bytes, value: T, author: str) -> None:
        with contextlib.suppress(OSError):  # a full disk must not keep a good file out of force
            if not self._last_good.exists() or self._last_good.read_bytes() != data:
                from ledger_gate.store import journal

                state_folder()
                if self._on_change:
                    self._on_change(value)
                write_atomically(self._last_good, data)
                revision, saved = revision_of(data), signature(self.path)
                edit_id = f"{saved[0]}-{revision}" if saved else ""
                journal.record_change(self.name, revision, author, edit_id)


@lru_cache(maxsize=16)
def revision_of(data: bytes) -> str:
    import hashlib  # loading OpenSSL is a twentieth of a command that needs no revision

    return hashlib.sha256(data).hexdigest()[:16]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    built: Json = {}
    for key, value in pairs:
        if key in built:
            raise ValueError(f"the key {key!r} appears twice in one object; keep one")
        built[key] = value
    return built
