"""The stresses for a polynomial fit, where the solver gets x and a degree and forms the powers."""

from dataclasses import replace

import numpy as np

from lsqverify.strategies import designs
from lsqverify.strategies.plain import low_degree, ordinary, plain, points, round_powers
from lsqverify.strategies.recipe import Draft, Draw, between

# As shares of the format's digits.
_LARGEST_OFFSET = 0.75  # In the highest power, which keeps a quarter of them for its variation.
_HALF_WAY = 0.4  # With a degree's worth of κ on top, this comes to about 1/√u.
_HIGHEST_DEGREE = 0.4  # Each of Wampler's powers has up to 1.5 digits, and their sum stays exact.


def _with_condition(draw: Draw, decades: float) -> Draft:
    # Each power multiplies κ by about 6 on [0, 1], and by about 25 on [1, 2].
    start, decades_per_power = draw.choice((0, 0.8), (1, 1.4))
    degree = 1 + int(decades / decades_per_power)
    rows = degree + 1 + draw.spare_rows
    x = start + (np.arange(rows) + draw.rng.random(rows)) / rows
    return Draft(x[:, None], degree)


def conditioning(draw: Draw) -> Draft:
    return _with_condition(draw, draw.up_to(draw.digits - 1))


def residual(draw: Draw) -> Draft:
    return designs.with_any_residual(
        draw, _with_condition(draw, draw.severity * _HALF_WAY * draw.digits)
    )


def column_units(draw: Draw) -> Draft:
    draft = plain(draw)
    exponent = draw.choice(-1, 1) * draw.decades_apart / low_degree(draw)
    return replace(draft, X=draft.X * round_powers(exponent))


def offsets(draw: Draw) -> Draft:
    degree = low_degree(draw)
    decades = draw.up_to(_LARGEST_OFFSET * draw.digits) / degree
    x = designs.offset_column(draw, degree + 2 + draw.spare_rows, decades)
    return Draft(x[:, None], degree, noise=draw.visible_noise)


def dependent(draw: Draw) -> Draft:
    degree = low_degree(draw)
    too_few = points(draw, max(1, degree + draw.constants - 1))
    return ordinary(draw, np.resize(too_few, (degree + 1 + draw.spare_rows, 1)), degree)


def wide(draw: Draw) -> Draft:
    rows, degree = designs.wide_shape(draw, between(2, 4, draw.height), between(1, 3, draw.width))
    return ordinary(draw, points(draw, rows), degree)


def square(draw: Draw) -> Draft:
    order = designs.square_order(draw)
    return ordinary(draw, points(draw, order), order - draw.constants)


def single(draw: Draw) -> Draft:
    lowest = min(1, draw.sizes.fewest_columns)
    rows, degree = designs.single_shape(draw, lowest, low_degree(draw))
    return ordinary(draw, points(draw, rows), degree)


def row_counts(draw: Draw) -> Draft:
    return ordinary(draw, points(draw, designs.counted_rows(draw)), draw.tall_columns(2))


def many_rows(draw: Draw) -> Draft:
    return ordinary(draw, points(draw, designs.long_height(draw)), low_degree(draw))


def ties(draw: Draw) -> Draft:
    x = draw.integers(between(2, 3, draw.severity), (draw.rows, 1))
    return designs.with_whole_response(draw, Draft(x, low_degree(draw)))


def classics(draw: Draw) -> Draft:
    """Wampler's sum of powers at 0, 1, 2, …, or Runge's function at even or Chebyshev points."""
    degree = 2 + int(draw.severity * _HIGHEST_DEGREE * draw.digits)
    rows = degree + 1 + draw.spare_rows
    if draw.choice(True, False):
        x = np.arange(rows, dtype=float)[:, None]
        return Draft(x, degree, y=(x ** np.arange(degree + 1)).sum(axis=1))
    x = draw.choice(np.linspace(-1, 1, rows), np.cos(np.pi * (np.arange(rows) + 0.5) / rows))
    return Draft(x[:, None], degree, y=1 / (1 + 25 * x**2))


def breakpoints(draw: Draw) -> Draft:
    return replace(plain(draw), penalty="breakpoint")


def memory_layout(draw: Draw) -> Draft:
    return replace(plain(draw), layout="strided")


def integer_input(draw: Draw) -> Draft:
    degree = 1 + draw.columns // 2
    # The highest power reaches past 2⁶³, where int64 wraps round.
    largest = 10 ** min(draw.digits - 1, 1.3 + draw.severity * 24 / degree)
    x = draw.integers(largest, (degree + 3 + draw.spare_rows, 1))
    return designs.as_integers(draw, x, degree)
