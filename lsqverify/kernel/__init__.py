"""The numeric kernel: the only code that issues a certificate.

`proposal` and the search in `active_set` only propose; `lasso` checks what they find.
"""
