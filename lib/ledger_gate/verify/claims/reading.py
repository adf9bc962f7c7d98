"""The checks that one shell call ran, and how each ended."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from governed_agents.secrets import redact
from ledger_gate.base.projects import find_project
from ledger_gate.core.events import Result
from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Command
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.effects.shell import syntax
from ledger_gate.effects.shell.limits import Budget, Unclear
from ledger_gate.effects.shell.parser import parse
from ledger_gate.verify.claims.model import GIT_HOOK, Outcome, Run, Topic
from ledger_gate.verify.claims.programs import is_runner, topics_of

_LONGEST_OUTPUT = 60_000  # its end, where runners sum up
_LONGEST_COMMAND = 300
_MOST_NAMES = 50
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_TASK_PREFIX = re.compile(r"^(?:\[[a-z][\w:-]*\] |[\w@/-]+:[\w:-]+: )", re.M)
_SETUP = ("cd", "export", "source", ".", "set", "echo", "unset", "true", "pushd")
_COMPILER_ERROR = r"^\S+:\d+:\d+: (?:fatal )?error|^error(?:\[E\d+\])?: |\berror (?:TS|CS)\d+"
_FAILS = {
    Topic.TESTS: r"^(?:FAIL\b| *--- FAIL|FAILED\b|panic: )|No module named '?pytest",
    Topic.LINT: r"^(?:Found [1-9]\d* errors?(?! \(\d+ fixed, 0 )|[1-9]\d* issues?:)"
    r"|problems? \([1-9]\d* errors?|, [1-9]\d* offenses? detected$|^error: could not compile",
    Topic.TYPES: rf"^Found [1-9]\d* errors? in|^[1-9]\d* errors?, \d+ warn|{_COMPILER_ERROR}",
    Topic.BUILD: rf"BUILD FAIL|Build FAILED|Failed to compile|^# \S+\n\S+\.go:\d+"
    rf"|{_COMPILER_ERROR}",
    Topic.COMMIT: r"^(?:nothing to commit|no changes added to commit|Aborting commit)"
    r"|^husky - .*fail|\.{5}Failed$",
    Topic.PUSH: r"^error: failed to push|^ ! \[(?:remote )?rejected|^fatal: ",
}
_PASSES = {
    Topic.TESTS: r"^(?:ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|PASS$|--- PASS)",
    Topic.LINT: r"^(?:All checks passed|0 issues)|no offenses detected",
    Topic.TYPES: r"^Success: no issues|^0 errors, ",
    Topic.BUILD: r"BUILD SUCCESS|Build succeeded|Compiled successfully|✓ built in|^ +Finished `",
    Topic.COMMIT: r"^\[[^\n]+ [0-9a-f]{7,40}\] ",
    Topic.PUSH: r"^ [ +*] *(?:[0-9a-f]+\.{2,3}[0-9a-f]+|\[new \w+\]) .*->|^Everything up-to-date",
}
_TASK_FAILED = re.compile(
    r"^(?:g?make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|ERROR task failed| ?ELIFECYCLE"
    r"|error: Recipe .* failed|error Command failed)|command not found$",
    re.M,
)
_HOOK_SPOKE = re.compile(
    r"\.{5}.*(?:Passed|Skipped)$|husky|lefthook|lint-staged|pre-commit|^[$>] \w", re.M
)
_HOOK_FILES = (".husky", ".githooks", "lefthook.yml", ".lefthook.yml")


class Seen(NamedTuple):
    run: Run
    command: Command
    position: int  # among the call's effects


def runs_in(analysis: Analysis, result: Result) -> list[Seen]:
    started = [(at, e.command) for at, e in enumerate(analysis.effects) if e.kind == "run"]
    named = {(each.start, each.text): (at, each, topics_of(each)) for at, each in started}
    # Of a wrapper and what it wraps, the inner one knows best.
    found = list({each[1].start: each for each in named.values() if each[2]}.values())
    others = [(at, c) for at, c in started if reach_of(analysis.effects[at]) >= Reach.UNNAMED]
    if not found and not others:
        return []
    text = analysis.command or ""
    output = _printed_by_programs(result.text, text)
    tests = _read_tests(output)
    shows_tests = tests.result is not Outcome.UNKNOWN
    if shows_tests and not any(Topic.TESTS in topics for *_, topics in found):
        # An unknown wrapper, a task under another name, or a hook of git's.
        at, command = found[-1][:2] if found else others[-1]
        if command.program != "gh" and (found or command.family != "git"):
            found.append((at, command, [Topic.TESTS]))
    decisive = _decisive(text)
    steps = {command.start for _, command in started if command.program not in _SETUP}
    seen: list[Seen] = []
    for at, command, topics in found:
        is_decisive = any(start <= command.start < end for start, end in decisive)
        for topic in topics:
            run = tests if topic is Topic.TESTS else Run(kind=topic, command="")
            shown = run.result if topic is Topic.TESTS else _shown(topic, output)
            if shown is Outcome.UNKNOWN and len(found) == 1 and _TASK_FAILED.search(output):
                shown = Outcome.FAILED
            code = result.exit_code if is_decisive else None
            ended = _outcome(command, topic, shown, code, is_alone=len(steps) == 1)
            copy = Run(kind=topic, command=redact(command.text[:4096])[:_LONGEST_COMMAND])
            copy.result, copy.executed = ended, run.executed
            if ended is Outcome.FAILED:
                copy.failures, copy.failed = run.failures, run.failed
            seen.append(Seen(copy, command, at))
        if topics in ([Topic.COMMIT], [Topic.PUSH]) and _ran_hook(command, topics[0], output):
            seen.append(Seen(Run(kind=Topic.ANY, command=GIT_HOOK + topics[0]), command, at))
    return _without_false_blame(seen, result, decisive)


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


def _without_false_blame(
    seen: list[Seen], result: Result, decisive: list[tuple[int, int]]
) -> list[Seen]:
    """Several runs of one kind share the output, and a chain ends at its first failure."""
    for each in seen:
        twins = {other.run.command for other in seen if other.run.kind is each.run.kind}
        swaps_tree = re.search(r"\bstash\b", each.command.source)
        if swaps_tree or (len(twins) > 1 and each.run.result is Outcome.EMPTY):
            each.run.result = Outcome.UNKNOWN
    chain = [s for s in seen if any(a <= s.command.start < b for a, b in decisive)]
    failed = next((each for each in chain if each.run.result is Outcome.FAILED), None)
    if not result.exit_code or failed is None:
        return seen
    unreached = [
        s for s in chain if s.position > failed.position and s.run.result is Outcome.UNKNOWN
    ]
    return [each for each in seen if each not in unreached]


def _printed_by_programs(output: str, command: str) -> str:
    """A line that stands in the command is the agent's own `echo`."""
    lines = _COLOUR.sub("", output[-_LONGEST_OUTPUT:]).splitlines()
    if "echo" in command or "print" in command:
        lines = [line for line in lines if not line.strip() or line.strip() not in command]
    return _TASK_PREFIX.sub("", "\n".join(lines))


