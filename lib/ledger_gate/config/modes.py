"""The gate's modes. The installer reads this before any environment exists."""

from enum import StrEnum


class Mode(StrEnum):
    """Strictest first."""

    HARD = "hard"
    FIRST_TOUCH = "first-touch"
    ASSIST = "assist"
    ADVISORY = "advisory"
    OFF = "off"

    @classmethod
    def _missing_(cls, value: object) -> "Mode | None":
        return next((mode for mode in cls if mode == str(value).strip().lower()), None)

    def is_looser_than(self, other: "Mode") -> bool:
        order = list(Mode)
        return order.index(self) > order.index(other)

    @property
    def summary(self) -> str:
        """What it does and what it costs."""
        return _SUMMARIES[self]

    def described(self, verb: str) -> list[str]:
        """The installer's lines: this mode, and the main alternative."""
        other = Mode.HARD if self is Mode.ASSIST else Mode.ASSIST
        return [
            f"The gate {verb} in `{self}` mode: it {self.summary}.",
            f"Or choose `--mode {other}`, which {other.summary}.",
        ]


_SUMMARIES = {
    Mode.HARD: "denies calls until the agent asks the ledger, for 2% to 11% more model turns",
    Mode.FIRST_TOUCH: "denies calls until the agent has asked once about each repository",
    Mode.ASSIST: "asks the ledger itself, for no extra turn and up to 600 tokens a prompt",
    Mode.ADVISORY: "reminds the agent of the ledger once in each repository",
    Mode.OFF: "passes every call",
}
