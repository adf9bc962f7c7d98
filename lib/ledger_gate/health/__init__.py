"""Whether the gate is alive."""
