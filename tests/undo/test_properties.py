"""Random calls, edits by a person and undos, against a model that keeps whole pictures."""

import os
import random
import shutil
import stat
from contextlib import suppress
from itertools import product

import pytest

from ledger_gate.workspace import watcher
from tests.undo.conftest import Agent, picture

pytestmark = pytest.mark.in_process

NAMES = ["/".join(parts) for depth in (1, 2, 3) for parts in product("ab", repeat=depth)]


def meddle(chance, root):
    for _ in range(chance.randint(1, 4)):
        path, other = (root / chance.choice(NAMES) for _ in range(2))
        if path.parent.resolve() != path.parent or other.parent.resolve() != other.parent:
            continue
        with suppress(OSError):
            match chance.choice(
                ["write", "write", "write", "folder", "remove", "rename", "link", "chmod"]
            ):
                case "write":
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(chance.choice("xyz"))
                case "folder":
                    path.mkdir(parents=True)
                case "remove":
                    shutil.rmtree(
                        path
                    ) if path.is_dir() and not path.is_symlink() else path.unlink()
                case "rename":
                    path.rename(other)
                case "link":
                    path.symlink_to(root / "target")
                case "chmod" if not path.is_symlink():
                    path.chmod(chance.choice([0o700, 0o755]))


def is_folder(entry):
    return entry is not None and stat.S_ISDIR(entry[1])


def differing(one, other):
    return {name for name in one | other if one.get(name) != other.get(name)}


def check_undo(before, after, was, now):
    """`before` and `after` are around the change; `was` and `now` around its undo."""
    touched = differing(before, after)
    for name in differing(was, now):
        if name in touched:
            assert now.get(name) == before.get(name) or is_folder(now.get(name)), name
            assert was.get(name) in (after.get(name), None) or is_folder(was[name]), name
        else:  # a folder, for a file to come back into
            assert (was.get(name), is_folder(now[name])) == (None, True), name
    later = differing(after, was)
    for name in touched - later:
        related = (os.path.commonpath([name, each]) in (name, each) for each in later)
        assert now.get(name) == before.get(name) or any(related), name


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", "4"))))
def test_undo_reverses_calls_and_nothing_else(installed, tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(watcher, "start", lambda: None)
        monkeypatch.setattr(watcher, "current", None)
    chance, root = random.Random(seed), (tmp_path / "work").resolve()
    root.mkdir()
    agent, history = Agent(installed, root), {}
    for _ in range(60):
        was, turn = picture(root), chance.random()
        if turn < 0.2:
            meddle(chance, root)
        elif turn < 0.65 or not history:
            agent.sends_ids = chance.random() < 0.5
            call = agent.begin("Bash", command="make")
            meddle(chance, root)
            agent.end(call, failed=chance.random() < 0.3)
            new = [each["id"] for each in agent.changes("--limit", 1) if each["id"] not in history]
            assert len(new) == (picture(root) != was)
            history |= dict.fromkeys(new, (was, picture(root)))
        else:
            number = chance.choice(list(history)[-4:])
            done = agent.undo(number)
            assert done["failed"] == {}
            check_undo(*history[number], was, picture(root))
            if done["id"]:
                history[done["id"]] = was, picture(root)
                if chance.random() < 0.4:
                    undone, again = picture(root), agent.undo(done["id"])
                    assert picture(root) == was
                    history[again["id"]] = undone, was
