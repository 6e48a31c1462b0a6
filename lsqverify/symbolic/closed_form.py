"""A derived formula, and the model that it belongs to."""

from dataclasses import dataclass

from lsqverify.symbolic.kernel.terms import Expr, Statement
from lsqverify.symbolic.minimising.minimisation import Minimisation


@dataclass(frozen=True)
class ClosedForm:
    term: Expr
    """If the minimiser is known only by its conditions, this is the letter that meets them."""
    model: Minimisation | None = None
    """What it minimises or describes. Without one, its letters tell which model it is about."""
    minimiser: bool = False
    """Whether it gives that model's coefficients, and not some other quantity."""
    hypotheses: tuple[Statement, ...] = ()
    conditions: tuple[Statement, ...] = ()
    """On the candidate and its multipliers."""
