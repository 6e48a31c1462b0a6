"""The stresses for a solver of sparse problems: designs whose pattern is the difficulty."""

import math

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.plain import ordinary
from lsqverify.strategies.recipe import Draft, Draw, between

_FAINTEST = 0.6
"""Readings go down to this share of the format's digits: past a half, where XᵀX loses them."""
_ENTRIES_PER_ROW = 1.5
"""Besides the diagonal."""


def _differences(draw: Draw) -> Array:
    """Between the neighbours of a grid, or of a line, with its points in any order."""
    points = draw.sizes.columns_near(between(4, 48, draw.width**2))
    across = draw.choice(1, math.isqrt(points))
    down = points // across
    steps = (np.diff(np.eye(count), axis=0) for count in (across, down))
    rows = np.vstack([np.kron(next(steps), np.eye(down)), np.kron(np.eye(across), next(steps))])
    rows = np.vstack([rows, rows[draw.rng.random(len(rows)) < 0.5]])  # some are measured twice
    return np.asarray(rows[:, draw.rng.permutation(across * down)])


def grid(draw: Draw) -> Draft:
    """The fainter the readings that fix its level, the nearer it is to singular."""
    steps = _differences(draw)
    readings = np.eye(steps.shape[1])[draw.rng.integers(steps.shape[1], size=3)]
    sizes = np.array([1, 2, 3])[:, None] * 10 ** -np.round(draw.up_to(_FAINTEST * draw.digits))
    precisions = draw.rng.integers(1, 9, (len(steps), 1)) / 4
    return ordinary(draw, np.vstack([steps * precisions, readings * sizes]))


def free_grid(draw: Draw) -> Draft:
    steps = _differences(draw)
    return ordinary(draw, np.vstack([steps, np.zeros((2, steps.shape[1]))]))


def _panel(draw: Draw, skipped: int) -> Array:
    """A slope and two factors. Without one level of each, they are usually independent."""
    firms, years = between(2, 26, draw.width**2), draw.choice(2, 3, 5)
    rows = firms * years + draw.spare_rows
    firm, year = draw.rng.permutation(rows) % firms, draw.rng.permutation(rows) % years
    indicators = np.eye(firms)[firm, skipped:], np.eye(years)[year, skipped:]
    return np.hstack([draw.short(rows, 1) * 10 ** np.round(3 * draw.severity), *indicators])


def indicators(draw: Draw) -> Draft:
    return ordinary(draw, _panel(draw, 1))


def all_indicators(draw: Draw) -> Draft:
    X = _panel(draw, 0)
    unused = np.zeros((len(X), draw.choice(0, 1)))
    return ordinary(draw, np.hstack([X, unused]))


def scattered(draw: Draw) -> Draft:
    """A few entries in each column, some empty rows, and perhaps one full row."""
    columns = draw.tall_columns(between(3, 32, draw.width**2))
    rows = 2 * columns + draw.spare_rows
    X = draw.gaussian(rows, columns)
    kept = (draw.rng.random(X.shape) < _ENTRIES_PER_ROW / columns) | np.eye(
        rows, columns, dtype=bool
    )
    kept[-1], kept[-2] = draw.choice(False, True), False
    return ordinary(draw, (X * kept)[draw.rng.permutation(rows)])
