"""Small exact values for one letter: plain, signed, orthogonal, a projection, or random."""

import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import isqrt
from typing import Any

from flint import fmpq, fmpq_mat

from lsqverify.errors import UndefinedError
from lsqverify.symbolic.forms import solved_for
from lsqverify.symbolic.kernel.algebra import normal, same
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity
from lsqverify.symbolic.kernel.values import Diagonal, Matrix, World, column, dense, pseudoinverse

_OUTCOMES = 4
_ORDINARY = (-1, 0, 1, 1, 1, 2, 2, 3)
"""Entries for a worked example."""
_AWKWARD = ((-2, -1, 0, 1, 1, 2, 3), (-1, 0, 1, 2), (-1, 0, 0, 1), (-5, -3, -2, 1, 2, 4, 7))
"""Entries for a counterexample: zeros and ties break claims that ordinary values keep."""


def eye(order: int) -> Matrix:
    return dense(Diagonal([1] * order))


def selection(order: int, chosen: Iterable[int]) -> Matrix:
    """These rows of an identity matrix."""
    rows = [[1 if j == k else 0 for j in range(order)] for k in chosen]
    return fmpq_mat(rows) if rows else fmpq_mat(0, order)


class Drawer:
    def __init__(self, sizes: Mapping[str, int], rng: random.Random, ordinary: bool) -> None:
        self.size, self.rng, self.ordinary = World({}, sizes).size, rng, ordinary

    def matrix(self, rows: int, cols: int, relation: str = "") -> Matrix:
        pool: Sequence[Any] = _ORDINARY if self.ordinary else self.rng.choice(_AWKWARD)
        if rows == cols == 1:
            extremes = (fmpq(1, 2), fmpq(1, 10), 10, -10)
            pool = (1, 2, 2, 3) if self.ordinary else (*pool, *extremes)
        if relation in (">", ">="):
            pool = [abs(entry) for entry in pool if entry or relation == ">="]
        if relation in ("definite", "semidefinite"):
            pool = (0, 0, 1, 1, -1) if self.ordinary else pool
        value = fmpq_mat(rows, cols, self.rng.choices(pool, k=rows * cols))
        if relation in ("definite", "semidefinite"):
            gram = value.transpose() * value
            lifted = self.ordinary or (relation == "definite" and not gram.det())
            return gram + eye(cols) if lifted else gram
        return value

    def value(self, term: Expr, relation: str = "") -> Matrix:
        """`relation` is a sign, "orthonormal" or "idempotent"."""
        rows = self.size(term.rows)
        cols = _OUTCOMES if term.kind == "random" else self.size(term.cols)
        if relation == "orthonormal":
            return self.orthonormal(rows, cols)
        if relation == "idempotent":
            image = self.matrix(rows, self.rng.randint(1, max(1, rows - 1)))
            across = image if term.kind == "symmetric" else self.matrix(rows, image.ncols())
            return image * pseudoinverse(across.transpose() * image) * across.transpose()
        value = self.matrix(rows, cols, relation)
        if term.kind == "symmetric" and value != value.transpose():
            return value + value.transpose()
        return value

    def orthonormal(self, rows: int, cols: int) -> Matrix:
        """A corner of a product of reflections, whose entries are rational."""
        order = max(rows, cols)
        whole = eye(order)
        for _ in range(1 if self.ordinary else self.rng.randint(1, 2)):
            v = self.matrix(order, 1)
            whole *= eye(order) - 2 * v * pseudoinverse(v)
        return fmpq_mat([row[:cols] for row in whole.tolist()[:rows]])


def special_kind(letter: Expr, hypotheses: Sequence[Statement]) -> str:
    """What a letter must be drawn as, since chance would not make it so."""
    kinds = {
        letter.T * letter - identity(letter.cols): "orthonormal",
        letter * letter.T - identity(letter.rows): "orthonormal",
    }
    if letter.rows == letter.cols:
        kinds[letter * letter - letter] = "idempotent"
    for gap, kind in kinds.items():
        if any(h.relation == "=" and (same(h.gap, gap) or same(h.gap, -gap)) for h in hypotheses):
            return kind
    signs = (
        h.relation
        for h in hypotheses
        if h.relation not in ("=", "invertible") and same(h.gap, letter)
    )
    return next(signs, "")


