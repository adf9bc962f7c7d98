"""Whom a decision or a change is attributed to."""

from msgspec import Struct


class Identity(Struct, frozen=True):
    developer: str
    team: str = ""
