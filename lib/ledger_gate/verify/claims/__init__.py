"""Holds what an agent says at its stop against what it was seen to run and change."""
