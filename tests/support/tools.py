"""Pinned programs from npm, installed once into .tools/."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

CHECKOUT = Path(__file__).resolve().parents[2]
CLIENT_VERSION = "2.1.358"
PROCESSOR = "x64" if platform.machine() == "x86_64" else "arm64"  # as npm packages name it
# What pip needs of this machine's environment to download.
PACKAGE_ACCESS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "SSL_")) or name.upper().endswith("_PROXY")
}
_MACHINE = dict(os.environ)  # npm needs its settings, and tests then move HOME
client_is_allowed = True  # but not during a test that lacks the `client` mark


def npm_tool(package, version):
    """The node_modules folder that holds this exact package."""
    folder = CHECKOUT / ".tools" / f"{package.rpartition('/')[2]}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "ready").exists():
            options = [
                "--prefix",
                folder,
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--silent",
            ]
            command = ["npm", "install", *options, f"{package}@{version}"]
            subprocess.run(command, env=_MACHINE, check=True)
            (folder / "ready").touch()
    return folder / "node_modules"


def client_binary(version=CLIENT_VERSION):
    assert client_is_allowed, "take the `client` or `claude_binary` fixture, or mark it `client`"
    modules = npm_tool("@anthropic-ai/claude-code", version)
    return modules / "@anthropic-ai" / f"claude-code-{sys.platform}-{PROCESSOR}" / "claude"
