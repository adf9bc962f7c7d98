"""Follows a script command by command, and collects what each would do.

Every branch is taken. Each step returns the text that it would print, with marks for what is
unknown, so that data can be followed through pipes, variables and files.
"""

from collections.abc import Callable

from msgspec.structs import replace

from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.programs import dispatch
from ledger_gate.effects.programs.manual import has_manual
from ledger_gate.effects.shell import marks, redirects
from ledger_gate.effects.shell.dotenv import NAMES_ONLY, drops_values
from ledger_gate.effects.shell.effects import Effects
from ledger_gate.effects.shell.expand import Expander
from ledger_gate.effects.shell.limits import TooComplex, Unclear
from ledger_gate.effects.shell.parser import parse
from ledger_gate.effects.shell.state import State
from ledger_gate.effects.shell.status import NOTHING, SUCCEEDS, Missing, Status, expected_of
from ledger_gate.effects.shell.syntax import (
    Chain,
    ForEach,
    Function,
    If,
    Negated,
    Node,
    Pipeline,
    Redirected,
    Sequence,
    Simple,
    Subshell,
    Substitution,
    Word,
)

_JUMPS = ("exit", "return", "continue", "break")


class Shell(Effects):
    """One analysis. Program models call back into it to run what they wrap."""

    def __init__(self, call: Command, home: str, is_secret: Callable[[Effect], bool]) -> None:
        super().__init__(home, is_secret)
        self.state = State({"PWD": call.cwd}, home)
        self._call = call
        self._outer = call  # the command whose script is being followed
        self._into = ""
        self._running: list[str] = []
        self._stage: tuple[Node | None, int] = None, 0  # with its pipeline's first action
        self.traps: list[tuple[Command, str, State]] = []

    def follow(self, model: Callable[["Shell", Command], object]) -> list[Effect]:
        """Everything that the whole call would do, starting from `model`."""
        try:
            model(self, self._call)
            for command, text, state in self.traps:  # they see the variables as they end up
                self.script(command, text, state)
        except Unclear as problem:
            self.actions.append(Effect("unclear", self._call, text=str(problem)))
        return self.actions

    def script(self, command: Command, text: str, state: State | None = None) -> str:
        """Follow `text` as the script of `command`, in `state` or else in the current shell."""
        if not text.isascii():
            self.note_unread(command, text)
            text = text.replace(marks.DECODED, "").replace(marks.FETCHED, marks.OUTPUT)
        try:
            tree = parse(text, self.budget)
        except TooComplex:
            raise
        except Unclear as problem:
            self.note("unclear", command, str(problem))
            return marks.OUTPUT
        saved = self._outer, self._into
        self._outer, self._into = command, command.into
        output = self._within(state or self.state, tree, command.stdin)
        self._outer, self._into = saved
        return output

    def spawn(self, command: Command, text: str, arguments: list[str] | None = None) -> str:
        """Follow `text` in a new shell that `command` starts."""
        return self.script(command, text, self.child(command, arguments))

    def child(self, command: Command, arguments: list[str] | None = None) -> State:
        """The state of a shell that `command` starts."""
        is_local = command.remote == self.state.remote
        state = self._copy() if is_local else State({}, "/root", remote=True)
        state.variables.update(command.variables, PWD=command.cwd)
        state.variables.pop("IFS", None)
        state.trust_cwd()
        if arguments is not None:
            state.variables["0"] = arguments[0] if arguments else "sh"
            state.set_arguments(arguments[1:])
        return state

    def start(self, parent: Command, words: list[str]) -> str:
        """Run `words` as a program that `parent` starts, with its input, folder and variables."""
        with self.budget:
            self.budget.spend(4 + len(words), len(parent.stdin) // 2)
            return dispatch.run(self, parent, words) if words else ""

    def _copy(self) -> State:
        self.budget.spend((len(self.state.variables) + len(self.state.functions)) // 64)
        return self.state.copy()

    def _within(self, state: State, node: Node, stdin: str) -> str:
        outer, self.state = self.state, state
        output = self._run(node, stdin)
        self.state = outer
        if self.status.old_folder and state is not outer:
            self.status = replace(self.status, old_folder="")
        return output

    def _run(self, node: Node, stdin: str) -> str:
        if isinstance(node, Simple):
            return self._simple(node, stdin)
        with self.budget:
            output = self._compound(node, stdin)
        self.budget.spend(characters=len(output))
        return output

    def _compound(self, node: Node, stdin: str) -> str:
        match node:
            case Sequence():
                return self._sequence(node, stdin)
            case Pipeline():
                return self._pipeline(node, stdin)
            case Chain():
                return self._chain(node, stdin)
            case Subshell():
                return self._within(self._copy(), node.body, stdin)
            case Negated():
                return self._negated(node, stdin)
            case If():
                return self._if(node, stdin)
            case ForEach():
                return self._for_each(node, stdin)
            case Function():
                self.state.functions[node.name] = node.body
                self.status = SUCCEEDS
            case Redirected():
                command = self._command(node, stdin)
                expander = self._expander(stdin, "$")
                outputs = redirects.open_all(self, command, node.redirects, expander)
                output = self._run(node.body, command.stdin)
                return redirects.deliver(self, command, outputs, output, len(self.actions))
        return ""

    def _sequence(self, node: Sequence, stdin: str) -> str:
        outputs = []
        self.status = SUCCEEDS
        for item in node.items:
            self._carry_on()
            outputs.append(self._run(item, stdin))
        return "".join(outputs)

    def _carry_on(self) -> None:
        """What follows runs however the last step ended, unless `set -e` stops the script."""
        if not self.state.exits_on_error:
            self._doubt_folder(self.status)
        self.status = SUCCEEDS

    def _doubt_folder(self, status: Status) -> None:
        if status.old_folder:
            self.state.doubt("PWD", status.old_folder)

    def _pipeline(self, node: Pipeline, stdin: str) -> str:
        outer, first = self._into, len(self.actions)
        for stage, into in zip(node.stages, _destinations(node.stages, outer), strict=True):
            self._into, self._stage = into, (stage, first)
            stdin = self._within(self._copy(), stage, stdin)
        return stdin

    def _chain(self, node: Chain, stdin: str) -> str:
        outputs = [self._run(node.first, stdin)]
        status = self.status
        skipped: State | None = None  # as it stays if a test cuts the `&&` steps short
        for operator, item in node.rest:
            if operator == "&&":
                if skipped is None and status.on_failure is not None:
                    skipped = self._copy()
                outputs.append(self._assuming(status.on_success, item, stdin))
                status = status.and_then(self.status)
            else:
                outputs.append(self._on_failure(status, skipped, item, stdin))
                status, skipped = status.or_else(self.status), None
        if skipped:
            self._doubt_changes(skipped)
        # Only the last step's failure is left to the caller. `set -e` does not cover a chain.
        if status.old_folder != self.status.old_folder or self.state.exits_on_error:
            self._doubt_folder(status)
        self.status = replace(status, old_folder=self.status.old_folder)
        return "".join(outputs)

    def _on_failure(self, status: Status, skipped: State | None, step: Node, stdin: str) -> str:
        """Follow the step after `||`, from where the failure leaves the shell."""
        before = self._copy()
        if skipped:
            self._doubt_changes(skipped)
        if status.old_folder:
            self.state.set("PWD", status.old_folder)
            self.state.doubt("PWD", before.cwd)
        output = self._assuming(status.on_failure, step, stdin)
        if _jumps(step, _JUMPS, self.state.functions):  # as in `cd x || exit`
            self.state.set("PWD", before.cwd)
            self.state.doubts = before.doubts
        if status.on_success is not None:
            self._doubt_changes(before)
        return output

    def _negated(self, node: Negated, stdin: str) -> str:
        output = self._run(node.body, stdin)
        self._doubt_folder(self.status)
        self.status = self.status.negated()
        return output

    def _if(self, node: If, stdin: str) -> str:
        outputs = []
        missing = NOTHING  # as the conditions that failed have shown
        for condition, body in node.branches:
            outputs.append(self._assuming(missing, condition, stdin))
            status = self.status
            outputs.append(self._maybe(body, stdin, missing | (status.on_success or NOTHING)))
            self._doubt_folder(status)
            missing |= status.on_failure or NOTHING
        if node.otherwise:
            outputs.append(self._maybe(node.otherwise, stdin, missing))
        return "".join(outputs)

    def _maybe(self, body: Node, stdin: str, missing: Missing) -> str:
        before = self._copy()
        output = self._assuming(missing, body, stdin)
        self._carry_on()
        self._doubt_changes(before)
        return output

    def _assuming(self, missing: Missing, node: Node, stdin: str) -> str:
        """Follow a step that runs only if these files are not there."""
        if not missing:
            return self._run(node, stdin)
        outer = self.found_missing
        self.found_missing = outer | missing
        self.budget.spend(len(self.found_missing) // 16)
        output = self._run(node, stdin)
        self.found_missing = outer
        return output

    def _doubt_changes(self, before: State) -> None:
        for name, value in (*before.variables.items(), *before.doubts):
            if self.state.variables.get(name) != value and name != "OLDPWD":
                self.state.doubt(name, value)

    def _for_each(self, node: ForEach, stdin: str) -> str:
        expander = self._expander(stdin, "$")
        outputs = []
        for value in [field for item in node.items for field in expander.fields(item)] or [""]:
            self.state.set(node.name, value)
            outputs.append(self._run(node.body, stdin))
            self._carry_on()
        return "".join(outputs)

    def _simple(self, node: Simple, stdin: str) -> str:
        for name, value in self.state.doubts:
            if name == "PWD" or name in node.source:
                other = self._copy()
                other.doubts = ()
                other.variables[name] = value
                self._within(other, node, stdin)
        self.budget.spend(2 + len(node.words), len(node.source))
        command = self._command(node, stdin)
        plain = [word for word in node.words if isinstance(word, str)]
        if len(plain) == len(node.words) and not (node.assignments or node.redirects):
            return self._invoke(command, plain)
        return self._expanded(node, command)

    def _expanded(self, node: Simple, command: Command) -> str:
        expander = self._expander(
            command.stdin, dispatch.substitution_consumer(_first_word(node), self._into)
        )
        words = [field for word in node.words for field in expander.fields(word)]
        for assignment in node.assignments:
            name, value = self.assignment(expander.text(assignment))
            if words:
                command.variables[name] = value
            else:
                self.state.set(name, value)
        if not node.redirects:
            return self._invoke(command, words)
        self.status = SUCCEEDS
        since = self._stage[1] if self._stage[0] is node else len(self.actions)
        outputs = redirects.open_all(self, command, node.redirects, expander)
        first = len(self.actions)
        output = self._invoke(command, words) if words else command.stdin
        # A rule about a redirection can then name the program that it belongs to.
        owner = self.actions[first].command if len(self.actions) > first else command
        return redirects.deliver(self, replace(owner, cwd=command.cwd), outputs, output, since)

    def assignment(self, text: str) -> tuple[str, str]:
        """The name and the new value in `name=value`, `name+=value` or `name[key]=value`."""
        target, _, value = text.partition("=")
        name = target.removesuffix("+").partition("[")[0]
        if name != target:
            earlier = self.state.variables.get(name, "")
            value = (
                earlier + (marks.FIELD if "[" in target or marks.FIELD in earlier else "") + value
            )
            self.budget.spend(characters=len(value))
        return name, value

    def _invoke(self, command: Command, words: list[str]) -> str:
        self.status = expected_of(words[0] if words else "")
        body = self.state.functions.get(words[0]) if words else None
        if body is None:
            return self.start(command, words)
        if has_manual(words[0]):  # its definition may not have been reached, or may be an alias
            self.start(command, words)
        if words[0] in self._running:
            if _starts_copies(body, words[0]):
                self.note("multiply", command)
            return marks.OUTPUT
        arguments = self.state.get("@")
        self.state.set_arguments(words[1:])
        self._running.append(words[0])
        with self.budget:
            output = self._run(body, command.stdin)
        self._running.pop()
        self.state.variables["@"] = arguments
        return output

    def _command(self, node: Simple | Redirected, stdin: str) -> Command:
        """A command without a program yet, placed in the text of the whole call."""
        text, outer = self._call.source, self._outer
        if outer is self._call and text.startswith(node.source, node.start):
            start = node.start
        else:
            self.budget.spend(characters=(outer.end - outer.start) // 16)
            start = text.find(node.source, outer.start)
        start, end = (start, start + len(node.source)) if start >= 0 else (outer.start, outer.end)
        state = self.state
        return Command(
            "", [], state.cwd, node.source, start, end, stdin, {}, state.remote, self._into
        )

    def _expander(self, stdin: str, into: str) -> Expander:
        def substitute(substitution: Substitution) -> str:
            outer, self._into = self._into, into
            with self.budget:
                output = self._within(self._copy(), substitution.body, stdin)
            self._into = outer
            if substitution.kind == "$":
                return output.rstrip("\n")
            path = f"/dev/fd/{63 + len(self.contents)}"
            self.contents[path] = output
            if substitution.kind == ">":
                self.listeners[path] = lambda data: self._run(Subshell(substitution.body), data)
            return path

        return Expander(self.state, self.budget, substitute)


def _first_word(node: Node) -> str:
    word: Word = node.words[0] if isinstance(node, Simple) and node.words else ""
    return word if isinstance(word, str) else ""


def _destinations(stages: list[Node], outer: str) -> list[str]:
    """What takes the output of each stage of a pipeline, whose own output goes to `outer`."""
    destinations = [outer]
    for stage in reversed(stages[1:]):
        into = destinations[-1]
        program = dispatch.consumer(_first_word(stage))
        is_last = stage is stages[-1]
        if program and (is_last or not into or dispatch.uses_network(program)):
            into = program
        elif isinstance(stage, Simple) and drops_values(stage.source):
            into = into if outer or dispatch.uses_network(into) else NAMES_ONLY
        destinations.append(into)
    return destinations[::-1]


def _jumps(node: Node, jumps: tuple[str, ...], functions: dict[str, Node]) -> bool:
    """Whether the step ends in one of `jumps`, or in a function that exits."""
    match node:
        case Simple():
            name = _first_word(node)
            return name in jumps or (name in functions and _jumps(functions[name], ("exit",), {}))
        case Sequence():
            return bool(node.items) and _jumps(node.items[-1], jumps, functions)
        case Chain():
            operator, last = node.rest[-1]
            return operator == "&&" and _jumps(last, jumps, functions)
        case Redirected():
            return _jumps(node.body, jumps, functions)
    return False


def _starts_copies(node: Node, name: str, in_parallel: bool = False) -> bool:
    match node:
        case Simple():
            return in_parallel and _first_word(node) == name
        case Pipeline():
            return any(_starts_copies(stage, name, True) for stage in node.stages[1:])
        case Subshell():
            return _starts_copies(node.body, name, True)
        case Negated():
            return _starts_copies(node.body, name, in_parallel)
        case If():
            return any(_starts_copies(test, name, in_parallel) for test, _ in node.branches)
        case Sequence():
            return any(_starts_copies(item, name, in_parallel) for item in node.items)
    return False
