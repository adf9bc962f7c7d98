"""Programs that read, write, copy and remove files."""

import os
import re
from itertools import islice

from msgspec.structs import replace

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.dispatch import model
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.dotenv import drops_values
from ledger_gate.effects.shell.effects import absolute, located
from ledger_gate.effects.shell.walk import Shell
from ledger_gate.effects.surroundings import start_of

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_MOST_MERGED = 200
_ON_A_HOST = re.compile(r"[^/:]+:")
_ON_A_DRIVE = re.compile(r"[A-Z]:")


def file_operands(command: Command) -> list[str]:
    is_given = not command.roles.keys().isdisjoint(("text", "code", "source"))
    return command.operands[command.subcommands + (0 if is_given else command.manual.skip) :]


def read_whole(shell: Shell, command: Command, recursive: bool = False) -> str:
    """Prints the files among the operands, or else standard input, or whole lines of them."""
    paths = file_operands(command)
    return "".join([shell.read(command, path, recursive) for path in paths]) or command.stdin


def list_names(shell: Shell, command: Command) -> str:
    is_pattern = command.operands and all("*" in operand for operand in command.operands)
    return "\n".join(command.operands) if is_pattern else marks.OUTPUT


def list_all(shell: Shell, command: Command) -> str:
    """A listing that, unless narrowed, stands for everything of its kind."""
    return marks.OUTPUT if command.has("--filter") or command.own_operands else "*"


def ignore(shell: Shell, command: Command) -> str:
    """A program that uses the files it is given without showing what is in them."""
    return marks.OUTPUT


def dump(shell: Shell, command: Command) -> str:
    """Prints a whole database or configuration, which may hold secrets."""
    return marks.OUTPUT + marks.PRIVATE


def compose_config(shell: Shell, command: Command) -> str:
    """Prints a Compose file with the values from its `.env` files filled in."""
    if command.has("-q", "--quiet", "--services", "--volumes", "--images", "--profiles", "--hash"):
        return marks.OUTPUT
    names = command.values("--file") or _COMPOSE_FILES
    texts = {name: text for name in names if (text := start_of(located(command, name)))}
    if not texts:  # Compose looks in the folders above as well
        return shell.read(command, ".env")
    text = "\n".join(texts.values())
    names = [*texts, *re.findall(r"(?<![\w./-])[\w./-]{0,200}\.env[\w.-]*", text)]
    names += (command.values("--env-file") or [".env"]) if "$" in text else ()
    read = [shell.read(command, name) for name in names if os.path.isfile(located(command, name))]
    return dump(shell, command) + "".join(read)


def silent(shell: Shell, command: Command) -> str:
    return ""


def read(shell: Shell, command: Command) -> str:
    text = marks.reworked(read_whole(shell, command))
    return text.replace(marks.PRIVATE, "") if drops_values(command.source) else text


def serve(shell: Shell, command: Command) -> str:
    """A web server that hands out its folder."""
    return shell.read(command, command.cwd, recursive=True)


def write(shell: Shell, command: Command) -> str:
    for path in file_operands(command):
        is_edit = command.family in ("patch", "truncate")
        shell.write(command, path, command.stdin, command.has("--append"), is_edit)
    return command.stdin


def make_folder(shell: Shell, command: Command) -> str:
    shell.folders.update(located(command, path) for path in command.operands)
    return ""


def remove(shell: Shell, command: Command) -> str:
    if command.after_dashes is None and any(map(_ON_A_DRIVE.match, command.operands)):
        return model("powershell.cmdlet")(shell, command)
    recursive = command.has("--recursive") or "rimraf" in (command.family, *command.operands[:1])
    for path in file_operands(command):
        shell.touch("delete", command, path, recursive)
    return ""


def if_windows(shell: Shell, command: Command) -> str:
    """Harmless in bash, but cmd.exe's `rmdir /s` takes a whole tree, and its `type` is `cat`."""
    is_cmd = "/s" in map(str.lower, command.operands) or re.search(r"[:%]\\", command.source)
    return model("powershell.cmdlet")(shell, command) if is_cmd else marks.OUTPUT


def truncate(shell: Shell, command: Command) -> str:
    write(shell, command)
    return remove(shell, command) if command.value("--size") == "0" else ""


def permit(shell: Shell, command: Command) -> str:
    # A mode such as `-x` looks like an option, which leaves only files among the operands.
    is_mode_given = command.has("--reference") or len(command.operands) == 1
    for path in command.operands[0 if is_mode_given else command.manual.skip :]:
        shell.touch("permit", command, path, command.has("--recursive"))
    return ""


