"""What happened, and whether the gate is alive."""
