"""Fetches the programs that tests drive, so that no test's time limit has to cover a download."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.other_clients import RIGS
from tests.support.system_python import system_python_packages
from tests.support.tools import client_binary, npm_tool


def missing_system_packages():
    present = {
        "git": shutil.which("git"),
        "npm": shutil.which("npm"),
        "chromium": any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))),
        "nginx": shutil.which("nginx") or Path("/usr/sbin/nginx").exists(),
        "openssl": shutil.which("openssl"),
        "postgresql": shutil.which("initdb")
        or any(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    }
    return [package for package, found in present.items() if not found]


def install_system_packages(packages):
    if not shutil.which("apt-get"):
        raise SystemExit(f"Install these, then run again: {', '.join(packages)}")
    apt = [
        *(["sudo"] if os.geteuid() else []),
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-qq",
    ]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "-y", "--no-install-recommends", *packages], check=True)


if __name__ == "__main__":
    if missing := missing_system_packages():
        install_system_packages(missing)
    system_python_packages()
    client_binary()
    for rig in RIGS.values():
        rig.binary()
    npm_tool("axe-core", "4.10.3")
