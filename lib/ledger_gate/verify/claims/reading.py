"""The checks that one shell call ran, and how each ended."""

import os
import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from governed_agents.secrets import redact
from ledger_gate.base.projects import find_project
from ledger_gate.core.events import Result
from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Command
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.effects.shell import syntax
from ledger_gate.effects.shell.limits import Budget, Unclear
from ledger_gate.effects.shell.parser import parse
from ledger_gate.verify.claims.model import CHECK_TOPICS, GIT_HOOK, Outcome, Run, Topic
from ledger_gate.verify.claims.output import (
    TASK_FAILED,
    TESTS_DID_NOT_LOAD,
    outcome_in,
    printed_by_programs,
    read_tests,
)
from ledger_gate.verify.claims.programs import is_runner, topics_of

_LONGEST_COMMAND = 300
_SETUP = ("cd", "export", "source", ".", "set", "echo", "unset", "true", "pushd")
_STASHES = re.compile(r"\bgit stash\b")
_MAY_DIVERT = re.compile(r">(?!&[12])|\||\w=|\b(?:export|source)\b")
_ECHOES_STATUS = re.compile(r"""[;\n] *echo +("?)(?P<label>[\w =:-]{0,40})\$\?\1\s*\Z""")
_HOOK_SPOKE = re.compile(
    r"\.{5}.*(?:Passed|Skipped)$|husky|lefthook|lint-staged|pre-commit|^[$>] \w", re.M
)
_HOOK_FILES = (".husky", ".githooks", "lefthook.yml", ".lefthook.yml")


class Seen(NamedTuple):
    run: Run
    command: Command
    position: int  # among the call's effects
    is_decisive: bool = False  # the call succeeds only if it does
    is_whole: bool = False  # the call's exit code and output are all its own
    is_of_old_code: bool = False  # the call stashed before it, and put the stash back after it


def runs_in(analysis: Analysis, result: Result) -> list[Seen]:
    started = [(at, e) for at, e in enumerate(analysis.effects) if e.kind == "run"]
    # Of a wrapper and what it wraps, the inner one knows best.
    named = ((at, effect.command, topics_of(effect.command)) for at, effect in started)
    found = list({each[1].start: each for each in named if each[2]}.values())
    others = [(at, e.command) for at, e in started if reach_of(e) >= Reach.UNNAMED]
    if not found and not others:
        return []
    text, result = _with_echoed_status(analysis.command or "", result)
    output = printed_by_programs(result.text, text)
    tests = read_tests(output)
    if tests.result is not Outcome.UNKNOWN and not any(Topic.TESTS in each[2] for each in found):
        # An unknown wrapper, a task under another name, or a hook of git's.
        at, command = found[-1][:2] if found else others[-1]
        if command.program != "gh" and (found or command.family != "git"):
            found.append((at, command, [Topic.TESTS]))
    only_checks = {c.start for _, c in others} <= {each[1].start for each in found}
    if tests.result is Outcome.UNKNOWN and only_checks and TESTS_DID_NOT_LOAD.search(output):
        tests.result = Outcome.FAILED
    decisive = _decisive(text)
    is_alone = len({e.command.start for _, e in started if e.command.program not in _SETUP}) == 1
    seen: list[Seen] = []
    for at, command, topics in found:
        is_decisive = any(start <= command.start < end for start, end in decisive)
        for topic in topics:
            run = copy(tests) if topic is Topic.TESTS else Run(kind=topic, command="")
            shown = run.result if topic is Topic.TESTS else outcome_in(topic, output)
            if shown is Outcome.UNKNOWN and len(found) == 1 and TASK_FAILED.search(output):
                shown = Outcome.FAILED
            exit_code = result.exit_code if is_decisive else None
            run.result = _outcome(command, topic, shown, exit_code, is_alone)
            if result.continues_as and is_decisive and is_alone:
                run.result = Outcome.RUNNING
            if run.result is not Outcome.FAILED:
                run.failures, run.failed = 0, ""
            run.command = redact(command.text[:4096])[:_LONGEST_COMMAND]
            is_whole = is_alone and exit_code is not None and not _MAY_DIVERT.search(text)
            is_of_old_code = topic in CHECK_TOPICS and _is_inside_stash(at, analysis)
            seen.append(Seen(run, command, at, is_decisive, is_whole, is_of_old_code))
        if topics in ([Topic.COMMIT], [Topic.PUSH]) and _ran_hook(command, topics[0], output):
            seen.append(Seen(Run(kind=Topic.ANY, command=GIT_HOOK + topics[0]), command, at))
    return _without_false_blame(seen, result, _STASHES.search(text) is not None)


