"""A long text, such as an issue, a traceback or a person's request: the definitions to change."""

import numpy as np

from ledger_gate.ledger.issues import ranker
from ledger_gate.ledger.issues.candidates import Candidates, candidates_for
from ledger_gate.ledger.issues.locations import locations_in, resolve
from ledger_gate.ledger.issues.reading import read_issue
from ledger_gate.ledger.lanes import named_file
from ledger_gate.ledger.lanes.hit import Found, Hit, lines_around, trimmed
from ledger_gate.ledger.view import View

_SHOWN_PLACES = 3
_SHOWN_SHARE = 0.3  # of the chance of the likeliest place
_WEAK = 0.03  # below this confidence, places are only named


def search(view: View, text: str, limit: int) -> Found:
    model = ranker.shipped_model()
    candidates = candidates_for(view, read_issue(text), model.commonness)
    if candidates is None:
        return Found([])
    ranking = ranker.rank(model, candidates)
    confidence = ranker.confidence(model, candidates, ranking)
    rows = ranker.best_places(ranking, candidates.places.files, limit)
    likeliest = sorted(rows, key=lambda row: -ranking.places[row])[:_SHOWN_PLACES]
    least = _SHOWN_SHARE * ranking.places[likeliest[0]]
    shown = {rows[0], *(row for row in likeliest if ranking.places[row] >= least)}
    if confidence < _WEAK:
        shown.intersection_update(candidates.places.pointed_lines)
    hits = [_hit(view, candidates, row, row in shown) for row in rows]
    return Found([*_asked_for(view, text, candidates), *hits][:limit], confidence=confidence)


def _hit(view: View, candidates: Candidates, row: int, is_shown: bool) -> Hit:
    places = candidates.places
    document = candidates.documents[places.files[row]]
    lines = view.text(document).split("\n")
    span = trimmed(places.spans[row], lines)
    if not is_shown:
        return Hit(view.paths[document], span, [])
    first = places.spans[row].start
    focus = places.pointed_lines.get(row) or first + int(np.argmax(places.line_scores(row)))
    return Hit(view.paths[document], span, lines_around(lines, span, focus), is_whole=True)


def _asked_for(view: View, text: str, candidates: Candidates) -> list[Hit]:
    """Tests, docs and config are not ranked, so one comes first if the title names it."""
    title = [item for item in locations_in(text.partition("\n")[0]) if not item.function]
    named = [found[0] for _, found in resolve(title, view.paths) if len(found) == 1]
    others = [item for item in dict.fromkeys(named) if item not in candidates.documents]
    return [named_file.whole_file(view, item) for item in others if view.may_read(view.paths[item])]
