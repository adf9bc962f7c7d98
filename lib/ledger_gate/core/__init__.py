"""What a check is given, and what it returns."""
