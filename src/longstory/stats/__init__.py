"""Scores, their intervals, and whether a difference is real."""
