"""Seeded covariances that are hard on a reference. Each is positive definite as it is stored."""

from decimal import Decimal
from fractions import Fraction

import numpy as np


def _lags(rows):
    return abs(np.subtract.outer(np.arange(rows), np.arange(rows)))


def random_covariance(rng, rows):
    factor = rng.normal(size=(rows, rows))
    matrix = factor @ factor.T + np.eye(rows)
    return (matrix + matrix.T) / 2


def autoregressive(rng, rows):
    return rng.choice([0.9, -0.5, 1e-3, 1 - 1e-9]) ** _lags(rows)


def gaussian_kernel(rng, rows):
    """Entries from 1 down to underflow."""
    points = rng.uniform(0, 50, rows)
    return np.exp(-(np.subtract.outer(points, points) ** 2)) + 1e-10 * np.eye(rows)


def unequal_variances(rng, rows):
    deviations = 2.0 ** (rng.integers(-10, 11, rows) * rng.choice([3, 50]))
    return random_covariance(rng, rows) * np.outer(deviations, deviations)


def nearly_low_rank(rng, rows):
    """Integers, with a condition number of up to 1e100."""
    factor = rng.integers(-3, 4, (rows, 1 + rows // 3))
    size = 10 ** int(rng.choice([13, 17, 30, 100]))
    return (factor @ factor.T).astype(object) * size + np.eye(rows, dtype=int)


def hilbert(rng, rows):
    return np.array([[Fraction(1, i + j + 1) for j in range(rows)] for i in range(rows)])


def decimals(rng, rows):
    return np.array([Decimal(1), Decimal("0.25"), Decimal("-0.013"), 0])[_lags(rows).clip(max=3)]


COVARIANCES = [
    random_covariance,
    autoregressive,
    gaussian_kernel,
    unequal_variances,
    nearly_low_rank,
    hilbert,
    decimals,
]
