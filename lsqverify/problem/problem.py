"""One objective, with its constraints:

(y − Xβ)ᴴW(y − Xβ) + Σ ridgeⱼ|βⱼ|² + ‖L(β − prior)‖² + Σ lassoⱼ|βⱼ|,  lower ≤ β ≤ upper,  Cβ = d
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar, Unpack

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import USUAL_BITS
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import fraction
from lsqverify.exact.sparse import SparseMatrix
from lsqverify.problem.data import Data
from lsqverify.problem.inputs import is_dask
from lsqverify.problem.model import Model
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.parts import part_of
from lsqverify.problem.row_arguments import require_one_weighting, row_labels
from lsqverify.problem.sample import Sample
from lsqverify.problem.settings import FormulaKeywords, ModelKeywords, Settings
from lsqverify.problem.sparse import SparseObservations, stays_sparse
from lsqverify.problem.stated import StatedProblem

T = TypeVar("T")
_ROW_ARGUMENTS = ("X", "y", "weights", "sigma", "covariance")


class Problem(StatedProblem):
    """A least-squares problem. Every value means exactly what it is: nothing is rounded.

    The exceptions are `sigma` and `standardize`, and `describe` names them where they apply.
    The intercept is never penalised or constrained, and comes first among the coefficients.
    A complex problem, or one with several outputs, is solved through its real `parts`.
    """

    twin: "Problem | None"
    """An earlier part with the same design and model, whose work this one may share."""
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
        *,
        covariance: Any = None,
        **model: Unpack[ModelKeywords],
    ) -> None:
        rows = _read(X, y, weights, sigma, None, names, covariance)
        self._set(rows, ridge, lasso, intercept, nonnegative, **model)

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
        *,
        covariance: Any = None,
        **model: Unpack[ModelKeywords],
    ) -> "Problem":
        """The columns 1, x₁, x₁², …, x₁ᵏ, x₂, … with exact powers and no cross terms."""
        if degree is None:
            raise InputError("degree must be a whole number, not None.")
        rows = _read(x, y, weights, sigma, degree, names, covariance)
        return cls.of(rows, ridge, lasso, intercept, nonnegative, **model)

    @classmethod
    def from_moments(
        cls,
        moments: Moments,
        ridge: Any = 0,
        lasso: Any = 0,
        nonnegative: bool = False,
        **model: Unpack[ModelKeywords],
    ) -> "Problem":
        if not isinstance(moments, Moments):
            raise InputError(f"Expected lv.Moments, not {type(moments).__name__}.")
        if "intercept" in model:
            raise InputError("Moments have their own intercept. Choose it in Moments.from_arrays.")
        return cls.of(moments, ridge, lasso, moments.intercept, nonnegative, **model)

    @classmethod
    def from_formula(
        cls,
        formula: str,
        frame: Any,
        weights: Any = None,
        sigma: Any = None,
        *,
        where: str | None = None,
        subset: str | None = None,
        drop_missing: bool = False,
        dialect: str | None = None,
        **model: Unpack[FormulaKeywords],
    ) -> "Problem":
        """A model as R or statsmodels write it, such as "log(y) ~ a*g + poly(x, 3)".

        `weights` and `sigma` may name a column. docs/formulas.md describes the rest.
        """
        # The one import from above: reading a table is no part of what certificates rest on.
        from lsqverify.files.frames import formula_request, read_frame

        require_one_weighting(weights, sigma, model.get("covariance"))
        request = formula_request(formula, where, subset, drop_missing, dialect)
        problem = read_frame(frame, request, weights, sigma).problem
        problem._source.row_labels = row_labels(frame=frame) if not is_dask(frame) else None
        return problem.replace(**model)

    @classmethod
    def of(cls, sample: Sample, *leading: Any, **keywords: Any) -> "Problem":
        """From data that have been read, and the arguments of `Settings`."""
        problem = cls.__new__(cls)
        problem._set(sample, *leading, **keywords)
        return problem

    def _set(self, source: Sample, *leading: Any, **keywords: Any) -> None:
        settings = Settings.read(source.schema, *leading, **keywords)
        vars(self).update(_source=source, _derived={}, settings=settings, twin=None)
        if not self.columns:
            raise InputError("The model has no coefficient. Raise the degree or fit an intercept.")
        if settings.standardize and self.is_generalised:
            raise InputError(
                "standardize is not supported with a covariance. Give a penalty for each slope."
            )
        if settings.intercept and self.absorbed:
            raise InputError("Absorbed effects hold the constant, so there can be no intercept.")
        if isinstance(source, SparseObservations):
            source.require_supported(settings)
        if not self.counted_rows:
            raise InputError("Every one of the weights is zero. At least one row must count.")

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with other arguments. The names stay, unless a frame brings its own."""
        rows = {name: changes.pop(name) for name in _ROW_ARGUMENTS if name in changes}
        source = self._rows.replaced(rows) if rows else self._source
        return Problem.of(source, **(vars(self.settings) | changes))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Problem cannot change. Use problem.replace({name}=...).")

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self._source, "settings": self.settings, "_derived": {}, "twin": None}

    def derived(self, make: Callable[["Problem"], T]) -> T:
        """`make(self)`, computed once: later stages keep their work here."""
        if make not in self._derived:
            self._derived[make] = make(self)
        result: T = self._derived[make]
        return result

    @property
    def is_quadratic(self) -> bool:
        """Whether the minimisers are the solutions of the normal equations."""
        return self.parts[0].model.is_quadratic

    @property
    def is_simple(self) -> bool:
        """Whether it is real and has one output, and so is its own only part."""
        return not (self.is_complex or self.outputs)

    @property
    def parts(self) -> tuple["Problem", ...]:
        """A real problem for each output. A complex coefficient is two there: Re, then Im."""
        return (self,) if self.is_simple else self.derived(Problem._split)

    def _split(self) -> tuple["Problem", ...]:
        settings = self.settings.embedded() if self.is_complex else self.settings
        outputs = range(len(self.outputs or ["y"]))
        sources = (part_of(self._source, output, self.intercept) for output in outputs)
        first, *others = (Problem.of(source, **vars(settings)) for source in sources)
        for other in others:
            vars(other).update(twin=first)
        return first, *others

    def _require_simple(self) -> None:
        if not self.is_simple:
            kind = "complex data" if self.is_complex else "several outputs"
            raise UndefinedError(f"This is not defined for {kind}. Ask it of each of the `parts`.")

    @cached_property
    def data(self) -> Data:
        """The weighted sum of squares, without the penalties. If it has a slack, see `data_to`."""
        self._require_simple()
        return self._source.data(self.intercept)

    def data_to(self, bits: Bits) -> Data:
        """`data` with a slack that suits this effort. Most data have none."""
        if not self.data.slack or (bits is not None and bits <= USUAL_BITS):
            return self.data
        if bits not in self._derived:
            self._derived[bits] = (self.absorbed or self._rows).near_data(self.intercept, bits)
        data: Data = self._derived[bits]
        return data

    @cached_property
    def model(self) -> Model:
        self._require_simple()
        if self.twin:
            return self.twin.model
        is_slope = np.zeros(self.columns, dtype=bool)
        is_slope[self.slopes] = True
        variances = self._source.variances()[-self.columns :] if self.standardize else None
        return self.settings.model(is_slope, variances)

    def with_effects(self) -> "Problem":
        """The same problem with a column for each absorbed level, after the slopes."""
        if not (rows := self.absorbed):
            return self
        if not self.model.is_plain:
            raise UndefinedError("Under a penalty or a constraint, the effects are not available.")
        design, names = rows.expanded()
        return Problem(design, rows.raw.given_y, rows.raw.weights, names=names)

    @property
    def observations(self) -> Observations:
        self._require_simple()
        return self._rows

    @property
    def exact_weights(self) -> ExactMatrix | None:
        return (self.absorbed.raw if self.absorbed else self.observations).weights

    def exact_rows(self) -> tuple[list[list[Fraction]], list[Fraction], list[Fraction]]:
        """The design, y and the weights."""
        data = self.observations
        matrices = data.design(self.intercept), data.y, data.weights or ExactMatrix.ones(self.rows)
        design, y, weights = ([list(map(fraction, r)) for r in m.rationals()] for m in matrices)
        return design, [row[0] for row in y], [row[0] for row in weights]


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
    X: Any,
    y: Any,
    weights: Any,
    sigma: Any,
    degree: int | None,
    names: Sequence[str] | None,
    covariance: Any,
) -> Sample:
    if is_dask(X) and covariance is None:
        return Moments.from_arrays(X, y, weights, sigma, True, degree, names)
    if stays_sparse(X, y, {"a polynomial": degree, "a covariance": covariance}):
        return SparseObservations(X, y, weights, sigma, names)
    dense = X.expanded() if isinstance(X, SparseMatrix) else X
    return Observations(dense, y, weights, sigma, degree, names, covariance)
