"""What a shell knows at one point of a script."""

import os

from msgspec import Struct, structs

from governed_agents.secrets import is_secret_name
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.syntax import Node

_UNDER_HOME = {
    "HOME": "",
    "USERPROFILE": "",
    "XDG_CONFIG_HOME": "/.config",
    "XDG_STATE_HOME": "/.local/state",
    "XDG_DATA_HOME": "/.local/share",
    "XDG_CACHE_HOME": "/.cache",
    "CLAUDE_CONFIG_DIR": "/.claude",
    "KUBECONFIG": "/.kube/config",
    "AWS_SHARED_CREDENTIALS_FILE": "/.aws/credentials",
    "GOOGLE_APPLICATION_CREDENTIALS": "/.config/gcloud/application_default_credentials.json",
    "HISTFILE": "/.bash_history",
}
_USUAL = {"SHELL": "/bin/sh", "BASH": "/bin/bash", "IFS": " \t\n", "$": "1000", "RANDOM": "1000"}
# Never the hook's own TMPDIR: a project can set that, and so make any folder look temporary.
_USUAL |= dict.fromkeys(("TMPDIR", "TEMP", "TMP", "RUNNER_TEMP"), "/tmp")
_ADDRESSES_WITH_LOGIN = tuple(
    f"{store}_{kind}"
    for store in ("DATABASE", "DB", "POSTGRES", "MYSQL", "MONGO", "MONGODB", "REDIS", "AMQP")
    for kind in ("URL", "URI", "DSN")
)
_MAX_DOUBTS = 8


class State(Struct):
    variables: dict[str, str]
    home: str
    remote: bool = False
    functions: dict[str, Node] = {}
    exits_on_error: bool = False
    # Values that a variable still has if a branch was not taken or a `cd` failed.
    doubts: tuple[tuple[str, str], ...] = ()

    @property
    def cwd(self) -> str:
        return self.variables.get("PWD") or marks.INHERITED

    def copy(self) -> "State":
        return structs.replace(self, variables=dict(self.variables), functions=dict(self.functions))

    def get(self, name: str) -> str:
        if (value := self.variables.get(name)) is not None:
            return value
        if name in _UNDER_HOME:
            return self.home + _UNDER_HOME[name]
        if name == "USER":
            return os.path.basename(self.home)
        if name.isdecimal() and len(name) < 9 and "@" in self.variables:
            return self._argument(int(name))
        is_secret = name.isupper() and (
            is_secret_name(name) or name.endswith(_ADDRESSES_WITH_LOGIN)
        )
        return _USUAL.get(name) or (marks.TOKEN if is_secret else marks.INHERITED)

    def set(self, name: str, value: str) -> None:
        self.variables[name] = value
        if self.doubts and name != "PWD":
            self.doubts = tuple(doubt for doubt in self.doubts if doubt[0] != name)

    def doubt(self, name: str, value: str) -> None:
        if (name, value) not in self.doubts and len(self.doubts) < _MAX_DOUBTS:
            self.doubts += ((name, value),)

    def trust_cwd(self) -> None:
        self.doubts = tuple(doubt for doubt in self.doubts if doubt[0] != "PWD")

    def set_arguments(self, arguments: list[str]) -> None:
        self.variables["@"] = marks.FIELD.join(arguments)

    def _argument(self, number: int) -> str:
        arguments = self.variables["@"].split(marks.FIELD)
        return arguments[number - 1] if 0 < number <= len(arguments) else ""
