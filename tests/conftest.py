import functools
import os

import pytest
from filelock import FileLock

from ledger_gate.clients import registry
from tests.support import tools
from tests.support.client import run_client
from tests.support.home import HOME_NAME, Home, make_project
from tests.support.in_process import InProcessHome

XDG_FOLDERS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
MARK_OF_FIXTURE = {
    "claude_binary": "client",
    "browser": "browser",
    "postgres": "postgres",
    "empty_home": "install",
}


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return os.cpu_count() + 1  # the spare one works while others wait for a timer or a lock


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        marks |= {mark for name, mark in MARK_OF_FIXTURE.items() if name in item.fixturenames}
        is_slow = not marks.isdisjoint(MARK_OF_FIXTURE.values())
        if "installed" in item.fixturenames and (is_slow or "in_process" not in marks):
            marks.add("install")
        for mark in marks.intersection(MARK_OF_FIXTURE.values()):
            item.add_marker(mark)


def pytest_runtest_setup(item):
    tools.client_is_allowed = bool(item.get_closest_marker("client"))


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    """So that code which runs in the test's own process never meets the developer's folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("runner-home")))
        for name in (*XDG_FOLDERS, *registry.folder_variables(), "CLAUDE_CONFIG_DIR"):
            patch.delenv(name, raising=False)
        yield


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
def installed(request, original_install, tmp_path_factory):
    """A real install with empty config and state. Tests that damage it take `own_install`.

    Under the `in_process` mark, its hooks and commands run in the test's own process.
    """
    if request.node.get_closest_marker("install"):
        home = request.getfixturevalue("shared_install")
        home.reset()
        yield home
        home.stop_processes()
    else:
        home = InProcessHome(tmp_path_factory.mktemp("home") / HOME_NAME)
        yield home.wire_like(original_install)
        home.close()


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


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import running_postgres  # slow to import

    with running_postgres(fsync="off") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from tests.web.browser import chromium  # slow to import

    # Playwright keeps an event loop running, which must be gone before other tests start theirs.
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def claude_binary():
    return tools.client_binary()


@pytest.fixture
def client(installed, project, claude_binary):
    """`client(script, subagents, ...)` runs the real client in `project`."""
    return functools.partial(run_client, installed, project)
