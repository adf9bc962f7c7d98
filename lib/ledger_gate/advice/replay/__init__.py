"""Measuring which model is good enough, by running real tasks on each and judging the answers."""
