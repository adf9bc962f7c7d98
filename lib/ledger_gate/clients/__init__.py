"""One adapter for each coding agent. Nothing else knows its tools, payloads or files."""
