"""The stresses for a polynomial fit, where the solver gets x and a degree and forms the powers."""

from dataclasses import replace

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies import designs
from lsqverify.strategies.recipe import Draft, Draw


def _low_degree(draw: Draw) -> int:
    return draw.tall_columns(1 + int(3 * draw.width))


def _points(draw: Draw, count: int) -> Array:
    """A column of distinct short numbers between -2 and 3, in no order."""
    places = (draw.rng.permutation(count) + 0.8 * draw.rng.random(count)) / count
    return np.round(5 * places - 2, 2)[:, None]


def plain(draw: Draw) -> Draft:
    degree = _low_degree(draw)
    return designs.ordinary(draw, _points(draw, degree + 3 + draw.spare_rows), degree)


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
    return designs.with_any_residual(draw, _with_condition(draw, draw.severity * draw.digits / 2.5))


def column_units(draw: Draw) -> Draft:
    draft = plain(draw)
    exponent = draw.choice(-1, 1) * draw.severity * 1.25 * draw.digits / _low_degree(draw)
    return replace(draft, X=draft.X * designs.round_powers(exponent))


def offsets(draw: Draw) -> Draft:
    degree = _low_degree(draw)
    decades = draw.up_to(0.75 * draw.digits) / degree
    x = designs.offset_column(draw, degree + 2 + draw.spare_rows, decades)
    return Draft(x[:, None], degree, noise=0.1 + draw.residual)


def magnitudes(draw: Draw) -> Draft:
    return designs.rescaled(draw, plain(draw), designs.safe_decades(draw))


def extreme_magnitudes(draw: Draw) -> Draft:
    return designs.rescaled(draw, plain(draw), designs.unsafe_decades(draw))


def stiff_weights(draw: Draw) -> Draft:
    return designs.with_stiff_weights(draw, plain(draw))


def zero_weights(draw: Draw) -> Draft:
    return designs.with_zero_weights(draw, plain(draw))


def dependent(draw: Draw) -> Draft:
    degree = _low_degree(draw)
    x = np.resize(
        _points(draw, max(1, degree + draw.constants - 1)), (degree + 1 + draw.spare_rows, 1)
    )
    return designs.ordinary(draw, x, degree)


def wide(draw: Draw) -> Draft:
    rows, degree = designs.wide_shape(draw, 2 + int(3 * draw.height), 1 + int(3 * draw.width))
    return designs.ordinary(draw, _points(draw, rows), degree)


def square(draw: Draw) -> Draft:
    order = designs.square_order(draw)
    return designs.ordinary(draw, _points(draw, order), order - draw.constants)


def single(draw: Draw) -> Draft:
    lowest = min(1, draw.sizes.fewest_columns)
    rows, degree = designs.single_shape(draw, lowest, _low_degree(draw))
    return designs.ordinary(draw, _points(draw, rows), degree)


def row_counts(draw: Draw) -> Draft:
    return designs.ordinary(draw, _points(draw, designs.counted_rows(draw)), draw.tall_columns(2))


def many_rows(draw: Draw) -> Draft:
    return designs.ordinary(draw, _points(draw, designs.long_height(draw)), _low_degree(draw))


def ties(draw: Draw) -> Draft:
    x = draw.integers(2 + int(2 * draw.severity), (draw.rows, 1))
    return designs.with_whole_response(draw, Draft(x, _low_degree(draw)))


def classics(draw: Draw) -> Draft:
    """Wampler's sum of powers at 0, 1, 2, …, or Runge's function at even or Chebyshev points."""
    degree = 2 + int(draw.severity * draw.digits / 2.5)
    rows = degree + 1 + draw.spare_rows
    if draw.choice(True, False):
        x = np.arange(rows, dtype=float)[:, None]
        return Draft(x, degree, y=(x ** np.arange(degree + 1)).sum(axis=1))
    x = draw.choice(np.linspace(-1, 1, rows), np.cos(np.pi * (np.arange(rows) + 0.5) / rows))
    return Draft(x[:, None], degree, y=1 / (1 + 25 * x**2))


def penalty_size(draw: Draw) -> Draft:
    return replace(plain(draw), penalty="extreme")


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
