"""A piece for regular expressions that read untrusted text."""


def run_of(piece: str, *, may_be_empty: bool = True) -> str:
    """A pattern for as many of `piece` as there are, which never gives one back.

    A possessive group means the same, but matches wrongly before Python 3.11.5
    (python/cpython#100061). An atomic group keeps a frame for each round until it ends, so the
    rounds are taken in batches.
    """
    return f"(?>(?>(?:{piece}){{1,1000}}){'*' if may_be_empty else '+'})"
