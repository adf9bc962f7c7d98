"""Finding decisions and sessions. One request reads a bounded part of the journal."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from ledger_gate.activity import rollup, waiting
from ledger_gate.activity.facts import Fact
from ledger_gate.activity.rollup import BLOCK
from ledger_gate.core.events import Kind
from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import IS_LISTED, NAMES_RULE, with_details
from ledger_gate.store.journal import OUTCOMES
from ledger_gate.store.stops import Answer

Since = Annotated[float, Meta(ge=0, le=10**11)]  # seconds since the epoch
# What counts as a decision in a figure, and so in the list behind it: calls and prompts.
IS_JUDGED = f"event IN ('{Kind.BEFORE_TOOL}', '{Kind.BEFORE_SKILL_SHELL}', '{Kind.PROMPT}')"

_MOST_BLOCKS = 128
_MOST_NAMES = 2000
_MOST_WORDS = 16  # the last takes the rest of the text, as a phrase
_SEARCHED = (
    *("subject", "reason", "rule", *OUTCOMES),
    *("tool", "repo", "session_id", "developer", "client"),
)
_STOP = "SELECT 1 FROM stops WHERE stops.id = decisions.id"
_FACT = (
    "SELECT 1 FROM activity_facts AS noted "
    "WHERE fact = :fact AND noted.at = decisions.at AND noted.id = decisions.id"
)


class Wanted(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Empty fields match everything. The words of `text` match in any order and letter case."""

    verdict: str = ""
    rule: str = ""  # any that had a say
    decided_by: str = ""  # the rule that gave the verdict
    tool: str = ""
    repo: str = ""
    session_id: str = ""
    developer: str = ""
    team: str = ""
    no_team: bool = False
    text: str = ""
    since: Since = 0
    judged: bool = False
    # The decisions behind a count of the report, from the tables in which it counts.
    fact: Fact | None = None
    stops: Literal["all", "let-through"] | None = None

    @property
    def facets(self) -> dict[str, str]:
        given = {name: value for name in rollup.FACETS if (value := getattr(self, name))}
        return {"rule": self.decided_by} | given if self.decided_by else given


class Page(Struct):
    decisions: list[Row]  # newest first
    newest: int  # ask again with this as `after` for what is new
    older: int | None  # ask again with this as `before`; null at the end


