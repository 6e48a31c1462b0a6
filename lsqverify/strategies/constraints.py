"""Bounds and equalities for generated problems. `stresses.py` says what each kind is for."""

import numpy as np

from lsqverify.problem.formats import FLOAT64
from lsqverify.solvers.families import Values
from lsqverify.solvers.solver import Array
from lsqverify.strategies.case import rounded
from lsqverify.strategies.guide import Guide, fitted_slopes
from lsqverify.strategies.recipe import Draw

_GAP = 0.3, 4
"""The steps from the guide's point to a bound. The fit is up to 3 away, so many are active."""
_SPARE_BITS = 10
"""Close equalities leave so many of the format's bits to their entries, and so stay exact."""
_ROW_REACH = 0.7
"""In the format's bits, each way. Two rows can then differ by more than a sum of them holds."""


def _around(guide: Guide, below: Array, above: Array) -> Values:
    """So many steps from the guide's point, in short numbers where those do not cut it off."""
    lower, upper = guide.point - below * guide.steps, guide.point + above * guide.steps
    short_lower, short_upper = rounded(lower, 2), rounded(upper, 2)
    return {
        "lower": np.where(short_lower < guide.point, short_lower, lower),
        "upper": np.where(short_upper > guide.point, short_upper, upper),
    }


def _gaps(draw: Draw, guide: Guide) -> Array:
    """Below and above each slope. A third of the sides are open."""
    gaps = draw.rng.uniform(*_GAP, (2, len(guide.fit)))
    return np.where(draw.rng.random(gaps.shape) < 1 / 3, np.inf, gaps)


def ordinary_bounds(draw: Draw, guide: Guide, _: Values) -> Values:
    # Loose bounds leave the conditioning of the columns to matter, where active ones hide it.
    return _around(guide, *_gaps(draw, guide) * draw.choice(1, 1, 1, 30))


def tight_bounds(draw: Draw, guide: Guide, _: Values) -> Values:
    gaps = draw.rng.uniform(_GAP[0], 1, (2, len(guide.fit)))
    narrowing = draw.severity * (draw.digits - 2) * draw.rng.random(len(guide.fit))
    return _around(guide, *gaps * 10**-narrowing)


def distant_bounds(draw: Draw, guide: Guide, _: Values) -> Values:
    gaps = _gaps(draw, guide)
    far = 10 ** min(1 + 2 * draw.severity * draw.digits, draw.decades / 2)
    return _around(guide, *np.where(np.isinf(gaps), far, gaps * draw.choice(1, far)))


def zero_bounds(draw: Draw, guide: Guide, _: Values) -> Values:
    """The commonest bounds of all, and the ones that `if lower:` takes for missing."""
    if draw.task.equalities or draw.task.nonnegative:
        positive = guide.point >= 0  # Other signs could conflict with these constraints.
    else:
        positive = draw.rng.random(len(guide.fit)) < 0.5
    return {"lower": np.where(positive, 0, -np.inf), "upper": np.where(positive, np.inf, 0)}


def fixed_coefficients(draw: Draw, guide: Guide, _: Values) -> Values:
    gaps = _gaps(draw, guide)
    gaps[:, draw.rng.permutation(len(guide.fit))[: draw.choice(1, 1, 2, len(guide.fit))]] = 0
    return _around(guide, *gaps)


def degenerate_bounds(draw: Draw, guide: Guide, values: Values) -> Values:
    """At or just beside the answer without bounds, so that their multipliers are near zero."""
    fit = fitted_slopes(draw, values)[0]
    beside = draw.integers(1, len(fit)) * 10 ** (-draw.digits * draw.rng.uniform(0.4, 1))
    ends, touched = fit * (1 + beside), draw.rng.random(len(fit)) < 0.7
    return {
        "lower": np.where(touched & (ends <= guide.point), ends, -np.inf),
        "upper": np.where(touched & (ends > guide.point), ends, np.inf),
    }


def _through_the_point(guide: Guide, rows: Array) -> Values:
    """`rows` are short, and in the columns' units, so that d is exact."""
    C = rows * guide.units
    return {"C": C, "d": C @ guide.point}


def _independent_rows(draw: Draw, count: int, slopes: int) -> Array:
    """Small whole numbers. A triangle of them, in some order of the columns, proves the rank."""
    rows = np.triu(draw.integers(3, (min(count, slopes), slopes)))
    np.fill_diagonal(rows, draw.choice(1, 2, -3))
    rows[1:] += rows[:1] * draw.choice(0, 1, -1)
    return np.asarray(rows[:, draw.rng.permutation(slopes)])


def _some_rows(draw: Draw, guide: Guide, fewest: int = 1) -> Array:
    slopes = len(guide.fit)
    count = draw.choice(1, 1, 2, slopes // 2, min(slopes - 1, 5))
    return _independent_rows(draw, max(fewest, count), slopes)


def ordinary_equalities(draw: Draw, guide: Guide, _: Values) -> Values:
    rows = _some_rows(draw, guide)
    if draw.task.has_inequalities or draw.choice(True, False):
        return _through_the_point(guide, rows)
    # With no bounds to respect, nothing need be exact.
    made = _through_the_point(guide, rows * draw.rng.uniform(0.9, 1.1, rows.shape))
    return {name: rounded(value, 3) for name, value in made.items()}


def special_equalities(draw: Draw, guide: Guide, _: Values) -> Values:
    """A sum, one slope fixed, two slopes tied, or as many equalities as slopes."""
    each = np.eye(slopes := len(guide.fit))
    tie = each[:1] - each[-1:] if slopes > 1 else each
    every = _independent_rows(draw, slopes, slopes)
    return _through_the_point(guide, draw.choice(np.ones((1, slopes)), each[-1:], tie, every))


def redundant_equalities(draw: Draw, guide: Guide, _: Values) -> Values:
    rows = _some_rows(draw, guide)
    extra = draw.choice(rows[:1], -2 * rows[-1:], rows[:1] + rows[-1:], 0 * rows[:1], rows)
    return _through_the_point(guide, draw.rng.permutation(np.vstack([rows, extra])))


def close_equalities(draw: Draw, guide: Guide, _: Values) -> Values:
    rows = _some_rows(draw, guide, fewest=2)
    room = max(0, min(draw.task.format.bits, FLOAT64.bits) - _SPARE_BITS)
    apart = 2.0 ** -round(1 + draw.severity * room)
    rows[-1] = rows[0] + apart * rows[-1]
    return _through_the_point(guide, rows)


def equality_units(draw: Draw, guide: Guide, _: Values) -> Values:
    rows = _some_rows(draw, guide, fewest=2)
    bits = (
        draw.severity
        * draw.task.format.bits
        * draw.rng.uniform(-_ROW_REACH, _ROW_REACH, (len(rows), 1))
    )
    return _through_the_point(guide, rows * np.exp2(np.round(bits)))


def identifying_equalities(draw: Draw, guide: Guide, _: Values) -> Values:
    """Enough of them to settle what one dependence among the columns leaves open, as a rule."""
    slopes = len(guide.fit)
    rows = draw.choice(np.ones((1, slopes)), _independent_rows(draw, 2, slopes))
    return _through_the_point(guide, rows)
