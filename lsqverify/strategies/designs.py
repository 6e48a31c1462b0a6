"""The stresses for a design matrix X. `stresses.py` says what each is for."""

from dataclasses import replace

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.strategies.recipe import Draft, Draw

_ZERO_Y_SHARE = 0.03
"""The lowest part of the range of residuals stands for y = 0, which no amount of noise gives."""


def ordinary(draw: Draw, X: Array, degree: int | None = None) -> Draft:
    """Short numbers, with enough noise and penalty for a wrong objective to show."""
    return Draft(X, degree, noise=0.1 + draw.residual, decimals=2, penalty="ordinary")


def plain(draw: Draw) -> Draft:
    return ordinary(draw, draw.short(draw.rows + 2))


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
    decades = draw.strength * draw.digits * draw.rng.uniform(0.72, 0.95)
    rows = draw.sizes.rows_near(draw.rows + int(100 * 20**draw.height))
    return Draft(_with_condition(draw, decades, rows), noise=0)


def residual(draw: Draw) -> Draft:
    X = _with_condition(draw, draw.severity * draw.digits / 2)
    return with_any_residual(draw, Draft(X))


def with_any_residual(draw: Draw, draft: Draft) -> Draft:
    if draw.residual < _ZERO_Y_SHARE:
        return replace(draft, y=np.zeros(len(draft.X)))
    return replace(draft, noise=10 ** (draw.digits * (draw.residual - 0.8)), orthogonal=True)


def round_powers(exponents: Array | float) -> Array:
    """Ten to each power, to one significant digit."""
    whole = np.floor(exponents)
    return np.asarray(np.round(10.0 ** (exponents - whole)) * 10.0**whole)


def column_units(draw: Draw) -> Draft:
    places = draw.rng.permutation(np.linspace(-0.5, 0.5, draw.columns)) + draw.choice(-0.5, 0, 0.5)
    return Draft(draw.short() * round_powers(places * draw.severity * 1.25 * draw.digits))


def offset_column(draw: Draw, rows: int, decades: float) -> Array:
    """Readings around a large value, or timestamps at regular steps."""
    offset = np.round(draw.choice(1, 1.7, 2.02) * 10**decades)
    if draw.choice(True, False):
        return np.asarray(offset + draw.short(rows, 1)[:, 0])
    step = draw.choice(1, 60, 3600, 86400)
    step = step if step * offset < 10**draw.digits else 1
    return np.asarray((offset + np.arange(rows)) * step)


def offsets(draw: Draw) -> Draft:
    X, decades = draw.short(), draw.up_to(0.7 * draw.digits)
    for j in range(min(draw.columns, draw.choice(1, 1, 2))):
        X[:, j] = offset_column(draw, draw.rows, decades)
    if not draw.task.intercept and draw.columns > 1:
        X[:, -1] = 1
    return Draft(X, noise=10 ** (-decades * draw.residual), y_offset=draw.choice(0, 0, 10**decades))


def rescaled(draw: Draw, draft: Draft, decades: float) -> Draft:
    """Put the design, y or both in a unit that is so many decades from 1."""
    exponent = draw.choice(-1, 1) * decades
    of_x, of_y = draw.choice((1, 1), (1, 1), (1, 0), (0, 1))
    X = draft.X * 10.0 ** round(of_x * exponent / (draft.degree or 1))
    return replace(draft, X=X, y_unit=10.0 ** round(of_y * exponent))


def safe_decades(draw: Draw) -> float:
    """Far from 1, though every square is still a normal number."""
    return 2 + draw.severity**2 * (0.3 * draw.decades - 2)


def unsafe_decades(draw: Draw) -> float:
    return (0.53 + 0.12 * draw.severity) * draw.decades


def magnitudes(draw: Draw) -> Draft:
    return rescaled(draw, plain(draw), safe_decades(draw))


def extreme_magnitudes(draw: Draw) -> Draft:
    return rescaled(draw, plain(draw), unsafe_decades(draw))


def row_sizes(draw: Draw) -> Draft:
    X = draw.short()
    sizes = 10.0 ** np.round(draw.severity * draw.digits / 2 * draw.rng.random(draw.rows) ** 3)
    y = (X @ draw.gaussian(draw.columns, 1) + draw.residual * draw.gaussian(columns=1))[:, 0]
    return Draft(X * sizes[:, None], y=y * sizes)


def with_stiff_weights(draw: Draw, draft: Draft) -> Draft:
    spread: Array = draw.rng.random(len(draft.X))
    # Graded, a few heavy rows that act as constraints, a few light ones, or all far from 1.
    heavy, light = np.where(spread > 0.8, 1, 0), np.where(spread > 0.7, -1, 0)
    places: Array = draw.choice(spread, heavy, light, spread / 8 - 1)
    weights = round_powers(places * draw.severity * 1.25 * draw.digits)
    return replace(draft, weights=weights, noise=0.1 + draw.residual, decimals=None)