def find(database: Database, wanted: Wanted, limit: int, before: int = 0, after: int = 0) -> Page:
    newest = rollup.catch_up(database)
    wanted = _with_named_developer(database, wanted)
    below = min(before or newest + 1, newest + 1)
    where, parameters = _conditions(wanted)
    blocks = _blocks(database, wanted, after // BLOCK, (below - 1) // BLOCK)
    found: list[Row] = []
    for block in blocks[:_MOST_BLOCKS]:
        span = {"low": max(block * BLOCK, after + 1), "high": min((block + 1) * BLOCK, below)}
        found += database.rows(
            f"SELECT * FROM decisions WHERE id >= :low AND id < :high{where} "
            "ORDER BY id DESC LIMIT :limit",
            parameters | span | {"limit": limit + 1 - len(found)},
        )
        if len(found) > limit:
            return Page(with_details(found[:limit]), newest, found[limit - 1]["id"])
    older = blocks[_MOST_BLOCKS - 1] * BLOCK if len(blocks) > _MOST_BLOCKS else None
    if older and wanted.since:
        sql = "SELECT id FROM decisions WHERE at >= :since AND id < :older ORDER BY at LIMIT 1"
        older = older if database.rows(sql, {"since": wanted.since, "older": older}) else None
    return Page(with_details(found), newest, older)


def decision(database: Database, row_id: int) -> Row | None:
    rows = database.rows("SELECT * FROM decisions WHERE id = :id", {"id": row_id})
    return with_details(rows)[0] if rows else None


def sessions(
    database: Database, limit: int, developer: str = "", team: str = "", since: float = 0
) -> list[Row]:
    """The sessions that were active last."""
    rollup.catch_up(database)
    return database.rows(
        "SELECT *, (SELECT client FROM decisions WHERE at = listed.last_at "
        "AND session_id = listed.session_id LIMIT 1) AS client FROM activity_sessions AS listed "
        "WHERE last_at >= :since AND (:developer = '' OR developer = :developer) "
        "AND (:team = '' OR team = :team) ORDER BY last_at DESC LIMIT :limit",
        {"developer": developer, "team": team, "limit": limit, "since": since},
    )


def names(database: Database) -> dict[str, list[str]]:
    """The values worth offering as filters."""
    rollup.catch_up(database)
    sql = "SELECT value FROM activity_names WHERE facet = :facet ORDER BY block DESC LIMIT :limit"
    return {
        facet: sorted(
            row["value"] for row in database.rows(sql, {"facet": facet, "limit": _MOST_NAMES})
        )
        for facet in rollup.NAMED_FACETS
    }


def _with_named_developer(database: Database, wanted: Wanted) -> Wanted:
    """A search for a developer's name means that person, though "ana" is in "manage" too."""
    if wanted.developer or not (text := wanted.text.strip().casefold()):
        return wanted
    known = database.rows("SELECT value FROM activity_names WHERE facet = 'developer'")
    named = [row["value"] for row in known if row["value"].casefold() == text]
    return replace(wanted, developer=named[0], text="") if len(named) == 1 else wanted


def _blocks(database: Database, wanted: Wanted, lowest: int, highest: int) -> Sequence[int]:
    """The blocks that could hold a match, newest first, and one more if there are more."""
    if not wanted.facets:
        oldest = database.rows("SELECT min(id) AS id FROM decisions")[0]["id"] or 0
        return range(highest, max(lowest, oldest // BLOCK) - 1, -1)[: _MOST_BLOCKS + 1]
    holding = " INTERSECT ".join(
        f"SELECT block FROM activity_blocks WHERE facet = '{name}' AND value = :{name} "
        "AND block >= :lowest AND block <= :highest"
        for name in wanted.facets
    )
    rows = database.rows(
        f"{holding} ORDER BY block DESC LIMIT {_MOST_BLOCKS + 1}",
        wanted.facets | {"lowest": lowest, "highest": highest},
    )
    return [row["block"] for row in rows]


def _conditions(wanted: Wanted) -> tuple[str, Row]:
    parameters: Row = {**wanted.facets}
    where = "".join(f" AND {name} = :{name}" for name in parameters if name != "rule")
    parameters |= {"since": wanted.since, "decided_by": wanted.decided_by}
    parameters["fact"] = wanted.fact and wanted.fact.value
    for is_wanted, condition in (
        (wanted.rule, NAMES_RULE),
        (wanted.decided_by, "rule = :decided_by"),
        (wanted.since, "at + 0 >= :since"),  # the sum keeps the search on the block's ids
        (wanted.judged, IS_JUDGED),
        (wanted.no_team, "team = ''"),
        (wanted.fact, f"EXISTS ({_FACT})"),
        (wanted.stops == "all", f"EXISTS ({_STOP})"),
        (
            wanted.stops == "let-through",
            f"EXISTS ({_STOP} AND answer IN ('{Answer.APPROVED}', {waiting.ALLOWED}))",
        ),
        (not (wanted.rule or wanted.judged), IS_LISTED),
    ):
        where += f" AND {condition}" if is_wanted else ""
    searched = " || ' ' || ".join(_SEARCHED)
    for number, word in enumerate(wanted.text.strip().split(maxsplit=_MOST_WORDS - 1)):
        folded = "lower" if word.isascii() else "upper"  # see `SqliteDatabase`
        where += f" AND {folded}({searched}) LIKE {folded}(:word{number}) ESCAPE '!'"
        parameters[f"word{number}"] = "%" + re.sub("[!%_]", r"!\g<0>", word) + "%"
    return where, parameters