def _stated(moment: Expr, hypotheses: Sequence[Statement]) -> Expr | None:
    """What a hypothesis says that E(z) or E(zw') is, in terms of fixed letters and of means."""
    (key,) = normal(moment)
    for gap in (side for h in hypotheses if h.relation == "=" for side in (h.gap, h.gap.T)):
        if gap.shape == moment.shape and key in (poly := normal(gap)):
            return solved_for(key, poly, moment.shape)
    return None


class Distributions:
    """Gives random vectors a few outcomes, with the means and covariances that are assumed."""

    def __init__(self, letters: Sequence[Expr], hypotheses: Sequence[Statement]) -> None:
        self.letters = letters
        self.means = {z: _stated(Expr("E", z), hypotheses) for z in letters}
        pairs = product(letters, repeat=2)
        self.products = {(z, w): _stated(Expr("E", z * w.T), hypotheses) for z, w in pairs}

    def world(self, values: dict[Expr, Matrix], sizes: dict[str, int], drawer: Drawer) -> World:
        fixed = {letter: value for letter, value in values.items() if letter.kind != "random"}
        means = {}
        for z, stated in self.means.items():
            if stated and not any(part.op == "E" for part in stated.walk()):
                means[z] = World(fixed, sizes).value(stated)
            else:
                means[z] = drawer.matrix(drawer.size(z.rows), 1) * drawer.rng.randint(0, 1)
        if not any(self.products.values()):
            spread = fmpq_mat(1, _OUTCOMES, [1] * _OUTCOMES)
            centres = {z: values[z] * spread.transpose() / _OUTCOMES for z in means}
            return World(
                fixed | {z: values[z] + (m - centres[z]) * spread for z, m in means.items()}, sizes
            )
        at_means = World(fixed | means, sizes)
        rows = [[self._covariance(z, w, at_means, drawer).tolist() for w in means] for z in means]
        joint = [
            [x for part in parts for x in part] for row in rows for parts in zip(*row, strict=True)
        ]
        moves, chances = _outcomes(fmpq_mat(joint))
        start = 0
        for z, mean in means.items():
            outcomes = [mean + column(move[start : start + mean.nrows()]) for move in moves]
            fixed[z] = fmpq_mat([outcome.entries() for outcome in outcomes]).transpose()
            start += mean.nrows()
        return World(fixed, sizes, chances)

    def _covariance(self, z: Expr, w: Expr, at_means: World, drawer: Drawer) -> Matrix:
        if stated := self.products[z, w]:
            return at_means.value(stated - Expr("E", z) * Expr("E", w).T)
        rows, cols = drawer.size(z.rows), drawer.size(w.rows)
        return drawer.matrix(rows, cols, "definite") if z == w else fmpq_mat(rows, cols)


def _outcomes(covariance: Matrix) -> tuple[list[list[Any]], list[Any]]:
    """Moves from the mean, and their chances. With C = Σ d·ll', they are ±t·l with chance d/2t²."""
    order, pivots = covariance.nrows(), []
    for k in range(order):
        if (d := covariance[k, k]) < 0:
            raise UndefinedError("No distribution has this covariance.")
        if d:
            line = column(covariance[i, k] / d for i in range(order))
            covariance = covariance - d * line * line.transpose()
            pivots.append((d, line))
    total = sum((d for d, _ in pivots), fmpq(0))
    reach = isqrt(max(int(total.ceil()) - 1, 0)) + 1
    moves = [(sign * reach * line).entries() for _, line in pivots for sign in (1, -1)]
    chances = [d / 2 for d, _ in pivots for _ in (1, -1)]
    if total < reach**2:
        return [*moves, [0] * order], [*chances, reach**2 - total]
    return moves, chances
