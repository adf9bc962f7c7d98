import pytest

from ledger_gate.base import paths
from ledger_gate.ledger import api
from tests.support.home import Home


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A scratch home for calls made in this process."""
    scratch = Home(tmp_path / "home")
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for name, value in scratch.environment.items():
        monkeypatch.setenv(name, value)
    assert paths.folders().cache == scratch.cache
    return scratch


@pytest.fixture
def ask(home, project):
    """`ask(text)` queries `project` as a person, or as an agent with `session=`."""

    def query(text, root=project, limit=10, session=None):
        return api.query(text, str(root), limit, session=session and str(session))

    return query


@pytest.fixture
def found(ask):
    """Like `ask`, and gives the cited paths."""
    return lambda *given, **named: [cited.path for cited in ask(*given, **named).citations]
