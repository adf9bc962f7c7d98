"""Reading JSON that people edit, and replacing files without ever exposing half of one."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ledger_gate.base.errors import UserError

Json = dict[str, Any]
Signature = tuple[int, int, int, int]


def signature(path: str | Path) -> Signature | None:
    """A value that changes whenever the file does, or None if there is no file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


def still_hold(signatures: Iterable[tuple[str, object]]) -> bool:
    """Whether each path has the signature that is given with it."""
    return all(signature(path) == seen for path, seen in signatures)


def parse_json_object(
    data: bytes,
    source: str | Path,
    build_object: Callable[[list[tuple[str, Any]]], Json] = dict,
) -> Json:
    """Parse a file's bytes, naming `source` and the place in any error."""
    try:
        value = json.loads(data, object_pairs_hook=build_object)
    except json.JSONDecodeError as error:
        from ledger_gate.base.json_syntax import cause_of

        place = f"line {error.lineno}, column {error.colno}"
        raise UserError(f"{source}: {place}: not valid JSON: {cause_of(error)}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}: line {line}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UserError(f"{source}: nested too deeply") from None
    except ValueError as error:
        raise UserError(f"{source}: {error}") from None
    if not isinstance(value, dict):
        raise UserError(f"{source}: line 1, column 1: expected a JSON object")
    return value


def read_object(path: Path) -> Json:
    """A JSON file. Missing or blank reads as empty; broken raises."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    return parse_object(data, path)


def parse_object(data: bytes | None, path: Path) -> Json:
    """The same for what such a file held. None stands for no file."""
    return parse_json_object(data, path) if data and data.strip() else {}


def section(content: Json, *keys: str) -> Json:
    """The object at `keys`, or an empty one where the file holds anything else."""
    for key in keys:
        value = content.get(key)
        content = value if isinstance(value, dict) else {}
    return content


def format_json(value: object, indent: int | str = 2) -> bytes:
    # backslashreplace turns a lone surrogate back into the JSON escape that it came from.
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n"
    return text.encode(errors="backslashreplace")


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace the file that `path` leads to. Links, owner and mode survive; new files are 0600."""
    target = Path(os.path.realpath(path))
    with _draft_beside(target, data) as draft:
        if target.exists():
            before = target.stat()
            draft.chmod(stat.S_IMODE(before.st_mode))
            if os.geteuid() == 0:
                os.chown(draft, before.st_uid, before.st_gid)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)


def create_unless_present(path: Path, data: bytes) -> None:
    """Create a whole file, and leave alone one that somebody else has just made."""
    target = Path(os.path.realpath(path))
    with _draft_beside(target, data) as draft, suppress(FileExistsError):
        os.link(draft, target)


@contextmanager
def _draft_beside(target: Path, data: bytes) -> Iterator[Path]:
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=_private) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, line: bytes) -> None:
    """Append with one write, so that concurrent writers never interleave."""
    with open(path, "ab", buffering=0, opener=_private) as stream:
        stream.write(line + b"\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
