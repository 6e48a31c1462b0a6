"""The exact moments of the data, from which every solution follows."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq

from lsqverify import saving
from lsqverify.errors import InputError
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.distributed import dask_moments
from lsqverify.problem.formats import common_format, format_named
from lsqverify.problem.inputs import is_dask
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample
from lsqverify.problem.terms import Schema

FORMAT_VERSION = 2
"""Adds "outputs" and "complex". Moments that need neither are still saved as version 1."""
_RATIONAL = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")


@dataclass(frozen=True, eq=False)
class Moments(Sample):
    """The exact matrix [1 X y]ᵀ W [1 X y], with the row count.

    Moments add without rounding, so the sum is the same for any split or order of the rows.
    """

    gram: ScaledMatrix
    rows: int
    counted_rows: int
    schema: Schema
    intercept: bool

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        y: Any,
        weights: Any = None,
        sigma: Any = None,
        intercept: bool = False,
        degree: int | None = None,
        names: Sequence[str] | None = None,
    ) -> "Moments":
        if is_dask(X):
            return dask_moments(Moments.from_arrays, X, y, weights, sigma, intercept, degree, names)
        return cls.of(Observations(X, y, weights, sigma, degree, names), intercept)

    @classmethod
    def of(cls, data: Sample, intercept: bool) -> "Moments":
        return cls(data.gram, data.rows, data.counted_rows, data.schema, bool(intercept))

    @property
    def names(self) -> tuple[str, ...]:
        return self.schema.names(self.intercept)

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        ours, theirs = self.schema, other.schema
        if (ours.outputs, ours.is_complex) != (theirs.outputs, theirs.is_complex):
            raise InputError(
                "Moments with different outputs, or real and complex ones, cannot be added. Give "
                "every part the same columns of y, of one type."
            )
        if (self.names, self.intercept) != (other.names, other.intercept):
            raise InputError(
                f"Moments of different columns cannot be added: {list(self.names)} and "
                f"{list(other.names)}. Give every part the same columns, in the same order."
            )
        schema = replace(
            ours,
            degree=ours.degree if ours.degree == theirs.degree else None,
            weighting=min(filter(None, (ours.weighting, theirs.weighting)), default=None),
            precision=common_format(map(format_named, (ours.precision, theirs.precision))).name,
        )
        counts = self.rows + other.rows, self.counted_rows + other.counted_rows
        return Moments(self.gram + other.gram, *counts, schema, self.intercept)

    def __radd__(self, other: Any) -> "Moments":
        return self if other == 0 else NotImplemented  # the start of sum()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Moments) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash((self.rows, self.names))

    def __repr__(self) -> str:
        return f"<Moments of {self.rows:,} rows and {len(self.names):,} coefficients>"

    def select(self, indices: Sequence[int]) -> "Moments":
        """The moments of the model with only these coefficients, numbered as in `names`."""
        if not len(indices) or not all(0 <= j < len(self.names) for j in indices):
            raise InputError(f"Select coefficients from 0 to {len(self.names) - 1}, not {indices}.")
        first = len(self.schema.leading(self.intercept))
        features = [j - first for j in indices if j >= first]
        ones, width = len(self.schema.leading(True)), len(self.schema.features)
        starts = [ones, ones + width] if self.schema.is_complex else [ones]
        chosen = [start + j for start in starts for j in features]
        kept = np.array([*range(ones), *chosen, *range(starts[-1] + width, self.schema.order)])
        names = tuple(self.schema.features[j] for j in features)
        degree = self.schema.degree if names == self.schema.features else None
        return replace(
            self,
            gram=self.gram.take(kept, kept),
            schema=replace(self.schema, features=names, degree=degree),
            intercept=len(features) < len(indices),
        )

    def _contents(self) -> dict[str, Any]:
        rows = (np.arange(i + 1) for i in range(self.schema.order))
        triangle = (self.gram.take(row[-1:], row).rationals()[0] for row in rows)
        general = {"outputs": list(self.schema.outputs or ()), "complex": self.schema.is_complex}
        return {
            **{key: value for key, value in general.items() if value},
            "rows": self.rows,
            "counted_rows": self.counted_rows,
            "features": list(self.schema.features),
            "intercept": self.intercept,
            "degree": self.schema.degree,
            "weighting": self.schema.weighting,
            "precision": self.schema.precision,
            "lower_triangle": [list(map(str, row)) for row in triangle],
        }

    def digest(self) -> str:
        """A SHA-256 that is the same for equal moments."""
        return _digest(self._contents())

    def save(self, path: saving.PathLike) -> None:
        if self.schema.is_embedded:
            raise InputError("Save the moments of the complex problem, not of its real form.")
        contents = self._contents()
        version = FORMAT_VERSION if self.schema.outputs or self.schema.is_complex else 1
        saving.save_json(path, "moments", version, {**contents, "sha256": _digest(contents)})

    @classmethod
    def load(cls, path: saving.PathLike) -> "Moments":
        body = saving.load_json(path, "moments", FORMAT_VERSION)
        contents = {k: v for k, v in body.items() if k not in ("format", "version", "sha256")}
        if body.get("sha256") != _digest(contents):
            raise InputError(f"{path} was changed or damaged after it was saved. Save it again.")
        with saving.damage_in(path):
            saved = saving.validated(contents, _Saved)
            precision = format_named(saved.precision).name
            described = saved.features, saved.degree, saved.weighting, precision
            schema = Schema(*described, saved.outputs, saved.complex)
            gram = _read_triangle(saved.lower_triangle, schema.order)
        return cls(gram, saved.rows, saved.counted_rows, schema, saved.intercept)


@dataclass(frozen=True)
class _Saved:
    rows: int
    counted_rows: int
    features: tuple[str, ...]
    intercept: bool
    degree: int | None
    weighting: str | None
    precision: str
    lower_triangle: list[list[str]]
    outputs: tuple[str, ...] | None = None
    complex: bool = False


def _digest(contents: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _read_triangle(triangle: list[list[str]], order: int) -> ScaledMatrix:
    if list(map(len, triangle)) != list(range(1, order + 1)):
        raise InputError(f"The triangle does not have {order} rows of rising length.")
    entries = np.empty((order, order), dtype=object)
    for i, row in enumerate(triangle):
        if not all(map(_RATIONAL.fullmatch, row)):
            raise InputError(f"Row {i} of the triangle holds a value that is no fraction.")
        entries[i, : i + 1] = entries[: i + 1, i] = [fmpq(text) for text in row]
    return ScaledMatrix.from_rationals(entries)
