"""A real problem with one output, as plain lists: all that the second opinion is told."""

import math
from dataclasses import dataclass
from fractions import Fraction

from lsqverify import limits

Rows = list[list[Fraction]]


@dataclass(frozen=True)
class Slope:
    ridge: Fraction
    lasso: Fraction
    lower: Fraction | None
    upper: Fraction | None

    @property
    def is_free(self) -> bool:
        return not self.lasso and self.lower is None and self.upper is None


@dataclass(frozen=True)
class PlainStatement:
    rows: Rows
    """The intercept's columns, then one for each slope, then y."""
    weights: list[Fraction]
    covariance: Rows | None
    """Of half the order for complex data, whose real and imaginary rows alternate."""
    slopes: list[Slope]
    tikhonov: Rows
    """Of L, each followed by its entry of L·prior."""
    equalities: Rows
    """Of C, each followed by its entry of d."""

    @property
    def is_quadratic(self) -> bool:
        return not self.equalities and all(slope.is_free for slope in self.slopes)


def result_bits(digits: int) -> int:
    return math.ceil((digits + 6) * math.log2(10))


@dataclass(frozen=True)
class Size:
    """Enough to refuse a problem before its rows are read."""

    rows: int
    """Those of the data, and those that penalties and constraints add."""
    columns: int
    covariance: int
    """Its order, or 0."""

    def starting_bits(self, digits: int) -> int:
        """Intervals widen by a few bits with each column, even on well-conditioned data."""
        return result_bits(digits) + 64 + 8 * min(self.rows, self.columns) + 2 * self.covariance

    def require_affordable(self, bits: int) -> None:
        # Reading an entry costs a few products; long products follow Karatsuba's exponent.
        products = self.rows * self.columns * (min(self.rows, self.columns) + 5)
        products += self.covariance**2 * (self.covariance // 6 + self.columns + 5)
        what = f'The number of products that method="mpmath" needs here, at {bits:,} bits,'
        remedy = 'Use method="exact", or take the second opinion on fewer rows, columns or digits.'
        work = int(products * (1 + (bits / 2000) ** 1.6))
        limits.require_at_most(work, limits.MPMATH_PRODUCTS, what, remedy)
