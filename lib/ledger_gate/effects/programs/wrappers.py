"""Programs that start another command: here, in a container or on another host."""

import itertools
import re
import shlex

from msgspec.structs import replace

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.dispatch import run_variables
from ledger_gate.effects.programs.text import all_variables
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.escapes import unescape
from ledger_gate.effects.shell.walk import Shell

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PLACEHOLDER = re.compile(r"\{(\d{0,3})(?:\.|/|//|/\.)?\}")
_SOURCE_SEPARATORS = (":::", ":::+", "::::", "::::+")


def wrap(shell: Shell, command: Command) -> str:
    manual = command.manual
    words = command.own_operands[manual.skip :]
    if manual.dashes and command.after_dashes is not None:
        words = command.operands[command.after_dashes :]
    words = words[words[:1] == ["--"] :]
    inner = replace(command, variables=dict(command.variables))
    if manual.remote:
        inner.remote, inner.variables = True, {}
        inner.cwd = command.value("--workdir", marks.OUTPUT)
        words = command.values("--entrypoint") + words
    assigned = list(itertools.takewhile(_ASSIGNMENT.match, words))
    variables = dict(assignment.partition("=")[::2] for assignment in assigned)
    inner.variables.update(variables)
    if manual.injects or any(shell.holds_secret(command, p) for p in command.values("--env-file")):
        inner.variables[command.program] = marks.TOKEN  # for whichever variables it sets
    run_variables(shell, inner, variables)
    words = words[len(assigned) :]
    if words[:1] in (["-c"], ["--command"]):
        return shell.spawn(inner, " ".join(words[1:2]))
    if not (manual.joins or command.has("--shell", "--login")):
        return shell.start(inner, words)
    if not words:
        return shell.start(inner, ["sh"])
    # Joining loses the quotes, which their author hardly meant, so both readings count.
    if " " not in words[0] and any(" " in word for word in words):
        shell.start(inner, words)
    return shell.spawn(inner, " ".join(words))


def command_builtin(shell: Shell, command: Command) -> str:
    if command.has("-v", "-V"):
        return "\n".join(command.operands)
    return shell.start(command, command.operands)


def env(shell: Shell, command: Command) -> str:
    if command.has("-S"):
        line = " ".join(
            ["env", command.value("-S").replace("\\_", " "), shlex.join(command.operands)]
        )
        return shell.spawn(command, line)
    if command.operands[:1] == ["-"]:
        return shell.start(command, ["env", *command.operands[1:]])
    if all(_ASSIGNMENT.match(operand) for operand in command.operands):
        return all_variables(shell, command)
    return wrap(shell, command)


def ssh(shell: Shell, command: Command) -> str:
    for option in command.values("-o"):
        name, *value = re.split(r"[ =]", option, maxsplit=1)
        if value and name.lower() in ("proxycommand", "localcommand", "remotecommand"):
            shell.spawn(command, value[0])
    shell.send(command, command.stdin, command.operands[:1])
    return wrap(shell, command) + marks.FETCHED


def script_from_input(shell: Shell, command: Command) -> str:
    """at, batch, and su without a command."""
    words = command.operands if command.has("--user") else []
    return "" if "shell" in command.roles else shell.start(command, words or ["sh"])


def each_operand(shell: Shell, command: Command) -> str:
    """Programs that take whole command lines as operands, such as `tmux send-keys`."""
    lines = command.own_operands
    if lines and " " not in lines[0]:
        return shell.start(command, lines)
    return "".join([shell.spawn(command, line) for line in lines])


def xargs(shell: Shell, command: Command) -> str:
    words = command.operands or ["echo"]
    placeholder = command.value("-I") or command.value("-J")
    if command.has("--replace"):
        placeholder = command.value("--replace", "{}")
    items = _items(shell, command, whole_lines=bool(placeholder))
    inner = replace(command, stdin="")
    if placeholder:
        lines = (filled(shell, words, placeholder, item) for item in items)
    elif command.value("-n") == "1" or command.has("-L"):
        lines = ([*words, item] for item in items)
    else:
        return shell.start(inner, words + items)
    return "".join([shell.start(inner, line) for line in lines])


def filled(shell: Shell, words: list[str], placeholder: str, value: str) -> list[str]:
    shell.budget.spend(characters=sum(len(w) + w.count(placeholder) * len(value) for w in words))
    return [word.replace(placeholder, value) for word in words]


def _items(shell: Shell, command: Command, whole_lines: bool) -> list[str]:
    text = command.stdin or marks.OPAQUE
    shell.budget.spend(len(text) // 16)
    if delimiter := unescape(command.value("--delimiter")):
        items = text.split(delimiter)
    elif whole_lines or command.has("--null"):
        items = re.split(r"[\n\0]", text)
    else:
        quoted = re.findall(r"""(?:"[^"]*"|'[^']*'|[^\s\0"'])+""", text)
        items = [re.sub(r"""["']""", "", item) for item in quoted]
    return [item for item in items if item.strip()] or [marks.OUTPUT]


def parallel(shell: Shell, command: Command) -> str:
    template: list[str] = []
    sources: list[list[str]] = []
    from_files = False
    for word in command.operands:
        if word in _SOURCE_SEPARATORS:
            sources.append([])
            from_files = word.startswith("::::")
        elif sources:
            sources[-1] += shell.read(command, word).splitlines() if from_files else [word]
        else:
            template.append(word)
    if command.has("--dry-run"):
        return marks.OUTPUT
    inner = replace(command, stdin="", remote=command.remote or command.has("--sshlogin"))
    outputs = []
    for values in itertools.product(*(sources or [_items(shell, command, whole_lines=True)])):
        shell.budget.spend(characters=sum(map(len, values)) * "".join(template).count("{"))
        words = _with_values(template, values, command.value("-I", "{}"))
        # A shell runs the joined words. Their author may have meant them as quoted, so both count.
        if template and " " not in template[0]:
            outputs.append(shell.start(inner, words))
        if not template or " " in template[0] or not {";", "|", "&&", ">"}.isdisjoint(template):
            outputs.append(shell.spawn(inner, " ".join(words)))
    return "".join(outputs)


def _with_values(template: list[str], values: tuple[str, ...], placeholder: str) -> list[str]:
    def fill(found: re.Match[str]) -> str:
        number = int(found[1] or 0)
        return values[number - 1] if 0 < number <= len(values) else " ".join(values)

    words = [_PLACEHOLDER.sub(fill, word.replace(placeholder or "{}", "{}")) for word in template]
    return words if words != template else [*words, *values]


def remote_option(shell: Shell, command: Command) -> str:
    """Programs that take the command for another host in an option."""
    module = command.value("--module-name", "shell").rpartition(".")[2]
    if module not in ("shell", "command", "raw"):
        return marks.OUTPUT
    inner = replace(command, remote=True, cwd=marks.OUTPUT, variables={})
    lines = [line.removeprefix("commands=") for line in command.roles.get("code", ())]
    return shell.spawn(inner, "\n".join(lines))
