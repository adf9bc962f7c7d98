"""Experts worth calling in for a task."""
