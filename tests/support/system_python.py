"""The system's own Python, which most users' hooks run on and which is often an early release."""

import functools
import os
import platform
import subprocess
import sys

from filelock import FileLock

from tests.support.tools import CHECKOUT

SYSTEM_PYTHON = "/usr/bin/python3"
_PRINT_VERSION = (
    "import platform, sys; sys.hexversion < 0x030B0000 or print(platform.python_version())"
)
_GUARD_NEEDS = ("msgspec", "google-re2", "platformdirs")


@functools.cache
def system_python_packages():
    """A folder with what the guard imports. None if that Python is absent, too old or our own."""
    if not os.path.exists(SYSTEM_PYTHON):
        return None
    asked = subprocess.run([SYSTEM_PYTHON, "-Ic", _PRINT_VERSION], capture_output=True, text=True)
    version = asked.stdout.strip()
    if version in ("", platform.python_version()):
        return None
    folder = CHECKOUT / ".tools" / f"python-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    pins, ready = CHECKOUT / "requirements" / "dev.txt", folder / "ready"
    wanted = repr(_GUARD_NEEDS) + pins.read_text()
    with FileLock(folder / "lock"):
        if not ready.exists() or ready.read_text() != wanted:
            # Our pip, since Debian ships its Python without pip and venv.
            pip = [sys.executable, "-m", "pip", "--python", SYSTEM_PYTHON, "install", "--quiet"]
            options = ["--upgrade", "--target", folder / "packages", "--constraint", pins]
            subprocess.run([*pip, *options, *_GUARD_NEEDS], check=True)
            ready.write_text(wanted)
    return folder / "packages"
