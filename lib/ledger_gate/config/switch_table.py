"""Every switch. The installer reads this too, so it needs only the standard library."""

from typing import NamedTuple


class Switch(NamedTuple):
    name: str
    default: bool
    covers: str

    def describe(self, enabled: bool, held: bool = False) -> str:
        if not enabled:
            return f"off: {self.covers}; `ledger-gate enable {self.name}` turns it on"
        return f"on{', held by your team' if held else ''}: {self.covers}"


SWITCHES = (
    GUARD := Switch("guard", True, "built-in rules and your own"),
    UNDO := Switch("undo", True, "restore points"),
    VERIFY := Switch("verify", True, "the claim check and contracts"),
    GOVERNANCE := Switch("governance", False, "prompt screens, lenses, advice and HTTP hooks"),
)
