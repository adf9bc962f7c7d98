"""Which of the runs that were seen in a folder came before the work, and what they prove."""

from dataclasses import dataclass
from itertools import takewhile

from governed_agents.seen_runs import SeenRun, SeenRuns, digest, stored_id


@dataclass(frozen=True)
class History:
    """The work began at a known time, or else at the commit of its baseline."""

    store: SeenRuns
    began_at: float | None = None
    clean_commit: str = ""  # the commit that the folder now holds exactly, if that is known


@dataclass(frozen=True)
class Past:
    """The runs of one command, around the start of one piece of work."""

    before: SeenRun | None = None  # the latest that came before it, unless edits lie between them
    older: frozenset[str] = frozenset()  # what failed then, and has never been seen to pass since

    @classmethod
    def of(
        cls, runs: list[SeenRun], history: History, base: str | None, objective: str, start: str
    ) -> "Past":
        """`start` is the folder's fingerprint as the work began."""
        task = digest(objective)

        def is_before(run: SeenRun) -> bool:
            if run.failed and run.task == task:
                return False  # an earlier attempt, even if the work was started anew since
            if history.began_at is None:
                return run.commit == base
            return run.ended_at < history.began_at

        def is_older(test: str) -> bool:
            streak = list(takewhile(lambda run: test in run.failed, reversed(runs)))
            return len(streak) >= len(runs) - places[-1] and streak[-1].task != task

        if not (places := [place for place, run in enumerate(runs) if is_before(run)]):
            return cls()
        before = runs[places[-1]]
        seen = {before.files} - {""}
        for run in runs[places[-1] :]:
            if run.files_at_start in seen:
                seen.add(run.files)  # an earlier attempt, which this work may go on from
        if history.began_at is not None and start not in seen:
            return cls()
        return cls(before, frozenset(filter(is_older, before.failed)))

    def is_new(self, test_id: str) -> bool:
        return self.before is not None and stored_id(test_id) not in self.before.failed

    def excuses(self, test_id: str, reason: str = "") -> bool:
        """An old failure that now has another reason may hide a new fault. Some runs give none."""
        test = stored_id(test_id)
        reasons = self.before.failed if self.before else {}
        return test in self.older and reasons[test] in (digest(reason), digest(""))
