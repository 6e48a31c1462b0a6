"""Causes that no single answer shows, but that the line between passes and failures does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsqverify.diagnosis.arithmetic import SINGLE_ROUNDOFF
from lsqverify.diagnosis.causes import Cause, cause
from lsqverify.grading.measure import Measurement
from lsqverify.problem.problem import Problem

Measurements = Sequence[Measurement]
Test = Callable[[Measurement], bool]

_FEWEST = 5
"""Problems that a share must rest on."""


@dataclass(frozen=True)
class Pattern:
    cause: Cause
    fits: Test
    overrides: tuple[str, ...] = ()
    """Causes of single answers that are only symptoms of this one."""


def growth_of(measurements: Measurements) -> float | None:
    """The median slope of log error against log κ, over pairs a decade or more apart."""
    points = np.log10(
        [
            (m.condition_scaled, m.forward_error)
            for m in measurements
            # A large residual brings κ² in for any solver, and past 1/√u a κ² error levels off.
            if m.unique
            and 0 < m.forward_error < np.inf
            and 3 <= m.condition_scaled <= m.unit_roundoff**-0.5
            and m.condition_problem <= 30 * m.condition_scaled
        ][:1000]
    ).reshape(-1, 2)
    runs, rises = (np.subtract.outer(values, values) for values in points.T)
    apart = runs >= 1
    if min(apart.any(axis=0).sum(), apart.any(axis=1).sum()) < _FEWEST:
        return None
    return float(np.median(rises[apart] / runs[apart]))


def _failing(passed: Measurements, failed: Measurements, among: Test) -> float:
    """The share of failures among such problems, or NaN, which fails any comparison, if too few."""
    good, bad = sum(map(among, passed)), sum(map(among, failed))
    return bad / (good + bad) if good + bad >= _FEWEST else np.nan


class _Sizes(NamedTuple):
    least: float
    greatest: float
    """Of the magnitudes of the columns and of y."""
    spread: float
    """The ratio of the largest column to the smallest."""


def _sizes_of(problem: Problem) -> _Sizes:
    columns = [size for size in abs(problem.design()).max(axis=0).tolist() if size] or [1.0]
    sizes = [*columns, float(abs(problem.y).max()) or 1.0]
    return _Sizes(min(sizes), max(sizes), max(columns) / min(columns))


def _sizes(m: Measurement) -> _Sizes:
    return m.problem.derived(_sizes_of)


def _benign(m: Measurement) -> bool:
    """Well conditioned, whether or not the solver scales the columns."""
    return m.problem.columns > 1 and m.condition_scaled < 30 and _even(m)


def _ordinary(m: Measurement) -> bool:
    return _benign(m) and _sizes(m).least >= 0.1 and _sizes(m).greatest < 1e4


def _small(m: Measurement) -> bool:
    return _sizes(m).least < 1e-3 or bool(abs(m.exact).max() < 1e-3)


def _has_small_numbers(m: Measurement) -> bool:
    return _small(m) or 0 < m.problem.lasso < 1e-6 * m.problem.rows


def _benign_and_small(m: Measurement) -> bool:
    # Smaller still, the squares underflow, which is another fault.
    return _benign(m) and _small(m) and _sizes(m).least > np.sqrt(np.finfo(m.precision).tiny)


def _ordinary_weights(m: Measurement) -> bool:
    w = m.problem.weights
    return w is not None and w.min() > 1e-3 and w.max() < 1e3 and _ordinary(m)


def _tiny_weights(m: Measurement) -> bool:
    w = m.problem.weights
    return w is not None and w.max() < 1e-6 and m.condition_scaled < 30


def _cut_to_integers(m: Measurement) -> bool:
    return (
        m.coef is not None
        and any(np.array_equal(data, np.rint(data)) for data in (m.problem.X, m.problem.y))
        # A whole number that is computed a little short is cut to the one before it.
        and bool(np.all((m.coef == np.trunc(m.exact)) | (m.coef == np.trunc(m.exact * (1 - 1e-6)))))
    )


def _lost_a_fraction(m: Measurement) -> bool:
    """Zeros are no evidence, as many faults give them."""
    return _cut_to_integers(m) and bool(np.any((m.coef != 0) & (m.coef != m.exact)))


def _not_finite(m: Measurement) -> bool:
    return m.answer is not None and not np.isfinite(m.answer).all()


def _like_single(m: Measurement) -> bool:
    return bool(1e-3 < m.backward_error / SINGLE_ROUNDOFF < 30)


def ordinary_failures(passed: Measurements, failed: Measurements) -> float:
    return _failing(passed, failed, _ordinary)


def patterns_in(passed: Measurements, failed: Measurements, growth: float | None) -> list[Pattern]:
    def failing(among: Test) -> float:
        return _failing(passed, failed, among)

    found = []
    if sum(map(_cut_to_integers, failed)) >= _FEWEST and any(map(_lost_a_fraction, failed)):
        detail = "On integer data, the answers are the right ones cut to whole numbers."
        lookalikes = ("absolute-tolerance", "rounded-output")
        found.append(Pattern(cause("integer-output", detail), _cut_to_integers, lookalikes))
    if failing(_ordinary_weights) <= 0.05 and failing(_tiny_weights) >= 0.4:
        detail = "Well-conditioned problems pass with ordinary weights and fail with tiny ones."
        equalised = ("weights-ignored",)
        found.append(Pattern(cause("absolute-tolerance", detail), _tiny_weights, equalised))
    sound_on_ordinary = failing(_ordinary) <= 0.05
    if sound_on_ordinary and failing(_benign_and_small) >= 0.4:
        detail = "Well-conditioned problems pass at ordinary magnitudes and fail in small units."
        symptoms = ("stopped-early", "stuck-at-zero", "column-dropped")
        found.append(Pattern(cause("absolute-tolerance", detail), _has_small_numbers, symptoms))
    moderate = [m for m in failed if _even(m) and m.condition_scaled <= m.unit_roundoff**-0.5]
    if (
        growth is not None
        and 1.6 <= growth <= 2.5
        and failing(_benign) <= 0.3
        and sum(map(_within_normal_equations, moderate)) >= 0.7 * len(moderate)
    ):
        detail = f"The error grows as κ^{growth:.1f}, where a stable solver's grows as κ."
        found.append(Pattern(cause("squared-condition", detail), _within_normal_equations))
    ordinary = [m for m in failed if _ordinary(m) and m.unit_roundoff < SINGLE_ROUNDOFF]
    if (
        growth is not None
        and growth >= 0.6
        and failing(_ordinary) >= 0.8
        and sum(map(_like_single, ordinary)) >= max(0.95 * len(ordinary), _FEWEST)
    ):
        detail = f"The backward error is that of float32, and the error grows as κ^{growth:.1f}."
        found.append(Pattern(cause("single-precision", detail), _like_single))
    dependent = [m for m in failed if not m.unique]
    if sound_on_ordinary and sum(map(_divided_by_zero, dependent)) > max(len(dependent) / 4, 2):
        detail = "The answers that are not finite come from dependent columns."
        found.append(Pattern(cause("missed-rank", detail), _divided_by_zero))
    if failing(_even) <= 0.03 and failing(_uneven) >= 0.15:
        detail = (
            "Columns of like size pass at any condition number, and those in unequal units fail."
        )
        found.append(Pattern(cause("unscaled-columns", detail), _stable_but_for_scale))
    return found


def _even(m: Measurement) -> bool:
    return m.unique and _sizes(m).spread < 30


def _uneven(m: Measurement) -> bool:
    return m.unique and _sizes(m).spread > 1e3


def _stable_but_for_scale(m: Measurement) -> bool:
    """Rounding errors the size of the largest column are enough to explain the answer."""
    return _uneven(m) and m.backward_error <= min(30 * m.unit_roundoff * _sizes(m).spread, 1)


def _within_normal_equations(m: Measurement) -> bool:
    return bool(m.unique and m.grade == "normal-equations")


def _divided_by_zero(m: Measurement) -> bool:
    return not m.unique and _not_finite(m)
