"""Another client's tools under the names and fields of the users' vocabulary."""

from collections.abc import Mapping
from typing import NamedTuple

from ledger_gate.base.files import Json


class Twin(NamedTuple):
    """The tool of the vocabulary that does the same as one of the client's."""

    name: str
    fields: Mapping[str, str] = {}  # the client's names for those that differ, and ours

    def call(self, given: Json) -> tuple[str, Json]:
        kept = {field: value for field, value in given.items() if field not in self.fields}
        # The client obeys its own field, so that one wins if the model sent both.
        return self.name, kept | {
            ours: given[its] for its, ours in self.fields.items() if its in given
        }


def native_call(twins: Mapping[str, Twin], tool: str, given: Json) -> tuple[str, Json]:
    """The client's first twin of a call in the vocabulary, or else that call as it is."""
    for name, twin in twins.items():
        if twin.name == tool:
            return Twin(name, {ours: its for its, ours in twin.fields.items()}).call(given)
    return tool, given
