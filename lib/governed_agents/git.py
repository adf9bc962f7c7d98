"""Running git without running any program that a repository configures.

Only the commands listed here can run, and each gets the options and settings that make it
inert, so a caller has nothing to remember.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence

_NO_SUBMODULE_STATUS = "--ignore-submodules=dirty"  # it would run under that submodule's config
_DIFF = ("--no-ext-diff", "--no-textconv", "--submodule=short", _NO_SUBMODULE_STATUS)
# Commands that compare the work tree with what is stored, each with the options that it gets.
_COMPARING = {
    "status": (_NO_SUBMODULE_STATUS,),
    "ls-files": (),
    **dict.fromkeys(("diff", "diff-files", "diff-index", "diff-tree", "log", "show"), _DIFF),
}
# Commands that store content. No filter applies, so an LFS file is stored whole.
_STORING = ("hash-object", "update-index", "write-tree", "update-ref", "pack-objects")
# Commands that never start a driver or a hook, and are spared the look at the config.
_DRIVERLESS = (
    *("version", "config", "rev-parse", "rev-list", "merge-base", "for-each-ref", "show-ref"),
    *("ls-tree", "cat-file", "check-ignore", "check-attr", "mktree", "commit-tree"),
)
# Options that would undo the above. Git also accepts the start of a long option.
_REFUSED_OPTIONS = (
    *("--ext-diff", "--textconv", "--filters", "--submodule=diff", "--submodule=log"),
    *("--ignore-submodules=none", "--ignore-submodules=untracked", "--recurse-submodules"),
    *("--alternate-refs", "--remerge-diff", "--edit", "--help"),
)
_HARMLESS_OPTIONS = ("--", "--text", "--ignore-submodules")
_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "diff.autoRefreshIndex": "false",  # or `diff` writes the index
    "log.diffMerges": "separate",
    "log.showSignature": "false",
    "status.submoduleSummary": "false",
    "submodule.recurse": "false",
    "gpg.ssh.defaultKeyCommand": "",
    **{f"gpg.{kind}program": os.devnull for kind in ("", "openpgp.", "x509.", "ssh.")},
}
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_EDITOR": ":",
    # A partial clone would fetch what it lacks through the repository's own transport command.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "EMPTY_SETTING": "",
}
_DRIVER_KEYS = r"^(filter\..*|hook\..*\.command|diff\.external|diff\..*\.(textconv|command))$"
_LFS_FILTER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "lfs_filter.py")


class GitError(Exception):
    """Git failed, with its own message, or could not run, and then has no exit code."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class Git:
    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self._environment = environment

    def run(
        self,
        folder: str | os.PathLike[str],
        command: str,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float = 60,
    ) -> bytes:
        """The command's output. `env` adds variables, such as GIT_DIR or GIT_INDEX_FILE."""
        _require_inert(command, arguments)
        environment = {**self._inherited(), **(env or {}), **_VARIABLES}
        git = ["git", "--no-pager", "-C", os.fspath(folder)]
        git += (word for key, value in _SETTINGS.items() for word in ("-c", f"{key}={value}"))
        if command not in _DRIVERLESS:
            keys = _driver_keys(git, environment, timeout)
            git += (word for key in keys for word in _switching_off(key))
            if command in _COMPARING and any(key.startswith("filter.lfs.") for key in keys):
                ours = shlex.join([sys.executable, "-I", "-S", _LFS_FILTER])
                git += ("-c", f"filter.lfs.process={ours}")
        words = [command, *_COMPARING.get(command, ()), *arguments]
        return _output(git, words, environment, timeout, stdin)

    def _inherited(self) -> dict[str, str]:
        # Inside a git hook, GIT_DIR and its like would point at another repository.
        kept = {
            name: value
            for name, value in self._environment.items()
            if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
        }
        # A relative entry could find a repository's own file named git.
        search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(kept)))
        return kept | {"PATH": search_path or os.defpath}


def _require_inert(command: str, arguments: Sequence[str]) -> None:
    if command not in (*_COMPARING, *_STORING, *_DRIVERLESS):
        raise GitError(f"git {command} is not known to run nothing of the repository's")
    for argument in arguments:
        if argument in ("--", "--end-of-options"):
            return
        is_long = argument.startswith("--") and argument not in _HARMLESS_OPTIONS
        if is_long and any(option.startswith(argument) for option in _REFUSED_OPTIONS):
            raise GitError(f"git {command} {argument} may run a program of the repository's")


def _driver_keys(git: list[str], environment: dict[str, str], timeout: float) -> list[str]:
    """Drivers have names of the repository's choosing, so they must be looked up."""
    words = ["config", "-z", "--list", "--name-only"]
    keys = os.fsdecode(_output(git, words, environment, timeout)).split("\0")
    return [key for key in keys if re.match(_DRIVER_KEYS, key)]


def _switching_off(key: str) -> tuple[str, ...]:
    """An empty command is none, and an empty `required` or `enabled` is false."""
    if key.startswith("hook."):
        key = f"{key.removesuffix('.command')}.enabled"
    # `-c` would split such a key. A git too old for the other form fails, and runs nothing.
    return (f"--config-env={key}=EMPTY_SETTING",) if "=" in key else ("-c", f"{key}=")


def _output(
    git: list[str],
    words: list[str],
    environment: dict[str, str],
    timeout: float,
    stdin: bytes = b"",
) -> bytes:
    try:
        done = subprocess.run(
            [*git, *words], input=stdin, capture_output=True, env=environment, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {words[0]} took over {timeout:g} s") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git cannot run: {error}") from error
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()
        raise GitError(f"git {words[0]}: {message}", done.returncode)
    return done.stdout
