"""The installer's steps that run inside the installed version: prove it, or wind it up."""

import shutil
import sys

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import folders
from ledger_gate.base.processes import kill_all
from ledger_gate.config import switches
from ledger_gate.config.modes import Mode
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import SWITCHES
from ledger_gate.consult.switches import set_mode
from ledger_gate.daemon import control
from ledger_gate.documents import all_documents
from ledger_gate.install.selftest import self_test
from ledger_gate.ledger.roots import purge_older_formats
from ledger_gate.store import local
from ledger_gate.store.preflight_log import whole_journal
from ledger_gate.verify.older_records import mask_older_records


def prove(*flags: str) -> None:
    control.stop()  # it may run older code, or code that has just been repaired
    for document in all_documents():
        document.write_schema()
        if error := document.current().error:
            print(f"Warning: {error}. The last good copy stays in force.")
    switches.write_fault_plan(config())
    whole_journal()  # migrates and takes over older records, so that no hook has to
    try:
        control.start()
        print(f"The installed hooks passed their self-test ({', '.join(self_test())}).")
    finally:
        control.stop()  # the first session starts its own, where its hooks can reach it
    purge_older_formats()
    local.with_database(lambda database, _: mask_older_records(database))
    if "--enable" in flags:
        switches.turn(SWITCHES, True)
    if off := [each for each in SWITCHES if f"--disable={each.name}" in flags]:
        switches.turn(off, False)
    if "--mode" in flags:
        set_mode(Mode(flags[flags.index("--mode") + 1]))
    print(*config().gate.mode.described("is"), sep="\n")
    for name, state in switches.summary():
        print(f"{name} is {state}.")


def remove() -> None:
    control.stop()
    kill_all("ledger_gate.ledger.refresh", "ledger_gate.ledger.build")  # they write to the cache
    places = folders()
    shutil.rmtree(places.cache, ignore_errors=True)
    print(f"Your policy ({places.config}) and records ({places.state}) were kept.")
    restore_points = places.state / "undo"
    if any(restore_points.glob("*")):
        print(f"{restore_points} still holds copies of your files. Delete it to be rid of them.")


try:
    step, *flags = sys.argv[1:]
    if step == "prove":
        prove(*flags)
    else:
        remove()
except UserError as error:
    sys.exit(str(error))
