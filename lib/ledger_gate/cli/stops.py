"""The stopped calls that wait for the person, as rows of `status` and `report`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ledger_gate.base.wording import counted
from ledger_gate.cli.output import local_time, printable
from ledger_gate.config.shared import team_folder

if TYPE_CHECKING:
    from ledger_gate.activity.waiting import Stop


def waiting_rows(shown: "Sequence[Stop]", total: int) -> Iterator[tuple[str, str]]:
    if not total:
        yield "Waiting", "nothing"
        return
    advice = "`ledger-gate allow ID` lets one through"
    if team_folder().exists():
        advice += " unless its rule is built in or the team's"
    yield "Waiting", f"{counted(total, 'stopped call')}; {advice}, `dismiss ID` drops it"
    for stop in shown:
        where = f"{local_time(stop.at)[5:16]}  {stop.client} in {stop.cwd.rpartition('/')[2]}"
        yield f"  {stop.id}", f"{where}  {printable(stop.call, 70)}  [{stop.rule}]"
    if total > len(shown):
        yield "", f"and {total - len(shown)} more; see `ledger-gate report --json`"
