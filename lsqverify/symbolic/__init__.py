"""Derivations that SymPy and a search propose, and that a small kernel checks.

`entry.derive` reads a text into a `Scope` (notation/). A claim then goes to `claims`, which looks
for a proof or a counterexample (proving/), and an objective goes to minimising/. Both add the
kernel's facts to a `Proof`, which ends as a `Derivation`. library/ holds the named results, and
evaluating/ puts numbers into a finished formula.
"""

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
