"""Searches that feed the kernel. A bad proposal costs time, never correctness."""
