"""git: its global options and aliases, and what each subcommand is aimed at."""

import os
import re
import shlex
from collections.abc import Iterator

from ledger_gate.effects.model import NO_MANUAL, Command
from ledger_gate.effects.programs.dispatch import perform
from ledger_gate.effects.programs.manual import MANUALS, parse_options
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.shell.walk import Shell
from ledger_gate.effects.surroundings import folder_with

_RUNS_ITS_VALUE = re.compile(
    r"core\.(?:pager|editor|sshcommand|fsmonitor|askpass)|sequence\.editor|diff\.external"
    r"|pager\..*|.*\.(?:textconv|clean|smudge|cmd|command)"
)
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_OFF = ("false", "no", "off", "0")
_HOOK_RUNNERS = ("HUSKY", "LEFTHOOK")
_HOOK_SKIPPERS = (
    *("SKIP", "HUSKY_SKIP_HOOKS", "LEFTHOOK_EXCLUDE"),
    *("OVERCOMMIT_DISABLE", "SKIP_SIMPLE_GIT_HOOKS"),
)
_BRINGS_BACK_WORK = re.compile(r"stash (?:pop|apply)|apply|reset (?!--hard)")


def git(shell: Shell, command: Command) -> str:
    if not command.operands:
        return marks.OUTPUT
    variables = shell.state.variables | command.variables
    is_plain = not command.options and len(variables) == 1  # only PWD
    settings = {} if is_plain else _settings(command, variables)
    for key, value in settings.items():
        _run_setting(shell, command, key, value)
    name, *arguments = command.operands
    name = "add" if name == "stage" else name
    if not marks.is_known(name):
        shell.note("unclear", command, "git's subcommand is known only when it runs")
    alias = settings.get(f"alias.{name.lower()}")
    if alias is not None and f"git-{name}" not in MANUALS:
        return _run_alias(shell, command, alias, arguments)
    is_elsewhere = command.has("--git-dir", "--work-tree") or any(
        map(variables.get, _OTHER_REPOSITORY)
    )
    command.operands, command.subcommands = [name], 1
    command.maybe_values, command.after_dashes = set(), None
    command.options = {} if is_plain else dict(_implied_options(name, settings, variables))
    parse_options(command, f"git-{name}", arguments)
    if command.has("-h"):
        command.options["--help"] = []
    output = marks.OUTPUT if command.manual is NO_MANUAL else perform(shell, command)
    # The repository as it is now says nothing about a command that runs after these.
    if is_elsewhere or shell.git_has_changed:
        command.cwd = marks.OUTPUT
    if _BRINGS_BACK_WORK.match(" ".join([name, *arguments[:1]])):
        shell.git_has_changed = True
    return output


def _implied_options(
    name: str, settings: dict[str, str], variables: dict[str, str]
) -> Iterator[tuple[str, list[str]]]:
    """The options that a setting or a variable stands in for."""
    if (
        "core.hookspath" in settings
        or any(map(variables.get, _HOOK_SKIPPERS))
        or not {"0", "false"}.isdisjoint(map(variables.get, _HOOK_RUNNERS))
    ):
        yield "--no-verify", []
    if name == "clean" and settings.get("clean.requireforce", "").lower() in _OFF:
        yield "--force", []
    if name == "gc" and "gc.pruneexpire" in settings:
        yield "--prune", [settings["gc.pruneexpire"]]


def _settings(command: Command, variables: dict[str, str]) -> dict[str, str]:
    pairs = [setting.partition("=")[::2] for setting in command.values("-c")]
    for setting in command.values("--config-env"):
        key, _, name = setting.partition("=")
        pairs.append((key, variables.get(name, marks.INHERITED)))
    for name, key in variables.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            pairs.append((key, variables.get(name.replace("KEY", "VALUE"), "")))
    return {key.lower(): value for key, value in pairs}


def _run_setting(shell: Shell, command: Command, key: str, value: str) -> None:
    if _RUNS_ITS_VALUE.fullmatch(key) or (key == "credential.helper" and value[:1] == "!"):
        shell.spawn(command, value.removeprefix("!"))


def _run_alias(shell: Shell, command: Command, alias: str, arguments: list[str]) -> str:
    others = [f"-c{setting}" for setting in command.values("-c") if not setting.endswith(alias)]
    line = alias[1:] if alias.startswith("!") else f"git {shlex.join(others)} {alias}"
    return shell.spawn(command, f"{line} {shlex.join(arguments)}")


def config(shell: Shell, command: Command) -> str:
    words = [word for word in command.own_operands if word != "set"]
    if len(words) > 1 and words[0] != "get":
        key = words[0].lower()
        command.options["--set"] = [key]
        if key.startswith("alias."):
            _run_alias(shell, command, words[1], [])
        else:
            _run_setting(shell, command, key, words[1])
    return marks.OUTPUT


