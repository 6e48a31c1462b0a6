"""Seeded problems that are hard on a reference, and the assertions that they share."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
from oracle import exact, fractions, nearest_float

import lsqverify as lv


def gaussian(rng, rows, columns):
    return rng.normal(size=(rows, columns)), rng.normal(size=rows)


def small_integers(rng, rows, columns):
    return rng.integers(-1, 2, (rows, columns)), rng.integers(-3, 4, rows)


def extreme_units(rng, rows, columns):
    X, y = gaussian(rng, rows, columns)
    return X * 10.0 ** rng.integers(-300, 301, columns), y * 10.0 ** rng.integers(-300, 301)


def subnormals(rng, rows, columns):
    X, y = rng.integers(-99, 100, (rows, columns)), rng.integers(-99, 100, rows)
    return X * rng.choice([5e-324, 2.0**-1028, 1e306], columns), y * rng.choice([5e-324, 1, 1e306])


def whole_range(rng, rows, columns):
    """Every entry has an exponent of its own."""
    X, y = gaussian(rng, rows, columns)
    return tuple(np.ldexp(part, rng.integers(-1074, 1020, part.shape)) for part in (X, y))


def graded_rows(rng, rows, columns):
    X, y = gaussian(rng, rows, columns)
    sizes = 2.0 ** (-np.arange(rows) * (200 // columns))
    return X * sizes[:, None], y * sizes


def last_bits(rng, rows, columns):
    """Columns that differ by a unit in the last place."""
    X, y = small_integers(rng, rows, columns)
    return rng.integers(1, 4, (rows, 1)) + X * 2.0**-51, y


def nearly_singular(rng, rows, columns):
    """Integers, with a scaled condition number of up to 1e300."""
    X, y = (part.astype(object) for part in small_integers(rng, rows, columns))
    rank = int(rng.integers(1, columns + 1))
    low = rng.integers(-3, 4, (rows, rank)) @ rng.integers(-3, 4, (rank, columns))
    return low.astype(object) * 10 ** int(rng.choice([7, 20, 60, 300])) + X, y


def dependent(rng, rows, columns):
    X = rng.integers(-9, 10, (rows, columns)).astype(float)
    for j in rng.integers(0, columns, 1 + columns // 3):
        a, b = X[:, rng.integers(0, columns, 2)].T
        X[:, j] = [a, -a, a + b, 1 - a, 0 * a, 0 * a + 3][rng.integers(6)]
    return X * 2.0 ** (rng.integers(-60, 61, columns) * rng.integers(2)), rng.normal(size=rows)


def planted_zeros(rng, rows, columns):
    """An exact fit with zeros and short coefficients, which no enclosure alone can decide."""
    X = rng.integers(-(2**20), 2**20, (rows, columns))
    return 3 * X, X @ rng.choice([0, 0, 1, 3], columns)


def tiny_coefficients(rng, rows, columns):
    X, y = planted_zeros(rng, rows, columns)
    return X, y + fractions(rng.integers(-1, 2, rows)) / 10 ** int(rng.choice([40, 130, 900]))


def exact_values(rng, rows, columns):
    kinds = [
        lambda n: Fraction(n, int(rng.integers(1, 8))),
        lambda n: Decimal(n).scaleb(-3),
        lambda n: f"{n}e-7",
        lambda n: 2**70 + n,
    ]
    makers = [kinds[k] for k in rng.integers(0, 4, columns + 1)]
    values = rng.integers(-999, 1000, (rows, columns + 1)).tolist()
    table = np.array([[f(n) for f, n in zip(makers, row, strict=True)] for row in values], object)
    return table[:, 1:], table[:, 0]


def single_precision(rng, rows, columns):
    return tuple(part.astype(np.float32) for part in gaussian(rng, rows, columns))


FAMILIES = [
    gaussian,
    small_integers,
    extreme_units,
    subnormals,
    whole_range,
    graded_rows,
    last_bits,
    nearly_singular,
    dependent,
    planted_zeros,
    tiny_coefficients,
    exact_values,
    single_precision,
]


def name_of(family):
    return family.__name__


def draw_weights(rng, rows):
    choices = [
        None,
        None,
        rng.integers(0, 3, rows).astype(float),
        rng.random(rows),
        2.0 ** rng.integers(-70, 70, rows),
    ]
    weights = choices[rng.integers(len(choices))]
    return weights if weights is None or weights.any() else None


def draw(rng, family, rows, columns, ridges=(0, 0, 0, 1, 0.1, Fraction(1, 3), 1e-40, 1e40)):
    """The arguments of a quadratic problem."""
    X, y = family(rng, rows, columns)
    return {
        "X": X,
        "y": y,
        "weights": draw_weights(rng, rows),
        "ridge": ridges[rng.integers(len(ridges))],
        "intercept": bool(rng.integers(2)),
    }


def draw_small(rng, family, most_rows=7, most_columns=5, **options):
    rows, columns = (int(rng.integers(1, most + 1)) for most in (most_rows, most_columns))
    return draw(rng, family, rows, columns, **options)


def problem_of(arguments):
    arguments = dict(arguments)
    if "degree" in arguments:
        return lv.Problem.polynomial(arguments.pop("X"), **arguments)
    return lv.Problem(**arguments)


def assert_encloses(ref, truth):
    """All that a reference promises about its coefficients."""
    parts = (map(exact, part) for part in (ref.coef, ref.radius, ref.lower, ref.upper))
    for j, (true, coef, radius, lower, upper) in enumerate(zip(truth, *parts, strict=True)):
        assert abs(coef - true) <= radius, f"coefficient {j} escapes"
        assert radius * 10**ref.digits <= abs(true), f"coefficient {j} lacks digits"
        assert lower <= true <= upper, f"coefficient {j} escapes its bounds"
    assert ref.to_numpy().tolist() == [nearest_float(true) for true in truth]


def assert_agrees(ref, truth):
    """For a second opinion, whose own radius comes from the kernel."""
    for j, (coef, true) in enumerate(zip(ref.coef, truth, strict=True)):
        assert abs(exact(coef) - true) * 10**ref.digits <= abs(true), f"coefficient {j}"


def draw_general(rng, family, rows, columns):
    """The arguments of a problem with any mix of penalties, bounds and equalities."""
    arguments = draw(rng, family, rows, columns, ridges=(0,))
    lower = rng.choice([-np.inf, -np.inf, -1, 0, 0, 0.5], columns)
    upper = np.maximum(rng.choice([np.inf, np.inf, -0.5, 0, 1, 1], columns), lower)
    count = rng.integers(1, 3)
    choices = {
        "ridge": rng.choice([0, 0, 1, 0.1], columns),
        "lasso": rng.choice([0, 1, 1, 2], columns),
        "bounds": (lower, upper),
        "equalities": (rng.integers(-1, 2, (count, columns)), rng.integers(-1, 2, count)),
        "tikhonov": rng.integers(-1, 2, (1, columns)),
    }
    chances = {"ridge": 0.2, "lasso": 0.5, "bounds": 0.7, "equalities": 0.5, "tikhonov": 0.2}
    arguments |= {name: value for name, value in choices.items() if rng.random() < chances[name]}
    if "tikhonov" in arguments:
        arguments["prior"] = rng.integers(-2, 3, columns)
    return arguments
