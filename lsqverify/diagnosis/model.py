"""A problem in plain floats, which is cheap to vary and to screen before any exact work."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.problem.problem import Problem
from lsqverify.references.reference import reference

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

LARGEST_SQUARE = 400
"""Past this many columns, hypotheses that need a square matrix of that order are not tried."""


def norms(values: Array) -> Array:
    """The 2-norms down the first axis, whether or not the squares are in range."""
    squares = np.einsum("i...,i...->...", values, values)
    if ((squares > 1e-250) & (squares < np.inf)).all():
        return np.asarray(np.sqrt(squares))
    largest = np.abs(values).max(axis=0, initial=np.finfo(np.float64).tiny)
    return np.asarray(largest * np.sqrt(np.square(values / largest).sum(axis=0)))


def norm(vector: Array) -> np.float64:
    return np.float64(norms(vector))


def finite(values: Array) -> Array:
    """The values, or an error that ends the hypothesis: LAPACK may never return from a NaN."""
    if not np.isfinite(values).all():
        raise np.linalg.LinAlgError("out of range")
    return values


def svd(matrix: Array) -> tuple[Array, Array, Array]:
    U, s, Vt = np.linalg.svd(finite(matrix), full_matrices=False)
    return U, s, Vt


def shrink(values: Array, by: Array, floor: Array) -> Array:
    """Soft thresholding, then the lower bounds: the proximal step of every model."""
    return np.asarray(np.maximum(values - np.clip(values, -by, by), floor))


@dataclass(frozen=True)
class Model:
    design: Array
    """With the column of ones first, if there is an intercept."""
    y: Array
    weights: Array
    ridge: float = 0.0
    lasso: float = 0.0
    intercept: bool = False
    nonnegative: bool = False

    @property
    def columns(self) -> int:
        return int(self.design.shape[1])

    @property
    def smooth(self) -> bool:
        return not (self.lasso or self.nonnegative)

    @cached_property
    def penalised(self) -> Mask:
        return np.arange(self.columns) >= self.intercept

    @cached_property
    def floor(self) -> Array:
        return np.where(self.penalised & self.nonnegative, 0.0, -np.inf)

    @cached_property
    def matrix(self) -> Array:
        if (self.weights == 1).all():
            return self.design
        return np.asarray(self.design * np.sqrt(self.weights)[:, None])

    @cached_property
    def target(self) -> Array:
        return np.asarray(self.y * np.sqrt(self.weights))

    @cached_property
    def scales(self) -> Array:
        """The column norms, ridge rows included, with 1 for a zero column."""
        scales = np.hypot(norms(self.matrix), np.sqrt(self.ridge) * self.penalised)
        return np.where(scales > 0, scales, 1.0)

    def mean(self, values: Array) -> Array:
        return np.asarray((self.weights / self.weights.sum()) @ values)

    def deviations(self) -> Array:
        """The standard deviation of each column, with 1 for the intercept and other constants."""
        centred = (self.design - self.mean(self.design)) * np.sqrt(self.weights)[:, None]
        spreads = norms(centred) / np.sqrt(self.weights.sum())
        return np.where(self.penalised & (spreads > 0), spreads, 1.0)

    def keeping(self, columns: Mask) -> "Model":
        intercept = self.intercept and bool(columns[0])
        return replace(self, design=self.design[:, columns], intercept=intercept)

    def stacked(self, extra: Array | float = 0.0) -> "Model":
        """The same smooth problem with its ridge, plus `extra` for each column, written as rows."""
        roots = np.sqrt(self.ridge * self.penalised + extra)
        rows = np.diag(roots)[roots != 0] if roots.any() else np.empty((0, self.columns))
        y = np.append(self.target, np.zeros(len(rows)))
        return Model(np.vstack([self.matrix, rows]), y, np.ones_like(y))

    def frames(self) -> list[tuple[str, "Model", Callable[[Array], Array]]]:
        """The forms that solvers work in: a label, the model, and the way back from its answers."""
        frames: list[tuple[str, Model, Callable[[Array], Array]]] = [("", self, lambda x: x)]
        if self.intercept and self.columns > 1:
            slopes = self.design[:, 1:]
            means, level = self.mean(slopes), self.mean(self.y)
            centred = replace(self, design=slopes - means, y=self.y - level, intercept=False)
            frames.append(("centred ", centred, lambda x: np.insert(x, 0, level - x @ means, -1)))
        return frames

    def kkt_residuals(self, x: Array) -> Array:
        """How far each coefficient is from optimal, with unit columns, relative to the data."""
        scaled, residuals = x * self.scales, self.target - self.matrix @ x
        size = norm(residuals) or 1.0
        descent = residuals / size @ self.matrix / self.scales * size
        descent -= self.ridge / self.scales * self.penalised * x
        thresholds = self.lasso / 2 / self.scales * self.penalised
        steps = shrink(scaled + descent, thresholds, self.floor) - scaled
        frobenius = np.sqrt(self.columns)
        return np.asarray(steps / frobenius / (norm(self.target) + frobenius * norm(scaled)))

    def violation(self, x: Array) -> np.float64:
        return norm(self.kkt_residuals(x))

    def solve(self) -> Array:
        """The exact minimiser, rounded."""
        if self.columns == self.intercept:
            return self.mean(self.y[:, None])
        problem = Problem(
            self.design[:, self.intercept :],
            self.y,
            weights=None if (self.weights == 1).all() else self.weights,
            ridge=self.ridge,
            lasso=self.lasso,
            intercept=self.intercept,
            nonnegative=self.nonnegative,
        )
        return np.asarray(reference(problem, digits=17).to_numpy())
