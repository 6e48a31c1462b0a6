"""The stresses for a design matrix X. `stresses.py` says what each is for."""

from dataclasses import replace

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.plain import ordinary, plain, round_powers
from lsqverify.strategies.recipe import Draft, Draw, between

_ZERO_Y_SHARE = 0.03
"""The lowest part of the range of residuals stands for y = 0, which no amount of noise gives."""
_OVERSHOOT = 1.6
"""Stretches two dials past their ends, so that one problem in seven has both at the limit."""
# The rest are shares of the format's digits.
_NEARLY_SINGULAR = 0.72, 0.95  # In float64, κ from 3e11 to 1e15: where rank cut-offs lie.
_LEAST_NOISE = -0.8  # The residual runs from 1e-13 of the fit to 1,500 times it.
_LARGEST_OFFSET = 0.7  # 1e11, past any timestamp in seconds, and the readings keep five digits.
_COLLINEAR_REACH = 0.6  # Past a half, where a gradient is all rounding.
_LAUCHLI_REACH = 0.75  # Well past a half, from where XᵀX is singular in floats.
_CLASSIC_REACH = 0.6  # Their κ grows faster than is asked, so this takes it to about 1/u.


def _with_condition(draw: Draw, decades: float, rows: int | None = None) -> Array:
    smallest = 10**-decades
    if draw.columns == 1:  # It can only come close to the intercept's column.
        return 1 + smallest * draw.gaussian(rows)
    steps = np.linspace(0, 1, draw.columns)
    spectrum = draw.choice(
        smallest**steps,
        np.where(steps < 1, 1, smallest),
        np.where(steps > 0, smallest, 1),
        1 - steps + smallest * steps,
    )
    left, right = np.linalg.qr(draw.gaussian(rows))[0], np.linalg.qr(draw.gaussian(draw.columns))[0]
    return np.asarray(left * spectrum @ right * np.sqrt(len(left)))


def conditioning(draw: Draw) -> Draft:
    return Draft(_with_condition(draw, draw.up_to(draw.digits)))


def nearly_singular(draw: Draw) -> Draft:
    """A rank cut-off often grows with the rows, and shows only here: elsewhere it fails by luck."""
    decades = draw.strength * draw.digits * draw.rng.uniform(*_NEARLY_SINGULAR)
    rows = draw.sizes.rows_near(draw.rows + int(100 * 20**draw.height))
    return Draft(_with_condition(draw, decades, rows), noise=0)


def residual(draw: Draw) -> Draft:
    X = _with_condition(draw, draw.severity * draw.digits / 2)
    return with_any_residual(draw, Draft(X))


def with_any_residual(draw: Draw, draft: Draft) -> Draft:
    if draw.residual < _ZERO_Y_SHARE:
        return replace(draft, y=np.zeros(len(draft.X)))
    return replace(
        draft, noise=10 ** (draw.digits * (draw.residual + _LEAST_NOISE)), orthogonal=True
    )


def _units(draw: Draw, decades: float) -> Array:
    """One for each column: all below 1, all above it, or on both sides."""
    places = draw.rng.permutation(np.linspace(-0.5, 0.5, draw.columns)) + draw.choice(-0.5, 0, 0.5)
    return round_powers(places * decades)


def column_units(draw: Draw) -> Draft:
    units = _units(draw, draw.decades_apart)
    return Draft(units * draw.short())


def condition_and_units(draw: Draw) -> Draft:
    """A cut-off on unscaled columns acts on the product of the two, which neither shows alone."""
    dials = np.array([draw.severity, draw.strength * draw.rng.random()])
    reaches = np.minimum(np.log10(draw.corner), _NEARLY_SINGULAR[1] * draw.digits)
    of_condition, of_units = np.minimum(_OVERSHOOT * dials, draw.strength) * reaches
    return Draft(_with_condition(draw, of_condition) * _units(draw, of_units))


def offset_column(draw: Draw, rows: int, decades: float) -> Array:
    """Readings around a large value, or timestamps at regular steps."""
    offset = np.round(draw.choice(1, 1.7, 2.02) * 10**decades)  # As in Unix times, and years.
    if draw.choice(True, False):
        return np.asarray(offset + draw.short(rows, 1)[:, 0])
    step = draw.choice(1, 60, 3600, 86400)  # A second, a minute, an hour or a day.
    step = step if step * offset < 10**draw.digits else 1
    return np.asarray((offset + np.arange(rows)) * step)


