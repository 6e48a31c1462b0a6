"""Means, standard deviations and orthogonal polynomials, from the exact sums of a column's powers.

The sums are the same for any order or split of the rows, and so is all that follows from them.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ZERO, Floats, Rational, fraction, rational, root, to_float
from lsqverify.exact.products import product
from lsqverify.files.formulas.expressions import Applied, whole_value


def degree_needed(summary: Applied) -> int:
    if summary.function != "orthogonal":
        return 1
    return whole_value(summary.arguments[1]) or 1


@dataclass(frozen=True)
class PowerSums:
    sums: tuple[Fraction, ...]
    """Σ xᵏ for k from 0 to twice the degree."""

    @staticmethod
    def of(values: Floats, degree: int) -> "PowerSums":
        """Of the values that are not missing."""
        x = values[np.isfinite(values)][:, None]
        if not len(x):
            return PowerSums((Fraction(0),) * (2 * degree + 1))
        powers = ExactMatrix.hstack(
            [ExactMatrix.ones(len(x)), ExactMatrix.scaled(x).powers(degree)]
        )
        gram = product(powers, None, None).rationals()
        return PowerSums(tuple(map(fraction, [*gram[0], *gram[degree, 1:]])))

    def __add__(self, other: "PowerSums") -> "PowerSums":
        return PowerSums(tuple(a + b for a, b in zip(self.sums, other.sums, strict=True)))

    @cached_property
    def _recurrence(self) -> tuple[list[Rational], list[Rational]]:
        """The a and b of p[k+1] = (x − a[k]) p[k] − b[k] p[k−1], by Chebyshev's algorithm.

        b[0] is the count, a[0] the mean and b[1] the variance. The lists end where the column has
        no more distinct values.
        """
        current = [rational(total) for total in self.sums]  # Σ p[k]·xʲ for each j
        before, a, b = [ZERO] * len(current), [], []
        for k in range(len(self.sums) // 2 + 1):
            if not current[k]:
                break
            b.append(current[k] / before[k - 1] if k else current[0])
            if k + 1 < len(current):
                a.append(current[k + 1] / current[k] - (before[k] / before[k - 1] if k else 0))
                terms = zip(current[1:], current, before, strict=False)
                before, current = current, [up - a[k] * at - b[k] * old for up, at, old in terms]
        return a, b

    def value(self, summary: Applied, x: Floats) -> Floats:
        """The summary, for rows that have these values of its argument."""
        a, b = self._recurrence
        needed = 0 if summary.function == "mean" else degree_needed(summary)
        if len(b) <= needed:
            raise InputError(
                f"{summary.written} needs over {needed} distinct values. Leave it out."
            )
        mean = to_float(a[0])
        if summary.function == "mean":
            return np.full(len(x), mean)
        if summary.function == "sd":
            return np.full(len(x), root(b[1] * b[0] / (b[0] - whole_value(summary.arguments[1]))))
        # The large part of each shift comes off first, where it loses nothing.
        centred, before, current = x - mean, np.zeros(len(x)), np.full(len(x), 1 / root(b[0]))
        for k in range(needed):
            shifted = centred - to_float(a[k] - rational(mean))
            before, current = current, (shifted * current - root(b[k]) * before) / root(b[k + 1])
        return current
