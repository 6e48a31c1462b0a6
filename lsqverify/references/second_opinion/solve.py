"""The second opinion: every model solved in mpmath, by QR on the rows.

It shares no numerics with the kernel. It forms no moments, and it reaches the lasso through the
dual problem. The working precision doubles until every sign and every digit is known.
"""

from dataclasses import dataclass
from typing import Any

from lsqverify.references.second_opinion.constrained import ConstrainedFit
from lsqverify.references.second_opinion.numbers import Arithmetic, Imprecise, Number
from lsqverify.references.second_opinion.projections import (
    Basis,
    Space,
    Vector,
    dot,
    identity,
    transposed,
)
from lsqverify.references.second_opinion.statement import PlainStatement, Rows, Size, result_bits


@dataclass(frozen=True)
class Opinion:
    coef: tuple[Any, ...]
    """mpf numbers. Where the minimiser is not unique, of least norm without the intercept."""
    rank: int
    unique: bool


def solve(statement: PlainStatement, size: Size, digits: int) -> Opinion:
    """Raises Infeasible if the constraints conflict."""
    bits = size.starting_bits(digits)
    while True:
        size.require_affordable(bits)
        try:
            coef, rank, unique = _minimise(Arithmetic(bits), statement)
            return Opinion(tuple(c.rounded(result_bits(digits)) for c in coef), rank, unique)
        except Imprecise:
            bits *= 2


def _independent_rows(
    arithmetic: Arithmetic, statement: PlainStatement
) -> tuple[Space, list[Vector]]:
    """The columns, y last, on rows whose errors are independent."""
    pairs = zip(statement.rows, statement.weights, strict=True)
    *columns, weights = transposed([[*map(arithmetic.convert, [*r, w])] for r, w in pairs if w])
    if statement.covariance:
        lower, variances = _ldl(arithmetic, statement.covariance)
        step = len(weights) // len(lower)
        weights = [arithmetic.one / variance for variance in variances for _ in range(step)]
        for column in columns:
            for i in range(len(column)):
                column[i] -= dot(arithmetic, lower[i // step], column[i % step : i : step])
    return Space(arithmetic, weights), columns


def _ldl(arithmetic: Arithmetic, matrix: Rows) -> tuple[list[Vector], Vector]:
    """The rows of L, left of its unit diagonal, and D."""
    lower: list[Vector] = []
    diagonal: Vector = []
    for i, row in enumerate(matrix):
        scaled: Vector = []
        for j in range(i):
            scaled.append(arithmetic.convert(row[j]) - dot(arithmetic, lower[j], scaled))
        lower.append([entry / d for entry, d in zip(scaled, diagonal, strict=True)])
        diagonal.append(arithmetic.convert(row[i]) - dot(arithmetic, lower[i], scaled))
    return lower, diagonal


def _triangular(
    space: Space, columns: list[Vector], y: Vector
) -> tuple[Space, list[Vector], Vector]:
    """The same sum of squares but for a constant, on as many rows as the rank."""
    basis = Basis(space, columns)
    return Space(space.arithmetic, basis.squares), basis.triangle(), basis.split(y)[0]


def _minimise(arithmetic: Arithmetic, statement: PlainStatement) -> tuple[Vector, int, bool]:
    space, (*columns, y) = _independent_rows(arithmetic, statement)
    space, triangle, target = _triangular(space, columns, y)
    # Each intercept term fits one of the first rows, which so drop out.
    leading = len(columns) - len(statement.slopes)
    features = [column[leading:] for column in triangle[leading:]]
    reduced = Space(arithmetic, space.weights[leading:])
    coef, unique = _slopes(reduced, features, target[leading:], statement)
    for i in reversed(range(leading)):
        coef.insert(0, target[i] - dot(arithmetic, (c[i] for c in triangle[i + 1 :]), coef))
    return coef, len(target), unique


def _slopes(
    space: Space, columns: list[Vector], y: Vector, statement: PlainStatement
) -> tuple[Vector, bool]:
    arithmetic = space.arithmetic
    ridges = {slope.ridge for slope in statement.slopes}
    if statement.is_quadratic and not statement.tikhonov and len(ridges) == 1:
        ridge = arithmetic.convert(ridges.pop())
        return _quadratic(space, columns, y, ridge), bool(ridge) or len(y) == len(columns)
    if statement.tikhonov:
        *added, goal = transposed([[*map(arithmetic.convert, row)] for row in statement.tikhonov])
        columns = [column + more for column, more in zip(columns, added, strict=True)]
        space, y = space.extended([arithmetic.one] * len(goal)), y + goal
    penalties = [arithmetic.convert(slope.ridge) for slope in statement.slopes]
    space, columns, y = _with_ridge(space, columns, y, penalties)
    if not statement.is_quadratic:
        return ConstrainedFit(space, columns, y, statement.slopes, statement.equalities).solve()
    space, columns, y = _triangular(space, columns, y)
    return _quadratic(space, columns, y, arithmetic.zero), len(y) == len(columns)


def _with_ridge(
    space: Space, columns: list[Vector], y: Vector, penalties: Vector
) -> tuple[Space, list[Vector], Vector]:
    """A penalty on a coefficient's square is one more row, with that weight."""
    kept = [j for j, penalty in enumerate(penalties) if penalty]
    if not kept:
        return space, columns, y
    units = identity(space.arithmetic, len(columns))
    stacked = [c + [unit[j] for j in kept] for c, unit in zip(columns, units, strict=True)]
    taller = space.extended([penalties[j] for j in kept])
    return taller, stacked, y + [space.arithmetic.zero] * len(kept)


def _quadratic(space: Space, columns: list[Vector], y: Vector, ridge: Number) -> Vector:
    """The rows are independent."""

    def fit(independent: list[Vector], penalties: Vector) -> Vector:
        taller, stacked, target = _with_ridge(space, independent, y, penalties)
        return Basis(taller, stacked).fit(target)[0]

    if len(columns) == len(y):
        return fit(columns, [ridge] * len(columns))
    # The answer lies in the span of the rows: find its products with an orthogonal basis.
    coefficients = Space(space.arithmetic, [space.arithmetic.one] * len(columns))
    span = Basis(coefficients, transposed(columns))
    products = fit(transposed(span.triangle()), [ridge / square for square in span.squares])
    coordinates = [p / square for p, square in zip(products, span.squares, strict=True)]
    return coefficients.combination(span.vectors, coordinates)
