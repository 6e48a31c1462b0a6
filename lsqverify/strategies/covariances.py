"""Covariance matrices for generated problems. `stresses.py` says what each kind is for."""

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.case import rounded
from lsqverify.strategies.plain import FEW
from lsqverify.strategies.recipe import Draw

_FURTHEST_APART = 0.6
"""Deviations differ by up to this share of the format's digits, so variances by more than all."""


def _correlations(draw: Draw, rows: int, strength: float) -> Array:
    """An autoregression, one shared factor, or clusters of three."""
    i, j = np.ogrid[:rows, :rows]
    serial = (draw.choice(1, 1, -1) * strength) ** np.abs(i - j)
    # Divided by the rows, a shared factor leaves κ as it is at any size.
    shared, clustered = strength * min(1, 4 / rows), np.where(i // 3 == j // 3, strength, 0)
    return np.where(i == j, 1, draw.choice(serial, serial, shared + 0 * serial, clustered))


def _with_deviations(correlations: Array, deviations: Array) -> Array:
    upper = np.triu(correlations * np.outer(deviations, deviations))
    return np.asarray(upper + np.triu(upper, 1).T)


def ordinary(draw: Draw, rows: int) -> Array:
    """Unequal variances whose mean is not 1, so that each misuse of V shows."""
    deviations = draw.rng.integers(2, 6, rows) / draw.choice(1, 2, 10)
    correlations = np.round(_correlations(draw, rows, draw.choice(0.3, 0.5, 0.7)), 3)
    return rounded(_with_deviations(correlations, deviations), 6)


def ill_conditioned(draw: Draw, rows: int) -> Array:
    smallest = 10 ** -draw.up_to(min(draw.digits, 16) - 1)
    if draw.choice(True, False):
        return _with_deviations(_correlations(draw, rows, 1 - smallest), np.ones(rows))
    axes = np.linalg.qr(draw.rng.standard_normal((rows, rows)))[0]
    steps = np.linspace(0, 1, rows)
    spectrum = draw.choice(smallest**steps, np.where(steps < 1, 1, smallest))
    return _with_deviations(axes * spectrum @ axes.T, np.ones(rows))


def badly_scaled(draw: Draw, rows: int) -> Array:
    spread = draw.rng.random(rows)
    graded, few_almost_exact, all_huge = (
        spread - 0.5,
        np.where(spread > 1 - FEW, -1, 0),
        1 - spread / 8,
    )
    places = draw.choice(graded, few_almost_exact, all_huge)
    deviations = 10.0 ** np.round(places * draw.severity * _FURTHEST_APART * draw.digits)
    return _with_deviations(ordinary(draw, rows), deviations)
