"""Runs under the Python of semble: indexes each tree that it is sent, and may search it."""

import json
import sys
import time

from semble import SembleIndex

if __name__ == "__main__":
    for tree, query in map(json.loads, sys.stdin):
        started = time.perf_counter()
        index = SembleIndex.from_path(tree, model_path=sys.argv[1])
        seconds = time.perf_counter() - started
        chunks = [hit.chunk for hit in index.search(query, top_k=10)] if query else []
        places = [(chunk.file_path, chunk.start_line, chunk.end_line) for chunk in chunks]
        print(json.dumps({"seconds": seconds, "places": places}), flush=True)