def with_zero_weights(draw: Draw, draft: Draft) -> Draft:
    """Add rows that must count for nothing, however far off they are."""
    kept, added = len(draft.X), 1 + int(draw.severity * len(draft.X))
    extra = draw.short(added, draft.X.shape[1]) * draw.choice(1, 1, 100)
    weights = np.append(draw.rng.integers(1, 6, kept), np.zeros(added))
    order = draw.rng.permutation(kept + added)
    return replace(draft, X=np.vstack([draft.X, extra])[order], weights=weights[order])


def stiff_weights(draw: Draw) -> Draft:
    return with_stiff_weights(draw, plain(draw))


def zero_weights(draw: Draw) -> Draft:
    return with_zero_weights(draw, plain(draw))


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
    extra = 1 + draw.constants + int(8 * draw.width**2)
    return ordinary(draw, draw.short(*wide_shape(draw, 2 + int(5 * draw.height), extra)))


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
    return draw.sizes.rows_near(int(100 * 50 ** (draw.height * draw.rng.random())))


def many_rows(draw: Draw) -> Draft:
    X = draw.short(long_height(draw), draw.sizes.columns_near(min(draw.columns, 4)))
    X[:, 0] += draw.choice(0, round(10 ** (draw.severity * draw.digits / 4)))
    return ordinary(draw, X)


def many_columns(draw: Draw) -> Draft:
    columns = draw.tall_columns(8 + int(14 * draw.width**2))
    return ordinary(draw, draw.short(columns + 4 + draw.spare_rows, columns))


def counted_rows(draw: Draw) -> int:
    return draw.sizes.rows_near(draw.size or 2 ** (3 + int(14 * draw.height)) + 1)


def row_counts(draw: Draw) -> Draft:
    return ordinary(draw, draw.short(counted_rows(draw), draw.tall_columns(2)))


def column_counts(draw: Draw) -> Draft:
    columns = draw.tall_columns(draw.size or 2 ** (3 + int(6 * draw.width)) + 1)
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
    X = draw.integers(1 + int(2 * draw.severity), (rows, draw.columns))
    return with_whole_response(draw, Draft(draw.choice(X, np.abs(X))))


def correlated(draw: Draw) -> Draft:
    """One factor in every column, and coefficients of both signs, so variables enter and leave."""
    own = 10 ** (-0.3 - 1.5 * draw.severity)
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
        small = 10.0 ** -round(1 + draw.severity * 0.75 * draw.digits)
        X = np.vstack([np.ones(draw.columns), small * np.eye(draw.columns)])
    elif kind == "Kahan":
        order = draw.columns + 2
        sine = 10 ** (-0.05 - draw.severity * 0.6 * draw.digits / order)
        triangle = np.eye(order) - np.sqrt(1 - sine**2) * np.triu(np.ones((order, order)), 1)
        X = sine ** np.arange(order)[:, None] * triangle
    else:
        order = 2 + int(draw.up_to(0.6 * draw.digits))
        i, j = np.ogrid[: order + draw.spare_rows // 4, :order]
        X = 1 / (i + j + 1) if kind == "Hilbert" else ((i + 1) / len(i)) ** (j + 1)
    # A row of zeros keeps the intercept independent of the other columns.
    return Draft(np.vstack([X, np.zeros((draw.constants, X.shape[1]))]))


def penalty_size(draw: Draw) -> Draft:
    return replace(plain(draw), penalty="extreme")


def breakpoints(draw: Draw) -> Draft:
    return replace(draw.choice(plain, correlated)(draw), penalty="breakpoint")


def memory_layout(draw: Draw) -> Draft:
    return replace(plain(draw), layout=draw.choice("fortran", "strided"))


def as_integers(draw: Draw, X: Array, degree: int | None = None) -> Draft:
    return replace(ordinary(draw, X, degree), y=draw.integers(99, len(X)), layout="integer")


def integer_input(draw: Draw) -> Draft:
    largest = 10 ** (1 + draw.severity * min(10, draw.digits - 2))
    return as_integers(draw, draw.integers(largest, (draw.rows + 2, draw.columns)))


def sparse_input(draw: Draw) -> Draft:
    X = draw.short(draw.rows + 6) + 1
    X[draw.rng.random(X.shape) < 0.3 + 0.4 * draw.severity] = 0
    return replace(ordinary(draw, np.round(X, 2)), layout="sparse")