def _read_tests(output: str) -> Run:
    from governed_agents.gates.suite.output import read_output

    reading = read_output(output)
    run = Run(kind=Topic.TESTS, command="", executed=reading.executed)
    run.failures = reading.failures or len(reading.failed)
    names = (name.partition("[")[0][:200] for name in sorted(reading.failed)[:_MOST_NAMES])
    run.failed = "\n".join(names)  # without parameters, which can hold secrets
    shown = _shown(Topic.TESTS, output)
    if run.failures or (shown is Outcome.FAILED and not reading.executed):
        run.result = Outcome.FAILED
    elif reading.executed == 0:
        # Go says so of each package, and the output may be cut.
        run.result = Outcome.UNKNOWN if "[no test files]" in output else Outcome.EMPTY
    else:
        run.result = Outcome.PASSED if reading.executed else shown
    return run


def _shown(topic: Topic, output: str) -> Outcome:
    if topic is Topic.ANY:
        return Outcome.UNKNOWN
    passes = re.search(_PASSES[topic], output, re.M)
    is_git = topic in (Topic.COMMIT, Topic.PUSH)  # `git status` may follow, or a second try
    if re.search(_FAILS[topic], output, re.M) and not (passes and is_git):
        return Outcome.FAILED
    return Outcome.PASSED if passes else Outcome.UNKNOWN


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
