"""Which lines get through grep, head, tail and `sed -n`. In doubt, a line does."""

import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.secret_content import Line
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.dotenv import drops_values

NAMES_ONLY = ("--quiet", "--count", "--files-with-matches", "--files-without-match", "--files")
SEARCHERS = ("grep", "rg", "ag", "ack")
_LONGEST_PATTERN = 1000


def patterns_of(command: Command) -> list[str] | None:
    """The alternatives that a search looks for, or None if it is no search or they are unknown."""
    text = "|".join(command.values("-e") or command.operands[:1]).replace("\\|", "|")
    if command.family not in SEARCHERS or command.has("-f") or len(text) > _LONGEST_PATTERN:
        return None
    if group := re.fullmatch(r"(\^?)\(([^()]*)\)([\w=]*)", text):
        text = "|".join(group[1] + word + group[3] for word in group[2].split("|"))
    return text.split("|") if marks.is_known(text) and "(" not in text else None


def hides_values(command: Command) -> bool:
    is_summary = command.family in SEARCHERS and command.has(*NAMES_ONLY)
    if command.family == "jq" and command.operands:
        is_summary = bool(
            re.fullmatch(r"(?:[\w.\[\] ]+\| ?)?(?:keys|length)(?:\[\])?", command.operands[0])
        )
    return is_summary or command.family == "wc" or drops_values(command.source)


def lets_through(command: Command, line: Line, is_placed: bool) -> bool:
    """`is_placed` if the line is where it was in its file, because the input is that file."""
    if hides_values(command):
        return False
    if (patterns := patterns_of(command)) is not None:
        if command.has("-A", "-B", "-C", "-z", "--passthru") or any(
            map(_is_count, command.options)
        ):
            return True
        found = [_matches(pattern, line.text, command) for pattern in patterns]
        if command.has("-v", "--invert-match"):
            return True not in found or command.has("-w", "-x", "-F", "-S")
        return any(each is not False for each in found)
    if not is_placed:
        return True
    if command.family in ("head", "tail") and not command.has("-c"):
        count = command.value("-n") or next(
            (a[1:] for a in command.arguments if _is_count(a)), "10"
        )
        number = line.number if command.family == "head" else line.from_end
        is_from_start = any(word[:1] == "+" for word in command.arguments)
        return is_from_start or not re.fullmatch(r"[0-9]{1,9}", count) or number <= int(count)
    script = command.operands[0] if command.family == "sed" and command.operands else ""
    if command.has("-n") and (span := re.fullmatch(r"(\d{1,9})(?:,(\d{1,9}))?p", script)):
        return int(span[1]) <= line.number <= int(span[2] or span[1])
    return True


def has_word_of(search: Command, line: str) -> bool:
    """Whether the line surely holds one of a search's patterns."""
    return any(_matches(pattern, line, search) for pattern in patterns_of(search) or () if pattern)


def _is_count(option: str) -> bool:
    return option[:1] == "-" and option[1:].isdecimal()


def _matches(pattern: str, line: str, command: Command) -> bool | None:
    """None if the pattern is more than plain words, and they are all there."""
    if command.has("-i", "--ignore-case", "-S", "--smart-case") or command.family == "ag":
        pattern, line = pattern.lower(), line.lower()
    word = pattern.removeprefix("^")
    if re.fullmatch(r"[\w =#:/@-]*", word):
        return line.startswith(word) if word != pattern else word in line
    if re.search(r"[\\\[{?]|[^.][*+]", word):
        return None
    return None if all(piece in line for piece in re.split(r"[.*+$]", word)) else False
