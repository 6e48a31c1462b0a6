"""Derivations that SymPy and a search propose, and that a small kernel checks."""

from lsqverify.symbolic.derivation import Counterexample, Derivation, Example, Hypothesis, Step
from lsqverify.symbolic.entry import derive
from lsqverify.symbolic.library import LIBRARY
from lsqverify.symbolic.notation.printing import Formula

__all__ = [
    "LIBRARY",
    "Counterexample",
    "Derivation",
    "Example",
    "Formula",
    "Hypothesis",
    "Step",
    "derive",
]
