"""Which checks each kind of open-ended task gets."""

from dataclasses import dataclass

_DEMANDS = {
    "sources_list": "It has a Sources section that lists what it draws on.",
    "has_steps": "It lays out at least two steps, as a list or a table.",
    "url_reachable": "Every URL in it exists.",
    "citations": "It cites sources, and each numbered citation is in the list.",
    "numbers_consistent": "Its sums, percentages and repeated figures agree.",
    "cross_refs_resolve": "Each section, table or figure that it refers to exists.",
    "dates_valid": "Its dates exist, and no range ends before it starts.",
}


@dataclass(frozen=True)
class Profile:
    min_words: int
    structural: tuple[str, ...]
    grounding: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()

    @property
    def demands(self) -> list[str]:
        """The checks, as told to the worker."""
        demands = [f"It has at least {self.min_words} words and no empty section."]
        if self.sections:
            demands.append(f"It has these headings: {', '.join(self.sections)}.")
        names = (*self.structural, *self.grounding)
        return demands + [_DEMANDS[name] for name in names if name in _DEMANDS]


_ALWAYS = ("word_count", "no_empty_sections")
_SECTIONS = (*_ALWAYS, "required_sections")
PROFILES = {
    "research": Profile(200, (*_ALWAYS, "sources_list"), ("citations", "url_reachable")),
    "analysis": Profile(150, _SECTIONS, ("numbers_consistent",), ("findings", "conclusion")),
    "strategy": Profile(
        100, _SECTIONS, ("cross_refs_resolve",), ("objective", "approach", "risks")
    ),
    "writing": Profile(50, _ALWAYS),
    "planning": Profile(50, (*_SECTIONS, "has_steps"), ("dates_valid",), ("tasks", "timeline")),
    "custom": Profile(1, ("word_count",)),
}
