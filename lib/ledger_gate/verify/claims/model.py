"""What can be claimed, and what a run showed."""

from enum import StrEnum

from msgspec import Struct


class Topic(StrEnum):
    TESTS = "tests"
    LINT = "lint"
    TYPES = "types"
    BUILD = "build"
    COMMIT = "commit"
    PUSH = "push"
    FILE = "file"
    ANY = "any"  # a script or a tool that may have done any of these
    CHECKOUT = "checkout"  # git put other versions of files in place


CHECK_TOPICS = (Topic.TESTS, Topic.LINT, Topic.TYPES, Topic.BUILD)
UNSEEN_SUBAGENT = "a subagent"  # stands for its work, until the client reports that it started
GIT_HOOK = "git hook pre-"  # how the command of such a run begins


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    EMPTY = "ran no test"
    RUNNING = "running"  # in the background, and its exit code will tell
    UNKNOWN = "unknown"


class Run(Struct, kw_only=True):
    kind: Topic
    command: str  # with secrets masked
    folder: str = ""
    result: Outcome = Outcome.UNKNOWN
    executed: int | None = None
    failures: int = 0
    failed: str = ""  # the names of failed tests, one to a line
    log: str = ""  # the background task or the file that got its output
    agent_id: str = ""
    at: float = 0
    root: str = ""  # of the work tree
    state: int | None = None  # of that tree when the call ended, if undo keeps its history


class Edit(Struct):
    path: str
    root: str
    at: float
    is_code: bool  # it can alter a check's result