def offsets(draw: Draw) -> Draft:
    X, decades = draw.short(), draw.up_to(_LARGEST_OFFSET * draw.digits)
    for j in range(min(draw.columns, draw.choice(1, 1, 2))):
        X[:, j] = offset_column(draw, draw.rows, decades)
    if not draw.task.intercept and draw.columns > 1:
        X[:, -1] = 1
    return Draft(X, noise=10 ** (-decades * draw.residual), y_offset=draw.choice(0, 0, 10**decades))


def row_sizes(draw: Draw) -> Draft:
    X = draw.short()
    sizes = 10.0 ** np.round(draw.severity * draw.digits / 2 * draw.rng.random(draw.rows) ** 3)
    y = (X @ draw.gaussian(draw.columns, 1) + draw.residual * draw.gaussian(columns=1))[:, 0]
    return Draft(X * sizes[:, None], y=y * sizes)


def dependent(draw: Draw) -> Draft:
    X = draw.short()
    kind = draw.choice("dummies", "dummies", "copy", "copy", "sum", "constant", "zero")
    if draw.columns == 1:
        kind = draw.choice("constant", "zero") if draw.task.intercept else "zero"
    elif kind == "dummies" and draw.columns - draw.constants == draw.sizes.most_columns:
        kind = "copy"  # There is no room for a column of ones.
    if kind == "dummies":
        levels = max(2, draw.columns - draw.choice(0, 1))
        X[:, :levels] = np.eye(levels)[draw.rng.permutation(draw.rows) % levels]
        if not draw.task.intercept:
            X = np.column_stack([np.ones(draw.rows), X])
    elif kind == "copy":
        X[:, -1] = X[:, 0] * draw.choice(1, 1, -1, 2, 0.25)
    elif kind == "sum":
        X = draw.integers(9 + 90 * draw.severity, X.shape)
        X[:, -1] = X[:, :-1] @ draw.integers(3, draw.columns - 1)
    elif kind == "constant":
        X[:, -1] = 3
        X[:, 0] = X[:, 0] if draw.task.intercept else 1
    else:
        X[:, draw.rng.integers(draw.columns)] = 0
    return ordinary(draw, X)


def wide_shape(draw: Draw, rows: int, extra: int) -> tuple[int, int]:
    """About so many rows, and so many more coefficients. Returns the rows and X's columns."""
    rows = draw.sizes.rows_near(min(rows, draw.sizes.most_columns + draw.constants - 1))
    return rows, draw.sizes.columns_near(rows + extra - draw.constants)


def wide(draw: Draw) -> Draft:
    extra = draw.constants + between(1, 8, draw.width**2)
    return ordinary(draw, draw.short(*wide_shape(draw, between(2, 6, draw.height), extra)))


def square_order(draw: Draw) -> int:
    return draw.sizes.rows_near(draw.columns + draw.constants)


def square(draw: Draw) -> Draft:
    order = square_order(draw)
    return ordinary(draw, draw.short(order, order - draw.constants))


def single_shape(draw: Draw, few: int, several: int) -> tuple[int, int]:
    """One row, or the fewest columns, or both: whichever the domain allows."""
    shapes = [(draw.rows, few), (draw.rows, few), (1, few), (1, several)]
    sizes = draw.sizes
    allowed = [(n, p) for n, p in shapes if n >= sizes.fewest_rows and p >= sizes.fewest_columns]
    return draw.choice(*allowed)


def single(draw: Draw) -> Draft:
    return ordinary(draw, draw.short(*single_shape(draw, 1, draw.columns)))


def long_height(draw: Draw) -> int:
    """From 100 rows to 5,000, and mostly near the first."""
    return draw.sizes.rows_near(int(100 * 50 ** (draw.height * draw.rng.random())))


def many_rows(draw: Draw) -> Draft:
    X = draw.short(long_height(draw), draw.sizes.columns_near(min(draw.columns, 4)))
    X[:, 0] += draw.choice(0, round(10 ** (draw.severity * draw.digits / 4)))
    return ordinary(draw, X)


def many_columns(draw: Draw) -> Draft:
    columns = draw.tall_columns(between(8, 21, draw.width**2))
    return ordinary(draw, draw.short(columns + 4 + draw.spare_rows, columns))


def counted_rows(draw: Draw) -> int:
    return draw.sizes.rows_near(draw.size or 2 ** between(3, 16, draw.height) + 1)


def row_counts(draw: Draw) -> Draft:
    return ordinary(draw, draw.short(counted_rows(draw), draw.tall_columns(2)))


