"""Each program's options and kind of work, from `manuals.json`, and the option parser.

An entry's key lists the programs, or `program subcommand`s, that share it, with commas between.
In `options`, `|` joins spellings, and a final `=` means that a value follows. After the `=` may
come the value's role:

    read, write  a file that is read out, or written
    cd           the folder to work in
    shell        a shell script
    code         a script or query in the program's own language
    source       a file that holds such code
    text         stands in for the first operand, as a pattern does in `grep -e`
    ?            the value is optional, so it must be attached
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ledger_gate.effects.model import NO_MANUAL, Command, Manual

_VERSIONED = re.compile(r"(python|pypy|perl|ruby|php|lua|pip|node|bash|zsh|ksh)-?[\d.]+t?")


class Option(NamedTuple):
    spellings: tuple[str, ...]
    takes_value: bool
    role: str


class _File(msgspec.Struct, forbid_unknown_fields=True):
    families: dict[str, list[str]]
    escapes: dict[str, str]  # regular expressions, whose last group to match is the command
    manuals: dict[str, Manual]


_DATA = msgspec.json.decode(Path(__file__).with_name("manuals.json").read_bytes(), type=_File)
_FAMILY = {name: family for family, names in _DATA.families.items() for name in names}
MANUALS = {name: manual for names, manual in _DATA.manuals.items() for name in names.split(", ")}
_PARENTS = {name.rsplit(" ", cut)[0] for name in MANUALS if " " in name for cut in (1, 2)}


def has_manual(family: str) -> bool:
    return family in MANUALS or family in _PARENTS


def family_of(program: str) -> str:
    name = program.lower().removesuffix(".exe").removesuffix(".cmd")
    if name in _FAMILY or name in MANUALS:
        return _FAMILY.get(name, name)
    if versioned := _VERSIONED.fullmatch(name):
        return _FAMILY.get(versioned[1], versioned[1])
    return "mkfs" if name.startswith(("mkfs.", "newfs")) else name.partition("@")[0] or name


@functools.cache
def escape_pattern(language: str) -> re.Pattern[str]:
    return re.compile(_DATA.escapes[language])


@functools.cache
def _table(options: str) -> dict[str, Option]:
    table = {}
    for entry in options.split():
        names, equals, role = entry.partition("=")
        option = Option(tuple(names.split("|")), bool(equals) and role != "?", role)
        table.update(dict.fromkeys(option.spellings, option))
    return table


def parse_options(command: Command, name: str, arguments: list[str]) -> None:
    """Sort `arguments` into the command's options and operands, by the manual `name`."""
    command.manual, command.roles = MANUALS.get(name, NO_MANUAL), {}
    _Reader(command, name, iter(arguments), _table(command.manual.options)).read()


class _Reader(msgspec.Struct):
    command: Command
    name: str
    rest: Iterator[str]
    table: dict[str, Option]

    def read(self) -> None:
        command = self.command
        after_unknown = False
        for argument in self.rest:
            if argument == "--":
                command.after_dashes = len(command.operands)
                command.operands += self.rest
            elif argument.startswith("-") and len(argument) > 1:
                after_unknown = not self._option(argument) and "=" not in argument
            else:
                if after_unknown:
                    command.maybe_values.add(len(command.operands))
                after_unknown = False
                self._operand(argument)

    def _operand(self, argument: str) -> None:
        command = self.command
        command.operands.append(argument)
        if self.name in _PARENTS and len(command.operands) == command.subcommands + 1:
            name = f"{self.name} {argument}"
            if name in MANUALS or name in _PARENTS:
                self.name = name
                command.manual = MANUALS.get(name, NO_MANUAL)
                self.table = self.table | _table(command.manual.options)
                command.subcommands += 1
                return
        manual = command.manual
        if manual.stops and len(command.operands) - command.subcommands > manual.skip:
            command.operands += self.rest

    def _option(self, argument: str) -> bool:
        """Record one option or a cluster of them, and say whether the manual has it."""
        name, equals, value = argument.partition("=")
        is_long = argument.startswith("--")
        if is_long or self.command.manual.words or (len(name) > 2 and name in self.table):
            option = self.table.get(name) or (self._abbreviated(name) if is_long else None)
            self._record(name, option, value if equals else None)
            return option is not None
        for place, letter in enumerate(argument[1:64], start=2):
            option = self.table.get(f"-{letter}")
            if option and (option.takes_value or option.role):
                self._record("", option, argument[place:] or None)
                return True
            self._record(f"-{letter}", option, None)
        if not self.table:
            self._record(name, None, value if equals else None)
        return option is not None

    def _abbreviated(self, name: str) -> Option | None:
        if not self.table or self.name.partition("-")[0] not in _ABBREVIATING:
            return None
        candidates = {option for known, option in self.table.items() if known.startswith(name)}
        return candidates.pop() if len(candidates) == 1 else None

    def _record(self, name: str, option: Option | None, value: str | None) -> None:
        if option and option.takes_value and value is None:
            value = next(self.rest, None)
        for spelling in option.spellings if option else (name,):
            values = self.command.options.setdefault(spelling, [])
            values += [] if value is None else [value]
        if option and option.role and value is not None:
            self.command.roles.setdefault(option.role, []).append(value)
        if option and option.spellings[0] in self.command.manual.last:
            self.command.operands += self.rest


# These take any unambiguous beginning of a long option.
_ABBREVIATING = frozenset(
    {"git", "rm", "chmod", "chown", "chgrp", "cp", "mv", "env", "sed", "tar", "timeout", "xargs"}
    | {"sudo", "nice", "shred", "truncate", "wget", "grep", "base64"}
)
