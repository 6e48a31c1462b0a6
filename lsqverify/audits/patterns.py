"""Causes that no single answer shows, but that the line between passes and failures does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lsqverify.verdicts.diagnosis.arithmetic import SINGLE_ROUNDOFF
from lsqverify.verdicts.diagnosis.causes import Cause, cause
from lsqverify.verdicts.measure import Measurement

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


def _sizes(m: Measurement) -> tuple[float, float]:
    """The least and greatest magnitude among the columns, y and the true coefficients."""
    sizes = np.append(abs(m.problem.design()).max(axis=0), abs(m.problem.y).max())
    sizes = np.append(sizes, abs(m.exact).max())
    return sizes[sizes > 0].min(initial=1), sizes.max()


def _benign(m: Measurement) -> bool:
    return bool(m.unique and m.condition_scaled < 30 and m.problem.columns > 1)


def _ordinary(m: Measurement) -> bool:
    return _benign(m) and m.condition_raw < 100 and _sizes(m)[0] >= 0.1 and _sizes(m)[1] < 1e4


def _small(m: Measurement) -> bool:
    return bool(_sizes(m)[0] < 1e-3)


def _not_finite(m: Measurement) -> bool:
    return m.answer is not None and not np.isfinite(m.answer).all()


def _uneven(m: Measurement) -> bool:
    return bool(m.condition_raw > 100 * m.condition_scaled)


def _like_single(m: Measurement) -> bool:
    return bool(1e-3 < m.backward_error / SINGLE_ROUNDOFF < 30)


def works_at_ordinary_size(passed: Measurements, failed: Measurements) -> bool:
    return not _failing(passed, failed, _ordinary) > 0.2


def patterns_in(passed: Measurements, failed: Measurements, growth: float | None) -> list[Pattern]:
    def failing(among: Test) -> float:
        return _failing(passed, failed, among)

    def evenly_small(m: Measurement) -> bool:
        return (
            _benign(m) and m.condition_raw < 100 and _sizes(m)[0] > 1e-100 and _sizes(m)[1] < 1e-3
        )

    found = []
    sound_on_ordinary = failing(_ordinary) <= 0.05
    if sound_on_ordinary and failing(evenly_small) >= 0.4:
        detail = "Well-conditioned problems pass at ordinary magnitudes and fail in small units."
        symptoms = (
            "stopped-early",
            "stuck-at-zero",
            "column-dropped",
            "penalty-scaled",
            "underflow",
        )
        found.append(Pattern(cause("absolute-tolerance", detail), _small, symptoms))
    if (
        growth is not None
        and growth >= 1.6
        and failing(lambda m: _benign(m) and not _uneven(m)) <= 0.3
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
    if sound_on_ordinary and failing(lambda m: not m.unique) >= 0.2:
        detail = "The answers that are not finite come from dependent columns."
        if all(not m.unique or not _ordinary(m) for m in failed if _not_finite(m)):
            found.append(Pattern(cause("missed-rank", detail), _divided_by_zero))
    return found


def _within_normal_equations(m: Measurement) -> bool:
    return bool(m.unique and m.grade == "normal-equations")


def _divided_by_zero(m: Measurement) -> bool:
    return not m.unique and _not_finite(m)
