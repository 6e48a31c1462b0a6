"""Exact checks of a claimed minimiser, in Python integers and Fractions. No lsqverify in here."""

import math
from fractions import Fraction

import numpy as np

PRIME = 2**31 - 19
"""Ranks are taken modulo this, which can only lower them, by a chance of about 1e-7."""


def fractions(values):
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    if values.dtype.kind not in "fO":  # integers, and formats that NumPy does not know
        values = values.astype(object if values.dtype.kind in "iu" else float)
    exact = [
        Fraction(v) if isinstance(v, str) else Fraction(*v.as_integer_ratio()) for v in values.flat
    ]
    return np.array(exact, dtype=object).reshape(values.shape)


def integers(values):
    """Whole numbers, and the denominator that they share."""
    ratios = [value.as_integer_ratio() for value in values]
    common = math.lcm(*{denominator for _, denominator in ratios})
    return np.array([n * (common // d) for n, d in ratios], dtype=object), common


def times(matrix, vector):
    """The product, with one reduction to lowest terms for each entry."""
    (cells, unit), (whole, common) = integers(matrix.flat), integers(vector)
    sums = cells.reshape(matrix.shape).dot(whole)
    return np.array([Fraction(total, unit * common) for total in sums], dtype=object)


def rank(matrix):
    residues = [v.numerator * pow(v.denominator, -1, PRIME) % PRIME for v in matrix.flat]
    rows, found = np.array(residues, dtype=np.int64).reshape(matrix.shape), 0
    for column in rows.T:
        if len(pivots := np.flatnonzero(column)):
            pivot = rows[pivots[0]] * pow(int(column[pivots[0]]), -1, PRIME) % PRIME
            rows -= np.outer(column, pivot)
            rows %= PRIME
            found += 1
    return found


def solve_definite(matrix, vector):
    """By elimination, which skips the zeros of a banded matrix."""
    matrix, vector = matrix.copy(), vector.copy()
    beyond = []
    for k in range(len(vector)):
        beyond.append(rows := k + 1 + np.flatnonzero(matrix[k, k + 1 :]))
        factors = matrix[k, rows] / matrix[k, k]
        matrix[np.ix_(rows, rows)] -= np.outer(factors, matrix[k, rows])
        vector[rows] -= factors * vector[k]
    for k, rows in reversed(list(enumerate(beyond))):
        vector[k] = (vector[k] - matrix[k, rows].dot(vector[rows])) / matrix[k, k]
    return vector


def feasible_point(conditions, size):
    """An x with row[:-1]·x ≤ row[-1] for each row, or None.

    If a point that met the earlier rows breaks the next, any solution so far can be moved onto
    that row's boundary, which leaves one unknown fewer.
    """
    point = fractions(np.zeros(size))
    for count, row in enumerate(conditions):
        if row[:-1].dot(point) <= row[-1]:
            continue
        if not row[:-1].any():
            return None
        j = np.flatnonzero(row)[0]
        boundary = row / row[j]
        earlier = [np.delete(other - other[j] * boundary, j) for other in conditions[:count]]
        if (rest := feasible_point(earlier, size - 1)) is None:
            return None
        point = np.insert(rest, j, Fraction(0))
        point[j] = boundary[-1] - boundary[:-1].dot(point)
    return point


class Conditions:
    """The optimality conditions for the arguments of a `Problem` with one output.

    A complex coefficient is its real part and then its imaginary part.
    """

    def __init__(self, X, y, intercept=False, **model):
        self.copies = 2 if np.iscomplexobj(X) or np.iscomplexobj(y) else 1
        self.model, self.width, rows = model, X.shape[1], X.shape[0]
        self.leading = self.copies * intercept
        ones = self._matrix(np.ones((rows, int(intercept))))
        self.design, self.y = np.hstack([ones, self._matrix(X)]), self._vector(y)
        given = model.get("weights")
        self.weights = fractions(np.ones(rows) if given is None else given).repeat(self.copies)
        self.ridge, self.lasso = (
            fractions(self._each(model.get(k, 0), 0)) for k in ("ridge", "lasso")
        )
        lower, upper = model.get("bounds", (-math.inf, math.inf))
        self.lower, self.upper = self._each(lower, -math.inf), self._each(upper, math.inf)
        nothing = np.zeros((0, self.width))
        self.tikhonov = self._on_slopes(model.get("tikhonov", nothing))
        prior = self._vector(model.get("prior", np.zeros(self.width)))
        self.prior = np.append(fractions(np.zeros(self.leading)), prior)
        C, d = model.get("equalities", (nothing, np.zeros(0)))
        self.C, self.d = self._on_slopes(C), self._vector(d)
        if model.get("standardize"):  # drawn with a ridge penalty alone, which stays rational
            total = self.weights.sum()
            centred = self.design - times(self.design.T, self.weights) / total
            self.ridge = self.ridge * times((centred * centred).T, self.weights) / total

    def _matrix(self, values):
        if self.copies == 1:
            return fractions(values)
        real, imaginary = fractions(np.real(values)), fractions(np.imag(values))
        return np.kron(real, [[1, 0], [0, 1]]) + np.kron(imaginary, [[0, -1], [1, 0]])

    def _vector(self, values):
        return self._matrix(np.asarray(values)[:, None])[:, 0]

    def _each(self, values, at_intercept):
        slopes = np.broadcast_to(np.asarray(values, dtype=object), self.width).repeat(self.copies)
        return np.append(np.full(self.leading, at_intercept, dtype=object), slopes)

    def _on_slopes(self, values):
        matrix = self._matrix(values)
        return np.hstack([fractions(np.zeros((len(matrix), self.leading))), matrix])

    def _descent(self, coef):
        """Minus the gradient of the smooth part."""
        residual = (self.y - times(self.design, coef)) * self.weights
        if (covariance := self.model.get("covariance")) is not None:
            for part in range(self.copies):
                rows = slice(part, None, self.copies)
                residual[rows] = solve_definite(fractions(covariance), residual[rows])
        pull = times(self.tikhonov.T, times(self.tikhonov, self.prior - coef))
        return 2 * (times(self.design.T, residual) - self.ridge * coef + pull)

    def is_optimal(self, coef):
        coef = fractions(coef)
        inside = (self.lower <= coef).all() and (coef <= self.upper).all()
        if not inside or (times(self.C, coef) != self.d).any():
            return False
        # Some multipliers must leave no gain in any direction that the bounds allow.
        conditions = []
        for j, (x, descent) in enumerate(zip(coef, self._descent(coef), strict=True)):
            for sign, end in ((1, self.upper[j]), (-1, self.lower[j])):
                if x != end:
                    price = -self.lasso[j] if sign * x < 0 else self.lasso[j]
                    conditions.append(np.append(-sign * self.C[:, j], price - sign * descent))
        return feasible_point(conditions, len(self.C)) is not None

    def rank(self):
        return rank(self.design[self.weights != 0])

    def _curved_rows(self):
        """A move that none of them sees keeps the smooth part, and the equalities."""
        penalised = fractions(np.eye(len(self.ridge))[self.ridge != 0])
        return np.vstack([self.design[self.weights != 0], penalised, self.tikhonov, self.C])

    def _loose(self, coef):
        return (self.lower < coef) & (coef < self.upper) & ((coef != 0) | (self.lasso == 0))

    def may_be_unique(self, coef):
        """Exact if no coefficient is at a bound or a kink, and otherwise only necessary."""
        loose = self._loose(fractions(coef))
        return rank(self._curved_rows()[:, loose]) == np.count_nonzero(loose)

    def must_be_unique(self):
        return rank(self._curved_rows()) == len(self.ridge)

    def may_have_least_norm(self, coef):
        """The norm must be stationary along every move of the loose coefficients alone."""
        slopes, loose = fractions(coef), self._loose(fractions(coef))
        slopes[: self.leading] = Fraction(0)
        rows = self._curved_rows()[:, loose]
        return rank(np.vstack([rows, slopes[loose]])) == rank(rows)
