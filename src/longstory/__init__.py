"""Longstory: which way of shortening long documents keeps the most accuracy."""
