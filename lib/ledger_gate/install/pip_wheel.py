"""pip for a Python that comes without it, as Debian's and Ubuntu's do. It runs from its wheel."""

import configparser
import hashlib
import html
import os
import re
import ssl
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

from ledger_gate.base.errors import UserError

_WHEEL = "pip-26.3.1-py3-none-any.whl"
_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"
_TIMEOUT_SECONDS = 60


def download(folder: Path) -> Path:
    """Fetch the wheel from the index that pip itself would use, and return what Python can run."""
    try:
        data = _fetch(_pip_setting("index-url") or "https://pypi.org/simple")
    except (OSError, ValueError, HTTPException, configparser.Error) as error:
        package = f"python3.{sys.version_info.minor}-venv"
        raise UserError(
            f"this Python has no pip, and downloading it failed: {error}. "
            f"On Debian or Ubuntu this gets it: sudo apt-get install {package}"
        ) from None
    (folder / _WHEEL).write_bytes(data)
    return folder / _WHEEL / "pip"


def _fetch(index: str) -> bytes:
    context = ssl.create_default_context(cafile=_pip_setting("cert"))
    with urlopen(f"{index.rstrip('/')}/pip/", timeout=_TIMEOUT_SECONDS, context=context) as page:
        link = re.search(rf'href="([^"]*{re.escape(_WHEEL)}[^"]*)"', page.read().decode())
    if link is None:
        raise ValueError(f"the package index does not list {_WHEEL}")
    address = urljoin(page.url, html.unescape(link[1]))
    with urlopen(address, timeout=_TIMEOUT_SECONDS, context=context) as wheel:
        data: bytes = wheel.read()
    if hashlib.sha256(data).hexdigest() != _SHA256:
        raise ValueError(f"{_WHEEL} does not have the expected hash")
    return data


def _pip_setting(name: str) -> str | None:
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", Path.home() / ".pip/pip.conf"]
    files += [Path(user, "pip/pip.conf"), os.environ.get("PIP_CONFIG_FILE", "")]
    settings = configparser.RawConfigParser()
    settings.read(map(str, files))
    from_environment = os.environ.get(f"PIP_{name.upper().replace('-', '_')}")
    return from_environment or settings.get("global", name, fallback=None)