def checkout(shell: Shell, command: Command) -> str:
    """Tell paths from the branch, as git does: by `--`, by their place or by what exists."""
    names = command.own_operands
    if command.after_dashes is not None:
        command.paths = command.operands[command.after_dashes :]
        names = names[: len(names) - len(command.paths)]
    elif names and not command.has("-b", "-B", "--orphan", "--detach"):
        first = names[0]
        is_path = "*" in first or first[:1] == ":" or os.path.lexists(absolute(first, command.cwd))
        command.paths, names = (names, []) if is_path else (names[1:], names[:1])
    _note_reset(command, command.value("-B"), names)
    if command.paths or command.has("--pathspec-from-file", "--patch"):
        command.options.update({"--": [], "--source": names} if names else {"--": []})
    return _changes_paths(shell, command)


def on_paths(shell: Shell, command: Command) -> str:
    command.paths = command.own_operands
    if command.operands[0] == "mv" and command.has("--force") and not command.has("--dry-run"):
        shell.write(command, command.operands[-1])
    return _changes_paths(shell, command)


def _changes_paths(shell: Shell, command: Command) -> str:
    """So that a rule about a path also holds for `git rm`, `git mv` and `git restore`."""
    is_index_only = command.has("--cached", "--staged") and not command.has("--worktree")
    for path in () if is_index_only or command.has("--dry-run") else command.paths:
        shell.touch("write", command, path)
    return marks.OUTPUT


def on_branches(shell: Shell, command: Command) -> str:
    names = command.branches = command.own_operands
    if not names or command.has("--delete", "-D") or not command.has("--force", "-M", "-C"):
        return marks.OUTPUT
    if command.has("--move", "--copy", "-M", "-C"):
        _note_reset(command, names[-1], names[:-1])
    else:
        _note_reset(command, names[0], names[1:])
    return marks.OUTPUT


def switch(shell: Shell, command: Command) -> str:
    _note_reset(command, command.value("--force-create"), command.own_operands)
    return marks.OUTPUT


def worktree_add(shell: Shell, command: Command) -> str:
    _note_reset(command, command.value("-B"), command.own_operands[1:])
    return marks.OUTPUT


def _note_reset(command: Command, branch: str, starts: list[str]) -> None:
    """One option for all the ways to point a branch elsewhere, whatever it held."""
    if branch:
        start = starts[0] if starts else "HEAD"
        command.options["--reset-branch"] = [branch, "@{-1}" if start == "-" else start]


def worktree_remove(shell: Shell, command: Command) -> str:
    command.cwd = absolute(command.operands[-1], command.cwd)
    return marks.OUTPUT


def push(shell: Shell, command: Command) -> str:
    """`+ref` forces and `:ref` deletes, so they count as those options."""
    for refspec in command.own_operands[1:] or ["HEAD"]:
        origin, colon, destination = refspec.removeprefix("+").partition(":")
        branch = (destination or origin).removeprefix("refs/heads/")
        command.branches.append("HEAD" if branch == "@" else branch)
        if refspec.startswith("+"):
            command.options.update({"--force": [], "-f": []})
        if colon and destination and not origin:
            command.options.update({"--delete": [], "-d": []})
    if command.has("--all", "--mirror"):
        command.branches = ["main", "master"]
    return marks.OUTPUT


def show(shell: Shell, command: Command) -> str:
    """Subcommands that print files: from history as `revision:path`, or from anywhere."""
    names = command.own_operands[0 if command.has("-e") else command.manual.skip :]
    is_summary = command.operands[0] == "log" and not command.has("--patch")
    if is_summary or command.has("--name-only", "--stat", "--quiet"):
        return marks.OUTPUT
    paths = [name.rpartition(":")[2] for name in names if ".." not in name or "../" in name]
    is_old_file = command.operands[0] in ("show", "cat-file") and ":" in "".join(names)
    printed = [shell.read(command, path) for path in paths]
    return marks.derived("".join(printed) + marks.COMMITTED * is_old_file)


def archive(shell: Shell, command: Command) -> str:
    return marks.OUTPUT + marks.COMMITTED * (not command.has("--prefix", "--remote"))


def rev_parse(shell: Shell, command: Command) -> str:
    if not command.has("--show-toplevel", "--git-dir") or command.remote:
        return marks.OUTPUT
    folder = folder_with(".git", command.cwd)
    return f"{folder}/.git" if command.has("--git-dir") else folder


def add(shell: Shell, command: Command) -> str:
    """Staging a credential file is the first step to publishing it."""
    for path in command.own_operands:
        if shell.holds_secret(command, path):
            shell.read(command, path)
    return ""


def clone(shell: Shell, command: Command) -> str:
    if names := command.own_operands:
        folder = names[1] if len(names) > 1 else os.path.basename(names[0]).removesuffix(".git")
        if ":" in names[0]:
            shell.fetch_into(command, folder)
    return marks.OUTPUT
