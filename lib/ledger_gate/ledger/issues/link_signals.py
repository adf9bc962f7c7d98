"""An issue names what its reporter called, and the fault is often one call further in.

Links are guessed from names alone, because resolving them would take longer than a query may.
"""

import numpy as np

from ledger_gate.ledger import terms
from ledger_gate.ledger.issues.bodies import Bodies
from ledger_gate.ledger.issues.counting import CODE_POINTS, Integers, Numbers, distinct, relative
from ledger_gate.ledger.issues.file_signals import Signals
from ledger_gate.ledger.issues.place_signals import Places, code_of
from ledger_gate.ledger.lanes.signals import path_terms

# A first guess at the likely places, whose chances then pass along their links.
_PROMISE = {
    "distinct_all": 2,
    "distinct_title": 1,
    "own_words": 1,
    "defines_all": 1,
    "length": 1,
    "at_frame": 1,
    "qualified": 1,
}
_FILE_SHARPNESS = 1.5


def link_signals(places: Places, paths: list[str], promise: Numbers) -> tuple[Signals, Signals]:
    """Those of the places, and those of their files."""
    bodies, files = places.bodies, places.files
    by_file, within = _first_guess(places, promise)
    names = [span.definition.name if span.definition else "" for span in places.spans]
    modules = [ord(terms.code(path_terms(path).whole)) for path in paths]
    known, numbers = np.unique([*map(code_of, names), *modules], return_inverse=True)
    own, module = numbers[: len(names)], numbers[len(names) :]
    users, used = _uses(bodies, known, own)
    # A name says less the more places define it, and the more places use it.
    telling = np.bincount(used, None, len(known)).clip(1) ** -0.5
    telling = np.array(list(map(bool, names))) * telling[own] / np.bincount(own)[own]

    usage = np.bincount(files[users] * len(known) + used, within[users], len(paths) * len(known))
    usage = usage.reshape(len(paths), len(known))
    from_inside = usage[files, own]
    from_anywhere = np.bincount(used, (by_file[files] * within)[users], len(known))[own]
    from_outside = (from_anywhere - by_file[files] * from_inside).clip(0)
    offered = np.bincount(own, by_file[files] * within * telling, len(known))
    calling = np.bincount(users, offered[used], len(names)).astype(float)
    naming = (usage[:, module] > 0) & ~np.eye(len(paths), dtype=bool)
    of_places = {"called": from_inside * telling, "calling": bodies.within_files(calling)}
    of_files = {
        "calling": np.sqrt(relative(bodies.best_by_file(calling))),
        "called": relative(bodies.best_by_file(from_outside * telling)),
        "imported": np.sqrt((by_file[:, None] * naming).sum(0) / np.sqrt(1 + naming.sum(0))),
    }
    return {name: np.sqrt(values) for name, values in of_places.items()}, of_files


def _first_guess(places: Places, promise: Numbers) -> tuple[Numbers, Numbers]:
    """The chance of each file, and of each place within its file."""
    best = places.bodies.best_by_file
    scores = promise + best(places.signals["body_all"]) + best(places.signals["own_words"])
    by_file = np.exp(_FILE_SHARPNESS * (scores - scores.max()))
    odds = np.exp(np.sum([weight * places.signals[name] for name, weight in _PROMISE.items()], 0))
    return by_file / by_file.sum(), odds / np.bincount(places.files, odds)[places.files]


def _uses(bodies: Bodies, known: Integers, own: Integers) -> tuple[Integers, Integers]:
    """Each place with each known name that its code has, besides its own."""
    by_code = np.zeros(CODE_POINTS, np.min_scalar_type(len(known)))
    by_code[known] = np.arange(1, len(known) + 1)
    found = by_code[bodies.codes]
    found[bodies.is_comment] = 0
    at = np.flatnonzero(found > 0)
    users, used = np.divmod(distinct(bodies.places_at(at) * len(known) + found[at] - 1), len(known))
    is_other = own[users] != used
    return users[is_other], used[is_other]
