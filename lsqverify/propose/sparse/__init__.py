"""Proposals for the sparse kernel. A wrong one leads to a refusal, never to a wrong result."""
