"""Where the ledger is asked, and what is kept of the places that it cites."""

import re
from collections.abc import Sequence

from ledger_gate.base.projects import Project, is_within
from ledger_gate.core.citations import Citation
from ledger_gate.core.context import Context

_MOST_CITATIONS = 20
_LONGEST_CITATION = 300
_LINES_AND_SYMBOL = re.compile(r":\d+(?:-\d+)?(?: .*)?$")


def of(citations: Sequence[Citation]) -> tuple[str, ...]:
    """Each as `path:lines symbol`, the form in which a key's state holds them."""
    kept = citations[:_MOST_CITATIONS]
    return tuple(" ".join(str(citation)[:_LONGEST_CITATION].split()) for citation in kept)


def files_of(places: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_LINES_AND_SYMBOL.sub("", place) for place in places))


def fields(places: Sequence[str]) -> dict[str, object]:
    """For the record, from which a report counts how often a cited file was then used."""
    return {"cited": files_of(places)}


def session_root(context: Context) -> str:
    return context.repos.project_or_folder(context.session_folder)


def root_to_search(context: Context, project: Project) -> str:
    """The call's own tree if the ledger serves it to this session, else the session's."""
    own, top = context.repos.project(context.session_folder), session_root(context)
    is_served = (own and own.repo == project.repo) or is_within(project.root, top)
    return project.root if is_served else top
