"""Screens and lenses: what happens to a prompt that a person typed."""

from collections.abc import Sequence

from msgspec import Struct

from ledger_gate.guard.layers import Layer, layers_in, with_overruled


class Block(Struct, frozen=True):
    rule: str
    layer: str
    reason: str
    start: int  # where the pattern matched, in characters
    end: int

    @property
    def message(self) -> str:
        reason = self.reason or f"The {self.layer} policy does not allow it."
        return f"ledger-gate blocked this prompt [rule {self.rule}]: {reason}"


class AppliedLens(Struct, frozen=True):
    id: str
    layer: str
    text: str


class Screening(Struct, frozen=True):
    blocks: list[Block]  # the first one decides
    lenses: list[AppliedLens]  # empty when the prompt is blocked

    @property
    def context(self) -> str:
        return "\n".join(lens.text for lens in self.lenses)


def screen_prompt(prompt: str, cwd: str = "", layers: Sequence[Layer] = ()) -> Screening:
    """Screen a prompt against `layers`, by default those in force in `cwd`."""
    blocks: list[Block] = []
    lenses: list[AppliedLens] = []
    for layer, disabled in with_overruled(layers or layers_in(cwd)):
        for screen, regex in layer.rules.screens:
            if screen.id not in disabled and (span := regex.span(prompt)):
                blocks.append(Block(screen.id, layer.name, screen.reason, *span))
        for lens, regex in layer.rules.lenses:
            if lens.id not in disabled and regex.finds(prompt):
                lenses.append(AppliedLens(lens.id, layer.name, lens.text))
    return Screening(blocks, [] if blocks else lenses)