def _with_echoed_status(text: str, result: Result) -> tuple[str, Result]:
    """A closing `echo $?` always succeeds, and prints the exit code of what came before it."""
    echo = _ECHOES_STATUS.search(text[-100:])
    if not echo or result.exit_code:
        return text, result
    last_line = result.text.rstrip().rpartition("\n")[2]
    if not (shown := re.fullmatch(rf"{re.escape(echo['label'])}(\d{{1,3}})", last_line)):
        return text, result
    return text.removesuffix(echo[0]), replace(result, exit_code=int(shown[1]))


def _is_inside_stash(position: int, analysis: Analysis) -> bool:
    stashes = [
        (at, not {"pop", "apply"}.isdisjoint(effect.command.operands[1:2]))
        for at, effect in enumerate(analysis.effects)
        if effect.kind == "run" and effect.command.program == "git"
        if effect.command.operands[:1] == ["stash"] and reach_of(effect) is Reach.TREE
    ]
    before = [puts_back for at, puts_back in stashes if at < position]
    after = [puts_back for at, puts_back in stashes if at > position]
    return before[-1:] == [False] and after[:1] == [True]


def _outcome(
    command: Command, topic: Topic, shown: Outcome, exit_code: int | None, is_alone: bool
) -> Outcome:
    """`exit_code` is None unless the call succeeds only if this command does."""
    if shown is Outcome.EMPTY or exit_code is None:
        return shown
    if exit_code == 0:
        is_swallowed = shown is Outcome.FAILED and topic is Topic.TESTS and not is_runner(command)
        return Outcome.FAILED if is_swallowed else Outcome.PASSED
    if is_alone and shown is Outcome.PASSED and not is_runner(command):
        # A task may fail after its tests have passed.
        return Outcome.UNKNOWN
    return Outcome.FAILED if is_alone else shown


def _without_false_blame(seen: list[Seen], result: Result, stashes: bool) -> list[Seen]:
    """A run beside a stash is of other code, and a chain ends at its first failure."""
    test_runs = sum(each.run.kind is Topic.TESTS for each in seen)  # which share the output
    for each in seen:
        is_of_other_code = stashes and each.run.kind in CHECK_TOPICS
        if is_of_other_code or (test_runs > 1 and each.run.result is Outcome.EMPTY):
            each.run.result = Outcome.UNKNOWN
    failed = [s.position for s in seen if s.is_decisive and s.run.result is Outcome.FAILED]
    if not (result.exit_code and failed):
        return seen
    return [
        each
        for each in seen
        if not (
            each.is_decisive and each.position > failed[0] and each.run.result is Outcome.UNKNOWN
        )
    ]


def _decisive(command: str) -> list[tuple[int, int]]:
    """Where the commands are that must all have succeeded if the call did."""
    if command.rstrip().endswith("&"):
        return []
    try:
        return list(_spans(parse(command, Budget()), "pipefail" in command))
    except Unclear:
        return []


def _spans(node: syntax.Node, pipefail: bool) -> Iterator[tuple[int, int]]:
    parts: list[syntax.Node] = []
    match node:
        case syntax.Simple(source=source, start=start):
            if not re.search(r"sh -l?c .*[|;]|\$\(.*\b(?:test|lint)", source):
                yield start, start + len(source)
        case syntax.Sequence(items):
            parts = items[-1:]
        case syntax.Pipeline(stages):
            parts = stages if pipefail else stages[-1:]
        case syntax.Chain(first, rest):
            parts = [first]
            for operator, step in rest:
                parts = [*parts, step] if operator == "&&" else []
        case syntax.Subshell(body) | syntax.Redirected(body):
            parts = [body]
    for part in parts:
        yield from _spans(part, pipefail)


def _ran_hook(command: Command, topic: Topic, output: str) -> bool:
    if "--no-verify" in command.arguments or "-n" in command.arguments:
        return False
    if _HOOK_SPOKE.search(output):
        return True
    project = find_project(command.cwd)
    paths = (f".git/hooks/pre-{topic}", *_HOOK_FILES)
    return project is not None and any(os.path.exists(f"{project.repo}/{p}") for p in paths)
