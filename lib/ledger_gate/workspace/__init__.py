"""Restore points: what files held, which call changed them, and putting them back."""
