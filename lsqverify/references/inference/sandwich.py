"""Enclose the robust covariance C·S·C, where C inverts G = XᵀWX and S sums squared scores.

A row's score is w·r·x. The estimators differ only in which scores they add up before squaring.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lsqverify.errors import UndefinedError
from lsqverify.exact.enclosures import Balls, Bits, Interval, Undecided
from lsqverify.exact.matrix import Block, ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    Indices,
    Integers,
    Rational,
    Rationals,
    objects,
    over_common_denominator,
    power_of_two,
)
from lsqverify.exact.products import matmul, product
from lsqverify.exact.scaled import ScaledMatrix

_CHUNK_ENTRIES = 400_000
"""Scores held as Python integers at a time."""
_BOUND_BITS = 20


@dataclass(frozen=True, eq=False)
class Scores:
    """The rows of positive weight, with enclosures of their residuals in one unit."""

    design: ExactMatrix
    weights: ExactMatrix | None
    residuals: Balls

    @property
    def largest_weight(self) -> Rational:
        if self.weights is None:
            return ONE
        integers, (unit,) = self.weights.integers
        return integers.max() * unit

    def square_bounds(self) -> tuple[Rational, Rational]:
        """At least any |rᵢrⱼ|, and at least its distance from the product of the centres."""
        largest, radius = abs(self.residuals.mid).max(), self.residuals.radius.max()
        square = self.residuals.unit**2
        return (largest + radius) ** 2 * square, (2 * largest + radius) * radius * square

    def _factors(self, chosen: Indices) -> tuple[Integers, Rational]:
        """w·r at the centres, as a column of integers and their unit."""
        factors, unit = self.residuals.mid[chosen, None], self.residuals.unit
        if self.weights is None:
            return factors, unit
        weights, (weight_unit,) = self.weights.integers
        return factors * weights[chosen], unit * weight_unit

    def rows(self, chosen: Indices) -> tuple[Integers, Rationals]:
        """The scores at the centres: integers, and the unit of each column."""
        (integers, units) = self.design.take_rows(chosen).integers
        (factors, unit) = self._factors(chosen)
        return integers * factors, units * unit

    def total(self, chosen: Indices) -> ExactMatrix:
        """Their sum, as one row."""
        factors = ExactMatrix.from_integers(*self._factors(chosen))
        return ExactMatrix.from_rationals(
            product(factors, self.design.take_rows(chosen)).rationals()
        )


@dataclass(frozen=True, eq=False)
class Meat:
    """Proves |Sⱼₖ − centreⱼₖ| ≤ doubt·√(GⱼⱼGₖₖ), and |centreⱼₖ| ≤ size·√(GⱼⱼGₖₖ)."""

    centre: ScaledMatrix
    doubt: Rational
    size: Rational

    def times(self, factor: Rational) -> "Meat":
        return Meat(self.centre.scaled(factor), self.doubt * abs(factor), self.size * abs(factor))

    def __add__(self, other: "Meat") -> "Meat":
        return Meat(self.centre + other.centre, self.doubt + other.doubt, self.size + other.size)


def by_row(scores: Scores, leverages: Balls | None, power: int, bits: Bits) -> Meat:
    """HC0, or with each squared score over (1 − h)^power, HC2 and HC3."""
    size, doubt = scores.square_bounds()
    squares, unit = scores.residuals.mid**2, scores.residuals.unit**2
    if leverages is not None:
        # 1 − h, in units of 1/whole.
        step, whole = int(leverages.unit.p), int(leverages.unit.q)
        rooms, radii = whole - leverages.mid * step, leverages.radius * step
        least, radius = fmpq((rooms - radii).min(), whole), fmpq(radii.max(), whole)
        if least <= 0:
            if not ((rooms == 0) & (radii == 0)).any():
                raise Undecided
            raise UndefinedError(
                f"HC{power + 1} is undefined: a row has leverage 1, so its residual says nothing "
                "about its noise. Use HC1."
            )
        # The slope of 1/g^power is at most power/least^(power + 1).
        doubt = (doubt + size * power * radius / least) / least**power
        size, unit = size / least**power, unit * whole**power
        if bits is None:
            squares, common = over_common_denominator(squares * ONE / rooms**power)
            unit *= common
        else:
            shift = bits + power * whole.bit_length()
            squares, unit = (squares << shift) // rooms**power, unit * power_of_two(-shift)
            doubt += unit
    if bits is not None and (spare := squares.max().bit_length() - bits) > 0:
        squares, unit = squares >> spare, unit * power_of_two(spare)
        doubt += unit
    if scores.weights is not None:
        weights, (weight_unit,) = scores.weights.integers
        squares, unit = squares * weights[:, 0] ** 2, unit * weight_unit**2
    centre = product(scores.design, None, ExactMatrix.from_integers(squares[:, None], unit))
    return Meat(centre, doubt * scores.largest_weight, size * scores.largest_weight)


def by_group(scores: Scores, codes: Indices) -> Meat:
    """Scores are added within each group."""
    order = np.argsort(codes, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(codes[order])) + 1, len(codes))
    starts = np.append(0, ends[:-1])
    return _of_spans(scores, order, starts, ends, 1)


def by_window(scores: Scores, lags: int) -> Meat:
    """Newey and West's: rows that are l apart share lags + 1 − l windows of lags + 1 rows."""
    rows = scores.design.rows
    ends = np.arange(1, rows + lags + 1)
    spans = np.maximum(ends - lags - 1, 0), np.minimum(ends, rows)
    return _of_spans(scores, np.arange(rows), *spans, lags + 1).times(ONE / (lags + 1))


