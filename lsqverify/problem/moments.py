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
from lsqverify.problem.inputs import is_dask
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample
from lsqverify.problem.terms import Schema

FORMAT_VERSION = 1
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
            from lsqverify.problem.distributed import dask_moments

            return dask_moments(X, y, weights, sigma, intercept, degree, names)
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
        if (self.names, self.intercept) != (other.names, other.intercept):
            raise InputError(
                f"Moments of different columns cannot be added: {list(self.names)} and "
                f"{list(other.names)}. Give every part the same columns, in the same order."
            )
        ours, theirs = self.schema, other.schema
        schema = Schema(
            ours.features,
            ours.degree if ours.degree == theirs.degree else None,
            min(filter(None, (ours.weighting, theirs.weighting)), default=None),
            max(ours.precision, theirs.precision),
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
        kept = np.array([0, *(j + 1 for j in features), len(self.schema.features) + 1])
        names = tuple(self.schema.features[j] for j in features)
        degree = self.schema.degree if names == self.schema.features else None
        return replace(
            self,
            gram=self.gram.take(kept, kept),
            schema=replace(self.schema, features=names, degree=degree),
            intercept=len(features) < len(indices),
        )

    def _contents(self) -> dict[str, Any]:
        entries = self.gram.rationals()
        return {
            "rows": self.rows,
            "counted_rows": self.counted_rows,
            "features": list(self.schema.features),
            "intercept": self.intercept,
            "degree": self.schema.degree,
            "weighting": self.schema.weighting,
            "precision": self.schema.precision,
            "lower_triangle": [list(map(str, row[: i + 1])) for i, row in enumerate(entries)],
        }

    def digest(self) -> str:
        """A SHA-256 that is the same for equal moments."""
        return _digest(self._contents())

    def save(self, path: saving.PathLike) -> None:
        contents = self._contents()
        saving.save_json(path, "moments", FORMAT_VERSION, {**contents, "sha256": _digest(contents)})

    @classmethod
    def load(cls, path: saving.PathLike) -> "Moments":
        body = saving.load_json(path, "moments", FORMAT_VERSION)
        contents = {k: v for k, v in body.items() if k not in ("format", "version", "sha256")}
        damaged = InputError(f"{path} was changed or damaged after it was saved. Save it again.")
        if body.get("sha256") != _digest(contents):
            raise damaged
        try:
            schema = Schema(
                tuple(body["features"]), body["degree"], body["weighting"], body["precision"]
            )
            gram = _read_triangle(body["lower_triangle"], len(schema.features) + 2)
            return cls(
                gram, int(body["rows"]), int(body["counted_rows"]), schema, body["intercept"]
            )
        except (KeyError, TypeError, ValueError) as error:
            raise damaged from error


def _digest(contents: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _read_triangle(triangle: list[list[str]], order: int) -> ScaledMatrix:
    if list(map(len, triangle)) != list(range(1, order + 1)):
        raise ValueError("not a triangle")
    entries = np.empty((order, order), dtype=object)
    for i, row in enumerate(triangle):
        if not all(map(_RATIONAL.fullmatch, row)):
            raise ValueError("not a rational")
        entries[i, : i + 1] = entries[: i + 1, i] = [fmpq(text) for text in row]
    return ScaledMatrix.from_rationals(entries)
