"""One failed answer, and the rule that decides whether a guess explains it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.floats import LARGEST_SQUARE, FloatProblem, Restore
from lsqverify.diagnosis.linear_algebra import norm, norms, svd
from lsqverify.diagnosis.stand_in import rows_of, stand_in_for
from lsqverify.errors import LsqverifyError
from lsqverify.exact.numbers import Floats, Indices, Mask
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.formats import FORMATS

ENOUGH_DIGITS = 6.0  # Of the error, reproduced by a guess: chance does that once in a million.
ENOUGH_AS_PRINTED = 2.0  # Where every printed digit matches. Few guesses come so near at all.
_COST_OF_FITTING = 2.0  # In digits, beside the coefficient that was fitted.
_PRINT_SLACK = 1e3  # In units of u: the error of the tool that printed.
_CLOSENESS = 0.01  # A guess may miss by this share of the error, so it leaves little unexplained.
_IMPROVEMENT = 0.1  # The share of the error in the fit, or in the gradient, that a guess may leave.
_GRADIENT_DIGITS = 4  # More than a size that is rounded to one digit can match by chance.
_NOISE = 4  # In units of u: the last roundings of any answer.
_GRADIENT_NOISE = 100  # In units of u: a gradient computed in floats says nothing below this.


@dataclass(frozen=True)
class Guess:
    """The answer that a solver with this fault would have given."""

    cause: Cause
    answer: Floats
    fitted: int = 0
    """Degrees of freedom that were taken from the answer, and so are no evidence."""
    is_penalty: bool = False
    """The fault is a penalty, so it must show in the gradient of more than one slope."""


class FailedAnswer:
    def __init__(
        self, measurement: Measurement, answer: Floats, incomplete_rows: Floats | None = None
    ) -> None:
        self.measurement = measurement
        self.problem = measurement.problem
        self.answer = answer
        self.print_errors = measurement.print_errors
        self.incomplete_rows = incomplete_rows
        self.exact = np.asarray(measurement.exact, np.float64)
        self.format = FORMATS[measurement.precision]
        self.unit_roundoff = self.format.roundoff
        self.least_squarable = np.sqrt(self.format.smallest_normal)
        self.greatest_squarable = np.sqrt(self.format.largest)
        self.bessel = self.problem.counted_rows / max(self.problem.counted_rows - 1, 1)
        """A variance over n − 1, as a multiple of that over n."""
        self.narrow = self.problem.columns <= LARGEST_SQUARE

    def reordered(self, places: Indices) -> "FailedAnswer":
        before = FailedAnswer(self.measurement, self.answer[places], self.incomplete_rows)
        before.rows, before.floats, before.directions = self.rows, self.floats, self.directions
        if self.print_errors is not None:
            before.print_errors = self.print_errors[places]
        return before

    @cached_property
    def rows(self) -> FloatProblem | None:
        """The problem with its own rows, if it has them and their errors are independent."""
        independent = self.problem.has_rows and not self.problem.is_generalised
        return rows_of(self.problem) if independent else None

    @cached_property
    def floats(self) -> FloatProblem:
        """A problem with the same moments, and few rows."""
        return stand_in_for(self.problem, self.rows)

    @cached_property
    def violation(self) -> np.float64:
        return self.floats.violation(self.answer)

    @cached_property
    def print_roundoff(self) -> float:
        """The largest share of a value that printing may have changed."""
        if self.print_errors is None:
            return 0.0
        shown = self.answer != 0
        return float((self.print_errors[shown] / abs(self.answer[shown])).max(initial=0))

    @property
    def solves_normal_equations(self) -> bool:
        """The gradient is no more than the rounding in forming and solving XᵀXβ = Xᵀy."""
        return self.stationary_to(self.unit_roundoff)

    def stationary_to(self, unit_roundoff: float) -> bool:
        return bool(self.violation <= (_NOISE + np.sqrt(self.problem.rows)) * unit_roundoff)

    @cached_property
    def loose(self) -> Mask:
        return self.floats.loose(self.answer)

    @cached_property
    def equalities_kept(self) -> int:
        terms = self.floats.equalities * np.append(self.answer, -1)
        noise = _GRADIENT_NOISE * self.unit_roundoff + self.print_roundoff
        return int(np.count_nonzero(abs(terms.sum(axis=1)) <= noise * abs(terms).sum(axis=1)))

    @cached_property
    def directions(self) -> Floats:
        """The right singular vectors of the scaled design, less those that the data leave free."""
        floats = self.floats.stacked() if self.narrow else self.floats
        directions = svd(floats.matrix / self.floats.scales)[2]
        return directions if self.measurement.unique else directions[: self.measurement.rank]

    def suppose(
        self,
        cause: Cause,
        other: FloatProblem,
        given: Floats | None = None,
        restore: Restore = np.asarray,
        fitted: int = 0,
        is_penalty: bool = False,
    ) -> Iterator[Guess]:
        """The guess that the solver solved `other`, if a cheap test in floats leaves that open.

        `given` is the answer in the variables of `other`, and `restore` is the way back.
        """
        noise = _GRADIENT_NOISE * self.unit_roundoff + self.print_roundoff
        violation = other.violation(self.answer if given is None else given)
        if violation <= max(_IMPROVEMENT * self.violation, noise):
            with suppress(LsqverifyError):  # A problem that cannot be stated explains nothing.
                yield Guess(cause, restore(other.solve()), fitted, is_penalty)

    def on_support(self, cause: Cause, support: Mask, fitted: int = 0) -> Iterator[Guess]:
        """The guess that only these columns were fitted."""
        other, fill_in = self.floats.holding(~support, self.answer)
        return self.suppose(cause, other, self.answer[support], fill_in, fitted)

    def closest(self, answers: Floats) -> int:
        """The index of the row that is nearest to the answer."""
        distances = norms(((answers - self.answer) * self.floats.scales).T)
        return int(np.argmin(np.nan_to_num(distances, nan=np.inf)))

    def digits_as_printed(self, guess: Guess) -> float:
        """If the guess prints as the typed answer does, how many of the wrong digits it gives."""
        if self.print_errors is None:
            return 0.0
        slack = self.print_errors + _PRINT_SLACK * self.unit_roundoff * abs(self.answer)
        if not (abs(self.answer - guess.answer) <= slack).all():
            return 0.0
        wrong = np.minimum(abs(self.answer - self.exact), abs(self.answer))
        digits = _sum_without_best(np.log10(np.fmax(wrong / slack, 1)), guess.fitted)
        # A guess with a size to fit comes near any small error.
        return digits - _COST_OF_FITTING if guess.fitted else digits

    def digits_explained(self, guess: Guess) -> float:
        """How many digits of the error the guess reproduces: a chance match has odds of 10^-this.

        Digits add only if the components are independent. Rounding errors are so along the
        singular vectors, and slips in single coefficients along the axes, so the lesser sum counts.
        """
        floats = self.floats
        vectors = (
            self.answer - np.array([0 * self.answer, self.exact, guess.answer])
        ) * floats.scales
        noise = _NOISE * self.unit_roundoff * norm(vectors[0])
        along = vectors @ self.directions.T
        if not self.measurement.unique:
            vectors = along @ self.directions
        size, whole_error, whole_miss = norms(vectors.T)
        if not whole_miss <= _CLOSENESS * min(whole_error, size):
            return 0.0
        # A coefficient on a tiny column counts for little above, but the guess must have its size.
        apart = norm(self.answer - guess.answer) > max(norm(self.answer), norm(guess.answer)) / 2
        if apart and self.measurement.unique:
            return 0.0
        # Two solvers can share the rounding along flat directions and differ in what fails.
        _, fit_error, fit_miss = norms(floats.matrix @ (vectors / floats.scales).T)
        if not fit_miss <= _IMPROVEMENT * fit_error + noise / _IMPROVEMENT:
            return 0.0

        def agreement(errors: Floats, misses: Floats) -> Floats:
            return np.log10(np.clip(abs(errors), noise, size) / np.maximum(abs(misses), noise))

        by_axis, by_direction = agreement(*vectors[1:]), agreement(*along[1:])
        if not floats.smooth:
            # Where zeros and bounds are usual, only the rest can agree by more than chance.
            by_axis = by_axis[self.loose]
            by_direction = np.sort(by_direction)[: len(by_axis)]
        # Any guess that keeps an equality agrees with an answer that keeps it.
        fitted = guess.fitted + min(self.equalities_kept, floats.columns - 1)
        if guess.is_penalty:
            # Any fault that holds back one coefficient, or one direction, looks like some penalty.
            by_pull = agreement(*map(floats.curvature_times, vectors[1:]))
            if (
                _sum_without_best(by_pull[self.loose & floats.slopes], guess.fitted)
                < _GRADIENT_DIGITS
            ):
                return 0.0
            fitted += floats.intercepts
        return min(_sum_without_best(digits, fitted) for digits in (by_axis, by_direction))


def _sum_without_best(digits: Floats, count: int) -> float:
    return float(np.sort(digits)[::-1][count:].sum())
