"""The rows of a problem: validated, exact, and safe from later changes by the caller."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from lsqverify import limits
from lsqverify.arguments import whole_number
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import USUAL_BITS, InverseForm, NearGram
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Rational
from lsqverify.exact.products import product
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.complex import read_real_or_complex
from lsqverify.problem.covariance import read_covariance
from lsqverify.problem.data import Data, RowData
from lsqverify.problem.formats import Format, common_format
from lsqverify.problem.inputs import Argument, is_frame
from lsqverify.problem.row_arguments import (
    column_names,
    feature_names,
    output_names,
    read_weights,
    require_one_weighting,
    require_rows,
    row_labels,
)
from lsqverify.problem.sample import Sample
from lsqverify.problem.terms import Schema

_BORROW_ENTRIES = 1 << 22
"""From this size a tall array is summed at once instead of being copied."""
_MOMENT_BYTES = 420
"""For each entry of the moments, at the peak of a solve that needs them as Python integers."""
_WIDE_COLUMNS = 24
"""Up to here the moments are the quickest way, whatever the number of rows."""


class Observations(Sample):
    """Exactly the values that the user gave, whatever happens to the arrays afterwards."""

    def __init__(
        self,
        X: Any,
        y: Any,
        weights: Any = None,
        sigma: Any = None,
        degree: int | None = None,
        names: Sequence[str] | None = None,
        covariance: Any = None,
    ) -> None:
        require_one_weighting(weights, sigma, covariance)
        if degree is not None:
            degree = whole_number(degree, "degree", 0, limits.DEGREE)
        self.row_labels = row_labels(X=X, y=y, weights=weights, sigma=sigma, covariance=covariance)
        argument = read_real_or_complex(X, "X" if degree is None else "x")
        target = read_real_or_complex(y, "y")
        self.rows, width = argument.matrix.shape
        require_rows(target, self.rows)
        if argument.imaginary and degree is not None:
            raise InputError("A polynomial in a complex x is not supported. Give its powers as X.")
        self._weights = read_weights(weights, sigma, self.rows)
        self.covariance = None if covariance is None else read_covariance(covariance, self.rows)
        weightings = {"weights": weights, "sigma": sigma, "covariance": covariance}
        self.names = column_names(names if names is not None else argument.names, width, degree)
        self.x_format, self.y_format = argument.format, target.format
        self._complex_x, self._complex_y = bool(argument.imaginary), bool(target.imaginary)
        self.schema = Schema(
            feature_names(self.names, degree),
            degree,
            next((name for name, given in weightings.items() if given is not None), None),
            common_format([argument.format, target.format]).name,
            output_names(target),
            is_complex=self._complex_x or self._complex_y,
        )
        columns = len(self.schema.features)
        limits.require_system(self.rows, columns)
        stored = None if self._weights is None else self._weights.blocks[0].values
        self.counted_rows = self.rows if stored is None else int(np.count_nonzero(stored))
        self.y = self._side_by_side(target).copy()
        self._x, self._fingerprint = self._side_by_side(argument), None
        is_large = self.rows * width >= _BORROW_ENTRIES and self.rows > columns
        if is_large and not self.covariance and _is_hashable(self._x):
            self._fingerprint = _fingerprint(self._x)
            self.gram = self._gram_of(self._x)
        else:
            self._x = self._x.copy()

    def _side_by_side(self, argument: Argument) -> ExactMatrix:
        """In a complex problem, `x` and `y` hold the real parts and then the imaginary ones."""
        if not self.schema.is_complex:
            return argument.matrix
        imaginary = argument.imaginary or ExactMatrix.zeros(*argument.matrix.shape)
        return ExactMatrix.hstack([argument.matrix, imaginary])

    def _apart(self, matrix: ExactMatrix, names: tuple[str, ...] | None = None) -> Argument:
        if not self.schema.is_complex:
            return Argument(matrix, names)
        real, imaginary = map(matrix.take_columns, np.split(np.arange(matrix.columns), 2))
        return Argument(real, names, imaginary=imaginary)

    @property
    def given_x(self) -> Argument:
        argument = self._apart(self.x, self.names)
        return argument if self.schema.degree is None else replace(argument, imaginary=None)

    @property
    def given_y(self) -> Argument:
        return self._apart(self.y, self.schema.outputs)

    def given_design(self, intercept: bool) -> Argument:
        if not self.schema.is_complex:
            return Argument(self.design(intercept))
        parts = self._apart(self.x)
        assert parts.imaginary
        real = self._design_of(parts.matrix, intercept)
        zeros = [ExactMatrix.zeros(self.rows, 1)] if intercept else []
        powers = self._features_of(parts.imaginary)
        return Argument(real, imaginary=ExactMatrix.hstack([*zeros, *powers]))

    def replaced(self, changes: dict[str, Any]) -> "Observations":
        """With another X, y, weights, sigma or covariance."""
        if self.schema.is_embedded:
            raise UndefinedError("Change the rows of the complex problem, not of its real form.")
        given = changes | self._kept_weighting(changes)
        X = given.pop("X") if "X" in given else self._kept_x
        y = given.pop("y") if "y" in given else self._kept_y
        keeps_names = "X" not in changes or (
            not is_frame(X) and (*np.shape(changes["X"]), 1)[1] == len(self.names)
        )
        names = self.names if keeps_names else None
        rows = Observations(X, y, **given, degree=self.schema.degree, names=names)
        rows.schema = self._inherited(rows.schema, changes)
        return rows

    @property
    def _kept_x(self) -> Argument:
        return _as_given(self.given_x, self.x_format, self._complex_x)

    @property
    def _kept_y(self) -> Argument:
        return _as_given(self.given_y, self.y_format, self._complex_y)

    def _kept_weighting(self, changes: dict[str, Any]) -> dict[str, Any]:
        """A new weighting takes the place of the old. None removes only one of its own kind."""
        own = self.schema.weighting
        is_new = any(changes.get(name) is not None for name in ("weights", "sigma", "covariance"))
        if is_new or own in changes or (own == "sigma" and "weights" in changes):
            return {}
        return {"covariance": self.covariance} if self.covariance else {"weights": self._weights}

    def _inherited(self, schema: Schema, changes: dict[str, Any]) -> Schema:
        """With what was known of the values that stay, and cannot be read from them again."""
        if self._kept_weighting(changes):
            schema = replace(schema, weighting=self.schema.weighting)
        if changes.keys() & {"X", "y"}:
            return schema
        return replace(schema, rounded=self.schema.rounded)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_form"}

    @property
    def weights(self) -> ExactMatrix | None:
        """Refuses under a covariance, so that no caller takes those rows for unweighted."""
        if self.covariance:
            raise UndefinedError(
                "This is not supported with a covariance: it needs a weight for each row."
            )
        return self._weights

    @property
    def x(self) -> ExactMatrix:
        if self._fingerprint is not None:
            owned = self._x.copy()
            if _fingerprint(owned) != self._fingerprint:
                raise InputError(
                    "X has changed since the Problem was made, and this result needs its rows. "
                    "Arrays this large are not copied: make the Problem from X.copy()."
                )
            self._x, self._fingerprint = owned, None
        return self._x

    def design(self, intercept: bool) -> ExactMatrix:
        return self._design_of(self.x, intercept)

    def _intercept_columns(self) -> ExactMatrix:
        return ExactMatrix.ones(self.rows)

    def _features_of(self, x: ExactMatrix) -> list[ExactMatrix]:
        degree = self.schema.degree
        return [] if degree == 0 else [x if degree is None else x.powers(degree)]

    def _design_of(self, x: ExactMatrix, intercept: bool) -> ExactMatrix:
        leading = [self._intercept_columns()] if intercept else []
        return ExactMatrix.hstack([*leading, *self._features_of(x)])

    def _gram_of(self, x: ExactMatrix) -> ScaledMatrix:
        order = self.schema.order
        limits.require_memory(_MOMENT_BYTES * order**2, f"A problem with {order - 2:,} columns")
        return product(ExactMatrix.hstack([self._design_of(x, True), self.y]), None, self.weights)

    @cached_property
    def gram(self) -> ScaledMatrix:  # type: ignore[override]
        order, remedy = self.schema.order - 2, "Give a wide problem as rows, in a Problem."
        limits.require_at_most(order, limits.SYSTEM_SIZE, "The order of the moments", remedy)
        return self.near_gram(None).gram if self.covariance else self._gram_of(self.x)

    @cached_property
    def _form(self) -> InverseForm:
        assert self.covariance
        order, remedy = self.schema.order - 2, "Use fewer with a covariance."
        limits.require_at_most(order, limits.SYSTEM_SIZE, "The number of columns", remedy)
        return self.covariance.form_of(ExactMatrix.hstack([self.design(True), self.y]))

    def near_gram(self, bits: Bits) -> NearGram:
        """Under a covariance, where the exact `gram` is expensive."""
        return self._form.near(bits)

    def near_data(self, intercept: bool, bits: Bits) -> Data:
        near = self.near_gram(bits)
        data = self._data_in(near.gram, intercept)
        data.slack = near.slack
        return data

    def data(self, intercept: bool) -> Data:
        if self.covariance:
            return self.near_data(intercept, USUAL_BITS)
        if len(self.schema.names(intercept)) > max(self.rows, _WIDE_COLUMNS):
            return RowData(self.design(intercept), self.y, self.weights)
        return super().data(intercept)

    @cached_property
    def total_weight(self) -> Rational:
        return product(ExactMatrix.ones(self.rows), None, self.weights).diagonal()[0]


def _as_given(argument: Argument, format: Format, is_complex: bool) -> Argument:
    """With its own type, and not the one that it shares with the other argument."""
    return replace(argument, format=format, imaginary=argument.imaginary if is_complex else None)


def _is_hashable(matrix: ExactMatrix) -> bool:
    return all(block.holds_floats and block.values.flags.forc for block in matrix.blocks)


def _fingerprint(matrix: ExactMatrix) -> bytes:
    digest = xxhash.xxh3_128()
    for block in matrix.blocks:
        digest.update(block.values.ravel(order="K").data)
    return digest.digest()
