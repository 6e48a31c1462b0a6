"""Searches for proofs and for examples. Untrusted: the kernel checks whatever they find."""
