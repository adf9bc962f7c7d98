"""Runs under the Python of semble for `bench.ledger`: times the indexing of each tree sent."""

import sys
import time

from semble import SembleIndex

if __name__ == "__main__":
    for line in sys.stdin:
        started = time.perf_counter()
        SembleIndex.from_path(line.rstrip("\n"), model_path=sys.argv[1])
        print(time.perf_counter() - started, flush=True)
