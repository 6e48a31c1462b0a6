"""One failed answer, and the rule that decides whether a guess explains it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.model import (
    LARGEST_SQUARE,
    Array,
    Model,
    norm,
    norms,
    svd,
)
from lsqverify.diagnosis.stand_in import rows_of, stand_in_for
from lsqverify.grading.measure import Measurement

CLOSENESS = 0.01
"""A guess must miss the answer by at most this share of the answer's error, and of its size."""
EVIDENCE = 6.0
"""The digits of the error, over all coefficients, that a guess must reproduce."""


@dataclass(frozen=True)
class Guess:
    """The answer that a solver with this fault would have given."""

    cause: Cause
    answer: Array
    fitted: int = 0
    """Degrees of freedom that were taken from the answer, and so are no evidence."""


class Case:
    def __init__(self, measurement: Measurement, answer: Array) -> None:
        self.measurement = measurement
        self.problem = measurement.problem
        self.answer = answer
        self.exact = np.asarray(measurement.exact, np.float64)
        self.unit_roundoff = float(measurement.unit_roundoff)
        self.least_squarable = np.sqrt(np.finfo(measurement.precision).tiny)

    @cached_property
    def rows(self) -> Model | None:
        """The problem with its own rows, if it has them."""
        return rows_of(self.problem) if self.problem.has_rows else None

    @cached_property
    def model(self) -> Model:
        """A model with the problem's moments, and few rows."""
        return stand_in_for(self.problem, self.rows)

    @cached_property
    def violation(self) -> np.float64:
        return self.model.violation(self.answer)

    @property
    def solves_normal_equations(self) -> bool:
        """The gradient is no more than the rounding in forming and solving XᵀXβ = Xᵀy."""
        return self.stationary_to(self.unit_roundoff)

    def stationary_to(self, unit_roundoff: float) -> bool:
        return bool(self.violation <= (4 + np.sqrt(self.problem.rows)) * unit_roundoff)

    @cached_property
    def directions(self) -> Array:
        """The right singular vectors of the scaled design, less those that the data leave free."""
        model = self.model.stacked() if self.model.columns <= LARGEST_SQUARE else self.model
        directions = svd(model.matrix / self.model.scales)[2]
        return directions if self.measurement.unique else directions[: self.measurement.rank]

    def suppose(
        self,
        cause: Cause,
        other: Model,
        *,
        given: Array | None = None,
        restore: Callable[[Array], Array] = np.asarray,
        fitted: int = 0,
    ) -> Iterator[Guess]:
        """The guess that the solver solved `other`, if a cheap test in floats leaves that open.

        `given` is the answer in the variables of `other`, and `restore` is the way back.
        """
        violation = other.violation(self.answer if given is None else given)
        if violation <= max(0.1 * self.violation, 100 * self.unit_roundoff):
            yield Guess(cause, restore(other.solve()), fitted)

    def closest(self, answers: Array) -> int:
        """The index of the row that is nearest to the answer."""
        distances = norms(((answers - self.answer) * self.model.scales).T)
        return int(np.argmin(np.nan_to_num(distances, nan=np.inf)))

    def evidence(self, guess: Guess) -> float:
        """How many digits of the error the guess reproduces: a chance match has odds of 10^-this.

        Digits add only if the components are independent. Rounding errors are so along the
        singular vectors, and slips in single coefficients along the axes, so the lesser sum counts.
        """
        answer, error, miss = (
            (self.answer - other) * self.model.scales for other in (0, self.exact, guess.answer)
        )
        vectors = np.array([answer, error, miss])
        along = vectors @ self.directions.T
        if not self.measurement.unique:
            vectors = along @ self.directions
        size, whole_error, whole_miss = norms(vectors.T)
        if not whole_miss <= CLOSENESS * min(whole_error, size):
            return 0.0
        noise = 4 * self.unit_roundoff * norm(answer)
        # Two solvers can share the rounding along flat directions and differ in what fails.
        _, fit_error, fit_miss = norms(self.model.matrix @ (vectors / self.model.scales).T)
        if not fit_miss <= 0.1 * fit_error + 10 * noise:
            return 0.0
        by_axis, by_direction = (
            np.log10(np.clip(abs(errors), noise, size) / np.maximum(abs(misses), noise))
            for _, errors, misses in (vectors, along)
        )
        if not self.model.smooth:
            # Where zeros are usual, only the other coefficients can agree by more than chance.
            by_axis = by_axis[self.answer != 0]
            by_direction = np.sort(by_direction)[: len(by_axis)]
        return float(min(np.sort(d)[::-1][guess.fitted :].sum() for d in (by_axis, by_direction)))
