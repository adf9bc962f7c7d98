"""The pre-registered experiment: does a gentler gate serve as well as `hard`?"""

import os

from ledger_gate.base.paths import folders


def running_mark() -> str:
    return f"{folders().state}/experiment-running"


def may_be_running() -> bool:
    """The database has the last word. This spares every hook a query when there is none."""
    return os.access(running_mark(), os.F_OK)
