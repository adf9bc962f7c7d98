"""One reader for each language, which turns a syntax tree into facts."""
