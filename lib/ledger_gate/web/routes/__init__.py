"""The routers, grouped by what they need. Each backend mounts the groups that it can serve."""

from ledger_gate.web.routes import (
    activity,
    advice,
    agents,
    changes,
    documents,
    evidence,
    guard,
    hooks,
    replay,
    session,
    stops,
    switches,
    todos,
    tokens,
)

EVERYWHERE = [
    each.router for each in (activity, advice, documents, guard, hooks, session, todos, tokens)
]
# These need the commands, queries, transcripts or files of the machine where the agents work.
LOCAL = [
    activity.local,
    advice.local,
    agents.local,
    changes.local,
    evidence.local,
    guard.local,
    guard.exporting(for_this_machine=True),
    replay.local,
    stops.local,
    switches.local,
]
STARTING_PROCESSES = [replay.spending, evidence.indexing]
