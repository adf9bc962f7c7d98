"""Writing the audit files from the journal, rotating them and letting old ones go."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from ledger_gate.audit import lines
from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders, state_folder
from ledger_gate.config.settings import config
from ledger_gate.store.database import Database, Row
from ledger_gate.store.position import Position, rows_after, rows_behind

BATCH = 2000
_LINES_BETWEEN_PAUSES = 8
_PATIENCE_SECONDS = 300
_TAIL_BYTES = 65_536
_NAMES = f"{'[0-9]' * 12}-*.jsonl"


class Head(Struct, frozen=True):
    """Where the chain starts and ends. It lies outside the folder, so a cut at either end shows."""

    format: int = lines.FORMAT
    first: int = 1
    seq: int = 0
    hash: str = lines.FIRST_PREV
    file: str = ""
    size: int = 0
    position: Position = Position()


def files() -> list[Path]:
    """Oldest first. Each is named for its first line's number and its day."""
    return sorted((folders().state / "audit").glob(_NAMES))


def first_seq_in(file_name: str) -> int:
    return int(file_name.partition("-")[0])


def last_day_in(file_name: str) -> str:
    return file_name.removesuffix(".jsonl").partition("-")[2]


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def read_head() -> Head:
    try:
        head = msgspec.json.decode(_head_file().read_bytes(), type=Head)
    except (FileNotFoundError, ValueError):
        return _head_from_files()
    is_sound = head.first <= head.seq + 1 and head.position.call_id
    return head if is_sound else _head_from_files()


def rows_due(database: Database) -> int:
    return rows_behind(database, read_head().position)


def catch_up(database: Database, most_batches: int | None = None, wait_seconds: float = 0) -> None:
    """Write the lines that are due, unless another process is doing so."""
    try:
        with _lock().acquire(timeout=wait_seconds):
            _write_due(database, most_batches)
    except Timeout:
        return
    except OSError as error:
        faults.report("audit", f"cannot write the audit trail ({error}); its lines wait")
    else:
        faults.clear("audit")


@contextlib.contextmanager
def up_to_date(database: Database) -> Iterator[Head]:
    """The trail with every line that is due, held still for the block."""
    try:
        with _lock().acquire(timeout=_PATIENCE_SECONDS):
            _write_due(database, None)
            faults.clear("audit")
            yield read_head()
    except Timeout:
        raise UserError(
            "another process is still writing the audit trail. Try again.", "busy"
        ) from None


def drop_old_files(days: int) -> None:
    with contextlib.suppress(Timeout), _lock().acquire(timeout=1):
        head = read_head()
        for path in files():
            if path.name == head.file or path.stat().st_mtime >= time.time() - days * 86_400:
                return
            last = _last_link(path)
            head = replace(head, first=max(head.first, last.seq + 1 if last else 0))
            _save(head)
            path.unlink()


def _write_due(database: Database, most_batches: int | None) -> None:
    head, batches = read_head(), 0
    largest = config().evidence.audit_file_megabytes * 2**20
    while batches != most_batches and (rows := rows_after(database, head.position, BATCH)):
        while rows:
            before, head = head, _write_to_one_file(head, rows, largest)
            _save(head)
            rows = rows[head.seq - before.seq :]
        batches += 1


def _write_to_one_file(head: Head, rows: list[Row], largest: float) -> Head:
    """Write the first of `rows`, and as many more as belong in the same file."""
    day = max(day_of(rows[0]["at"]), last_day_in(head.file))  # also if the clock was set back
    if head.size >= largest or day > last_day_in(head.file):
        head = replace(head, file=f"{head.seq + 1:012}-{day}.jsonl", size=0)
    data, seq, digest = bytearray(), head.seq, head.hash
    for row in rows:
        if head.size + len(data) >= largest or day_of(row["at"]) > day:
            break
        seq += 1
        line, digest = lines.seal(row, seq, digest)
        data += line
        if seq % _LINES_BETWEEN_PAUSES == 0:
            time.sleep(0)  # lets a thread that has a hook to answer take the interpreter
    size = _append(state_folder("audit") / head.file, head.size, bytes(data))
    position = Position.of(rows[seq - head.seq - 1])
    return replace(head, seq=seq, hash=digest, size=size, position=position)


def _append(path: Path, expected_size: int, data: bytes) -> int:
    """Add `data`, and return where it ends. Nothing that is in the file is ever overwritten."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "a+b") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(expected_size)
        # A writer that died or ran out of room left the start of these very lines.
        present = stream.read(len(data))
        if size >= expected_size and data.startswith(present):
            stream.write(data[len(present) :])
            end = expected_size + len(data)
        else:
            stream.seek(max(size - 1, 0))
            end = size + stream.write(data if stream.read(1) in b"\n" else b"\n" + data)
        stream.flush()
        os.fsync(stream.fileno())  # the head must never be ahead of its lines
    return end


def _head_from_files() -> Head:
    """With the head lost, the chain goes on from the last line that can be read."""
    present = files()
    for path in reversed(present):
        if last := _last_link(path):
            # A time is written to the microsecond, so it may have been rounded down.
            position = Position(last.call_id, last.at + 1e-6)
            first, size = first_seq_in(present[0].name), path.stat().st_size
            return Head(lines.FORMAT, first, last.seq, last.hash, path.name, size, position)
    return Head()


def _last_link(path: Path) -> lines.Link | None:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        tail = stream.read(_TAIL_BYTES).splitlines()
    links = (lines.read_link(lines.bare(line)) for line in reversed(tail))
    return next((link for link in links if link and link.is_intact), None)


def _head_file() -> Path:
    return folders().state / "audit-head.json"


def _save(head: Head) -> None:
    write_atomically(_head_file(), msgspec.json.encode(head))


def _lock() -> FileLock:
    return FileLock(state_folder("locks") / "audit", mode=0o600)
