"""One objective, with its constraints:

(y − Xβ)ᴴW(y − Xβ) + Σ ridgeⱼ|βⱼ|² + ‖L(β − prior)‖² + Σ lassoⱼ|βⱼ|,  lower ≤ β ≤ upper,  Cβ = d
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar, Unpack

import numpy as np
import scipy
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import USUAL_BITS
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Floats, Indices, fraction
from lsqverify.exact.sparse import SparseMatrix
from lsqverify.problem.absorbed import NOT_ABSORBED, AbsorbedRows
from lsqverify.problem.data import Data
from lsqverify.problem.description import describe
from lsqverify.problem.inputs import Argument, is_dask
from lsqverify.problem.model import Model
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.parts import part_of
from lsqverify.problem.row_arguments import require_one_weighting
from lsqverify.problem.sample import Sample
from lsqverify.problem.settings import ModelKeywords, Penalty, Settings
from lsqverify.problem.sparse import SparseObservations, stays_sparse
from lsqverify.problem.terms import Schema, Term

T = TypeVar("T")
_ROW_ARGUMENTS = ("X", "y", "weights", "sigma", "covariance")


class Problem:
    """A least-squares problem. Every value means exactly what it is: nothing is rounded.

    The exceptions are `sigma` and `standardize`, and `describe` names them where they apply.
    The intercept is never penalised or constrained, and comes first among the coefficients.
    A complex problem, or one with several outputs, is solved through its real `parts`.
    """

    settings: Settings
    twin: "Problem | None"
    """An earlier part with the same design and model, whose work this one may share."""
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
        *,
        covariance: Any = None,
        **model: Unpack[ModelKeywords],
    ) -> None:
        given = {"ridge": ridge, "lasso": lasso, "intercept": intercept, "nonnegative": nonnegative}
        self._set(_read(X, y, weights, sigma, None, names, covariance), {**given, **model})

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
        given = {"ridge": ridge, "lasso": lasso, "intercept": intercept, "nonnegative": nonnegative}
        return cls.of(_read(x, y, weights, sigma, degree, names, covariance), **given, **model)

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
        given = {"ridge": ridge, "lasso": lasso, "nonnegative": nonnegative}
        return cls.of(moments, intercept=moments.intercept, **given, **model)

    @classmethod
    def from_formula(
        cls,
        formula: str,
        frame: Any,
        weights: Any = None,
        sigma: Any = None,
        ridge: Any = 0,
        lasso: Any = 0,
        nonnegative: bool = False,
        *,
        where: str | None = None,
        subset: str | None = None,
        drop_missing: bool = False,
        dialect: str | None = None,
        **model: Unpack[ModelKeywords],
    ) -> "Problem":
        """A model as R or statsmodels write it, such as "log(y) ~ a*g + poly(x, 3)".

        `weights` and `sigma` may name a column. docs/formulas.md describes the rest.
        """
        # The one import from above: reading a table is no part of what certificates rest on.
        from lsqverify.files.frames import formula_request, read_frame

        require_one_weighting(weights, sigma, model.get("covariance"))
        request = formula_request(formula, where, subset, drop_missing, dialect)
        problem = read_frame(frame, request, weights, sigma).problem
        return problem.replace(ridge=ridge, lasso=lasso, nonnegative=nonnegative, **model)

    @classmethod
    def of(cls, sample: Sample, **settings: Any) -> "Problem":
        problem = cls.__new__(cls)
        problem._set(sample, settings)
        return problem

    def _set(self, source: Sample, given: dict[str, Any]) -> None:
        settings = Settings.read(given, source.schema.features, source.schema.is_complex)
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

    # The shape of the problem

    @property
    def schema(self) -> Schema:
        return self._source.schema

    @property
    def rows(self) -> int:
        return self._source.rows

    @property
    def counted_rows(self) -> int:
        """Rows of positive weight."""
        return self._source.counted_rows

    @property
    def longest_sum(self) -> int:
        """The most terms in a sum down a column: fewer than the rows only in a large sparse X."""
        if self.sparse and not self.intercept:
            return min(self.sparse.longest_column, self.counted_rows)
        return self.counted_rows

    @property
    def columns(self) -> int:
        """The number of coefficients for each output, the intercept included."""
        return len(self.names)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.schema.names(self.intercept)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A name for each coefficient of each output, in the order of `coef.ravel()`."""
        if not self.outputs:
            return self.names
        return tuple(f"{output}: {name}" for name in self.names for output in self.outputs)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return self.schema.terms(self.intercept)

    @property
    def slopes(self) -> Indices:
        """The positions of the coefficients other than the intercept."""
        return np.arange(len(self.schema.leading(self.intercept)), self.columns)

    @property
    def outputs(self) -> tuple[str, ...] | None:
        """The names of y's columns, if it has several."""
        return self.schema.outputs

    @property
    def coef_shape(self) -> tuple[int, ...]:
        return (self.columns, len(self.outputs)) if self.outputs else (self.columns,)

    @property
    def is_complex(self) -> bool:
        return self.schema.is_complex

    @property
    def degree(self) -> int | None:
        return self.schema.degree

    @property
    def weighted(self) -> bool:
        """Whether each row has a weight."""
        return self.schema.weighting in ("weights", "sigma")

    @property
    def is_generalised(self) -> bool:
        """Whether W is the inverse of a covariance."""
        return self.schema.weighting == "covariance"

    @property
    def precision(self) -> str:
        """The format of the data; if they are complex, of their real parts."""
        return self.schema.precision

    # The model, as its keywords state it

    @property
    def intercept(self) -> bool:
        return self.settings.intercept

    @property
    def ridge(self) -> Penalty:
        return self.settings.ridge

    @property
    def lasso(self) -> Penalty:
        return self.settings.lasso

    @property
    def nonnegative(self) -> bool:
        return self.settings.nonnegative

    @property
    def standardize(self) -> bool:
        return self.settings.standardize

    @property
    def is_quadratic(self) -> bool:
        """Whether the minimisers are the solutions of the normal equations."""
        return self.parts[0].model.is_quadratic

    def describe(self) -> str:
        """The model in words."""
        return describe(self.schema, self.settings)

    def __repr__(self) -> str:
        return f"<Problem: {self.rows:,} × {self.columns:,}, {self.describe()}>"

    # What the kernel solves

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

    @property
    def sparse(self) -> SparseObservations | None:
        """The rows, if X is sparse and so large that it is kept so."""
        return self._source if isinstance(self._source, SparseObservations) else None

    @property
    def absorbed(self) -> AbsorbedRows | None:
        """The rows and their levels, if the model has absorbed effects."""
        return self._source if isinstance(self._source, AbsorbedRows) else None

    @property
    def absorbed_rank(self) -> int:
        """The degrees of freedom that absorbed effects take; exact."""
        return self.absorbed.absorbed_rank if self.absorbed else 0

    def with_effects(self) -> "Problem":
        """The same problem with a column for each absorbed level, after the slopes."""
        if not (rows := self.absorbed):
            return self
        if not self.model.is_plain:
            raise UndefinedError("Under a penalty or a constraint, the effects are not available.")
        design, names = rows.expanded()
        return Problem(design, rows.raw.given_y, rows.raw.weights, names=names)

    @property
    def has_rows(self) -> bool:
        return isinstance(self._source, Observations)

    @property
    def _rows(self) -> Observations:
        if self.absorbed:
            raise UndefinedError(NOT_ABSORBED)
        if not isinstance(self._source, Observations):
            raise UndefinedError(
                "This needs the rows, and the problem holds only their moments. "
                "Make the Problem from the arrays."
            )
        return self._source

    @property
    def observations(self) -> Observations:
        self._require_simple()
        return self._rows

    @property
    def exact_weights(self) -> ExactMatrix | None:
        return (self.absorbed.raw if self.absorbed else self.observations).weights

    @property
    def moments(self) -> Moments:
        return Moments.of(self._source, self.intercept)

    @property
    def total_weight(self) -> Fraction:
        """Σw, which is the number of rows without weights."""
        if self.is_generalised:
            raise UndefinedError("The sum of the weights is not defined with a covariance.")
        return fraction(self._source.total_weight)

    def exact_rows(self) -> tuple[list[list[Fraction]], list[Fraction], list[Fraction]]:
        """The design, y and the weights."""
        data = self.observations
        matrices = data.design(self.intercept), data.y, data.weights or ExactMatrix.ones(self.rows)
        design, y, weights = ([list(map(fraction, r)) for r in m.rationals()] for m in matrices)
        return design, [row[0] for row in y], [row[0] for row in weights]

    # The arguments as read-only arrays, each entry correctly rounded to float64 or complex128

    @property
    def X(self) -> NDArray[Any]:
        """With no intercept column; for a polynomial, the raw x."""
        return self._rows.given_x.rounded()

    @property
    def y(self) -> NDArray[Any]:
        values = self._rows.given_y.rounded()
        return values if self.outputs else values[:, 0]

    @property
    def weights(self) -> Floats | None:
        weights = self._rows.weights
        return None if weights is None else Argument(weights).rounded()[:, 0]

    @property
    def covariance(self) -> Floats | None:
        covariance = self._rows.covariance if self.is_generalised else None
        return Argument(covariance.matrix).rounded() if covariance else None

    def design(self) -> NDArray[Any]:
        """With the intercept column and the powers."""
        return self._rows.given_design(self.intercept).rounded()

    def sparse_design(self) -> Any:
        """The same as a SciPy CSR array. It is the only form that a large sparse problem has."""
        if self.sparse:
            return self.sparse.sparse_design(self.intercept).floats()
        return scipy.sparse.csr_array(self.design())

    @property
    def bounds(self) -> tuple[Floats, Floats] | None:
        if not self.settings.bounds:
            return None
        lower, upper = replace(self.settings, nonnegative=False).interval(len(self.slopes))
        return lower.astype(float), upper.astype(float)

    @property
    def tikhonov(self) -> NDArray[Any] | None:
        return self.settings.tikhonov.rounded() if self.settings.tikhonov else None

    @property
    def prior(self) -> NDArray[Any] | None:
        return self.settings.prior.rounded()[:, 0] if self.settings.prior else None

    @property
    def equalities(self) -> tuple[NDArray[Any], NDArray[Any]] | None:
        pair = self.settings.equalities
        return pair and (pair[0].rounded(), pair[1].rounded()[:, 0])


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
