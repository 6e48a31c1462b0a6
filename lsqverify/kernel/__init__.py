"""The checkers: the only code that issues a certificate.

Searches live in `propose` and are passed in. Whatever they return is checked here.
"""
