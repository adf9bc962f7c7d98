"""Commands that show which settings a `.env` file has, and none of their values."""

import re

NAMES_ONLY = "names"  # as a command's `into`

_DROPS_VALUES = re.compile(
    r"""cut -d ?['"]?=['"]? -f ?1(?: |$)"""
    r"""|sed (?:-[Ee] )?['"]s/=\.[*+]\$?/[^&\\/]*/g?['"]"""
    r"""|awk -F ?['"]?=['"]? '\{ ?print \$1 ?\}'"""
    r"""|grep (?:-E )?-E?oE? ['"]\^\[(?:\^#?=|[\w-]+)\][*+]=?['"]"""
)


def drops_values(source: str) -> bool:
    return _DROPS_VALUES.match(source) is not None