def column_counts(draw: Draw) -> Draft:
    columns = draw.tall_columns(draw.size or 2 ** between(3, 8, draw.width) + 1)
    # Centred, and half as many rows again, so that κ stays near 10 at any size.
    return ordinary(draw, np.round(2 * draw.gaussian(3 * columns // 2 + draw.rows, columns), 2))


def with_whole_response(draw: Draw, draft: Draft) -> Draft:
    rows = len(draft.X)
    weights = draw.rng.integers(1, 4, rows).astype(float)
    y = draw.integers(3, rows)
    if np.ptp(y) == 0:  # A constant y is for `residual` to try, so that `skip` can keep it out.
        y[0] += 1
    return replace(draft, y=y, weights=weights, penalty="whole")


def ties(draw: Draw) -> Draft:
    rows = draw.columns + draw.constants + draw.spare_rows // 4
    X = draw.integers(between(1, 2, draw.severity), (rows, draw.columns))
    return with_whole_response(draw, Draft(draw.choice(X, np.abs(X))))


def collinear(draw: Draw) -> Draft:
    """Many columns that are almost one, with no noise. An active set then takes back many steps.

    `conditioning` seldom gets there: with few columns, the first bounds that hold end the search.
    """
    columns = draw.tall_columns(between(8, 12, draw.width))
    rows = columns + draw.constants + draw.spare_rows + 2
    own = 10 ** -(draw.severity * _COLLINEAR_REACH * draw.digits)
    mixed = draw.gaussian(rows, columns) @ draw.gaussian(columns, columns)
    return Draft(draw.gaussian(rows, 1) + own * mixed, noise=0)


def correlated(draw: Draw) -> Draft:
    """One factor in every column, and coefficients of both signs, so variables enter and leave."""
    own = 10 ** (-0.3 - 1.5 * draw.severity)  # From a half of the factor down to a sixtieth.
    X = np.round(2 * (draw.gaussian(columns=1) + own * draw.gaussian()), 3)
    return ordinary(draw, X)


def polynomial_basis(draw: Draw) -> Draft:
    start, length = draw.choice((0, 1), (-1, 2), (1, 9), (0, 100))
    powers = np.arange(2 + int(draw.severity * draw.digits / 2)) + draw.constants
    x = start + length * draw.rng.random(len(powers) + 1 + draw.spare_rows)
    return Draft(x[:, None] ** powers)


def classics(draw: Draw) -> Draft:
    kind = draw.choice("Läuchli", "Hilbert", "Kahan", "Vandermonde")
    if kind == "Läuchli":
        small = 10.0 ** -round(1 + draw.severity * _LAUCHLI_REACH * draw.digits)
        X = np.vstack([np.ones(draw.columns), small * np.eye(draw.columns)])
    elif kind == "Kahan":
        order = draw.columns + 2
        sine = 10 ** (-0.05 - draw.severity * _CLASSIC_REACH * draw.digits / order)
        triangle = np.eye(order) - np.sqrt(1 - sine**2) * np.triu(np.ones((order, order)), 1)
        X = sine ** np.arange(order)[:, None] * triangle
    else:
        order = 2 + int(draw.up_to(_CLASSIC_REACH * draw.digits))
        i, j = np.ogrid[: order + draw.spare_rows // 4, :order]
        X = 1 / (i + j + 1) if kind == "Hilbert" else ((i + 1) / len(i)) ** (j + 1)
    # A row of zeros keeps the intercept independent of the other columns.
    return Draft(np.vstack([X, np.zeros((draw.constants, X.shape[1]))]))


def breakpoints(draw: Draw) -> Draft:
    return replace(draw.choice(plain, correlated)(draw), penalty="breakpoint")


def memory_layout(draw: Draw) -> Draft:
    return replace(plain(draw), layout=draw.choice("fortran", "strided"))


def as_integers(draw: Draw, X: Array, degree: int | None = None) -> Draft:
    return replace(ordinary(draw, X, degree), y=draw.integers(99, len(X)), layout="integer")


def integer_input(draw: Draw) -> Draft:
    """Up to 1e11, whose square is past int64, if the format holds such numbers exactly."""
    largest = 10 ** (1 + draw.severity * min(10, draw.digits - 2))
    return as_integers(draw, draw.integers(largest, (draw.rows + 2, draw.columns)))


def sparse_input(draw: Draw) -> Draft:
    X = draw.short(draw.rows + 6) + 1
    share_of_zeros = 0.3 + 0.4 * draw.severity
    X[draw.rng.random(X.shape) < share_of_zeros] = 0
    return replace(ordinary(draw, np.round(X, 2)), layout="sparse")
