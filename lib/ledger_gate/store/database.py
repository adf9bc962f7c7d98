"""What the rest of the product may assume about a database."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

Parameters = Mapping[str, Any]
Row = dict[str, Any]


class Database(Protocol):
    """Takes SQL that SQLite and PostgreSQL both accept, with `:name` parameters."""

    def rows(self, sql: str, parameters: Parameters = ...) -> list[Row]: ...

    def run(self, sql: str, parameters: Parameters = ...) -> int:
        """Execute one statement, and return how many rows it changed."""

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. Inside another transaction it joins that one."""
