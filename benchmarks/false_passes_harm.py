"""What an answer costs its user, from the moments and the reference, with no grading code."""

from fractions import Fraction

import numpy as np
import scipy.linalg

import lsqverify as lv
from lsqverify.exact.numbers import rational

Wide = np.longdouble
BLOCK_ROWS = 64


def widened(fraction):
    """A Fraction as a long double."""
    head = float(fraction)
    return Wide(head) + Wide(float(fraction - Fraction(head)))


def floats(values):
    return np.array([float(value) for value in values])


def compressed(A, b):
    """The same least squares in few rows, by a tree of QRs, none of which has a long sum."""
    table = np.column_stack([A, b])
    block = max(BLOCK_ROWS, 2 * table.shape[1])
    while len(table) > block:
        pieces = np.split(table, range(block, len(table), block))
        table = np.vstack([scipy.linalg.qr(rows, mode="r")[0][: rows.shape[1]] for rows in pieces])
    return table[:, :-1], table[:, -1]


class Judge:
    """Of the last output, in real form. The others are given their right answers."""

    def __init__(self, whole):
        self.whole, self.problem = whole, whole.parts[-1]
        problem, model = self.problem, self.problem.model
        references = [lv.reference(part) for part in whole.parts]
        exact = [[Fraction(text) for text in each.decimals()] for each in references]
        *self.others, self.true = (np.array([widened(value) for value in each]) for each in exact)
        self.exact, self.unique = np.array(list(map(rational, exact[-1]))), references[-1].unique
        self.gram = problem.data.hessian(np.arange(problem.columns)).rationals()
        with_ones, ones = problem.replace(intercept=True).data, range(2 if whole.is_complex else 1)
        centred = with_ones.yy - sum(with_ones.b[j] ** 2 / with_ones.squares[j] for j in ones)
        self.design = problem.design()
        constant = problem.intercept or (self.design == self.design[0]).all(axis=0).any()
        self.squared_spread = centred if constant and centred else with_ones.yy
        self.rows, self.y = self.whitened(np.float64)
        self.penalty_rows, self.penalty_y = np.diag(floats(model.ridge) ** 0.5), 0 * self.true
        if model.tikhonov:
            self.penalty_rows = np.vstack([self.penalty_rows, model.tikhonov.design.floats()])
            self.penalty_y = np.append(self.penalty_y, model.tikhonov.y.floats())
        self.stacked = np.vstack([self.rows, self.penalty_rows])
        box = model.box
        on_lower, on_upper = (
            abs(self.exact - bound) * 10**45 <= abs(bound) for bound in (box.lower, box.upper)
        )
        on_bound = (box.has_lower & on_lower) | (box.has_upper & on_upper)
        self.moving = ~on_bound & ((self.true != 0) | (model.lasso == 0))
        self.C, self.d = np.zeros((0, problem.columns)), np.zeros(0)
        if model.equalities:
            self.C, self.d = model.equalities.design.floats(), model.equalities.y.floats()[:, 0]

    def whitened(self, dtype):
        table = np.column_stack([self.design, self.problem.y])
        if self.problem.is_generalised:
            factor = np.linalg.cholesky(self.problem.covariance.astype(dtype))
            table = scipy.linalg.solve_triangular(factor, table.astype(dtype), lower=True)
        elif self.problem.weighted:
            table = table * np.sqrt(self.problem.weights)[:, None]
        return table[:, :-1], table[:, -1]

    def whole_answer(self, answer, format):
        table = np.column_stack([*map(format.round, self.others), answer])
        if self.whole.is_complex:
            table = table[::2] + 1j * table[1::2]
        return table.reshape(self.whole.coef_shape)

    def errors(self, answer):
        return np.array(list(map(rational, answer))) - self.exact

    def fit_error(self, answer):
        errors = self.errors(answer)
        return float(errors.dot(self.gram.dot(errors)) / self.squared_spread) ** 0.5

    def moduli(self, values):
        return np.hypot(values[::2], values[1::2]) if self.whole.is_complex else abs(values)

    def relative_error(self, answer):
        """Of the worst coefficient that is not zero."""
        errors, sizes = self.moduli(floats(self.errors(answer))), self.moduli(self.true)
        return float(np.max(errors[sizes != 0] / sizes[sizes != 0], initial=0))

    def scaled_qr(self, format, in_blocks=False):
        """Householder QR on the minimiser's moving columns, in the nearest format that LAPACK has.

        Equalities are eliminated by a QR of their own. None if they are not independent there, or
        if the answer leaves its bounds or its signs, where a solver would have gone on.
        """
        used, dtype = self.moving, np.float32 if format.bits <= 24 else np.float64
        answer, count = np.where(used, 0, self.true).astype(dtype), len(self.d)
        if count > used.sum() or (count and np.linalg.matrix_rank(self.C[:, used]) < count):
            return None
        if not used.any():
            return format.round(self.true)
        rows, y = self.whitened(dtype)
        A, b = np.vstack([rows, self.penalty_rows]), np.append(y, self.penalty_y).astype(dtype)
        scales = 2 ** np.round(np.log2(np.linalg.norm(A[:, used], axis=0)))
        b, d = b - A.astype(dtype) @ answer, self.d.astype(dtype) - self.C.astype(dtype) @ answer
        pull = (floats(self.problem.model.thresholds) * np.sign(self.true))[used]
        A, C, pull = ((each / scales).astype(dtype) for each in (A[:, used], self.C[:, used], pull))
        A, b = compressed(A, b) if in_blocks else (A, b)
        x, basis = 0 * pull, np.eye(len(pull), dtype=dtype)
        if count:
            basis, triangle = scipy.linalg.qr(C.T)
            if not triangle.diagonal().all():
                return None
            x = basis[:, :count] @ scipy.linalg.solve_triangular(triangle[:count], d, trans=1)
        if (free := basis[:, count:]).size:
            q, r = scipy.linalg.qr(A @ free, mode="economic")
            shift = scipy.linalg.solve_triangular(r, pull @ free, trans=1)
            x = x + free @ scipy.linalg.solve_triangular(r, q.T @ (b - A @ x) - shift)
        answer[used] = x / scales
        answer = format.round(np.where(used, answer, self.true))
        inside = self.problem.model.box[used].contains((self.exact + self.errors(answer))[used])
        same_signs = (np.sign(answer) == np.sign(self.true))[self.problem.model.lasso != 0].all()
        return answer if inside and same_signs else None

    def directions(self, rng):
        """Ways to be wrong that a test of the residual, the gradient or a constraint sees least."""
        norms = np.linalg.norm(self.stacked, axis=0)
        norms[norms == 0] = 1
        scaled = np.linalg.qr(self.stacked / norms, mode="r")
        size, C = len(norms), self.C / norms
        vectors = np.linalg.svd(scaled)[2]
        found = [vectors[0], vectors[-1], rng.normal(size=size)]
        for j in rng.permutation(size)[:6]:
            # Move one coefficient alone, and then with the others making up for it.
            found.append(np.eye(size)[j])
            others = self.moving & (np.arange(size) != j)
            found.append(np.eye(size)[j])
            found[-1][others] = -np.linalg.lstsq(scaled[:, others], scaled[:, j])[0]
        if len(C):
            along = np.eye(size) - np.linalg.pinv(C) @ C
            # Keep the equalities, or keep all but the one that is nearest to redundant.
            found = [*(along @ vector for vector in found), np.linalg.svd(C)[2][len(C) - 1]]
        true = self.true.astype(float)
        flat = np.where(self.problem.model.is_slope, 0, self.y @ self.rows / norms**2)
        free = np.linalg.lstsq(self.rows / norms, self.y)[0] / norms
        return [vector / norms for vector in found] + [flat - true, free - true]
