"""Seeded walks through the gate's rules, checking what must hold after any history."""

import random

import pytest

from ledger_gate.config.gate import GateSettings, Mode
from ledger_gate.consult import machine
from ledger_gate.consult.machine import KeyState, Outcome

SETTINGS = GateSettings(calls=3, minutes=1)


@pytest.mark.parametrize("mode", [Mode.HARD, Mode.FIRST_TOUCH])
def test_no_history_passes_too_much_or_denies_for_ever(mode):
    seen = set()
    for seed in range(200):
        dice, state, now = random.Random(seed), KeyState(), 1000.0
        granted_at, passes, new_repos, unlocked = None, 0, 0, set()
        denied_messages, denied_now = 0, False
        for _ in range(80):
            step = dice.choices(["call", "end", "consult", "wait"], [6, 3, 1, 1])[0]
            repo = dice.choice("ab")
            outcome = None
            if step == "call":
                state, outcome = machine.on_call(state, mode, repo, now, SETTINGS, 1e9)
                seen.add(outcome)
            if step == "consult" or outcome is Outcome.RELEASE:
                grant = machine.on_consult if step == "consult" else machine.on_release
                assert step == "consult" or state.released or denied_messages == 2
                state = grant(state, (), now)
                granted_at, passes, new_repos, denied_messages, denied_now = now, 0, 0, 0, False
            elif outcome is Outcome.CONSULTED:
                passes, new_repos = passes + 1, new_repos + (repo not in unlocked)
                unlocked.add(repo)
                assert granted_at is not None
                assert (
                    (passes <= 3 and now - granted_at < 60) if mode is Mode.HARD else new_repos <= 1
                )
                denied_messages, denied_now = 0, False
            elif outcome:
                denied_messages, denied_now = denied_messages + (not denied_now), True
                assert denied_messages <= 2
                assert not state.released
            elif step == "end":
                state, denied_now = machine.on_message_done(state), False
            else:
                now += 25
    assert {Outcome.RELEASE, Outcome.CONSULTED, Outcome.NEVER_CONSULTED} < seen


def test_a_clock_set_back_does_not_stretch_a_consult():
    state = machine.on_consult(KeyState(), (), 10_000)
    assert machine.on_call(state, Mode.HARD, "r", 5000, SETTINGS, 1)[1] is Outcome.TIME_UP


def test_without_an_end_mark_a_pause_separates_messages():
    state, outcomes = KeyState(), []
    for now in (0, 0.5, 1, 5, 10):
        state, outcome = machine.on_call(state, Mode.HARD, "r", now, SETTINGS, 2)
        outcomes.append(outcome)
    assert outcomes == [Outcome.NEVER_CONSULTED] * 4 + [Outcome.RELEASE]
