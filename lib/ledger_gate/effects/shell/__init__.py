"""Reads shell text and follows it as the shell would, without running anything."""
