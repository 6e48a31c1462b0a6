"""The lasso, bounds and equalities, for the second opinion.

Each coefficient is a start plus moves, which are ≥ 0 and have a price. The best moves are the
multipliers of a shortest-vector problem, which is the dual. A limit on a move is an equality, with
a slack. Equalities are heavy rows, whose targets are shifted until the fit meets them exactly.
"""

from dataclasses import dataclass
from fractions import Fraction

from lsqverify.references.second_opinion.numbers import Imprecise
from lsqverify.references.second_opinion.projections import (
    Basis,
    Space,
    Vector,
    dot,
    identity,
    negated,
    nonnegative_fit,
    shortest_vector,
    transposed,
)
from lsqverify.references.second_opinion.statement import Rows, Size, Slope


class Infeasible(Exception):
    """No coefficients meet the constraints."""


@dataclass(frozen=True)
class _Move:
    slope: int
    sign: int
    limit: Fraction | None


def _start(slope: Slope) -> Fraction:
    """From here the penalty is linear in each direction."""
    ends = [end for end in (slope.lower, slope.upper) if end is not None]
    has_zero = (slope.lower or 0) <= 0 <= (slope.upper or 0)
    return Fraction(0) if not ends or (slope.lasso and has_zero) else min(ends, key=abs)


def _moves(index: int, slope: Slope) -> list[_Move]:
    start, ends = _start(slope), ((1, slope.upper), (-1, slope.lower))
    return [
        _Move(index, sign, None if end is None else abs(end - start))
        for sign, end in ends
        if end != start
    ]


