"""What an undo would put back, what it keeps, and what it lacks."""

from dataclasses import dataclass, field

from ledger_gate.workspace.changes import Change
from ledger_gate.workspace.versions import Edit


@dataclass
class Plan:
    changes: list[Change]
    is_whole: bool  # not limited to some paths
    steps: dict[str, Edit] = field(default_factory=dict)  # from what is there to what was
    moves: dict[str, str] = field(default_factory=dict)  # what is unsaved, and only was renamed
    kept: set[str] = field(default_factory=set)  # changed afterwards
    unsaved: set[str] = field(default_factory=set)