def copy(shell: Shell, command: Command) -> str:
    """cp, install, scp, rsync and uploads to a bucket."""
    if command.has("--dry-run", "--list-only", "--directory"):
        return marks.OUTPUT
    recursive = command.has("--recursive", "--archive") or "sync" in command.operands[:2]
    pairs = _pairs(shell, command)
    for origin, destination in pairs:
        if _ON_A_HOST.match(origin):
            content = marks.FETCHED
        elif _keeps_secret(shell, command, origin, destination):
            content = marks.SECRET
        elif origin == "/dev/null":
            content = ""
            shell.touch("delete", command, destination)
        else:
            content = shell.read(command, origin, recursive)
        if not _ON_A_HOST.match(destination):
            shell.write(command, destination, content)
            for path in _merged_over(command, origin, destination) if recursive else ():
                shell.write(command, path)
        elif command.family in ("scp", "rsync"):
            there = replace(command, remote=True, cwd=marks.OUTPUT)
            shell.touch("write", there, destination.partition(":")[2])
        if command.has("--remove-source-files"):
            shell.touch("delete", command, origin, recursive)
    if pairs and command.has("--delete") and not _ON_A_HOST.match(command.operands[-1]):
        shell.touch("delete", command, command.operands[-1], recursive=True)
    return marks.FETCHED if command.operands[-1:] == ["-"] else ""


def _merged_over(command: Command, origin: str, destination: str) -> list[str]:
    """The files that are there already where a folder is copied into another."""
    if command.family == "rsync" and origin.endswith("/"):  # its content, not the folder
        destination = command.operands[-1]
    source, target = located(command, origin), located(command, destination)
    if command.remote or not (os.path.isdir(source) and os.path.isdir(target)):
        return []
    files = (f"{top}/{name}" for top, _, names in os.walk(source) for name in names)
    copies = (target + path.removeprefix(source) for path in islice(files, _MOST_MERGED))
    return list(filter(os.path.isfile, copies))


def move(shell: Shell, command: Command) -> str:
    for origin, destination in _pairs(shell, command):
        if destination == "/dev/null":
            shell.touch("delete", command, origin, recursive=True)
            continue
        content = shell.known_content(command, origin) or marks.OUTPUT
        is_secret = shell.holds_secret(command, origin)
        if is_secret and not _keeps_secret(shell, command, origin, destination):
            content = shell.read(command, origin)
        shell.touch("write", command, origin, recursive=True)
        shell.kept.add(located(command, origin))
        shell.moved[located(command, destination)] = origin, command.cwd
        shell.write(command, destination, content)
    return ""


def link(shell: Shell, command: Command) -> str:
    for origin, destination in _pairs(shell, command):
        shell.write(command, destination, shell.known_content(command, origin) or marks.OUTPUT)
        name = located(command, destination)
        base = os.path.dirname(name) if command.has("--symbolic") else command.cwd
        shell.links[name] = os.path.normpath(absolute(origin, base))
    return ""


def _pairs(shell: Shell, command: Command) -> list[tuple[str, str]]:
    """Each source with the name that it gets."""
    folder = command.value("--target-directory")
    *origins, last = [*command.own_operands, folder] if folder else command.own_operands or [""]
    full = located(command, last)
    if (
        folder
        or len(origins) > 1
        or last.endswith("/")
        or full in shell.folders
        or os.path.isdir(full)
    ):
        return [(path, os.path.join(last, os.path.basename(path.rstrip("/")))) for path in origins]
    return [(path, last) for path in origins]


def _keeps_secret(shell: Shell, command: Command, origin: str, destination: str) -> bool:
    """A local copy that is guarded just as the original is reveals nothing."""
    is_beside = os.path.dirname(origin) == os.path.dirname(destination)
    stays_local = not _ON_A_HOST.match(destination) and (is_beside or ".env" in origin)
    return stays_local and all(shell.holds_secret(command, path) for path in (origin, destination))


def dd(shell: Shell, command: Command) -> str:
    given = dict(operand.partition("=")[::2] for operand in command.operands)
    content = shell.read(command, given["if"]) if "if" in given else command.stdin
    if "of" not in given:
        return content
    shell.write(command, given["of"], content)
    if given.get("if") in ("/dev/zero", "/dev/null", "/dev/random", "/dev/urandom"):
        shell.touch("delete", command, given["of"])
    return ""


def shred(shell: Shell, command: Command) -> str:
    write(shell, command)
    return remove(shell, command)


def list_processes(shell: Shell, command: Command) -> str:
    return marks.OUTPUT + marks.EVERY_PROCESS * (not command.has("--select"))


def signal(shell: Shell, command: Command) -> str:
    """In `kill -9 -1` the second number is no option: it stands for every process."""
    if command.arguments[1:][-1:] == ["-1"] or marks.EVERY_PROCESS in "".join(command.operands):
        command.operands.append("-1")
    return ""
