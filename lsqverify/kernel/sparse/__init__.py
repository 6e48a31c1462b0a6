"""The checkers for a sparse problem. They hold numbers in arrays of digits."""
