"""A problem in plain floats, which is cheap to vary and to screen before any exact work."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.numbers import Floats, Indices, Mask
from lsqverify.problem.problem import Problem
from lsqverify.references.reference import reference

Restore = Callable[[Floats], Floats]

LARGEST_SQUARE = 400  # Past this many columns, a square matrix of that order costs too much.
_SAFE_SQUARE = 1e-250  # A sum of squares above this has lost nothing to underflow.


def norms(values: Floats) -> Floats:
    """The 2-norms down the first axis, whether or not the squares are in range."""
    squares = np.einsum("i...,i...->...", values, values)
    if ((squares > _SAFE_SQUARE) & (squares < np.inf)).all():
        return np.asarray(np.sqrt(squares))
    largest = np.abs(values).max(axis=0, initial=np.finfo(np.float64).tiny)
    return np.asarray(largest * np.sqrt(np.square(values / largest).sum(axis=0)))


def norm(vector: Floats) -> np.float64:
    return np.float64(norms(vector))


def finite(values: Floats) -> Floats:
    """The values, or an error that ends the hypothesis: LAPACK may never return from a NaN."""
    if not np.isfinite(values).all():
        raise np.linalg.LinAlgError("out of range")
    return values


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    if not matrix.size:
        raise np.linalg.LinAlgError("no coefficient is left to fit")
    return np.linalg.svd(finite(matrix), full_matrices=False)


def shrink(values: Floats, by: Floats, lower: Floats, upper: Floats) -> Floats:
    """Soft thresholding, then the bounds: the proximal step of every model."""
    return np.asarray(np.minimum(np.maximum(values - np.clip(values, -by, by), lower), upper))


@dataclass(frozen=True)
class FloatProblem:
    design: Floats
    y: Floats
    weights: Floats
    slopes: Mask
    """False for the column of ones, which comes first. Like the rest, one for each column."""
    ridge: Floats
    lasso: Floats
    lower: Floats
    upper: Floats

    @staticmethod
    def plain(design: Floats, y: Floats) -> "FloatProblem":
        zeros, limits = np.zeros(design.shape[1]), np.full(design.shape[1], np.inf)
        return FloatProblem(design, y, np.ones_like(y), zeros == 0, zeros, zeros, -limits, limits)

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
        return not (self.lasso.any() or self.bounded)

    @cached_property
    def matrix(self) -> Floats:
        if (self.weights == 1).all():
            return self.design
        return np.asarray(self.design * np.sqrt(self.weights)[:, None])

    @cached_property
    def target(self) -> Floats:
        return np.asarray(self.y * np.sqrt(self.weights))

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
        each = (self.ridge, self.lasso, self.lower, self.upper)
        kept = (values[columns] for values in each)
        return FloatProblem(
            self.design[:, columns], self.y, self.weights, self.slopes[columns], *kept
        )

    def holding(self, held: Mask, x: Floats) -> tuple["FloatProblem", Restore]:
        """The problem that is left with some coefficients fixed as in x, and the way back."""

        def fill_in(rest: Floats) -> Floats:
            whole = np.broadcast_to(x, (*rest.shape[:-1], len(x))).copy()
            whole[..., ~held] = rest
            return whole

        return replace(self.keeping(~held), y=self.y - self.design[:, held] @ x[held]), fill_in

    def with_intercept(self) -> "FloatProblem":
        each = (self.ridge, 0), (self.lasso, 0), (self.lower, -np.inf), (self.upper, np.inf)
        free = (np.insert(values, 0, value) for values, value in each)
        design = np.insert(self.design, 0, 1.0, axis=1)
        return FloatProblem(design, self.y, self.weights, np.append(False, self.slopes), *free)

    def with_intercept_as_slope(self) -> "FloatProblem":
        """The intercept gets the penalties and the bounds of the first slope."""
        like = np.where(self.slopes, np.arange(self.columns), np.argmax(self.slopes))
        return replace(self.keeping(like), design=self.design)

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

    def kkt_residuals(self, x: Floats) -> Floats:
        """How far each coefficient is from optimal, with unit columns, relative to the data."""
        scales, residuals = self.scales, self.target - self.matrix @ x
        scaled, size = x * scales, norm(residuals) or 1.0
        descent = residuals / size @ self.matrix / scales * size - self.ridge / scales * x
        limits = self.lasso / 2 / scales, self.lower * scales, self.upper * scales
        steps = shrink(scaled + descent, *limits) - scaled
        frobenius = np.sqrt(self.columns)
        return np.asarray(steps / frobenius / (norm(self.target) + frobenius * norm(scaled)))

    def violation(self, x: Floats) -> np.float64:
        return norm(self.kkt_residuals(x))

    def solve(self) -> Floats:
        """The exact minimiser, rounded."""
        if not self.slopes.any():
            return self.mean(self.y[:, None])
        alone = self.keeping(self.slopes)
        problem = Problem(
            alone.design,
            self.y,
            weights=None if (self.weights == 1).all() else self.weights,
            ridge=alone.ridge,
            lasso=alone.lasso,
            intercept=self.intercept,
            bounds=(alone.lower, alone.upper),
        )
        return np.asarray(reference(problem, digits=17).to_numpy())
