"""The keywords that state a model: checked, made exact, and turned into a Model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Any, TypedDict

import numpy as np

from lsqverify import limits
from lsqverify.arguments import switch
from lsqverify.errors import InputError
from lsqverify.exact.enclosures import Interval
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import ONE, ZERO, Mask, Rationals, filled, fraction, objects, rational
from lsqverify.names import listed
from lsqverify.problem.complex import embedded_matrix, embedded_vector, read_real_or_complex
from lsqverify.problem.data import RowData
from lsqverify.problem.inputs import Argument, as_array, is_frame
from lsqverify.problem.model import Box, Model
from lsqverify.problem.terms import Schema
from lsqverify.problem.values import exact_value

Penalty = Fraction | tuple[Fraction, ...]
"""One number for all slopes, or a tuple if they differ."""
Bound = Fraction | float | tuple[Fraction | float, ...]
"""Likewise. The only floats are ±inf."""


class ModelKeywords(TypedDict, total=False):
    """docs/models.md describes each."""

    tikhonov: Any
    prior: Any
    bounds: Any
    equalities: Any
    standardize: bool


class FormulaKeywords(ModelKeywords, total=False):
    """With those that the other constructors also take by position."""

    ridge: Any
    lasso: Any
    nonnegative: bool
    covariance: Any


@dataclass(frozen=True, eq=False)
class Settings:
    """Each field is a keyword of `Problem`, in a form that `read` accepts again."""

    ridge: Penalty
    lasso: Penalty
    intercept: bool
    nonnegative: bool
    standardize: bool
    bounds: tuple[Bound, Bound] | None
    tikhonov: Argument | None
    prior: Argument | None
    equalities: tuple[Argument, Argument] | None

    @classmethod
    def read(
        cls,
        schema: Schema,
        ridge: Any = 0,
        lasso: Any = 0,
        intercept: Any = False,
        nonnegative: Any = False,
        standardize: Any = False,
        bounds: Any = None,
        tikhonov: Any = None,
        prior: Any = None,
        equalities: Any = None,
        **unknown: Any,
    ) -> "Settings":
        if unknown:
            raise InputError(f"A Problem has no argument {min(unknown)!r}.")
        pairs = (pair for pair in (bounds, equalities) if isinstance(pair, tuple | list))
        for given in (ridge, lasso, tikhonov, prior, *chain.from_iterable(pairs)):
            _require_model_order(given, schema.features)
        count = len(schema.features)
        settings = cls(
            _read_penalty(ridge, "ridge", count),
            _read_penalty(lasso, "lasso", count),
            switch(intercept, "intercept"),
            switch(nonnegative, "nonnegative"),
            switch(standardize, "standardize"),
            _read_bounds(bounds, count),
            None if tikhonov is None else _read_rows(tikhonov, "tikhonov", count),
            None if prior is None else _read_vector(prior, "prior", count, "slope"),
            _read_equalities(equalities, count),
        )
        settings._require_sense(schema.features, schema.is_complex)
        return settings

    def _require_sense(self, slopes: Sequence[str], is_complex: bool) -> None:
        if self.prior and not self.tikhonov:
            raise InputError(
                "prior is the centre of the tikhonov penalty, and there is none. To shrink every "
                "slope towards it, give tikhonov=√λ·I."
            )
        matrices = self.tikhonov, self.prior, *(self.equalities or ())
        if not is_complex and any(matrix and matrix.imaginary for matrix in matrices):
            raise InputError(
                "tikhonov, prior or equalities is complex, and X and y are real. For complex "
                "coefficients, give y a complex type."
            )
        for name in ("lasso", "nonnegative", "bounds", "standardize"):
            if is_complex and getattr(self, name):
                raise InputError(f"{name} is not supported with complex data.")
        if self.bounds:
            for name, low, high in zip(slopes, *self.interval(len(slopes)), strict=True):
                if low > high or low == math.inf or high == -math.inf:
                    raise InputError(
                        f"The bounds on {name} conflict: no number is at least {float(low):g} and "
                        f"at most {float(high):g}. Give bounds=(lower, upper)."
                    )

    def interval(self, count: int) -> tuple[Any, Any]:
        """The lower and the upper bound of each slope, the sign constraint included."""
        ends = self.bounds or (-math.inf, math.inf)
        lower, upper = (np.broadcast_to(objects(end), count) for end in ends)
        return np.maximum(lower, objects(Fraction(0))) if self.nonnegative else lower, upper

    def embedded(self) -> "Settings":
        """For the real form of a complex problem."""
        ridge, equalities = self.ridge, None
        if self.equalities:
            rows, values = self.equalities
            equalities = Argument(embedded_matrix(rows)), Argument(embedded_vector(values))
        return replace(
            self,
            ridge=tuple(np.repeat(objects(ridge), 2)) if isinstance(ridge, tuple) else ridge,
            tikhonov=self.tikhonov and Argument(embedded_matrix(self.tikhonov)),
            prior=self.prior and Argument(embedded_vector(self.prior)),
            equalities=equalities,
        )

    def model(self, is_slope: Mask, variances: Rationals | None) -> Model:
        """`variances` are those of the columns, if `standardize` is set."""
        ridge, lasso = _spread(self.ridge, is_slope), _spread(self.lasso, is_slope)
        scales = filled(len(is_slope), ONE)
        if variances is not None:
            bits = math.ceil(limits.DEVIATION_DIGITS * math.log2(10)) + 2
            scales = objects([Interval.of(variance).sqrt(bits).low for variance in variances])
            ridge, lasso = ridge * variances, lasso * scales
        tikhonov = equalities = None
        if self.tikhonov:
            rows = _widened(self.tikhonov.matrix, is_slope)
            if variances is not None:
                rows = ExactMatrix.from_rationals(rows.rationals() * scales)
            prior = filled(len(is_slope))
            prior[is_slope] = self.prior.matrix.rationals()[:, 0] if self.prior else ZERO
            tikhonov = RowData(rows, rows.times(prior))
        if self.equalities:
            matrix, values = (part.matrix for part in self.equalities)
            equalities = RowData(_widened(matrix, is_slope), values)
        return Model(is_slope, ridge, lasso, self._box(is_slope), scales, tikhonov, equalities)

    def _box(self, is_slope: Mask) -> Box:
        if not self.bounds:
            return Box.above_zero(is_slope & self.nonnegative)
        ends, present = np.full((2, len(is_slope)), ZERO), np.zeros((2, len(is_slope)), bool)
        for side, values in enumerate(self.interval(int(is_slope.sum()))):
            present[side, is_slope] = finite = abs(values) != math.inf
            ends[side, present[side]] = [rational(value) for value in values[finite]]
        return Box(ends[0], ends[1], present[0], present[1])


def _require_model_order(given: Any, slopes: Sequence[str]) -> None:
    """Slopes are matched by position, which is a silent mistake if their labels say otherwise."""
    if not (is_frame(given) or hasattr(given, "iloc")):
        return
    labels = list(map(str, given.columns if is_frame(given) else given.index))
    if labels != list(slopes) and sorted(labels) == sorted(slopes):
        raise InputError(
            f"A penalty or a constraint is labelled {listed(labels)}, and the slopes are in the "
            f"order {listed(slopes)}. Put it in their order."
        )


def _spread(penalty: Penalty, is_slope: Mask) -> Rationals:
    values = filled(len(is_slope))
    values[is_slope] = (
        list(map(rational, penalty)) if isinstance(penalty, tuple) else rational(penalty)
    )
    return values


def _widened(matrix: ExactMatrix, is_slope: Mask) -> ExactMatrix:
    """With zero columns for the intercept."""
    missing = len(is_slope) - matrix.columns
    zeros = [ExactMatrix.zeros(matrix.rows, missing)] if missing else []
    return ExactMatrix.hstack([*zeros, matrix])


def _one_or_each(value: Any, name: str, count: int) -> list[tuple[Any, str]]:
    """One value or one for each slope, each with its place for a message."""
    values = as_array(value, name) if hasattr(value, "__len__") else objects(None)
    if not values.ndim:
        return [(value, name)]
    if values.shape != (count,):
        raise InputError(
            f"{name} has the shape {values.shape}, but the model has {count} slopes. Give one "
            "number, or one for each slope. The intercept is always free."
        )
    return [(entry, f"{name}[{j}]") for j, entry in enumerate(values)]


def _collapsed(values: list[Any]) -> Any:
    return tuple(values) if len(set(values)) > 1 else next(iter(values), Fraction(0))


def _read_penalty(given: Any, name: str, count: int) -> Penalty:
    values = []
    for value, place in _one_or_each(given, name, count):
        values.append(fraction(exact_value(value, place)))
        if values[-1] < 0:
            raise InputError(
                f"{place} is {value}, but a penalty cannot be negative. Use 0 for none."
            )
    penalty: Penalty = _collapsed(values)
    return penalty


def _pair(given: Any, name: str, form: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
        raise InputError(f"{name} must be a pair {form}, not {given!r:.60}.")
    return given[0], given[1]


def _read_bounds(given: Any, count: int) -> tuple[Bound, Bound] | None:
    if given is None:
        return None
    if hasattr(given, "lb"):  # SciPy's Bounds, which holds a single number as an array
        given = np.squeeze(given.lb), np.squeeze(given.ub)
    ends = []
    sides = ("the lower bound", -math.inf), ("the upper bound", math.inf)
    for end, (name, absent) in zip(_pair(given, "bounds", "(lower, upper)"), sides, strict=True):
        entries = _one_or_each(end, name, count)
        ends.append(_collapsed([_read_bound(absent if v is None else v, at) for v, at in entries]))
    return None if ends == [-math.inf, math.inf] else (ends[0], ends[1])


def _read_bound(value: Any, place: str) -> Fraction | float:
    if isinstance(value, str) and value.lower().lstrip("+-") in ("inf", "infinity"):
        return float(value)
    return float(value) if value in (math.inf, -math.inf) else fraction(exact_value(value, place))


def _read_rows(given: Any, name: str, count: int) -> Argument:
    argument = read_real_or_complex(given, name)
    if argument.matrix.columns != count:
        raise InputError(
            f"{name} has the shape {argument.matrix.shape}, but the model has {count} slopes. Give "
            "a matrix with a column for each slope. The intercept is always free."
        )
    return argument.copy()


def _read_vector(given: Any, name: str, count: int, what: str) -> Argument:
    is_number = not isinstance(given, Argument | ExactMatrix) and not as_array(given, name).ndim
    argument = read_real_or_complex([given] * count if is_number else given, name)
    if argument.matrix.shape != (count, 1):
        shape = argument.matrix.shape
        raise InputError(f"{name} has the shape {shape}. Give one value for each {what}: {count}.")
    return argument.copy()


def _read_equalities(given: Any, count: int) -> tuple[Argument, Argument] | None:
    if given is None:
        return None
    rows, values = _pair(given, "equalities", "(C, d)")
    if not isinstance(rows, Argument | ExactMatrix) and not hasattr(rows, "columns"):
        rows = as_array(rows, "C")
        if rows.shape == (0, count):
            return None
        rows = rows[None] if rows.ndim == 1 else rows  # a single equality
    matrix = _read_rows(rows, "C in equalities", count)
    return matrix, _read_vector(values, "d in equalities", matrix.matrix.rows, "row of C")