class ConstrainedFit:
    """Minimises ‖y − Σ βⱼ·columns[j]‖² + Σ lassoⱼ|βⱼ| under the constraints."""

    def __init__(
        self, space: Space, columns: list[Vector], y: Vector, slopes: list[Slope], equalities: Rows
    ) -> None:
        self._arithmetic = arithmetic = space.arithmetic
        convert, zero = arithmetic.convert, arithmetic.zero
        self._slopes, self._starts = slopes, [convert(_start(slope)) for slope in slopes]
        self._moves = [move for j, slope in enumerate(slopes) for move in _moves(j, slope)]
        self._rows = transposed([*columns, y]) + [list(map(convert, row)) for row in equalities]
        limited = {k: move.limit for k, move in enumerate(self._moves) if move.limit}
        self._limited = list(limited)
        # A column for each move and then each slack, on the data, the equalities and the limits.
        self._columns = [
            [row[move.slope] if move.sign > 0 else -row[move.slope] for row in self._rows]
            + [zero] * len(limited)
            for move in self._moves
        ]
        for unit, k in zip(identity(arithmetic, len(limited)), limited, strict=True):
            self._columns[k][len(self._rows) :] = unit
            self._columns.append([zero] * len(self._rows) + unit)
        self._prices = [convert(slopes[move.slope].lasso / 2) for move in self._moves]
        self._prices += [zero] * len(limited)
        self._target = [row[-1] - dot(arithmetic, row[:-1], self._starts) for row in self._rows]
        self._target += [convert(limit) for limit in limited.values()]
        self._light = len(y)
        self._space = space.extended(self._heavy_weights(space))

    def _heavy_weights(self, space: Space) -> Vector:
        """They outweigh the data by a factor that grows with the working precision."""
        arithmetic, light = self._arithmetic, self._light
        heavy = arithmetic.convert(Fraction(2) ** (arithmetic.context.prec // 8))
        squares = [space.products([c[:light]], c[:light])[0] for c in self._columns]
        weights = []
        for i in range(light, len(self._target)):
            pairs = zip(squares, self._columns, strict=True)
            size = sum((s / (c[i] * c[i]) for s, c in pairs if c[i]), arithmetic.zero)
            weights.append(heavy * (size or arithmetic.one))
        return weights

    def solve(self) -> tuple[Vector, bool]:
        """The minimiser of least norm, and whether it is the only one."""
        light, space = self._light, self._space
        parts, bounds = self._best(self._target)
        if len(self._target) > light:
            parts, bounds = self._best(self._shifted_target(parts))
        fit = space.combination(self._columns, parts)
        if any(f - t for f, t in zip(fit[light:], self._target[light:], strict=True)):
            self._require_feasible()
            raise Imprecise  # the rows were too light to show which moves are in use
        # The minimisers are the non-negative combinations of the tied columns that give this fit.
        products = space.products(self._columns, fit)
        tied = [k for k, product in enumerate(products) if not product - bounds[k]]
        coef = self._starts.copy()
        for move, part in zip(self._moves, parts, strict=False):
            coef[move.slope] += part if move.sign > 0 else -part
        if self._is_unique(parts, tied):
            return coef, True
        # A move whose slack is not tied stays at its limit.
        pinned = [k for slack, k in enumerate(self._limited, len(self._moves)) if slack not in tied]
        loose = [move for k, move in enumerate(self._moves) if k in tied and k not in pinned]
        return self._least_norm(coef, loose), False

    def _best(self, target: Vector) -> tuple[Vector, Vector]:
        """The fit is the shortest u with ⟨column, target − u⟩ ≤ price for each."""
        products = self._space.products(self._columns, target)
        bounds = [product - price for product, price in zip(products, self._prices, strict=True)]
        return shortest_vector(self._space, self._columns, bounds), bounds

    def _shifted_target(self, parts: Vector) -> Vector:
        """The target for which the same moves would meet the heavy rows' own targets."""
        light, space, zero = self._light, self._space, self._arithmetic.zero
        used = [column for column, part in zip(self._columns, parts, strict=True) if part]
        heavy, basis = Space(self._arithmetic, space.weights[light:]), Basis(space, used)
        reachable = Basis(heavy, (column[light:] for column in used)).vectors
        shifts = [[zero] * light + vector for vector in reachable]
        responses = [space.combination(basis.vectors, basis.split(s)[0])[light:] for s in shifts]
        fit = space.combination(self._columns, parts)
        missing = [t - f for t, f in zip(self._target[light:], fit[light:], strict=True)]
        amounts = Basis(heavy, responses).fit(missing)[0]
        return space.combination([*shifts, self._target], [*amounts, self._arithmetic.one])

    def _require_feasible(self) -> None:
        light = self._light
        heavy = Space(self._arithmetic, self._space.weights[light:])
        if any(nonnegative_fit(heavy, [c[light:] for c in self._columns], self._target[light:])[1]):
            raise Infeasible

    def _is_unique(self, parts: Vector, tied: list[int]) -> bool:
        """Not if some average of the spare columns lies in the span of those in use."""
        free = {k: move for k, move in enumerate(self._moves) if self._slopes[move.slope].is_free}
        used = [k for k in tied if (free[k].sign > 0 if k in free else parts[k])]
        spare = [k for k in tied if k not in free and not parts[k]]
        if not (free or spare):
            return True
        basis = Basis(self._space, (self._columns[k] for k in used))
        if len(basis.vectors) < len(used):
            return False
        zero, one = self._arithmetic.zero, self._arithmetic.one
        rests = [[*basis.split(self._columns[k])[1], one] for k in spare]
        target = [zero] * len(self._target) + [one]
        return any(nonnegative_fit(self._space.extended([one]), rests, target)[1])

    def _least_norm(self, coef: Vector, tied: list[_Move]) -> Vector:
        """The shortest β with the same fit that makes only tied moves."""
        arithmetic, loose = self._arithmetic, sorted({move.slope for move in tied})
        Size(len(loose), len(loose), 0).require_affordable(arithmetic.context.prec)
        limits = {(move.slope, move.sign): move.limit for move in tied}
        rows = [[row[j] for j in loose] for row in self._rows]
        fit = [dot(arithmetic, row, (coef[j] for j in loose)) for row in rows]
        normals, bounds = rows + negated(rows), fit + negated([fit])[0]
        for j, unit in zip(loose, identity(arithmetic, len(loose)), strict=True):
            for sign, normal in ((-1, unit), (1, negated([unit])[0])):
                if (limit := limits.get((j, sign), 0)) is not None:
                    normals.append(normal)
                    bounds.append(arithmetic.convert(-sign * _start(self._slopes[j]) - limit))
        space = Space(arithmetic, [arithmetic.one] * len(loose))
        least = space.combination(normals, shortest_vector(space, normals, bounds))
        found = dict(zip(loose, least, strict=True))
        return [found.get(j, value) for j, value in enumerate(coef)]
