"""A problem in plain floats, which is cheap to vary and to screen before any exact work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.diagnosis.linear_algebra import finite, norm, norms, shrink
from lsqverify.exact.numbers import Floats, Indices, Mask
from lsqverify.problem.problem import Problem
from lsqverify.references.reference import reference

Restore = Callable[[Floats], Floats]

LARGEST_SQUARE = 400  # Past this many columns, a square matrix of that order costs too much.


@dataclass(frozen=True)
class FloatProblem:
    design: Floats
    y: Floats
    weights: Floats
    slopes: Mask
    """False for the column of ones, which comes first. Like the next four, one for each column."""
    ridge: Floats
    lasso: Floats
    lower: Floats
    upper: Floats
    tikhonov: Floats
    """Rows of the penalty: L, and then L·prior as a last column."""
    equalities: Floats
    """C, and then d as a last column."""

    @staticmethod
    def plain(design: Floats, y: Floats) -> "FloatProblem":
        zeros, limits = np.zeros(design.shape[1]), np.full(design.shape[1], np.inf)
        each, no_rows = (zeros == 0, zeros, zeros, -limits, limits), np.empty((0, len(zeros) + 1))
        return FloatProblem(design, y, np.ones_like(y), *each, no_rows, no_rows)

    @property
    def columns(self) -> int:
        return len(self.slopes)

    @property
    def intercept(self) -> bool:
        return not self.slopes.all()

    @property
    def intercepts(self) -> int:
        """Any solver that centres gets the intercept that suits its slopes: it is no evidence."""
        return 1 if self.intercept else 0

    @cached_property
    def bounded(self) -> bool:
        return bool(np.isfinite([self.lower, self.upper]).any())

    @cached_property
    def smooth(self) -> bool:
        return not (self.lasso.any() or self.bounded or self.equalities.size)

    @property
    def penalised(self) -> bool:
        return bool(self.ridge.any() or self.lasso.any() or self.tikhonov.size)

    @cached_property
    def weighted_design(self) -> Floats:
        if (self.weights == 1).all():
            return self.design
        return np.asarray(self.design * np.sqrt(self.weights)[:, None])

    @cached_property
    def weighted_y(self) -> Floats:
        return np.asarray(self.y * np.sqrt(self.weights))

    @cached_property
    def matrix(self) -> Floats:
        """The weighted rows, and then those of the Tikhonov penalty."""
        if not self.tikhonov.size:
            return self.weighted_design
        return np.vstack([self.weighted_design, self.tikhonov[:, :-1]])

    @cached_property
    def target(self) -> Floats:
        return np.append(self.weighted_y, self.tikhonov[:, -1])

    @cached_property
    def scales(self) -> Floats:
        """The column norms, ridge rows included, with 1 for a zero column."""
        scales = np.hypot(norms(self.matrix), np.sqrt(self.ridge))
        return np.where(scales > 0, scales, 1.0)

    def mean(self, values: Floats) -> Floats:
        return np.asarray((self.weights / self.weights.sum()) @ values)

    def deviations(self) -> Floats:
        """The standard deviation of each column, with 1 for the intercept and other constants."""
        centred = (self.design - self.mean(self.design)) * np.sqrt(self.weights)[:, None]
        spreads = norms(centred) / np.sqrt(self.weights.sum())
        return np.where(self.slopes & (spreads > 0), spreads, 1.0)

    @property
    def y_deviation(self) -> np.float64:
        centred = (self.y - self.mean(self.y)) * np.sqrt(self.weights)
        return np.float64(norm(centred) / np.sqrt(self.weights.sum()))

    def keeping(self, columns: Mask | Indices) -> "FloatProblem":
        and_last = np.append(np.arange(self.columns)[columns], self.columns)
        return FloatProblem(
            self.design[:, columns],
            self.y,
            self.weights,
            self.slopes[columns],
            self.ridge[columns],
            self.lasso[columns],
            self.lower[columns],
            self.upper[columns],
            self.tikhonov[:, and_last],
            self.equalities[:, and_last],
        )

    def holding(self, held: Mask, x: Floats) -> tuple["FloatProblem", Restore]:
        """The problem that is left with some coefficients fixed as in x, and the way back."""

        def fill_in(rest: Floats) -> Floats:
            whole = np.broadcast_to(x, (*rest.shape[:-1], len(x))).copy()
            whole[..., ~held] = rest
            return whole

        def without_their_part(table: Floats) -> Floats:
            rows, wanted = table[:, :-1], table[:, -1]
            return np.column_stack([rows[:, ~held], wanted - rows[:, held] @ x[held]])

        tikhonov, equalities = map(without_their_part, (self.tikhonov, self.equalities))
        y = self.y - self.design[:, held] @ x[held]
        return replace(self.keeping(~held), y=y, tikhonov=tikhonov, equalities=equalities), fill_in

    def with_intercept(self) -> "FloatProblem":
        def first(value: float, values: NDArray[Any]) -> NDArray[Any]:
            return np.insert(values, 0, value, axis=-1)

        return FloatProblem(
            first(1, self.design),
            self.y,
            self.weights,
            np.append(False, self.slopes),
            first(0, self.ridge),
            first(0, self.lasso),
            first(-np.inf, self.lower),
            first(np.inf, self.upper),
            first(0, self.tikhonov),
            first(0, self.equalities),
        )

    def with_intercept_as_slope(self) -> "FloatProblem":
        """The intercept gets the ridge, the lasso and the bounds of the first slope."""
        like = self.keeping(np.where(self.slopes, np.arange(self.columns), np.argmax(self.slopes)))
        return replace(like, design=self.design, tikhonov=self.tikhonov, equalities=self.equalities)

    def unbounded(self) -> "FloatProblem":
        limits = np.full(self.columns, np.inf)
        return replace(self, lower=-limits, upper=limits)

    def without_equalities(self) -> "FloatProblem":
        return replace(self, equalities=self.equalities[:0])

    def stacked(self, extra: Floats | float = 0.0) -> "FloatProblem":
        """The same smooth problem with its ridge, plus `extra` for each column, written as rows."""
        roots = np.sqrt(self.ridge + extra)
        rows = np.diag(roots)[roots != 0] if roots.any() else np.empty((0, self.columns))
        y = np.append(self.target, np.zeros(len(rows)))
        return FloatProblem.plain(np.vstack([self.matrix, rows]), y)

    def centred(self) -> tuple["FloatProblem", Restore]:
        """The problem of the slopes alone, and the way back from its answers."""
        alone = self.keeping(self.slopes)
        means, level = self.mean(alone.design), self.mean(self.y)
        centred = replace(alone, design=alone.design - means, y=self.y - level)
        return centred, lambda x: np.insert(x, 0, level - x @ means, -1)

    def frames(self) -> list[tuple["FloatProblem", Restore]]:
        """The forms that solvers work in, each with the way back from its answers."""
        as_given: tuple[FloatProblem, Restore] = (self, np.asarray)
        return [as_given, self.centred()] if self.intercept and self.columns > 1 else [as_given]

    def curvature_times(self, step: Floats) -> Floats:
        """What a step does to the gradient, both with unit columns."""
        unit = self.matrix / self.scales
        return np.asarray(unit @ step @ unit + self.ridge / self.scales / self.scales * step)

    def loose(self, x: Floats) -> Mask:
        """The coefficients that neither a bound nor the lasso holds in place."""
        held = ((x == 0) & (self.lasso != 0)) | (x == self.lower) | (x == self.upper)
        return np.asarray(~held)

    def descent(self, x: Floats) -> Floats:
        """Minus half the gradient of the squares, with unit columns."""
        residuals = self.target - self.matrix @ x
        size = norm(residuals) or 1.0
        pull = residuals / size @ self.matrix / self.scales * size
        return np.asarray(pull - self.ridge / self.scales * x)

    def kkt_residuals(self, x: Floats) -> Floats:
        """How far each coefficient is from optimal, with unit columns, relative to the data."""
        scales, descent = self.scales, self.descent(x)
        scaled, thresholds = x * scales, self.lasso / 2 / scales
        towards_feasible: Any = 0.0
        if self.equalities.size:
            rows, loose = self.equalities[:, :-1] / scales, self.loose(x)
            lengths = np.fmax(norms(rows.T), np.finfo(np.float64).tiny)
            rows, wanted = finite(rows / lengths[:, None]), self.equalities[:, -1] / lengths
            unbalanced = finite(descent - thresholds * np.sign(x))
            descent = descent - np.linalg.lstsq(rows.T[loose], unbalanced[loose])[0] @ rows
            towards_feasible = np.linalg.lstsq(rows, finite(wanted - rows @ scaled))[0]
        moved = shrink(scaled + descent, thresholds, self.lower * scales, self.upper * scales)
        steps, frobenius = moved - scaled + towards_feasible, np.sqrt(self.columns)
        return np.asarray(steps / frobenius / (norm(self.target) + frobenius * norm(scaled)))

    def violation(self, x: Floats) -> np.float64:
        return norm(self.kkt_residuals(x))

    def solve(self) -> Floats:
        """The exact minimiser, rounded."""
        # Rows of a penalty have no intercept, so beside them the ones are an ordinary column.
        apart = self.intercept and self.slopes.any() and not self.tikhonov.size
        rest = self.keeping(self.slopes) if apart else self
        weights = np.append(self.weights, np.ones(len(self.tikhonov)))
        problem = Problem(
            np.vstack([rest.design, rest.tikhonov[:, :-1]]),
            np.append(self.y, self.tikhonov[:, -1]),
            weights=None if (weights == 1).all() else weights,
            ridge=rest.ridge,
            lasso=rest.lasso,
            intercept=bool(apart),
            bounds=(rest.lower, rest.upper),
            equalities=(rest.equalities[:, :-1], rest.equalities[:, -1]),
        )
        return np.asarray(reference(problem, digits=17).to_numpy())
