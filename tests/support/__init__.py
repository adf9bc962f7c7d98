"""What tests and benchmarks share: scratch installs, the real client, pinned tools."""
