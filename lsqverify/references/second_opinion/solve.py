"""The second opinion: every model solved in mpmath, by QR on the rows.

It shares no numerics with the kernel. It forms no moments, and it reaches the lasso through the
dual problem. The working precision doubles until every sign and every digit is known.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lsqverify import limits
from lsqverify.references.second_opinion.numbers import Arithmetic, Imprecise, Number
from lsqverify.references.second_opinion.projections import (
    Basis,
    Space,
    Vector,
    dot,
    nonnegative_fit,
    shortest_vector,
)


@dataclass(frozen=True)
class Opinion:
    coef: tuple[Any, ...]
    """mpf numbers. Where the minimiser is not unique, of least norm without the intercept."""
    rank: int
    unique: bool


def solve(
    design: list[list[Fraction]],
    y: list[Fraction],
    weights: list[Fraction],
    ridge: Fraction,
    lasso: Fraction,
    intercept: bool,
    nonnegative: bool,
    digits: int,
) -> Opinion:
    """The design holds the intercept's column, first."""
    rows, columns = len(design), len(design[0])
    counted = [(*row, value, w) for row, value, w in zip(design, y, weights, strict=True) if w]
    bits = _starting_bits(rows, columns, digits)
    while True:
        _require_work(rows, columns, bool(ridge and (lasso or nonnegative)), bits)
        arithmetic = Arithmetic(bits)
        try:
            *data, target, row_weights = (
                list(map(arithmetic.convert, column)) for column in zip(*counted, strict=True)
            )
            penalties = arithmetic.convert(ridge), arithmetic.convert(lasso)
            space = Space(arithmetic, row_weights)
            coef, rank, unique = _minimise(space, data, target, *penalties, intercept, nonnegative)
            return Opinion(tuple(c.rounded(_result_bits(digits)) for c in coef), rank, unique)
        except Imprecise:
            bits *= 2


def require_affordable(rows: int, columns: int, elastic: bool, digits: int) -> None:
    """Refuse by size alone. `elastic` means a ridge penalty with a lasso or a sign constraint."""
    _require_work(rows, columns, elastic, _starting_bits(rows, columns, digits))


def _result_bits(digits: int) -> int:
    return math.ceil((digits + 6) * math.log2(10))


def _starting_bits(rows: int, columns: int, digits: int) -> int:
    """Intervals widen by a few bits with each column, even on well-conditioned data."""
    return _result_bits(digits) + 64 + 8 * min(rows, columns)


def _require_work(rows: int, columns: int, elastic: bool, bits: int) -> None:
    height = rows + columns * elastic
    # Reading an entry costs a few products; long products follow Karatsuba's exponent.
    products = height * columns * (min(height, columns) + 5) * (1 + (bits / 2000) ** 1.6)
    what = f'The number of products that method="mpmath" needs here, at {bits:,} bits,'
    remedy = 'Use method="exact", or take the second opinion on fewer rows, columns or digits.'
    limits.require_at_most(int(products), limits.MPMATH_PRODUCTS, what, remedy)


def _minimise(
    space: Space,
    columns: list[Vector],
    y: Vector,
    ridge: Number,
    lasso: Number,
    intercept: bool,
    nonnegative: bool,
) -> tuple[Vector, int, bool]:
    arithmetic, basis = space.arithmetic, Basis(space, columns)
    triangle, target, rank = basis.triangle(), basis.split(y)[0], len(basis.vectors)
    # R stands for the rows from here on. The intercept fits its first row, which so drops out.
    reduced = Space(arithmetic, basis.squares[intercept:])
    features = [column[intercept:] for column in triangle[intercept:]]
    if lasso or nonnegative:
        stacked = _with_ridge(reduced, features, target[intercept:], [ridge] * len(features))
        coef, unique = _lasso(*stacked, lasso / (arithmetic.one + arithmetic.one), nonnegative)
    else:
        coef = _quadratic(reduced, features, target[intercept:], ridge)
        unique = bool(ridge) or rank == len(columns)
    if intercept:
        coef.insert(0, target[0] - dot(arithmetic, (column[0] for column in triangle[1:]), coef))
    return coef, rank, unique


