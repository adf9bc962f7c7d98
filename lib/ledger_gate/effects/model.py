"""What a tool call would do. Analysis produces these, and rules are matched against them."""

from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from ledger_gate.effects.shell import marks

Kind = Literal[
    "run",  # a program starts, or a tool is called
    "read",  # the content of `path` is printed, copied or packed
    "write",
    "delete",
    "permit",  # the owner, mode or attributes of `path` change
    "send",  # `text` leaves the machine
    "show",  # `text` is printed where the agent sees it
    "execute",  # `text`, which is not plain in the command, runs as code
    "query",  # a database runs the statement `text`
    "multiply",  # a function starts copies of itself without end
    "unclear",  # analysis gave up, and `text` says why
]


class Manual(Struct, frozen=True, forbid_unknown_fields=True):
    does: str = "unfamiliar.guess"  # the model, as module.function in `programs`
    options: str = ""
    escapes: str = ""  # the entry of `escapes` that finds shell commands in its own language
    skip: int = 0  # leading operands that are not files, or not the wrapped command
    stops: bool = False  # options end after those operands
    last: tuple[str, ...] = ()  # options end after any of these
    words: bool = False  # `-abc` is one option, not three
    remote: bool = False  # what it wraps runs on another host or in a container
    joins: bool = False  # what it wraps is joined up and given to a shell
    injects: bool = False  # what it wraps is given secrets as variables
    dashes: bool = False  # what it wraps comes after `--`


NO_MANUAL = Manual()


class Command(Struct, eq=False, dict=True):
    """One program with its expanded arguments. A wrapper and what it wraps are one each."""

    program: str
    arguments: list[str]
    cwd: str
    source: str  # as it was written
    start: int  # where, in the text of the whole call
    end: int
    stdin: str = ""
    variables: dict[str, str] = {}  # set for this command alone
    remote: bool = False  # on another host or in a container, where files cannot be looked at
    into: str = ""  # what takes its output; empty when the agent sees it
    family: str = ""  # the program whose manual it follows: `docker` for `podman`
    folder: str = ""  # that the program was named with: `./` for `./run`
    operands: list[str] = []  # subcommands included
    options: dict[str, list[str]] = {}  # under every spelling
    maybe_values: set[int] = field(default_factory=set)  # operands that follow an unknown option
    subcommands: int = 0  # how many operands name a subcommand with a manual of its own
    after_dashes: int | None = None  # the first operand behind `--`
    manual: Manual = NO_MANUAL  # of its last subcommand
    roles: dict[str, list[str]] = {}  # the values of its options, by what they are for
    paths: list[str] = []  # what a git command is limited to
    branches: list[str] = []  # what a git command updates or deletes

    @cached_property
    def text(self) -> str:
        return marks.replaced(" ".join([self.program, *self.arguments]))

    def has(self, *options: str) -> bool:
        return not self.options.keys().isdisjoint(options)

    def values(self, *options: str) -> list[str]:
        return [value for option in options for value in self.options.get(option, ())]

    def value(self, option: str, default: str = "") -> str:
        values = self.options.get(option)
        return values[-1] if values else default

    @property
    def own_operands(self) -> list[str]:
        return self.operands[self.subcommands :]


class Effect(Struct):
    kind: Kind
    command: Command
    path: str = ""  # absolute unless it starts with unknown text; may hold wildcards
    written: str = ""  # the path as the command gave it
    recursive: bool = False
    text: str = ""
    is_new: bool = False  # a write that happens only if `path` is not there yet
    replaces: bool = False  # a write that leaves nothing of the old content
    appends: bool = False
