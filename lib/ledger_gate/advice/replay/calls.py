"""Paid calls to the Messages API: within the budget, and with failures told apart."""

import os
import threading
from typing import Any, NamedTuple

import anthropic
import httpx2
import msgspec

from governed_agents.secrets import redact
from ledger_gate.advice.prices import PriceList
from ledger_gate.advice.replay.budget import Budget
from ledger_gate.base.loopback import is_on_this_machine

# Thinking counts as output. The small limit comes first, as a call sets aside all that it may cost.
_OUTPUT_LIMITS = (4096, 16_384)
# The API adds instructions of its own to a request with tools or a schema.
_ADDED_TOKENS = 1000
_RETRIES = 4
_RATE_LIMIT_ROUNDS = 3
_TIMEOUT_SECONDS = 300
_FAILURES_IN_A_ROW = 6
_FATAL_STATUS_CODES = (401, 402, 403, 404)


class Unfinished(Exception):
    """There is no answer or no verdict to count. The attempt waits for the next run."""


class Reply(NamedTuple):
    blocks: list[dict[str, Any]]
    stop_reason: str | None
    input_tokens: int
    output_tokens: int
    cost_usd: float


def text_of(blocks: list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in blocks if block["type"] == "text").strip()


class Caller:
    def __init__(self, key: str, prices: PriceList, budget: Budget) -> None:
        is_direct = is_on_this_machine(os.environ.get("ANTHROPIC_BASE_URL", ""))
        self._client = anthropic.Anthropic(
            api_key=key,
            max_retries=_RETRIES,
            timeout=_TIMEOUT_SECONDS,
            http_client=httpx2.Client(trust_env=False) if is_direct else None,
        )
        self._key, self._prices, self._budget = key, prices, budget
        self._failures = 0
        self._counting = threading.Lock()

    def ask(self, model: str, **request: Any) -> Reply:
        """A reply that is cut off is asked for again, with more room."""
        for limit in _OUTPUT_LIMITS:
            reply = self._ask_within(limit, model, request)
            if reply.stop_reason != "max_tokens":
                break
        return reply

    def _ask_within(self, output_limit: int, model: str, request: dict[str, Any]) -> Reply:
        # No token is shorter than a byte.
        most_input = len(msgspec.json.encode(request)) + _ADDED_TOKENS
        most_usd = self._prices.cost(model, most_input, output_limit)
        with self._budget.reserve(model, most_usd) as charge:
            try:
                message = self._create(model=model, max_tokens=output_limit, **request)
            except (anthropic.APIError, ValueError) as error:
                raise self._failed(model, error) from None
            if not isinstance(message, anthropic.types.Message) or not message.usage:
                raise self._failed(model, ValueError("the reply is not a message"))
            tokens = message.usage.input_tokens, message.usage.output_tokens
            cost_usd = self._prices.cost(model, *tokens)
            charge(cost_usd)
        self._failures = 0
        blocks = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
        return Reply(blocks, message.stop_reason, *tokens, cost_usd)

    def _create(self, **request: Any) -> object:
        """A rate limit that names its end is worth waiting out. A spend cap names none."""
        for _ in range(_RATE_LIMIT_ROUNDS):
            try:
                return self._client.messages.create(**request)
            except anthropic.RateLimitError as error:
                passes = any(name.startswith("retry-after") for name in error.response.headers)
                if not passes or self._budget.stop_cause:
                    raise
        return self._client.messages.create(**request)

    def _failed(self, model: str, error: Exception) -> Unfinished:
        cause = redact(f"{model}: {str(error).replace(self._key, '')[:300]}")
        with self._counting:
            self._failures += 1
            if getattr(error, "status_code", 0) in _FATAL_STATUS_CODES:
                self._budget.stop(f"the API refused {cause}")
            elif self._failures >= _FAILURES_IN_A_ROW:
                self._budget.stop(f"{self._failures} calls in a row failed, the last with {cause}")
        return Unfinished(cause)
