"""The three ways to search: by words, by symbol and by exact string."""
