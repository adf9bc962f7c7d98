"""The target that a deploying tool remembers from an earlier call, read from its own files."""

import glob
import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import msgspec

from ledger_gate.effects.model import Command
from ledger_gate.effects.shell.effects import located
from ledger_gate.effects.surroundings import folder_with, start_of


class Tool(NamedTuple):
    remembered: Callable[[Command, str], list[str]]  # given the home folder
    chosen_by: str  # the commands that change what it remembers
    overridden_by: str  # options and variables


def _values(key: str, text: str) -> list[str]:
    """In YAML or INI, as the tools write them. Hooks cannot afford to load a YAML parser."""
    pattern = rf"""(?m)(?:^|\s){key} ?[:=] *["']?([^"'\r\n]+)"""
    return [value.strip() for value in re.findall(pattern, text)]


def _text(*parts: str) -> str:
    return start_of(os.path.join(*parts)) or ""


def _field(path: str, *keys: str) -> Any:
    """Of a JSON file. None if it is missing, or not as expected."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return reduce(getitem, keys, msgspec.json.decode(_text(path).removeprefix("\ufeff")))
    return None


def _names(*values: object) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _kubernetes(command: Command, home: str) -> list[str]:
    files = command.value("--kubeconfig") or command.variables.get("KUBECONFIG")
    paths = (files or "~/.kube/config").replace("~/", f"{home}/").split(":")
    text = "\n".join(_text(located(command, path)) for path in paths)
    names = (command.values("--context", "--kube-context") or _values("current-context", text))[:1]
    found = list(names)
    for entry in re.split(r"(?m)^(?: *- |(?=\w))", text):
        if "context:" in entry and _values("name", entry)[-1:] == names:
            found += _values("cluster", entry)
            found += [] if command.has("--namespace") else _values("namespace", entry)
    return found


def _terraform(command: Command, _home: str) -> list[str]:
    return [_text(command.cwd, command.variables.get("TF_DATA_DIR", ".terraform"), "environment")]


def _gcloud(_command: Command, home: str) -> list[str]:
    folder = f"{home}/.config/gcloud"
    name = _text(folder, "active_config").strip() or "default"
    return [name, *_values("project", _text(folder, f"configurations/config_{name}"))]


def _azure(_command: Command, home: str) -> list[str]:
    listed = _field(f"{home}/.azure/azureProfile.json", "subscriptions") or ()
    return _names(*(each.get("name") for each in listed if each.get("isDefault")))


def _docker(_command: Command, home: str) -> list[str]:
    return _names(_field(f"{home}/.docker/config.json", "currentContext"))


def _pulumi(command: Command, home: str) -> list[str]:
    folder = folder_with("Pulumi.yaml", located(command, command.value("--cwd")))
    key = hashlib.sha1(os.fsencode(f"{folder}/Pulumi.yaml"), usedforsecurity=False).hexdigest()
    files = glob.glob(f"{glob.escape(home)}/.pulumi/workspaces/*-{key}-workspace.json")
    return _names(*(_field(path, "stack") for path in files))


def _firebase(command: Command, home: str) -> list[str]:
    folder = folder_with("firebase.json", command.cwd)
    store = f"{home}/.config/configstore/firebase-tools.json"
    alias = _field(store, "activeProjects", folder) or "default"
    return _names(alias, _field(f"{folder}/.firebaserc", "projects", alias))


_KUBERNETES = Tool(
    _kubernetes,
    r"kubectl config use(?:-context)? |kubectx [^-]",
    "--cluster --server",
)
_DOCKER = Tool(_docker, "docker context use ", "--context --host DOCKER_CONTEXT DOCKER_HOST")
TOOLS = {
    **dict.fromkeys(("kubectl", "helm", "helmfile"), _KUBERNETES),
    **dict.fromkeys(("docker", "docker-compose"), _DOCKER),
    "terraform": Tool(
        _terraform, r"(?:terraform|tofu) .*workspace (?:select|new) ", "TF_WORKSPACE"
    ),
    "gcloud": Tool(
        _gcloud,
        r"gcloud config (?:set (?:core/)?project|configurations activate) ",
        "--project --configuration CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME",
    ),
    "az": Tool(_azure, "az account set ", "--subscription"),
    "pulumi": Tool(_pulumi, "pulumi stack (?:select|init) ", "--stack"),
    "firebase": Tool(_firebase, "firebase use ", "--project -P"),
}
