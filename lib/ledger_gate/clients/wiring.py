"""What the installer and `doctor` ask of a client. It needs only the standard library."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from ledger_gate.base.changes import Change, json_change, read_or_none
from ledger_gate.base.files import Json, parse_object, read_object
from ledger_gate.base.paths import UserFolders, user_folders_from_environment

_OUR_ENTRY = r"/ledger-gate-hook\.sh|/(v[0-9a-f]{12}|ledger-gate)/hooks/preflight\.sh|'ledger_gate'"


class Problem(NamedTuple):
    what: str
    fix: str = ""  # empty if running the installer again mends it

    def __str__(self) -> str:
        return f"{self.what}. {self.fix}"


class Added(NamedTuple):
    """What the installer must remember in order to undo its changes to one client."""

    rules: list[str]  # the permission rules that we added
    settings_before: str | None  # the file before the first install; None if there was none

    @classmethod
    def of(cls, settings: Path) -> "Added":
        before = read_or_none(settings)
        return cls([], None if before is None else os.fsdecode(before))


class HookAnswer(NamedTuple):
    is_denial: bool
    output: str
    complaint: str


class Wiring(Protocol):
    """Our entries in one client's files. A `Change` holds bytes, so any file format fits."""

    def found(self) -> Added:
        """Worked out from its files, for when there is no receipt."""
        return Added([], None)

    def connect(self, home: Path, template: bytes, added: Added) -> tuple[list[Change], Added]:
        """The changes that make it call the version in `home`, with its hooks last."""

    def planned(self, home: Path) -> Iterator[str]:
        """What `settle` would do, for the plan."""
        return iter(())

    def settle(self, home: Path) -> None:
        """What only the client itself can do, once the changes are made. Raising undoes them."""
        return

    def disconnect(self, added: Added) -> list[Change]:
        """The changes that take our entries out, and nothing else."""

    def obstacles(self) -> Iterator[Problem]:
        """Why it would be wired and yet run no hook. This may start the client."""
        return iter(())

    def remarks(self) -> Iterator[str]:
        """What the user should know about its files after an install."""
        return iter(())

    def limits(self) -> Iterator[str]:
        """What the client makes impossible, for `doctor` to say."""
        return iter(())

    def leftovers(self) -> Iterator[str]:
        """The user's own settings that still name us after an uninstall."""
        return iter(())

    def lost_hooks(self, home: Path, exactly: bool) -> Iterator[Problem]:
        """Our hooks that are gone. With `exactly`, also those that were edited or moved."""

    def hook_killers(self, folder: str | Path | None) -> Iterator[Problem]:
        """Settings that turn hooks off for a session in `folder`. Quick to find."""
        return iter(())

    def copies(self, here: Path) -> Iterator[Problem]:
        """Projects that wire a gate of their own."""
        return iter(())

    def ledger_problems(self, folders: Sequence[Path], server: str, tool: str) -> Iterator[Problem]:
        """Why a session in one of these folders could not call the ledger's `tool`."""
        return iter(())

    def variables_set(self, folder: Path) -> dict[str, Json]:
        """The environment variables that each settings file gives hooks there."""
        return {}

    def ledger_command(self) -> list[str] | None:
        """How it starts our MCP server, if that is registered."""

    def fire(
        self, session: str, project: str, call: Json, environment: Mapping[str, str]
    ) -> HookAnswer:
        """Run the wired hook as the client would: before `call`, or after one with a `response`.

        `call` has a `tool` and an `input` in the users' vocabulary.
        """


def restored(path: Path, without_ours: Callable[[Json], Json], added: Added) -> Change:
    """Take our entries out of a JSON file. If nothing else has changed, restore every byte."""
    change = json_change(path, without_ours)
    original = None if added.settings_before is None else os.fsencode(added.settings_before)
    was = parse_object(original, path)
    if without_ours(read_object(path)) == without_ours(was) and not re.search(_OUR_ENTRY, str(was)):
        return change._replace(after=original)
    return change


def moved_folder(
    title: str, variable: str, wired: Path, folder_of: Callable[[UserFolders], Path]
) -> Iterator[Problem]:
    """Whether a client that is started from this shell would read another folder than ours."""
    used = folder_of(user_folders_from_environment(variable))
    if os.path.realpath(used) != os.path.realpath(wired):
        yield Problem(f"{title} reads {used}, but the gate is wired in {wired}")
