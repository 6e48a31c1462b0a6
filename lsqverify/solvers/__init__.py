"""Solvers to audit: the NumPy specimens, adapters for libraries, and other programs."""
