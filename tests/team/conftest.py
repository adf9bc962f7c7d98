from contextlib import closing

import pytest

from tests.team.deployment import Deployment


@pytest.fixture
def team(postgres, tmp_path):
    with closing(Deployment(tmp_path / "server", postgres.new_database())) as deployment:
        yield deployment


@pytest.fixture
def ana(team):
    with team.replica.client(team.token("ana", "payments")) as client:
        yield client


@pytest.fixture
def laptop(installed, team):
    """A real install that has joined as ana."""
    installed.cli("join", team.replica.url, input=team.token("ana", "payments"))
    return installed