def _of_spans(scores: Scores, order: Indices, starts: Indices, ends: Indices, reuse: int) -> Meat:
    """Σ ssᵀ over the sums s of order[start:end]. No row is in more than `reuse` spans."""
    sums = _span_sums(
        scores, order, starts, ends, max(reuse, _CHUNK_ENTRIES // scores.design.columns)
    )
    centre = product(next(sums))
    for part in sums:
        centre += product(part)
    # By Cauchy-Schwarz, (Σ w|x|)² over a span is at most its length times max w times Σ wx².
    factor = scores.largest_weight * int((ends - starts).max()) * reuse
    size, doubt = scores.square_bounds()
    return Meat(centre, doubt * factor, size * factor)


def _span_sums(
    scores: Scores, order: Indices, starts: Indices, ends: Indices, step: int
) -> Iterator[ExactMatrix]:
    """About `step` rows at a time."""
    first = 0
    while first < len(starts):
        if ends[first] - starts[first] > step:
            yield scores.total(order[starts[first] : ends[first]])
            first += 1
            continue
        last = max(first + 1, int(np.searchsorted(ends, ends[first] + step)))
        integers, units = scores.rows(order[starts[first] : ends[last - 1]])
        running = np.vstack([integers[:1] * 0, integers.cumsum(axis=0)])
        low, high = (bound[first:last] - starts[first] for bound in (starts, ends))
        yield ExactMatrix([Block(running[high] - running[low], units)])
        first = last


@dataclass(frozen=True, eq=False)
class EnclosedCovariance:
    """Proves |Vⱼₖ − centreⱼₖ| ≤ spreadⱼ·spreadₖ."""

    centre: ScaledMatrix
    spread: Rationals

    def variances(self) -> list[Interval]:
        pairs = zip(self.centre.diagonal(), self.spread**2, strict=True)
        return [Interval(centre - radius, centre + radius) for centre, radius in pairs]

    def entries(self) -> list[Interval]:
        radii = np.outer(self.spread, self.spread)
        pairs = zip(self.centre.rationals().flat, radii.flat, strict=True)
        return [Interval(centre - radius, centre + radius) for centre, radius in pairs]


def sandwich(bread: Balls, meat: Meat, squares: Rationals) -> EnclosedCovariance:
    """`bread` has a row of C for each coefficient wanted, and `squares` is G's diagonal."""
    norms, middle = objects(list(map(upper_root, squares))), meat.centre
    reach, doubt = abs(bread.centres()).dot(norms), bread.radii().dot(norms)
    # With a = reach + doubt ≥ Σ|C|·norms and doubt ≤ θa, the error is at most η·aⱼ·aₖ.
    reach += doubt
    theta = (doubt / np.where(reach != 0, reach, ONE)).max()
    root = upper_root(meat.doubt + 2 * theta * meat.size)
    rows, units = zip(
        *map(over_common_denominator, bread.centres() * middle.row_units), strict=True
    )
    left = np.array(rows, dtype=object)
    integers = matmul(left, matmul(middle.integers, left.T))
    centre = ScaledMatrix(integers, objects(units), objects(units), middle.scale)
    return EnclosedCovariance(centre, reach * root)


def upper_root(value: Rational) -> Rational:
    """Just above the square root, and short."""
    return Interval.of(value).sqrt(_BOUND_BITS).high
