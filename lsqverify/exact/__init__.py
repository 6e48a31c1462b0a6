"""Arithmetic that rounds nothing, or says by how much."""
