"""The gate's rules, as pure functions from one key's state to its next."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from ledger_gate.config.gate import GateSettings, Mode

DENIALS_BEFORE_RELEASE = 2
FAILURES_BEFORE_BUDGET = 2
_WARN_AT = 0.75  # of a consult's calls or minutes; what is left must last for one model message
_PLACES_REMEMBERED = 60
_PLACES_AFTER_COMPACTION = 8


class Outcome(StrEnum):
    CONSULTED = "consulted"
    REMINDED = "reminded"
    ADVISORY = "advisory"
    NEVER_CONSULTED = "never-consulted"
    TIME_UP = "time-up"
    CALLS_SPENT = "calls-spent"
    NEW_REPO = "new-repo"
    RELEASE = "release"


class KeyState(Struct, frozen=True, omit_defaults=True):
    """What the gate knows about one (session, agent) pair."""

    consulted_at: float | None = None
    calls: int = 0
    credit: bool = False  # first-touch: one new repository may be unlocked
    unlocked: tuple[str, ...] = ()
    reminded: tuple[str, ...] = ()
    denied_messages: int = 0  # straight model messages that met a denial
    denied_at: float | None = None  # set while such a message is still running
    failures: int = 0  # straight consults that the ledger did not answer
    released: bool = False
    citations: tuple[str, ...] = ()  # of the latest answer
    handed_over: tuple[str, ...] = ()  # assist: the places that the agent was given, newest first
    is_at_work: bool = False  # assist: the agent has made a call
    warned: bool = False  # hard: told that this consult is about to run out
    told_it_ran_out: bool = False


def on_call(
    state: KeyState, mode: Mode, repo: str, now: float, settings: GateSettings, message_gap: float
) -> tuple[KeyState, Outcome]:
    """Judge a gated call. Denials more than `message_gap` seconds apart are separate messages.

    RELEASE changes nothing: the caller consults for the agent, applies `on_release` and asks again.
    """
    if mode is Mode.ADVISORY:
        if repo in state.reminded:
            return state, Outcome.ADVISORY
        return replace(state, reminded=(*state.reminded, repo)), Outcome.REMINDED
    refusal = _refusal(state, mode, repo, now, settings)
    if refusal is None:
        return _admit(state, mode, repo), Outcome.CONSULTED
    same_message = state.denied_at is not None and abs(now - state.denied_at) <= message_gap
    denied_messages = state.denied_messages + (not same_message)
    if state.released or denied_messages > DENIALS_BEFORE_RELEASE:
        return state, Outcome.RELEASE
    return replace(state, denied_messages=denied_messages, denied_at=now), refusal


def on_chance_to_warn(
    state: KeyState, now: float, settings: GateSettings, *, at_prompt: bool = False
) -> KeyState | None:
    """In `hard`, the next state if the agent is to be told to consult beside its next call."""
    if state.consulted_at is None or state.released:  # a released key is renewed for it
        return None
    used = max(state.calls / settings.calls, abs(now - state.consulted_at) / settings.minutes / 60)
    if at_prompt and used >= 1:
        return None if state.told_it_ran_out else replace(state, told_it_ran_out=True)
    return replace(state, warned=True) if used >= _WARN_AT and not state.warned else None


def on_first_call(state: KeyState) -> KeyState:
    return replace(state, is_at_work=True)


def on_assist(state: KeyState, places: tuple[str, ...]) -> KeyState:
    remembered = (*places, *state.handed_over)[:_PLACES_REMEMBERED]
    return replace(state, citations=places, handed_over=remembered)


def on_compaction(state: KeyState) -> KeyState:
    """Keeps the places to name again. The older ones may be handed over anew."""
    latest = tuple(dict.fromkeys((*state.citations, *state.handed_over)))
    return replace(state, handed_over=latest[:_PLACES_AFTER_COMPACTION])


def on_message_done(state: KeyState) -> KeyState:
    return replace(state, denied_at=None)


def on_consult(state: KeyState, citations: tuple[str, ...], now: float) -> KeyState:
    return replace(_renew(state, now), citations=citations, released=False)


def on_release(state: KeyState, citations: tuple[str, ...], now: float) -> KeyState:
    return replace(_renew(state, now), citations=citations, released=True)


def on_failed_consult(state: KeyState, now: float) -> tuple[KeyState, bool]:
    """Also says whether the key was given a budget, because the ledger cannot answer."""
    if state.failures + 1 < FAILURES_BEFORE_BUDGET:
        return replace(state, failures=state.failures + 1), False
    return _renew(state, now), True


def _renew(state: KeyState, now: float) -> KeyState:
    state = replace(state, warned=False, told_it_ran_out=False)
    return replace(
        state, consulted_at=now, calls=0, credit=True, denied_messages=0, denied_at=None, failures=0
    )


def _refusal(
    state: KeyState, mode: Mode, repo: str, now: float, settings: GateSettings
) -> Outcome | None:
    if state.consulted_at is None:
        return Outcome.NEVER_CONSULTED
    if mode is Mode.FIRST_TOUCH:
        return None if state.credit or repo in state.unlocked else Outcome.NEW_REPO
    # abs: a clock that was set back must not stretch a consult.
    if abs(now - state.consulted_at) >= settings.minutes * 60:
        return Outcome.TIME_UP
    return Outcome.CALLS_SPENT if state.calls >= settings.calls else None


def _admit(state: KeyState, mode: Mode, repo: str) -> KeyState:
    if mode is Mode.HARD:
        return replace(state, calls=state.calls + 1)
    state = replace(state, denied_messages=0, denied_at=None)
    if repo in state.unlocked:
        return state
    return replace(state, credit=False, unlocked=(*state.unlocked, repo))
