import functools
import os

import pytest
from filelock import FileLock

from tests.support.client import run_client
from tests.support.home import HOME_NAME, Home, make_project


@pytest.fixture(scope="session")
def original_install(tmp_path_factory):
    """The one install that a run builds. All workers copy it, and nothing runs in it."""
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(folder / "original.lock"):
        home = Home(folder / "original" / HOME_NAME)
        return home if home.command.exists() else home.install()


@pytest.fixture(scope="session")
def shared_install(tmp_path_factory, original_install):
    home = Home(tmp_path_factory.mktemp("shared") / HOME_NAME).copy_install(original_install)
    yield home
    home.stop_processes()


@pytest.fixture
def installed(shared_install):
    """A real install with empty config and state. Tests that damage it take `own_install`."""
    shared_install.reset()
    yield shared_install
    shared_install.stop_processes()


@pytest.fixture
def empty_home(tmp_path):
    home = Home(tmp_path / HOME_NAME)
    yield home
    home.stop_processes()


@pytest.fixture
def own_install(empty_home, original_install):
    """An install that the test may damage, all but its third-party packages."""
    return empty_home.copy_install(original_install)


@pytest.fixture
def prebuilt_home(empty_home, original_install):
    """For tests of the installer that are not about its build: nothing is wired yet."""
    return empty_home.copy_build(original_install)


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
