"""Exact answers to tiny problems, by school algebra. It shares no code with lsqverify."""

from fractions import Fraction
from itertools import product


def _solve(matrix, right):
    """By elimination. None if the matrix is singular."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [value / rows[k][k] for value in rows[k]]
        for i, row in enumerate(rows):
            if i != k:
                rows[i] = [a - row[k] * b for a, b in zip(row, rows[k], strict=True)]
    return [row[-1] for row in rows]


def _dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def minimiser(X, y, intercept=False, ridge=0, lasso=0, nonnegative=False):
    """Of ‖y − Xb‖² + ridge·‖b‖² + lasso·‖b‖₁, with the free intercept first.

    Some minimiser is the stationary point for its own pattern of signs, so all are tried.
    """
    ridge, lasso, y = Fraction(ridge), Fraction(lasso), [Fraction(value) for value in y]
    constant = [[Fraction(1)] * len(y)] if intercept else []
    columns = constant + [[Fraction(value) for value in column] for column in zip(*X, strict=True)]
    slopes = range(len(constant), len(columns))

    def stationary(signs):
        sign = dict(zip(slopes, signs, strict=True))
        used = [j for j in range(len(columns)) if sign.get(j) != 0]
        matrix = [
            [_dot(columns[i], columns[j]) + (ridge if i == j and j in slopes else 0) for j in used]
            for i in used
        ]
        values = _solve(matrix, [_dot(columns[j], y) - lasso * sign.get(j, 0) / 2 for j in used])
        if values is None:
            return None
        found = dict(zip(used, values, strict=True))
        return [found.get(j, Fraction(0)) for j in range(len(columns))]

    def objective(b):
        residuals = [value - _dot(row, b) for *row, value in zip(*columns, y, strict=True)]
        penalty = sum(ridge * b[j] ** 2 + lasso * abs(b[j]) for j in slopes)
        return _dot(residuals, residuals) + penalty

    points = filter(None, map(stationary, product((1, 0, -1), repeat=len(slopes))))
    feasible = [b for b in points if not nonnegative or all(b[j] >= 0 for j in slopes)]
    return min(feasible, key=objective)
