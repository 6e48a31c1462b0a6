"""Textbook answers in Fractions. Slow, plain, and sharing no code with lsqverify."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np


def exact(value):
    """The value of a float, an integer, a decimal or an mpf."""
    if hasattr(value, "_mpf_"):
        negative, mantissa, exponent, _ = value._mpf_
        return (-1) ** negative * int(mantissa) * Fraction(2) ** int(exponent)
    return Fraction(value.item() if isinstance(value, np.generic) else value)


def fractions(values):
    values = np.asarray(values, dtype=object)
    return np.array([exact(value) for value in values.flat], dtype=object).reshape(values.shape)


def identity(size):
    return fractions(np.eye(size))


def nearest_float(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def echelon(matrix):
    """The reduced row echelon form without its zero rows, and the pivot columns."""
    matrix, pivots = fractions(matrix), []
    for column in range(matrix.shape[1]):
        top = len(pivots)
        below = np.flatnonzero(matrix[top:, column])
        if len(below):
            matrix[[top, top + below[0]]] = matrix[[top + below[0], top]]
            matrix[top] /= matrix[top, column]
            for row in np.flatnonzero(matrix[:, column]):
                if row != top:
                    matrix[row] -= matrix[row, column] * matrix[top]
            pivots.append(column)
    return matrix[: len(pivots)], pivots


def solutions(matrix, rhs):
    """One solution of a square system (None if there is none), and a basis of its null space."""
    size = len(matrix)
    reduced, pivots = echelon(np.hstack([matrix, rhs]))
    if pivots and pivots[-1] >= size:
        return None, None
    others = [j for j in range(size) if j not in pivots]
    particular, null = fractions(np.zeros(rhs.shape)), identity(size)[:, others]
    particular[pivots], null[pivots] = reduced[:, size:], -reduced[:, others]
    return particular, null


def null_space(matrix):
    return solutions(matrix, matrix[:, :0])[1]


def least_norm(matrix, rhs, counted):
    """For each column of rhs, the solution whose `counted` entries have the least norm."""
    particular, null = solutions(matrix, rhs)
    if particular is None or not null.size:
        return particular
    part = null[counted]
    return particular - null @ solutions(part.T @ part, part.T @ particular[counted])[0]


class Oracle:
    """Takes the arguments of `Problem`, and `degree` for a polynomial."""

    def __init__(
        self,
        X,
        y,
        weights=None,
        ridge=0,
        lasso=0,
        intercept=False,
        nonnegative=False,
        degree=None,
        covariance=None,
    ):
        self.y = fractions(y)
        columns = list(fractions(X).reshape(len(self.y), -1).T)
        if degree is not None:
            columns = [column**power for column in columns for power in range(1, degree + 1)]
        ones = fractions(np.ones(len(self.y)))
        self.design = np.column_stack([ones] * intercept + columns)
        self.weights = ones if weights is None else fractions(weights)
        self.ridge, self.lasso = exact(ridge), exact(lasso)
        self.intercept, self.nonnegative = intercept, nonnegative
        self.size = self.design.shape[1]
        self.penalised = np.arange(self.size) >= intercept
        self.weighted = self.design.T * self.weights
        if covariance is not None:
            self.weighted = solutions(fractions(covariance), self.design)[0].T
        self.gram, self.b = self.weighted @ self.design, self.weighted @ self.y
        self.hessian = self.gram + self.ridge * fractions(np.diag(self.penalised))

    def rank(self):
        return len(echelon(self.design[self.weights != 0])[1])

    def solve(self):
        """The minimiser of least norm, and whether it is the only one."""
        if self.lasso or self.nonnegative:
            return self._search()
        coef = least_norm(self.hessian, self.b[:, None], self.penalised)[:, 0]
        return tuple(coef), bool(self.ridge) or self.rank() == self.size

    def is_optimal(self, coef):
        """The KKT conditions."""
        slopes = 2 * (self.b - self.hessian @ fractions(coef))
        for value, slope, penalised in zip(coef, slopes, self.penalised, strict=True):
            if not penalised:
                holds = slope == 0
            elif value == 0:
                holds = (slope if self.nonnegative else abs(slope)) <= self.lasso
            else:
                holds = slope == (self.lasso if value > 0 else -self.lasso)
                holds = holds and (value > 0 or not self.nonnegative)
            if not holds:
                return False
        return True

    def _supports(self):
        features = np.flatnonzero(self.penalised).tolist()
        for count in range(len(features) + 1):
            for chosen in combinations(features, count):
                yield [0] * self.intercept + list(chosen)

    def _search(self):
        """Try every sign pattern. This meets each vertex of the set of minimisers, and its point
        of least norm, which is the least-norm stationary point of its own pattern."""
        found, unbounded = set(), False
        for support in self._supports():
            block, penalised = self.hessian[np.ix_(support, support)], self.penalised[support]
            choices = [((1,) if self.nonnegative else (1, -1)) if p else (0,) for p in penalised]
            for signs in product(*choices):
                rhs = self.b[support] - fractions(signs) * self.lasso / 2
                solution = least_norm(block, rhs[:, None], penalised)
                if solution is not None and (solution[:, 0] * signs >= 0).all():
                    coef = fractions(np.zeros(self.size))
                    coef[support] = solution[:, 0]
                    if self.is_optimal(coef):
                        found.add(tuple(coef))
            if not self.lasso:
                rays = null_space(block)[penalised].T
                unbounded = unbounded or any((ray >= 0).all() for ray in rays)
        least = min(found, key=lambda coef: sum(c * c for c in coef[self.intercept :]))
        return least, len(found) == 1 and not unbounded

    def lambda_max(self):
        slopes = 2 * self.weighted[self.penalised] @ self._centred_y(self.intercept)
        return max(0, *(slopes if self.nonnegative else abs(slopes)))

    def _centred_y(self, centred):
        return self.y - centred * (self.weights @ self.y) / self.weights.sum()

    def has_constant(self):
        return any(
            len(set(column)) == 1 and column[0] for column in self.design[self.weights != 0].T
        )

    def total_squares(self):
        return self.weights @ self._centred_y(self.has_constant()) ** 2

    def pseudoinverse(self):
        """Takes y to the minimiser of least norm."""
        return least_norm(self.hessian, self.weighted, self.penalised)

    def hat_matrix(self):
        return self.design @ self.pseudoinverse()

    def estimable(self):
        return ~(null_space(self.gram) != 0).any(axis=1)

    def unit_covariance(self):
        """Of the minimiser of least norm, where row i has variance 1/wᵢ."""
        counted = self.weights != 0
        inverse = self.pseudoinverse()[:, counted]
        return (inverse / self.weights[counted]) @ inverse.T
