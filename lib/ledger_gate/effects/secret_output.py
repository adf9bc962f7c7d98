"""Masks the secrets in what a search or a diff printed. Each line is judged as its file is."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import groupby

from governed_agents.secrets import MASK, masked
from ledger_gate.effects.secret_content import may_hold_secrets, secrets_in

# grep starts a match with `path:` or `path:12:`, and a line beside it with `path-` or `path-12-`.
_NAMES_A_FILE = re.compile(r"""(?m)^([^\s:="'][^\n:="']{0,400}):""")
_ENDS_A_NAME = re.compile(r":(?:\d+:){0,2}|-(?:\d+-)?")
_STARTS_A_DIFF = re.compile(r"""(?m)^diff --git .{1,400} "?\w/(.*?)"?$""")
_LONGEST_NAME = 400


def masked_output(
    text: str, cwd: str, root: str, is_forbidden: Callable[[str], bool] | None = None
) -> str:
    """The lines of a forbidden file are masked whole."""
    names = {name for name in set(_NAMES_A_FILE.findall(text)) if _is_path(name)}
    names.update(_STARTS_A_DIFF.findall(text))
    paths = {name: os.path.normpath(os.path.join(cwd, name)) for name in names}
    forbidden = {name for name in names if is_forbidden and is_forbidden(paths[name])}
    if not (forbidden or may_hold_secrets(text, paths.values())):
        return text
    lines: list[str] = []
    for name, group in groupby(_split(text, names), key=lambda line: line[0]):
        _, prefixes, contents = zip(*group, strict=True)
        content = "\n".join([MASK] * len(contents) if name in forbidden else contents)
        content = masked(content, secrets_in(content, paths.get(name, ""), root))
        lines += map(str.__add__, prefixes, content.split("\n"))
    return "\n".join(lines)


def _is_path(text: str) -> bool:
    """As opposed to the `password` of `password: x`, in output that names no files."""
    return "/" in text or "." in text or text.startswith("id_")


def _split(text: str, names: set[str]) -> Iterator[tuple[str, str, str]]:
    """Of each line: its file if that is known, what the program put first, and the file's text."""
    in_diff = ""
    for line in text.split("\n"):
        name, cut = "", 0
        if in_diff and line.startswith((" ", "+", "-")):
            name, cut = in_diff, 1
        elif header := _STARTS_A_DIFF.match(line):
            in_diff = header[1]
        elif in_diff and line.startswith("@@"):  # it ends with a line from above the change
            name, cut = in_diff, line.find("@@ ", 2) + 3
        else:
            ends = _ENDS_A_NAME.finditer(line, 0, _LONGEST_NAME)
            if end := next((end for end in ends if line[: end.start()] in names), None):
                name, cut = line[: end.start()], end.end()
        yield name, line[:cut], line[cut:]
