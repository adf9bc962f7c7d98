"""The few words that tell an agent how to use the ledger, and their copy in a file."""

import re
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import write_atomically
from ledger_gate.config.gate import GateSettings

_BEGIN = "<!-- ledger-gate guidance: begin -->"
_END = "<!-- ledger-gate guidance: end -->"
_BLOCK = re.compile(f"{_BEGIN}.*?{_END}", re.DOTALL)


def guidance(gate: GateSettings, tool: str = "") -> str:
    """The same in every project, so that a checked-in copy stays true."""
    return (
        f"Consult the code ledger first: call {tool or gate.query_tool} before you read, search, "
        "edit or run anything, and for each new question. Ask how or where in words, name a "
        "symbol, or double-quote an exact string. Before a change ask `uses of X`, `callers of X`, "
        "`implementations of X` or `tests for X`; after it, `impact`. "
        "In a git worktree, pass its folder as `root`."
    )


def optional_guidance(tool: str) -> str:
    """For `assist`, where a consult that nobody needs would only cost a turn."""
    return (
        f"To find code, {tool} answers in one call what takes several searches. Ask how or where "
        "in words, name a symbol, or double-quote an exact string."
    )


def write_copy(file: Path, text: str) -> bool:
    """Puts the text in the file's marked block. Returns whether the file changed."""
    before = _read(file) if file.exists() else ""
    newline = "\r\n" if "\r\n" in before else "\n"
    block = _block(text).replace("\n", newline)
    if found := _find_block(file, before):
        after = before[: found.start()] + block + before[found.end() :]
    else:
        gap = "" if not before else newline if before.endswith("\n") else newline * 2
        after = before + gap + block + newline
    if after != before:
        mode = None if file.exists() else 0o644
        write_atomically(file, after.encode(errors="surrogateescape"), mode)
    return after != before


def is_copy_current(file: Path, text: str) -> bool:
    found = _find_block(file, _read(file)) if file.exists() else None
    # Editors and formatters change line ends and add blank lines.
    return found is not None and found[0].split() == _block(text).split()


def _block(text: str) -> str:
    return f"{_BEGIN}\n{text}\n{_END}"


def _read(file: Path) -> str:
    data = file.read_bytes()
    if b"\0" in data:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8 and try again.")
    return data.decode(errors="surrogateescape")


def _find_block(file: Path, content: str) -> re.Match[str] | None:
    found = _BLOCK.search(content)
    if not content.count(_BEGIN) == content.count(_END) == bool(found):
        raise UserError(
            f"{file} must have one {_BEGIN} and then one {_END}, or neither. Correct the markers."
        )
    return found
