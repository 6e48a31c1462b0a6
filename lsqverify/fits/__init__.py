"""Solving and checking the data in files."""
