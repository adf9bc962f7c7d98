"""Prints a project's map for the advisory brief. A process of its own, because it may index."""

import sys

from ledger_gate.errors import UserError
from ledger_gate.ledger import api

if __name__ == "__main__":
    try:
        sys.stdout.write(api.orient(sys.argv[1], session=sys.argv[2]))
    except UserError as error:
        sys.exit(str(error))
