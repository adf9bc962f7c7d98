import os
from unittest import mock

import pytest

from ledger_gate.workspace import history
from ledger_gate.workspace.ownership import own_work

pytestmark = pytest.mark.in_process


@pytest.fixture(autouse=True)
def _in_that_home(installed):
    with mock.patch.dict(os.environ, installed.environment):
        yield


def test_a_state_moves_only_with_the_work_and_changes_name_their_authors(agent, project):
    first = history.state(str(project))
    agent.run("git commit -q --allow-empty -m Nothing")
    assert history.state(str(project)) == first

    agent.write("src/new.py", "x = 1\n")
    agent.by_hand("echo more >> README.md")
    readme, new = history.changed(str(project), first)
    assert (readme.by_others, readme.authors) == (True, frozenset())
    assert (new.by_others, new.authors) == (False, {(agent.session.id, "")})
    assert (new.before, history.read(new.after)) == (None, b"x = 1\n")
    assert history.written_by(agent.session.id) == [new.path]


def test_own_work_is_what_only_this_session_wrote_and_the_store_holds(agent, project):
    agent.by_hand("echo mine > notes; echo mine > draft; echo '# mine' >> src/billing.py")
    agent.write("made/new.py", "x = 1\n")
    agent.write("touched", "by the agent\n")
    agent.script("echo x >> src/app.py; echo x >> src/billing.py; echo x >> notes; mv draft moved")
    agent.by_hand("echo mine >> touched")
    names = ["made", "src/app.py", "src/billing.py", "src", "notes", "moved", "touched", ".git"]
    paths = [str(project / name) for name in names]
    assert own_work(agent.session.id, paths) == set(paths[:2])
    assert own_work("another session", paths) == set()


def test_a_refused_call_is_not_the_author_of_what_a_person_then_writes(agent, project):
    notes = [str(project / "notes")]
    agent.sends_ids = False
    agent.begin("Bash", command="echo x >> notes")
    agent.by_hand("echo mine > notes")
    agent.run("echo x >> notes")
    assert own_work(agent.session.id, notes) == set()
    agent.session.end_message()
    assert own_work(agent.session.id, notes) == set()
