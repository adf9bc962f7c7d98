"""What each agent has been told, so that advice enters its context only once."""

from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import NO_SESSION, Event, Kind

_OF_AGENT = "FROM advice_told WHERE session_id = :session AND agent_id = :agent"


class Told:
    def __init__(self, event: Event, context: Context) -> None:
        self._context = context
        self._agent = {"session": event.session_id, "agent": event.agent_id}
        # Over HTTP no compaction is reported, so nothing is known to be in the context still.
        self._remembers = event.session_id != NO_SESSION and context.is_local
        # The answer to this very call was lost with its daemon, if the call is here again.
        rows = context.database.rows(
            f"SELECT topic, gist {_OF_AGENT} AND call_id <> :call",
            self._agent | {"call": context.call.id},
        )
        self.gists = {row["topic"]: row["gist"] for row in rows if self._remembers}

    def tell(self, topic: str, gist: str) -> bool:
        """Whether this is news to the agent, which counts as told from now on."""
        is_news = self.gists.get(topic) != gist
        if is_news and self._remembers:
            told = {"topic": topic, "gist": gist, "call": self._context.call.id}
            self._context.writing().run(
                "INSERT INTO advice_told (session_id, agent_id, topic, gist, call_id, at) "
                "VALUES (:session, :agent, :topic, :gist, :call, :now) "
                "ON CONFLICT (session_id, agent_id, topic) "
                "DO UPDATE SET gist = :gist, call_id = :call, at = :now",
                self._agent | told | {"now": self._context.now},
            )
        return is_news

    def forget(self) -> None:
        if self.gists:
            self._context.writing().run(f"DELETE {_OF_AGENT}", self._agent)


def at_session_start(event: Event, context: Context) -> None:
    if event.start_source != "resume":  # only a resumed session still has its context
        Told(event, context).forget()


CHECKS: Checks = {Kind.SESSION_START: at_session_start}
