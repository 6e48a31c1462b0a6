"""Certified answers as mpmath numbers, with their statistics and conditioning."""
