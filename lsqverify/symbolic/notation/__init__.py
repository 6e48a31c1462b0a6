"""Formulas as people write them: reading text and SymPy expressions, and printing them again.

Text becomes `tokens`, and then a `tree` (by `parser` and `sentences`). `inference` tries kinds for
its letters until `shapes` can make `blueprints` of it, which `building` turns into kernel terms.
`scope` runs these stages, and remembers what each letter means.
"""
