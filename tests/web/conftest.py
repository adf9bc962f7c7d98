import pytest

from tests.web.browser import console_at
from tests.web.server import Server, running


@pytest.fixture
def server(installed):
    with running(installed, "serve", "--port", "0") as url:
        yield Server(installed, url)


@pytest.fixture
def admin(server):
    with server.client(server.token("root", "--admin")) as client:
        yield client


@pytest.fixture
def developer(server):
    with server.client(server.token("ana", "--team", "payments")) as client:
        yield client


@pytest.fixture
def console(installed, browser):
    """The real console of a fresh install, signed in by its link."""
    with (
        running(installed, "console", "--no-open", "--port", "0") as link,
        console_at(browser, link) as opened,
    ):
        yield opened
