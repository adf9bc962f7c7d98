"""Reads a Jupyter notebook as the code of its cells, without their outputs."""

import re
from codecs import BOM_UTF8

import msgspec

_SOURCE_OPENS = re.compile(rb'\s*"source": ')


class _Cell(msgspec.Struct):
    cell_type: str = "code"
    source: list[str] | str = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def cells_of(data: bytes) -> bytes:
    """Jupyter saves each line of a cell on a line of the file, and here it keeps that number."""
    try:
        cells = msgspec.json.decode(data.removeprefix(BOM_UTF8), type=_Notebook).cells
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return data
    openings = (at for at, line in enumerate(data.split(b"\n")) if _SOURCE_OPENS.match(line))
    lines: list[str] = []
    for number, cell in enumerate(cells, 1):
        lines += [""] * (next(openings, 0) - len(lines))
        lines.append(f"# cell {number}")
        prefix = "" if cell.cell_type == "code" else "# "
        lines += [prefix + line for line in "".join(cell.source).removesuffix("\n").split("\n")]
    return "\n".join(lines).encode()
