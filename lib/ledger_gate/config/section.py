"""The base of every object in a file that users edit."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """Keys are camelCase, and an unknown one is an error so that a typo cannot pass unseen."""
