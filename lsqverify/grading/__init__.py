"""Measure an answer against the reference, and grade it."""
