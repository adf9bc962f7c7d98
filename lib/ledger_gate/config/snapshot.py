"""A file that the user edits, held as a validated snapshot that follows the file.

A missing or invalid file leaves the last good copy in force, also after a restart, and is
reported as a fault until it is mended.
"""

import contextlib
import stat
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial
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

    code = "invalid-file"

    def __init__(self, cause: str, place: str = "", source: str | Path = "", line: int = 0) -> None:
        self.cause, self.place = cause, place
        self.field = place.removeprefix("$").removeprefix(".")
        where = ", ".join(filter(None, (f"line {line}" if line else "", self.field)))
        super().__init__(": ".join(filter(None, (str(source), where, cause))))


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


class FollowedFile(Generic[T]):
    """A file whose last good copy stands in while it is missing or invalid.

    `default` stands in when there is no such copy. `keep` is called in place of `keep_copy`.
    """

    def __init__(
        self,
        path: Path,
        last_good: Path,
        parse: Callable[[bytes, Path], T],
        fault: str,
        default: Callable[[], bytes | None] | None = None,
        keep: Callable[[Snapshot[T]], object] | None = None,
        cure: str = "",
    ) -> None:
        self.path, self.last_good, self.fault = path, last_good, fault
        self._parse, self._default, self._cure = parse, default, cure
        self._keep = keep or self.keep_copy
        self._held: tuple[Signature | None, Snapshot[T] | None] = (None, None)
        self._copy_seen: Signature | None = None  # of the last good copy, at the last good read
        self.lock = threading.RLock()

    def current(self) -> Snapshot[T] | None:
        """The snapshot in force, usually for one stat. None while there is neither file."""
        seen, held = self._signature(), self._held
        if seen is None:
            self._held = (None, None)
            return None
        if seen == held[0]:
            return held[1]
        with self.lock:
            snapshot = self._load()
            is_fresh = abs(time.time_ns() - seen[0]) < _TICK_NANOSECONDS
            self._held = (None if is_fresh else seen, snapshot)
        return snapshot

    def _signature(self) -> Signature | None:
        return signature(self.path) or signature(self.last_good)

    def _load(self) -> Snapshot[T] | None:
        try:
            snapshot = self._read(self.path)
        except InvalidDocument as error:
            good = self._stand_in()
            state = "the last good copy is in force" if good else "it is not in force"
            faults.report(self.fault, f"{error}; {state}{self._cure}")
            return good and Snapshot(good.value, good.data, str(error))
        with contextlib.suppress(OSError):  # a full disk must not keep a good file out of force
            if not self.has_copy_of(snapshot):
                self._keep(snapshot)
        self._copy_seen = signature(self.last_good)
        faults.clear(self.fault)
        return snapshot

    def has_copy_of(self, snapshot: Snapshot[T]) -> bool:
        return self.last_good.exists() and self.last_good.read_bytes() == snapshot.data

    def keep_copy(self, snapshot: Snapshot[T]) -> None:
        state_folder()
        write_atomically(self.last_good, snapshot.data)

    def _read(self, path: Path) -> Snapshot[T]:
        data, held = read_file(path), self._held[1]
        return Snapshot(held.value if held and held.data == data else self._parse(data, path), data)

    def _stand_in(self) -> Snapshot[T] | None:
        held = self._held[1]
        # Another process may have kept a later good edit, which this one never saw.
        if not held or signature(self.last_good) != self._copy_seen:
            with contextlib.suppress(InvalidDocument):
                return self._read(self.last_good)
        if held:
            return held
        data = self._default and self._default()
        return Snapshot(self._parse(data, self.path), data) if data else None


