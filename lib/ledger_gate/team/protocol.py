"""All that a laptop and its team's server say to each other. What is not here is never sent.

Both sides ignore fields that they do not know, so PROTOCOL rises only when a meaning changes.
"""

import contextlib
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from ledger_gate.core.events import Kind
from ledger_gate.experiment.records import SessionRow
from ledger_gate.health.status import PublicHealth
from ledger_gate.store.database import Row
from ledger_gate.store.journal import CONSULTING, OUTCOMES, POLICY_CHANGE
from ledger_gate.store.position import Position

PROTOCOL = 1
SYNC_PATH = "/api/team/sync"
LEAVE_PATH = "/api/team/leave"
OWN_LAPTOPS_PATH = "/api/team/laptops"
SYNC_SECONDS = 10
MOST_RECORDS = 1000
MOST_SESSIONS = 5000
LARGEST_REQUEST = 4 * 1024 * 1024
_LONGEST_NAME = 200
_FAULT_RULES = ("fault", "unreadable", "python-broken")

# PostgreSQL's text cannot hold NUL.
Name = Annotated[str, Meta(max_length=_LONGEST_NAME, pattern=r"^[^\x00]*$")]
Names = Annotated[list[Name], Meta(max_length=50)]
Count = Annotated[int, Meta(ge=0, le=10**12)]
Time = Annotated[float, Meta(ge=-1e12, le=1e12)]


class Detail(Struct, omit_defaults=True):
    guard: Name = ""
    layer: Name = ""
    exceptions: Names = []
    lenses: Names = []
    personas: Names = []
    category: Name = ""
    model: Name = ""
    model_advised: Name = ""
    model_used: Name = ""
    citations: Count | None = None
    score: float | None = None
    reputation: float | None = None


class Record(Struct, kw_only=True, omit_defaults=True):
    """A decision, without its command, path, query, folder or reason."""

    call_id: Name
    at: Time
    event: Name
    verdict: Name
    session_id: Name = ""
    agent_id: Name = ""
    tool: Name = ""
    tool_use_id: Name = ""
    rule: Name = ""
    mode: Name = ""
    input_hash: Name = ""
    policy_hash: Name = ""
    policy_file: Name = ""  # for a policy change
    via: Name = ""
    microseconds: Count = 0
    detail: Detail = msgspec.field(default_factory=Detail)
    client: Name | None = None  # the first release sends neither this nor the outcomes
    gate: Name = ""
    guard: Name = ""
    verification: Name = ""
    sandbox: Name = ""

    def __post_init__(self) -> None:
        if self.client is None:
            self.client = "claude"
            self._file_rule_under_its_feature()

    def _file_rule_under_its_feature(self) -> None:
        if self.detail.guard == self.verdict:
            self.guard = self.rule
        elif self.event == POLICY_CHANGE or self.rule in _FAULT_RULES:
            return
        elif self.event == Kind.PROMPT:
            self.guard = self.rule
        elif self.rule == "run-sandbox":
            self.sandbox = self.rule
        elif self.rule.startswith("contract-") or self.rule == "agent-suspended":
            self.verification = self.rule
        elif self.rule == "exempt" and self.tool.endswith("query_ledger"):
            self.gate = CONSULTING
        else:
            self.gate = self.rule


class Batch(Struct):
    """The journal's rows after one position, up to another."""

    after: Position
    through: Position
    records: list[Raw] = []  # read one by one, so that a bad one cannot hold up the rest
    start: Position | None = None  # of the membership, for a server that has lost track of it


class Report(Struct, kw_only=True):
    """How a laptop is doing."""

    name: Name = ""
    version: Name = ""
    governed: bool = False
    switches: Annotated[dict[Name, bool], Meta(max_length=50)] = {}
    own_switches: Annotated[dict[Name, bool], Meta(max_length=50)] = {}  # if the team held none
    mode: Name = ""
    installed: bool = True
    unwired: Names = []  # the clients whose hooks are missing or switched off
    clients: Names = []  # the coding agents that it has used lately
    health: PublicHealth | None = None
    faults: Names = []  # their names; a cause may quote a path
    revisions: Annotated[dict[Name, Name], Meta(max_length=50)] = {}  # of the team's files
    refused: Names = []  # the team's files that this version could not read
    waiting: Count = 0
    dropped: Count = 0


class Outcomes(Struct):
    """Each session of the team's experiment on this laptop."""

    experiment_id: Name
    digest: Name
    sessions: Annotated[dict[Name, SessionRow], Meta(max_length=MOST_SESSIONS)]


class Greeting(Struct, kw_only=True):
    protocol: int
    laptop: Annotated[str, Meta(pattern=r"^[\w-]{8,64}$")]


class Sync(Greeting, kw_only=True):
    sent_at: Time
    report: Report
    batch: Batch | None = None
    outcomes: Outcomes | None = None


class SharedExperiment(Struct):
    id: str
    plan: Raw  # read apart, so that a plan from a newer server cannot hold up policy
    is_over: bool


class Reply(Struct, kw_only=True):
    developer: str
    team: str
    version: str
    clock_error: float  # how many seconds the laptop is ahead, or 0 if it is near enough
    reached: Position | None  # the server holds every row up to here
    files: dict[str, str]  # those that the laptop lacks
    experiment: SharedExperiment | None = None
    outcomes_digest: str = ""
    known_since: float = 0  # changes if the server forgets this membership, as in a restore


TEXT_COLUMNS = (
    *("event", "verdict", "session_id", "agent_id", "tool", "tool_use_id"),
    *("rule", "mode", "input_hash", "policy_hash", "via", "client", *OUTCOMES),
)
_decode_detail = msgspec.json.Decoder(Detail).decode


def record_of(row: Row) -> Record:
    """What may leave the machine of one row of the journal."""
    texts: Row = {column: as_name(row[column]) for column in ("call_id", *TEXT_COLUMNS)}
    record = Record(at=row["at"], microseconds=row["microseconds"], **texts)
    if row["event"] == POLICY_CHANGE and not row["rule"]:  # with a rule, it names a token
        record.policy_file = as_name(row["subject"])
    with contextlib.suppress(msgspec.DecodeError):
        record.detail = _decode_detail(row["detail"])
    return record


def as_name(text: str) -> str:
    return text[:_LONGEST_NAME].replace("\0", "\ufffd")
