"""The ways to search: by words, by symbol, by exact string and by file name."""
