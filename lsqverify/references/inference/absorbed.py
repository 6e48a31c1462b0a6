"""Robust and clustered errors of the slopes beside absorbed effects.

The slopes' rows of (AᵀWA)⁻AᵀW are those of the same formula for X̃, which is X with the effects
taken out. So a row's score is w·r·x̃, and the sandwich is the usual one.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, sub
from typing import Any

import numpy as np
import scipy

from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls
from lsqverify.exact.long import Long
from lsqverify.exact.long_products import inner_products
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, ZERO, Indices, Rational, Rationals, objects, power_of_two
from lsqverify.exact.places import PLACE_BITS
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.sparse.within import SPARE_BITS, Within
from lsqverify.problem.absorbed import AbsorbedRows
from lsqverify.references.inference.sandwich import Meat, Scores, upper_root

SUPPORTED = ("HC0", "HC1", "cluster")
_CHUNK = 1 << 15
"""Rows whose digits stay in the cache."""


def require_supported(errors: str) -> None:
    if errors not in SUPPORTED:
        raise UndefinedError(
            f"{errors} errors are not supported with absorbed effects. Use HC1, or cluster."
        )


def nested_dof(absorbed: AbsorbedRows, groupings: list[Indices], rows: Indices | slice) -> int:
    """Of the effects whose levels each lie within one group, the constant left out."""
    count = 0
    for effect in absorbed.effects:
        codes = effect.codes[rows]
        if any(_is_nested(codes, groups) for groups in groupings):
            count += int(np.count_nonzero(np.bincount(codes))) - 1
    return min(count, absorbed.absorbed_rank - 1)


def _is_nested(levels: Indices, groups: Indices) -> bool:
    group_of = np.zeros(levels.max() + 1, dtype=np.intp)
    group_of[levels] = groups
    return bool((group_of[levels] == groups).all())


def _largest(vector: Long) -> Rational:
    """At least every |entry|."""
    return power_of_two(int(vector.exponents().max())) if vector.any() else ZERO


class WithinScores:
    """The scores of some columns, in the units of `within`, a chunk of rows at a time."""

    def __init__(self, within: Within, coef: Balls, used: Indices, bits: int) -> None:
        self._within, self._used = within, used
        # Columns and weights are near 2^18. Every vector is cut at this place.
        self._place = -((bits + SPARE_BITS - PLACE_BITS) // PLACE_BITS)
        radius = PLACE_BITS * self._place
        self._effects, self._step = within.effects(radius), power_of_two(radius)
        ratios = within.units[:-1] / within.units[-1]
        fine = radius - PLACE_BITS
        slopes = objects([int((b / power_of_two(fine)).floor()) for b in coef.centres() * ratios])
        self._slopes = Long.of(slopes, fine)
        self._slope_sizes = abs(slopes) * power_of_two(fine)
        self._slope_doubts = coef.radii() * ratios + power_of_two(fine)
        self._fitted_effects = self._residual(self._effects)
        self.doubt = ZERO
        """Once every chunk has been read, at least the error of any score."""

    def _residual(self, columns: list[Long]) -> Long:
        terms = (columns[j] * self._slopes[j : j + 1] for j in self._used)
        return reduce(sub, terms, columns[-1]).cut(self._place)

    def chunks(self, rows: Indices) -> Iterator[tuple[slice, list[Long]]]:
        within = self._within
        for start in range(0, len(rows), _CHUNK):
            chosen = rows[start : start + _CHUNK]
            indicators, columns = within.indicators[chosen], [v[chosen] for v in within.columns]
            residual = self._residual(columns) - indicators @ self._fitted_effects
            design = [
                (columns[j] - indicators @ self._effects[j]).cut(self._place) for j in self._used
            ]
            weights = within.weights and within.weights[chosen]
            pull = (residual * weights).cut(self._place) if weights else residual
            self._widen(
                max(map(_largest, design)), _largest(pull), _largest(weights) if weights else ONE
            )
            # A product has the absolute error of one factor times the other's size.
            scores = [(column * pull).cut(self._place + 1) for column in design]
            yield slice(start, start + len(chosen)), scores

    def _widen(self, column: Rational, pull: Rational, weight: Rational) -> None:
        """From bounds on the computed x̃, w·r and w. Each cut moves an entry by under one step."""
        step, factors = self._step, self._within.factors
        of_column = (factors + 1) * step
        of_residual = factors * step * (1 + self._slope_sizes.sum()) + (factors + 1) * step
        of_residual += self._slope_doubts[self._used].sum() * (column + of_column)
        of_pull = weight * of_residual + step
        of_score = of_column * (pull + of_pull) + column * of_pull + step * (1 << PLACE_BITS)
        self.doubt = max(self.doubt, of_score)

    def meats(self, rows: Indices, groupings: list[Indices], squares: Rationals) -> list[Meat]:
        """One for each grouping of these rows, or one in which each row stands alone."""
        if not groupings:
            centre = reduce(add, (inner_products(scores) for _, scores in self.chunks(rows)))
            return [self._meat(centre, len(rows), squares)]
        # In the order of one grouping, a chunk touches few of its groups.
        order = np.argsort(max(groupings, key=np.max), kind="stable")
        sums = [_GroupSums(codes[order]) for codes in groupings]
        for span, scores in self.chunks(rows[order]):
            for each in sums:
                each.add(span, scores)
        return [self._meat(each.squared(), each.squared_sizes, squares) for each in sums]

    def _meat(self, centre: Rationals, squared_sizes: int, squares: Rationals) -> Meat:
        """Over all groups, a column of sums errs by at most `doubt`·√squared_sizes in norm."""
        within = self._within
        units = within.units[self._used] * (within.units[-1] * within.weight_unit)
        matrix = ScaledMatrix.from_rationals(centre)
        matrix = ScaledMatrix(matrix.integers, units, units, matrix.scale)
        size = (matrix.diagonal() / squares).max()
        error = self.doubt**2 * squared_sizes * (units * units / squares).max()
        return Meat(matrix, 2 * upper_root(size * error) + error, size)


class _GroupSums:
    def __init__(self, codes: Indices) -> None:
        self._codes, self.squared_sizes = codes, int(np.square(np.bincount(codes)).sum())
        self._groups: list[Indices] = []
        self._parts: list[list[Long]] = []

    def add(self, span: slice, scores: list[Long]) -> None:
        groups, places = np.unique(self._codes[span], return_inverse=True)
        members = _members(places)
        self._groups.append(groups)
        self._parts.append([members @ column for column in scores])

    def squared(self) -> Rationals:
        members = _members(np.concatenate(self._groups))
        by_column = zip(*self._parts, strict=True)
        return inner_products([members @ Long.end_to_end(parts) for parts in by_column])


def _members(codes: Indices) -> Long:
    return Long.of_signs(
        scipy.sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    )


def exact_scores(within: Within, coef: Rationals, used: Indices, rows: Any, weights: Any) -> Scores:
    """In fractions, for a variance that only they decide."""
    levels = within.indicators.nonzero()[rows].indices.reshape(-1, within.factors)
    pairs = zip(within.columns, within.exact_effects, strict=True)
    table = np.column_stack([v[rows].rationals() - z[levels].sum(axis=1) for v, z in pairs])
    table *= within.units
    residuals = Balls.exactly(table[:, -1] - table[:, :-1].dot(coef))
    return Scores(ExactMatrix.from_rationals(table[:, used]), weights, residuals)
