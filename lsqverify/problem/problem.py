"""One objective: Σ w (y − β₀ − xᵀβ)² + ridge·‖β‖₂² + lasso·‖β‖₁."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from lsqverify.arguments import switch
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ZERO, Floats, Indices, decimal_string, fraction, rational
from lsqverify.problem.data import Data
from lsqverify.problem.inputs import is_dask
from lsqverify.problem.model import Box, Model
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample
from lsqverify.problem.terms import Term
from lsqverify.problem.values import exact_value

T = TypeVar("T")
_ROW_ARGUMENTS = {"X", "y", "weights", "sigma"}


class Problem:
    """A least-squares problem. Every value means exactly what it is: nothing is rounded.

    The one exception is `sigma`, which means the weights 1/σ² as float64 computes them.
    The intercept is never penalised or constrained, and comes first among the coefficients.
    """

    ridge: Fraction
    lasso: Fraction
    intercept: bool
    nonnegative: bool
    _source: Sample
    _derived: dict[Any, Any]

    def __init__(
        self,
        X: Any,
        y: Any,
        weights: Any = None,
        sigma: Any = None,
        ridge: Any = 0,
        lasso: Any = 0,
        intercept: bool = False,
        nonnegative: bool = False,
        names: Sequence[str] | None = None,
    ) -> None:
        source = _read(X, y, weights, sigma, None, names)
        self._set(source, ridge, lasso, intercept, nonnegative)

    @classmethod
    def polynomial(
        cls,
        x: Any,
        y: Any,
        degree: int,
        weights: Any = None,
        sigma: Any = None,
        ridge: Any = 0,
        lasso: Any = 0,
        intercept: bool = True,
        nonnegative: bool = False,
        names: Sequence[str] | None = None,
    ) -> "Problem":
        """The columns 1, x₁, x₁², …, x₁ᵏ, x₂, … with exact powers and no cross terms."""
        if degree is None:
            raise InputError("degree must be a whole number, not None.")
        source = _read(x, y, weights, sigma, degree, names)
        return cls.__new__(cls)._set(source, ridge, lasso, intercept, nonnegative)

    @classmethod
    def from_moments(
        cls, moments: Moments, ridge: Any = 0, lasso: Any = 0, nonnegative: bool = False
    ) -> "Problem":
        if not isinstance(moments, Moments):
            raise InputError(f"Expected lv.Moments, not {type(moments).__name__}.")
        return cls.__new__(cls)._set(moments, ridge, lasso, moments.intercept, nonnegative)

    def _set(
        self,
        source: Sample,
        ridge: Any,
        lasso: Any,
        intercept: Any,
        nonnegative: Any,
    ) -> "Problem":
        vars(self).update(
            _source=source,
            _derived={},
            ridge=_penalty(ridge, "ridge"),
            lasso=_penalty(lasso, "lasso"),
            intercept=switch(intercept, "intercept"),
            nonnegative=switch(nonnegative, "nonnegative"),
        )
        if not self.columns:
            raise InputError("The model has no coefficient. Raise the degree or fit an intercept.")
        if not self.counted_rows:
            raise InputError("Every one of the weights is zero. At least one row must count.")
        return self

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with other X, y, weights, sigma, penalties, intercept or constraint."""
        keys = ("ridge", "lasso", "intercept", "nonnegative")
        settings = {key: changes.pop(key, getattr(self, key)) for key in keys}
        if unknown := changes.keys() - _ROW_ARGUMENTS:
            raise InputError(f"A Problem has no argument {min(unknown)!r} to replace.")
        source = self._source
        if changes:
            data = self.observations
            kept = {
                "X": data.x,
                "y": data.y,
                "weights": None if "sigma" in changes else data.weights,
            }
            shape = np.shape(changes.get("X", data.x))
            names = data.names if (*shape, 1)[1] == len(data.names) else None
            source = Observations(**(kept | changes), degree=self.degree, names=names)
            if not changes.keys() & {"X", "y"}:
                source.schema = replace(source.schema, precision=self.precision)
        return Problem.__new__(Problem)._set(source, **settings)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Problem cannot change. Use problem.replace({name}=...).")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_derived": {}}

    def derived(self, make: Callable[["Problem"], T]) -> T:
        """`make(self)`, computed once: later stages keep their work here."""
        if make not in self._derived:
            self._derived[make] = make(self)
        result: T = self._derived[make]
        return result

    @property
    def rows(self) -> int:
        return self._source.rows

    @property
    def counted_rows(self) -> int:
        """Rows of positive weight."""
        return self._source.counted_rows

    @property
    def columns(self) -> int:
        """The number of coefficients, the intercept included."""
        return len(self.names)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self._source.schema.names(self.intercept)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return self._source.schema.terms(self.intercept)

    @property
    def slopes(self) -> Indices:
        """The positions of the coefficients other than the intercept."""
        return np.arange(len(self._source.schema.leading(self.intercept)), self.columns)

    @cached_property
    def data(self) -> Data:
        """The weighted sum of squares, without the penalties."""
        return self._source.data(self.intercept)

    @cached_property
    def model(self) -> Model:
        is_slope = np.zeros(self.columns, dtype=bool)
        is_slope[self.slopes] = True
        ridge, lasso = (np.where(is_slope, rational(p), ZERO) for p in (self.ridge, self.lasso))
        return Model(is_slope, ridge, lasso, Box.above_zero(is_slope & self.nonnegative))

    @property
    def degree(self) -> int | None:
        return self._source.schema.degree

    @property
    def weighted(self) -> bool:
        return self._source.schema.weighting is not None

    @property
    def precision(self) -> str:
        return self._source.schema.precision

    @property
    def is_quadratic(self) -> bool:
        return self.model.is_quadratic

    @property
    def has_rows(self) -> bool:
        return isinstance(self._source, Observations)

    @property
    def observations(self) -> Observations:
        if not isinstance(self._source, Observations):
            raise UndefinedError(
                "This needs the rows, and the problem holds only their moments. "
                "Make the Problem from the arrays."
            )
        return self._source

    @property
    def moments(self) -> Moments:
        return Moments.of(self._source, self.intercept)

    @cached_property
    def total_weight(self) -> Fraction:
        """Σw, which is the number of rows without weights."""
        return fraction(self._source.total_weight)

    @property
    def X(self) -> Floats:
        """Rounded to float64, with no intercept column; for a polynomial, the raw x."""
        return _read_only(self.observations.x)

    @property
    def y(self) -> Floats:
        return _read_only(self.observations.y)[:, 0]

    @property
    def weights(self) -> Floats | None:
        weights = self.observations.weights
        return None if weights is None else _read_only(weights)[:, 0]

    def design(self) -> Floats:
        """The intercept column and the powers too, each entry correctly rounded."""
        return _read_only(self.observations.design(self.intercept))

    def exact_rows(self) -> tuple[list[list[Fraction]], list[Fraction], list[Fraction]]:
        """The design, y and the weights."""
        data = self.observations
        design, y, weights = (
            [list(map(fraction, row)) for row in matrix.rationals()]
            for matrix in (
                data.design(self.intercept),
                data.y,
                data.weights or ExactMatrix.ones(self.rows),
            )
        )
        return design, [row[0] for row in y], [row[0] for row in weights]

    def describe(self) -> str:
        """The model in words."""
        if self.lasso:
            kind = "elastic net" if self.ridge else "lasso"
        else:
            kind = "ridge regression" if self.ridge else "least squares"
        traits = {
            "weighted": self.weighted,
            "non-negative": self.nonnegative,
            "polynomial": self.degree is not None,
        }
        words = [word for word, holds in traits.items() if holds]
        if not (words or self.ridge or self.lasso):
            words = ["ordinary"]
        words.append(kind if self.degree is None else f"{kind} of degree {self.degree}")
        words.append("with an intercept" if self.intercept else "without an intercept")
        details = [
            f"{name} = {decimal_string(rational(value), 15, trimmed=True)}"
            for name, value in (("ridge", self.ridge), ("lasso", self.lasso))
            if value
        ]
        if self._source.schema.weighting == "sigma":
            details.append("weights 1/σ² rounded to float64")
        return ", ".join([" ".join(words), *details])

    def __repr__(self) -> str:
        return f"<Problem: {self.rows:,} × {self.columns:,}, {self.describe()}>"


def as_problem(problem: Problem | Moments) -> Problem:
    if isinstance(problem, Moments):
        return Problem.from_moments(problem)
    if not isinstance(problem, Problem):
        raise InputError(
            f"Expected a Problem or Moments, not {type(problem).__name__}. "
            "Wrap the data first: lv.Problem(X, y)."
        )
    return problem


def _read(
    X: Any, y: Any, weights: Any, sigma: Any, degree: int | None, names: Sequence[str] | None
) -> Sample:
    if is_dask(X):
        return Moments.from_arrays(X, y, weights, sigma, True, degree, names)
    return Observations(X, y, weights, sigma, degree, names)


def _penalty(value: Any, name: str) -> Fraction:
    penalty = fraction(exact_value(value, name))
    if penalty < 0:
        raise InputError(f"{name} is {value}, but a penalty cannot be negative. Use 0 for none.")
    return penalty


def _read_only(matrix: ExactMatrix) -> Floats:
    view = matrix.floats().view()
    view.flags.writeable = False
    return view
