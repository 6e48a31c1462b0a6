"""The stresses for complex numbers, long double and several outputs."""

from dataclasses import replace

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.plain import ordinary
from lsqverify.strategies.recipe import Draft, Draw

_UNDER_HALF = 0.45
"""Of the gap between doubles: as much as rounding to float64 will wholly undo."""


def phases(draw: Draw) -> Draft:
    """Waves have xᵀx = 0, so without the conjugate their columns seem to have no length."""
    X = draw.short(draw.rows + 2)
    turns = np.arange(len(X))[:, None] * (1 + np.arange(draw.columns)) / len(X)
    faint = 10 ** -(1 + draw.severity * (draw.digits - 4))
    X = draw.choice(
        np.exp(2j * np.pi * turns),
        X.real * np.exp(2j * np.pi * draw.rng.random((len(X), 1))),
        X.real * 1j ** np.arange(draw.columns),
        X.real + 1j * faint * X.imag,
        X.real,
    )
    return ordinary(draw, X)


def _between_doubles(values: Array, way: int) -> Array:
    return np.asarray(values.astype(np.longdouble) + way * _UNDER_HALF * np.spacing(values))


def last_bits(draw: Draw) -> Draft:
    """Rounding to float64 would shrink X and stretch y, so that the two errors add up."""
    X = draw.short(draw.rows + 2)
    y = np.round(X @ draw.normal(draw.columns) + draw.residual * draw.normal(len(X)), 2)
    return replace(ordinary(draw, _between_doubles(X, 1)), y=_between_doubles(y, -1))


def output_units(draw: Draw) -> Array:
    """Far apart, and at times one of them zero."""
    places = draw.rng.permutation(np.linspace(-0.5, 0.5, draw.task.outputs))
    units = 10.0 ** np.round(places * (1 + draw.decades_apart))
    units[draw.rng.integers(len(units))] *= draw.choice(0, 1, 1, 1)
    return np.asarray(units)
