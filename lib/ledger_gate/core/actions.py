"""What a tool call is, whichever client made it. Paths are absolute."""

from typing import Any

from msgspec import Struct


class Shell(Struct, frozen=True):
    command: str
    is_powershell: bool = False
    in_background: bool = False  # the call returns before the command ends
    title: str = ""  # what the agent says that it is for


class ReadFiles(Struct, frozen=True):
    paths: tuple[str, ...]


class WriteFiles(Struct, frozen=True):
    paths: tuple[str, ...]
    deleted: tuple[str, ...] = ()
    is_patch: bool = False  # one call that may both create files and edit others
    replaced: tuple[tuple[str, str], ...] = ()  # each old text with its new one, if that is all


class Search(Struct, frozen=True):
    pattern: str
    folder: str | None  # None stands for the working directory
    globs: str = ""  # which files to look in
    reads_content: bool = True  # else it lists names


class Delegate(Struct, frozen=True):
    """Starts a subagent."""

    prompt: str
    title: str
    agent_type: str
    model: str = ""
    is_isolated: bool = False  # it works in a folder of its own


class Fetch(Struct, frozen=True):
    address: str  # a URL, or what to search the web for


class Upload(Struct, frozen=True):
    paths: tuple[str, ...]


class Bookkeeping(Struct, frozen=True):
    """The agent's own housekeeping, which touches nothing of the user's."""

    is_essential: bool = False  # without it an agent can neither load a tool nor report back


class Mcp(Struct, frozen=True):
    server: str
    tool: str
    arguments: dict[str, Any]
    source: str = ""  # who configured the server: user, project, plugin, ...
    seems: Shell | ReadFiles | WriteFiles | None = None  # going by its name and arguments


class Unknown(Struct, frozen=True):
    seems: Shell | ReadFiles | WriteFiles | None = None


Action = (
    Shell
    | ReadFiles
    | WriteFiles
    | Search
    | Delegate
    | Fetch
    | Upload
    | Bookkeeping
    | Mcp
    | Unknown
)
