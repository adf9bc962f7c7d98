import functools

import pytest

from tests.support.client import run_client
from tests.support.home import Home, make_project


@pytest.fixture(scope="session")
def shared_install(tmp_path_factory):
    # The name makes every test show that paths may hold spaces and accents.
    home = Home(tmp_path_factory.mktemp("shared") / "Zoë's home").install()
    yield home
    home.stop_processes()


@pytest.fixture
def installed(shared_install):
    """A real install with empty config and state. Tests that damage it take `empty_home`."""
    shared_install.reset()
    yield shared_install
    shared_install.stop_processes()


@pytest.fixture
def empty_home(tmp_path):
    home = Home(tmp_path / "user é")
    yield home
    home.stop_processes()


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project")


@pytest.fixture
def session(installed, project):
    return installed.session(project)


@pytest.fixture
def client(installed, project):
    """`client(script, subagents, ...)` runs the real client in `project`."""
    return functools.partial(run_client, installed, project)
