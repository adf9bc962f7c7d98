import threading

from ledger_gate.ledger import workers
from tests.support.home import SAMPLE_FILES


def test_a_worker_that_waits_for_ever_is_ended_and_its_files_are_kept(project, monkeypatch):
    build = workers.build

    def stalling(root, path, is_plain=False):
        if path == "src/app.py" and not is_plain:
            threading.Event().wait()
        return build(root, path, is_plain=is_plain)

    monkeypatch.setattr(workers, "build", stalling)
    monkeypatch.setattr(workers, "_STALL_SECONDS", 0.5)
    batches = workers.build_all(str(project), list(SAMPLE_FILES), 1)
    built = {path: document for batch in batches for path, document in batch}
    assert built.keys() == SAMPLE_FILES.keys() and all(built.values())
