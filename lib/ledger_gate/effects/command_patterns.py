"""Patterns for a parsed command, such as `git push --force|-f` or `gcloud ** delete`."""

from fnmatch import fnmatchcase

from ledger_gate.effects.model import Command
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.shell import marks

MAX_WORDS = 12  # subcommands come early


class Choice:
    """One word of a pattern: alternatives joined by `|`, each of which may hold wildcards."""

    __slots__ = ("exact", "wild")

    def __init__(self, word: str) -> None:
        self.exact = frozenset(word.lower().split("|"))
        self.wild = [option for option in self.exact if has_wildcard(option)]

    def takes(self, word: str) -> bool:
        word = marks.replaced(word).lower()
        if word in self.exact or not self.wild:
            return word in self.exact
        return any(fnmatchcase(word, option) for option in self.wild)


class Flag:
    """`--force|-f`, or `--method=DELETE|PUT` to ask for a value as well."""

    __slots__ = ("names", "value")

    def __init__(self, word: str) -> None:
        names, equals, value = word.partition("=")
        self.names = names.split("|")
        self.value = Choice(value) if equals else None

    def is_in(self, command: Command) -> bool:
        if self.value is None:
            return any(_is_given(command, name) for name in self.names)
        values = command.values(*self.names)
        # Without a manual, the value of an option is simply the next argument.
        pairs = zip(command.arguments, command.arguments[1:], strict=False)
        values += [value for name, value in pairs if name in self.names]
        return any(map(self.value.takes, values))


def _is_given(command: Command, name: str) -> bool:
    if name in command.options:
        return command.value(name).lower() != "false"
    is_cluster = 2 < len(name) < 6 and name[1] != "-"  # `-rf` asks for `-r` and `-f`
    return is_cluster and all(f"-{c}" in command.options for c in name[1:])


class CommandPattern:
    def __init__(self, pattern: str) -> None:
        program, *words = pattern.split()
        self.program = Choice(program.rpartition("/")[2])
        self._flags = [Flag(word) for word in words if word.startswith("-")]
        self._words = [None if word == "**" else Choice(word) for word in words if word[0] != "-"]
        exact = (word.exact for word in self._words if word and not word.wild)
        self.first = next(exact, frozenset())  # one of these must be among the operands

    def fits(self, command: Command) -> bool:
        """Whether the arguments fit, whatever the program is called."""
        return self._has_words(command) and all(flag.is_in(command) for flag in self._flags)

    def _has_words(self, command: Command) -> bool:
        places = {0}  # where among the operands the next word may stand
        count = min(len(command.operands), MAX_WORDS)
        for choice in self._words:
            if choice is None:
                places = set(range(min(places), count + 1))
                continue
            for place in range(count):
                if place in places and place in command.maybe_values:
                    places.add(place + 1)
            places = {p + 1 for p in places if p < count and choice.takes(command.operands[p])}
            if not places:
                return False
        return True
