"""The `advice` section of config.json."""

from typing import Annotated, Literal

from msgspec import Meta, field

from ledger_gate.config.section import Section

Alias = Literal["haiku", "sonnet", "opus", "fable"]  # from the cheapest to the strongest


class Price(Section, frozen=True):
    """US dollars for a million tokens."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]
    # A request with more input tokens than this costs that many times more.
    long_from: Annotated[int, Meta(gt=0)] | None = None
    long_factor: Annotated[float, Meta(ge=1)] = 1


class ReplaySettings(Section, frozen=True):
    budget_usd: Annotated[float, Meta(gt=0)] = 10
    judge: str = "opus"
    parallel: Annotated[int, Meta(ge=1, le=32)] = 4


class ComposeSettings(Section, frozen=True):
    pointers: bool = False


class AdviceSettings(Section, frozen=True):
    aliases: dict[Alias, str] = {}  # laid over models.json, as `prices` is
    prices: dict[str, Price] = {}
    replay: ReplaySettings = field(default_factory=ReplaySettings)
    compose: ComposeSettings = field(default_factory=ComposeSettings)
