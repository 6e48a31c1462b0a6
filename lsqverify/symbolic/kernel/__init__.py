"""The trusted kernel. Nothing outside it can accept a step or a counterexample.

`terms` says what a statement is, `algebra` multiplies terms out, `rules` issues facts, and
`values` evaluates a statement on exact numbers.
"""
