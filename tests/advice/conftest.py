import json
import shutil

import pytest

from tests.support.home import write_files


@pytest.fixture
def installed(installed):
    """Also without the reputations of earlier tests, which count as evidence."""
    shutil.rmtree(installed.path / ".openclaw", ignore_errors=True)
    yield installed
    shutil.rmtree(installed.path / ".openclaw", ignore_errors=True)


@pytest.fixture
def governed(installed):
    installed.configure(governance={"enabled": True}, gate={"mode": "off"})
    return installed


@pytest.fixture
def write_config(installed):
    """`write_config(routing_table={...})` saves that file as an editor would."""

    def write(**files):
        write_files(installed.config, {f"{name}.json": json.dumps(files[name]) for name in files})

    return write