class Document(msgspec.Struct, Generic[T], eq=False, dict=True):
    """One file in the config folder. `validate` raises InvalidDocument(cause, place)."""

    name: str
    model: type[T]
    starter: Callable[[], Json]
    validate: Callable[[T], object] | None = None
    on_change: Callable[[T], object] | None = None
    _files: dict[Path, FollowedFile[T]] = {}  # by config folder

    @property
    def path(self) -> Path:
        return folders().config / self.name

    def current(self) -> Snapshot[T]:
        """The snapshot in force. The first use writes a starter file."""
        return self._file.current() or self._start()

    def parse(self, data: bytes, source: str | Path = "") -> T:
        try:
            return self.checked(self.json_of(data, source), source)
        except InvalidDocument as error:
            if not (error.place and source):
                raise
            from ledger_gate.config.json_places import line_of

            line = line_of(error.place, data)
            raise InvalidDocument(error.cause, error.place, source, line) from None

    def json_of(self, data: bytes, source: str | Path = "") -> Json:
        source = source or self.name
        if len(data) > LARGEST_FILE:
            raise InvalidDocument("over the limit of 8 MB", source=source)
        repeats: list[tuple[Json, str]] = []
        try:
            whole = parse_json_object(data, source, partial(_noting_repeats, repeats))
        except UserError as error:
            raise InvalidDocument(str(error)) from None
        if repeats:
            from ledger_gate.config.json_places import child_place, place_of

            owner, key = repeats[-1]  # an earlier one may be in a value that was overwritten
            place = child_place(place_of(owner, whole), key)
            raise InvalidDocument("appears twice; keep one", place, source)
        return whole

    def checked(self, whole: Json, source: str | Path = "") -> T:
        source, written = source or self.name, dict(whole)
        written.pop("$schema", None)
        try:
            msgspec.json.encode(written)  # refuses text that could never be shown or stored
            value = msgspec.convert(written, self.model)
            if self.validate:
                self.validate(value)
        except msgspec.ValidationError as error:
            from ledger_gate.config.validation_errors import explain

            raise InvalidDocument(*explain(error, self.model, written), source) from None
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

        with FileLock(state_folder("locks") / self.name, timeout=10), self._file.lock:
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
            with contextlib.suppress(OSError):
                if not self._file.has_copy_of(saved := Snapshot(value, data)):
                    self._keep(saved, author)
            return self.current()

    def check_editable(self) -> None:
        """An invalid file on disk is somebody's unfinished edit, and is never overwritten."""
        if (error := self.current().error) and self.path.exists():
            raise InvalidDocument(f"Mend or delete this file first. {error}")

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
    def _file(self) -> FollowedFile[T]:
        if (folder := folders().config) not in self._files:
            last_good = last_good_folder() / self.name
            self._files[folder] = FollowedFile(
                self.path, last_good, self.parse, self.name, self._starter_data, self._keep
            )
        return self._files[folder]

    def _starter_data(self) -> bytes:
        return format_json({"$schema": f"./{self._schema_name}", **self.starter()})

    def _start(self) -> Snapshot[T]:
        data = self._starter_data()
        try:
            self.write_schema()
            create_unless_present(self.path, data)
        except OSError as error:
            faults.report(self.name, cause := f"{self.path}: {error.strerror}")
            return Snapshot(self.parse(data), data, cause)
        return self._file.current() or Snapshot(self.parse(data), data)

    def _in_force(self, own: T) -> T:
        return own

    def _keep(self, snapshot: Snapshot[T], author: str = "") -> None:
        from ledger_gate.store import journal

        state_folder()
        if self.on_change:
            self.on_change(self._in_force(snapshot.value))
        is_starter = not self._file.last_good.exists() and snapshot.data == self._starter_data()
        self._file.keep_copy(snapshot)
        saved = signature(self.path)
        edit_id = f"{saved[0]}-{snapshot.revision}" if saved else ""
        summary = journal.STARTER if is_starter else ""
        journal.record_change(self.name, snapshot.revision, author, edit_id, summary)


def last_good_folder() -> Path:
    return folders().state / "last-good"


def read_file(path: Path) -> bytes:
    """As much as `Document.parse` needs to accept or refuse it."""
    try:
        # A cloned repository can put a link to a device here, and reading that would never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise InvalidDocument("not a regular file", source=path)
        with path.open("rb") as stream:
            return stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InvalidDocument(error.strerror or "unreadable", source=path) from None


@lru_cache(maxsize=16)
def revision_of(data: bytes) -> str:
    import hashlib  # loading OpenSSL is a twentieth of a command that needs no revision

    return hashlib.sha256(data).hexdigest()[:16]


def _noting_repeats(repeats: list[tuple[Json, str]], pairs: list[tuple[str, Any]]) -> Json:
    built: Json = {}
    for key, value in pairs:
        if key in built:
            repeats.append((built, key))
        built[key] = value
    return built
