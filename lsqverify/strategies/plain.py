"""Plain problems, for a matrix X or a polynomial, and the stresses that change one thing."""

from dataclasses import replace

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.recipe import Draft, Draw, between

FEW = 0.2
"""The share of the rows that are singled out, to be far heavier or lighter than the rest."""
_SAFE_REACH = 0.3
_UNSAFE_REACH = 0.53, 0.65
"""As shares of the format's decades on each side of 1. Squares leave its range from a half."""
_NEAR_THE_BOUND = 0.25, 0.32
"""As shares of the format's digits, which leaves the sign beyond doubt."""


def ordinary(draw: Draw, X: Array, degree: int | None = None) -> Draft:
    """Short numbers, with enough noise and penalty for a wrong objective to show."""
    return Draft(X, degree, noise=draw.visible_noise, decimals=2, penalty="ordinary")


def low_degree(draw: Draw) -> int:
    return draw.tall_columns(between(1, 3, draw.width))


def points(draw: Draw, count: int) -> Array:
    """A column of distinct short numbers between -2 and 3, in no order."""
    places = (draw.rng.permutation(count) + 0.8 * draw.rng.random(count)) / count
    return np.round(5 * places - 2, 2)[:, None]


def plain(draw: Draw) -> Draft:
    if not draw.task.polynomial:
        return ordinary(draw, draw.short(draw.rows + 2))
    degree = low_degree(draw)
    return ordinary(draw, points(draw, degree + 3 + draw.spare_rows), degree)


def round_powers(exponents: Array | float) -> Array:
    """Ten to each power, to one significant digit."""
    whole = np.floor(exponents)
    return np.asarray(np.round(10.0 ** (exponents - whole)) * 10.0**whole)


def _rescaled(draw: Draw, decades: float) -> Draft:
    """The design, y or both in a unit that is so many decades from 1."""
    draft = plain(draw)
    exponent = draw.choice(-1, 1) * decades
    of_x, of_y = draw.choice((1, 1), (1, 1), (1, 0), (0, 1))
    X = draft.X * 10.0 ** round(of_x * exponent / (draft.degree or 1))
    if draw.task.nonnegative and exponent < 0 and not of_x:
        # A fixed tolerance lets this through when the slopes are tiny. Chance seldom comes so near.
        barely_negative = -(10 ** -(draw.rng.uniform(*_NEAR_THE_BOUND) * draw.digits))
        draft = replace(draft, last_coefficient=barely_negative, orthogonal=True, decimals=None)
    return replace(draft, X=X, y_unit=10.0 ** round(of_y * exponent))


def magnitudes(draw: Draw) -> Draft:
    """At least two decades from 1, though every square is still a normal number."""
    return _rescaled(draw, 2 + draw.severity**2 * (_SAFE_REACH * draw.decades - 2))


def extreme_magnitudes(draw: Draw) -> Draft:
    least, most = _UNSAFE_REACH
    return _rescaled(draw, (least + (most - least) * draw.severity) * draw.decades)


def stiff_weights(draw: Draw) -> Draft:
    draft = plain(draw)
    graded: Array = draw.rng.random(len(draft.X))
    few_heavy, some_light = np.where(graded > 1 - FEW, 1, 0), np.where(graded > 0.7, -1, 0)
    all_tiny = graded / 8 - 1
    places: Array = draw.choice(graded, few_heavy, some_light, all_tiny)
    return replace(draft, weights=round_powers(places * draw.decades_apart), decimals=None)


def zero_weights(draw: Draw) -> Draft:
    """Add rows that must count for nothing, however far off they are."""
    draft = plain(draw)
    kept, added = len(draft.X), between(1, len(draft.X), draw.severity)
    extra = draw.short(added, draft.X.shape[1]) * draw.choice(1, 1, 100)
    weights = np.append(draw.rng.integers(1, 6, kept), np.zeros(added))
    order = draw.rng.permutation(kept + added)
    return replace(draft, X=np.vstack([draft.X, extra])[order], weights=weights[order])


def penalty_size(draw: Draw) -> Draft:
    return replace(plain(draw), penalty="extreme")


def uneven_penalties(draw: Draw) -> Draft:
    return replace(plain(draw), penalty="uneven")
