"""Model ids and list prices: models.json, with the user's `advice` settings laid over it."""

from functools import cache
from pathlib import Path

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.config.advice import Price
from ledger_gate.config.models import family_of, normalize_model
from ledger_gate.config.settings import config


class PriceList(msgspec.Struct, frozen=True, rename="camel"):
    prices_as_of: str
    aliases: dict[str, str]
    prices: dict[str, Price]

    def id_of(self, model: str) -> str:
        return self.aliases.get(normalize_model(model), model)

    def name_of(self, model: str) -> str:
        """The alias that stands for this id today, else the id."""
        wanted = self.id_of(model)
        return next((alias for alias, known in self.aliases.items() if known == wanted), wanted)

    def price_of(self, model: str) -> Price:
        price = self.prices.get(self.id_of(model))
        if price is None or family_of(self.id_of(model)) is None:
            raise UserError(
                f"{self.id_of(model)!r} is no Claude model with a known price. Use one of "
                f"{', '.join(self.aliases)}, or add the id to advice.prices in config.json."
            )
        return price

    def cost(self, model: str, input_tokens: int, output_tokens: int) -> float:
        price = self.price_of(model)
        factor = price.long_factor if price.long_from and input_tokens > price.long_from else 1
        return factor * (input_tokens * price.input + output_tokens * price.output) / 1e6


@cache
def _shipped() -> PriceList:
    return msgspec.json.decode(Path(__file__).with_name("models.json").read_bytes(), type=PriceList)


def price_list() -> PriceList:
    shipped, chosen = _shipped(), config().advice
    aliases = shipped.aliases | {str(alias): model for alias, model in chosen.aliases.items()}
    return PriceList(shipped.prices_as_of, aliases, shipped.prices | chosen.prices)
