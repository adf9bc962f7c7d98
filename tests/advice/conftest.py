import json

import pytest

from tests.support.home import write_files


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
