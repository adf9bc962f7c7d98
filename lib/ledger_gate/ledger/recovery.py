"""A damaged index is thrown away and built again. Other failures are named."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.ledger import database
from ledger_gate.ledger.roots import Root

T = TypeVar("T")


def rebuilding_if_damaged(root: Root, work: Callable[[], T]) -> T:
    try:
        try:
            return work()
        except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError) as error:
            if not database.is_damage(error):
                raise
        database.discard(root.index_file)
        return work()
    except TimeoutError:
        raise
    except (sqlite3.Error, OSError) as error:
        raise UserError(f"The index at {root.index_file} cannot be used: {error}.") from error
