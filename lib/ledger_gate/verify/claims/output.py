"""What a command's output shows of a check."""

import re

from ledger_gate.verify.claims.model import Outcome, Run, Topic

_LONGEST_OUTPUT = 60_000  # its end, where runners sum up
_MOST_NAMES = 50
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_TASK_PREFIX = re.compile(r"^(?:\[[a-z][\w:-]*\] |[\w@/-]+:[\w:-]+: )", re.M)
_COMPILER_ERROR = r"^\S+:\d+:\d+: (?:fatal )?error|^error(?:\[E\d+\])?: |\berror (?:TS|CS)\d+"
_FAILS = {
    Topic.TESTS: r"^(?:FAIL\b| *--- FAIL|FAILED\b|panic: )|No module named '?pytest",
    Topic.LINT: r"^(?:Found [1-9]\d* errors?(?! \(\d+ fixed, 0 )|[1-9]\d* issues?:)"
    r"|problems? \([1-9]\d* errors?|, [1-9]\d* offenses? detected$|^error: could not compile"
    r"|^(?:vet: )?\S+\.go:\d+:\d+: ",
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
# Go says of each package that it has no test, and `tail` may have cut off a count of passes.
_MAY_BE_CUT = re.compile(
    r"\[no test files\]|\b(?:Ran|tests) [1-9]|^\W*(?:0 fail|fail 0|skipped)", re.M
)
TASK_FAILED = re.compile(
    r"^(?:g?make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|ERROR task failed| ?ELIFECYCLE"
    r"|error: Recipe .* failed|error Command failed)|command not found$",
    re.M,
)
# A runner that cannot load the tests prints no summary.
TESTS_DID_NOT_LOAD = re.compile(
    r"^(?:(?:E {3})?(?:Import|ModuleNotFound|Syntax|Indentation)Error\b|E {3}\w+Error\b"
    r"|INTERNALERROR>|\S+: error: unrecognized arguments|error: could not compile"
    r"|Error(?: \[\w+\])?: Cannot find (?:module|package)|An error occurred while loading)"
    r"|Exception during run:|Test suite failed to run|COMPILATION ERROR",
    re.M,
)


def printed_by_programs(output: str, command: str) -> str:
    """A line that stands in the command is the agent's own `echo`."""
    lines = _COLOUR.sub("", output[-_LONGEST_OUTPUT:]).splitlines()
    if "echo" in command or "print" in command:
        lines = [line for line in lines if not line.strip() or line.strip() not in command]
    return _TASK_PREFIX.sub("", "\n".join(lines))


def read_tests(output: str) -> Run:
    from governed_agents.gates.suite.output import read_output

    reading = read_output(output)
    run = Run(kind=Topic.TESTS, command="", executed=reading.executed)
    run.failures = reading.failures or len(reading.failed)
    names = (name.partition("[")[0][:200] for name in sorted(reading.failed)[:_MOST_NAMES])
    run.failed = "\n".join(dict.fromkeys(names))  # without parameters, which can hold secrets
    shown = outcome_in(Topic.TESTS, output)
    if run.failures or (shown is Outcome.FAILED and not reading.executed):
        run.result = Outcome.FAILED
    elif reading.executed == 0:
        run.result = Outcome.UNKNOWN if _MAY_BE_CUT.search(output) else Outcome.EMPTY
    else:
        run.result = Outcome.PASSED if reading.executed else shown
    return run


def outcome_in(topic: Topic, output: str) -> Outcome:
    if topic is Topic.ANY:
        return Outcome.UNKNOWN
    passes = re.search(_PASSES[topic], output, re.M)
    is_git = topic in (Topic.COMMIT, Topic.PUSH)  # `git status` may follow, or a second try
    if re.search(_FAILS[topic], output, re.M) and not (passes and is_git):
        return Outcome.FAILED
    return Outcome.PASSED if passes else Outcome.UNKNOWN
