"""Files that the ledger neither indexes nor returns, whoever asks."""

import re
from collections.abc import Callable

_CREDENTIAL = re.compile(
    r"/(?:\.env(?:\.[^/]*)?|\.netrc|\.npmrc|\.pypirc|id_[a-z0-9]+|credentials(?:\.json)?"
    r"|[^/]*\.(?:pem|key|p12|pfx))$|/\.(?:ssh|aws|gnupg)/"
)


def forbidden_reads() -> Callable[[str], bool]:
    return lambda path: bool(_CREDENTIAL.search(path))
