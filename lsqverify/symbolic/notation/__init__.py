"""Formulas as people write them: reading text and SymPy expressions, and printing them again."""
