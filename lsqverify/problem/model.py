"""The penalties and constraints of a problem, coefficient by coefficient."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Indices, Mask, Rationals, filled, for_each
from lsqverify.problem.data import RowData


@dataclass(frozen=True, eq=False)
class Box:
    """A lower and an upper bound for each coefficient. One that is absent is stored as zero."""

    lower: Rationals
    upper: Rationals
    has_lower: Mask
    has_upper: Mask

    @classmethod
    def above_zero(cls, bounded: Mask) -> "Box":
        return cls(filled(len(bounded)), filled(len(bounded)), bounded, np.zeros_like(bounded))

    def __getitem__(self, columns: Indices) -> "Box":
        parts = self.lower, self.upper, self.has_lower, self.has_upper
        return Box(*(part[columns] for part in parts))

    @property
    def bounded(self) -> Mask:
        return self.has_lower | self.has_upper

    def lower_is(self, compare: np.ufunc, values: Any) -> Mask:
        """Where there is a lower bound, and `compare(bound, value)` holds."""
        return _where_present(compare, self.lower, values, self.has_lower)

    def upper_is(self, compare: np.ufunc, values: Any) -> Mask:
        return _where_present(compare, self.upper, values, self.has_upper)

    def contains(self, coef: Rationals) -> bool:
        return not (self.lower_is(np.greater, coef) | self.upper_is(np.less, coef)).any()


def _where_present(compare: np.ufunc, bounds: Rationals, values: Any, present: Mask) -> Mask:
    """Comparing rationals is slow, and most problems have no bounds."""
    found: Mask = compare(bounds, values, where=present, out=np.zeros_like(present))
    return found


@dataclass(frozen=True, eq=False)
class Model:
    """Adds Σ ridgeⱼβⱼ² + tikhonov(β) + Σ lassoⱼ|βⱼ| to the sum of squares, and constrains β.

    Every array has an exact entry for each coefficient, the intercept included.
    """

    is_slope: Mask
    """False for the intercept, which is free, and left out of the least norm."""
    ridge: Rationals
    lasso: Rationals
    box: Box
    scales: Rationals
    """What the penalties multiply each coefficient by: 1, or its column's standard deviation."""
    tikhonov: RowData | None = None
    """‖L·prior − Lβ‖²."""
    equalities: RowData | None = None
    """‖d − Cβ‖², which must be zero."""

    @cached_property
    def thresholds(self) -> Rationals:
        """Half the lasso penalty: what b − Hβ must reach for a coefficient to leave zero."""
        return for_each(lambda penalty: penalty / 2, self.lasso)

    @property
    def free(self) -> Mask:
        """The coefficients with no L1 penalty and no bound."""
        free: Mask = ~self.lasso.astype(bool) & ~self.box.bounded
        return free

    @cached_property
    def is_quadratic(self) -> bool:
        """Whether the minimisers are the solutions of the normal equations."""
        return bool(self.free.all()) and not self.equalities

    @property
    def is_plain(self) -> bool:
        """Whether there is no penalty and no constraint."""
        return self.is_quadratic and not self.has_quadratic_penalty

    @cached_property
    def has_quadratic_penalty(self) -> bool:
        return bool(self.ridge.any() or self.tikhonov)

    @property
    def is_strictly_convex(self) -> bool:
        """True if the ridge penalty alone makes the minimiser unique."""
        return bool(self.ridge[self.is_slope].all())
