"""A version's own Python environment, holding exactly the locked dependencies."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import python_of
from ledger_gate.base.processes import module_command
from ledger_gate.install import pip_wheel
from ledger_gate.install.source import LOCK, real_python

_RUFF = "../../../bin/ruff"  # the one program of a package that is run, seen from site-packages
_SITE_PACKAGES = f"venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
_PROBE = "import ledger_gate.daemon.life, ledger_gate.cli.main, filelock, platformdirs, psutil"


def run_module(home: Path, module: str, *arguments: str) -> str:
    """Run one of an installed version's modules, and return what it printed."""
    return _run(module_command(module, *arguments, python=python_of(home)))


def is_whole(home: Path) -> bool:
    if _locked_files(home, home / _SITE_PACKAGES) is None:
        return False
    try:
        return _run([python_of(home), "-I", "-c", f"{_PROBE}; print('whole')"]) == "whole"
    except UserError:
        return False


def build(home: Path, other_homes: Iterable[Path]) -> None:
    """Share the packages of an environment that has them all, and download only otherwise."""
    donors = [
        Path(sysconfig.get_path("purelib")),
        *(other / _SITE_PACKAGES for other in other_homes),
    ]
    for donor in donors:
        if (files := _locked_files(home, donor)) is not None:
            _create(home)
            _share(donor, files, home / _SITE_PACKAGES)
            if is_whole(home):
                break
    else:
        print("Downloading the locked dependencies...", flush=True)
        _create(home)
        _download_packages(home)
    _run([python_of(home), "-I", "-m", "compileall", "-q", "-j", "0", home / "lib"])


def _download_packages(home: Path) -> None:
    python = [str(python_of(home)), "-I"]
    install = ["install", "--quiet", "--disable-pip-version-check", "--no-user"]
    exact = ["--no-deps", "--only-binary", ":all:", "--no-compile", "-r", str(home / LOCK)]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _run([*python, "-m", "ensurepip"])
            pip = ["-m", "pip"]
        except UserError:
            pip = [str(pip_wheel.download(Path(scratch)))]
        _run([*python, *pip, *install, *exact], "pip could not install the dependencies")


def _create(home: Path) -> None:
    create = [real_python(), "-I", "-m", "venv", "--clear", "--without-pip", str(home / "venv")]
    _run(create, "could not create a virtual environment")
    # Relative, so that it still holds once the finished home is moved into place.
    (home / _SITE_PACKAGES / "ledger-gate.pth").write_text("../../../../lib\n")


def _locked_files(home: Path, site_packages: Path) -> set[str] | None:
    """The top-level names of the locked packages, if all are there at their size."""
    present = {
        (re.sub(r"[-_.]+", "-", name).lower(), version): found
        for found in site_packages.glob("*.dist-info")
        for name, _, version in [found.stem.rpartition("-")]
    }
    locked = re.findall(r"(?m)^([\w.-]+)==(\S+)( ;)?", (home / LOCK).read_text("utf-8"))
    # A package that is locked once, for some platforms, may be absent. Others must be there.
    times = Counter(name for name, _, _ in locked)
    needed = {name for name, _, has_marker in locked if not has_marker or times[name] > 1}
    installed = [(name, version) for name, version, _ in locked if (name, version) in present]
    if needed - {name for name, _ in installed}:
        return None
    names = set()
    for name, version in installed:
        for file in metadata.PathDistribution(present[name, version]).files or ():
            top = _RUFF if str(file) == _RUFF else file.parts[0]
            if top in ("..", "__pycache__") or not file.size:
                continue
            path = f"{site_packages}/{file}"
            if not os.path.isfile(path) or os.path.getsize(path) != file.size:
                return None
            names.add(top)
    return names


def _share(donor: Path, names: set[str], site_packages: Path) -> None:
    for name in names:
        if (donor / name).is_dir():
            shutil.copytree(donor / name, site_packages / name, copy_function=_link_or_copy)
        else:
            _link_or_copy(str(donor / name), str(site_packages / name))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # another file system, or another user's file
        shutil.copy2(source, target)


def _run(command: Sequence[str | Path], failure: str = "") -> str:
    try:
        finished = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise UserError(f"{command[0]} cannot start: {error.strerror}") from None
    if finished.returncode:
        said = (finished.stderr or finished.stdout).strip()[-2000:]
        raise UserError(f"{failure}:\n{said}" if failure else said)
    return finished.stdout.strip()