def _identity(arithmetic: Arithmetic, size: int) -> list[Vector]:
    zero, one = arithmetic.zero, arithmetic.one
    return [[one if i == j else zero for i in range(size)] for j in range(size)]


def _rows(columns: list[Vector]) -> list[Vector]:
    return [list(row) for row in zip(*columns, strict=True)]


def _negated(vectors: list[Vector]) -> list[Vector]:
    return [[-entry for entry in vector] for vector in vectors]


def _with_ridge(
    space: Space, columns: list[Vector], y: Vector, penalties: Vector
) -> tuple[Space, list[Vector], Vector]:
    """A penalty on a coefficient's square is one more row, with that weight."""
    if not any(penalties):
        return space, columns, y
    units = _identity(space.arithmetic, len(columns))
    stacked = [column + unit for column, unit in zip(columns, units, strict=True)]
    return space.extended(penalties), stacked, y + [space.arithmetic.zero] * len(columns)


def _quadratic(space: Space, columns: list[Vector], y: Vector, ridge: Number) -> Vector:
    """The rows are independent."""

    def fit(independent: list[Vector], penalties: Vector) -> Vector:
        taller, stacked, target = _with_ridge(space, independent, y, penalties)
        return Basis(taller, stacked).fit(target)[0]

    if len(columns) == len(y):
        return fit(columns, [ridge] * len(columns))
    # The answer lies in the span of the rows: find its products with an orthogonal basis.
    coefficients = Space(space.arithmetic, [space.arithmetic.one] * len(columns))
    span = Basis(coefficients, _rows(columns))
    products = fit(_rows(span.triangle()), [ridge / square for square in span.squares])
    coordinates = [p / square for p, square in zip(products, span.squares, strict=True)]
    return coefficients.combination(span.vectors, coordinates)


def _lasso(
    space: Space, columns: list[Vector], y: Vector, threshold: Number, nonnegative: bool
) -> tuple[Vector, bool]:
    """The fit is the shortest u with ⟨±column, y − u⟩ ≤ threshold; β holds the multipliers."""
    signed = columns if nonnegative else columns + _negated(columns)
    bounds = [product - threshold for product in space.products(signed, y)]
    parts = shortest_vector(space, signed, bounds)
    fit = space.combination(signed, parts)
    # The minimisers are the non-negative combinations of the tied columns that give this fit.
    tied = [k for k, product in enumerate(space.products(signed, fit)) if not product - bounds[k]]
    used, spare = [signed[k] for k in tied if parts[k]], [signed[k] for k in tied if not parts[k]]
    unique = not _can_trade(space, used, spare)
    if not unique:
        least = _least_norm(space.arithmetic, [signed[k] for k in tied], fit)
        for k, part in zip(tied, least, strict=True):
            parts[k] = part
    if nonnegative:
        return parts, unique
    return [parts[j] - parts[j + len(columns)] for j in range(len(columns))], unique


def _can_trade(space: Space, used: list[Vector], spare: list[Vector]) -> bool:
    """Whether some average of the spare columns lies in the span of the used ones."""
    if not spare:
        return False
    basis, zero, one = Basis(space, used), space.arithmetic.zero, space.arithmetic.one
    rests = [[*basis.split(column)[1], one] for column in spare]
    target = [zero] * len(space.weights) + [one]
    return not any(nonnegative_fit(space.extended([one]), rests, target)[1])


def _least_norm(arithmetic: Arithmetic, columns: list[Vector], fit: Vector) -> Vector:
    """The shortest z ≥ 0 that combines the columns into the fit."""
    _require_work(len(columns), len(columns), False, arithmetic.context.prec)
    space, rows = Space(arithmetic, [arithmetic.one] * len(columns)), _rows(columns)
    normals = rows + _negated(rows) + _identity(arithmetic, len(columns))
    bounds = fit + [-entry for entry in fit] + [arithmetic.zero] * len(columns)
    return space.combination(normals, shortest_vector(space, normals, bounds))
