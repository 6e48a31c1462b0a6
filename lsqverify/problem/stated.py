"""A problem as it was stated: its shape, its keywords, and its arguments given back."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.description import describe
from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import Floats, Indices, fraction
from lsqverify.problem.absorbed import NOT_ABSORBED, AbsorbedRows
from lsqverify.problem.inputs import Argument
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample
from lsqverify.problem.settings import Penalty, Settings
from lsqverify.problem.sparse import SparseObservations
from lsqverify.problem.terms import Schema, Term


class StatedProblem:
    """The part of `Problem` that only reads what it was given."""

    settings: Settings
    _source: Sample

    # The shape of the problem

    @property
    def schema(self) -> Schema:
        return self._source.schema

    @property
    def rows(self) -> int:
        return self._source.rows

    @property
    def row_labels(self) -> Any:
        """The pandas index that the data came with, or None."""
        return self._source.row_labels

    @property
    def counted_rows(self) -> int:
        """Rows of positive weight."""
        return self._source.counted_rows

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

    def describe(self) -> str:
        """The model in words."""
        return describe(self.schema, self.settings)

    def __repr__(self) -> str:
        return f"<Problem: {self.rows:,} × {self.columns:,}, {self.describe()}>"

    # The form in which the data are held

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
    def moments(self) -> Moments:
        return Moments.of(self._source, self.intercept)

    @property
    def total_weight(self) -> Fraction:
        """Σw, which is the number of rows without weights."""
        if self.is_generalised:
            raise UndefinedError("The sum of the weights is not defined with a covariance.")
        return fraction(self._source.total_weight)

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
