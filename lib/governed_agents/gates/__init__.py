"""The gates for coding tasks: files, AST, tests and lint."""
