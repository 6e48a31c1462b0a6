"""Iterative specimens for min ‖Ax − b‖² + Σ lassoⱼ|xⱼ| with lower ≤ x ≤ upper."""

import numpy as np

from lsqverify.solvers.constrained import Constraints
from lsqverify.solvers.solver import Array

SWEEPS = 200
STEPS = 500


def _tolerance(A: Array) -> float:
    return float(np.sqrt(np.finfo(A.dtype).eps))


def coordinate_descent(A: Array, b: Array, given: Constraints) -> Array:
    """Cyclic sweeps, until none moves the fit by √eps of ‖b‖."""
    gram, pull, x = A.T @ A, A.T @ b, given.nearest_zero
    lower, upper, cost = given.lower, given.upper, given.lasso * given.lasso_units / 2
    squares, enough = np.diag(gram), _tolerance(A) * np.linalg.norm(b)
    for _ in range(SWEEPS):
        before = x.copy()
        for j in np.flatnonzero(squares):
            alone = pull[j] - gram[j] @ x + squares[j] * x[j]
            shrunk = (alone - min(max(alone, -cost[j]), cost[j])) / squares[j]
            x[j] = min(max(shrunk, lower[j]), upper[j])
        if not np.max(np.abs(x - before) * np.sqrt(squares)) > enough:
            break
    return x


def proximal_gradient(A: Array, b: Array, given: Constraints) -> Array:
    """Nesterov's acceleration (FISTA), until a step is below √eps of ‖x‖."""
    gram, pull, x = A.T @ A, A.T @ b, given.nearest_zero
    curvature = np.linalg.norm(A, 2) ** 2 or 1
    cost, tolerance = given.lasso * given.lasso_units / (2 * curvature), _tolerance(A)
    ahead = x
    for k in range(STEPS):
        moved = ahead + (pull - gram @ ahead) / curvature
        shrunk = moved - np.minimum(np.maximum(moved, -cost), cost)
        before, x = x, np.minimum(np.maximum(shrunk, given.lower), given.upper)
        step = x - ahead
        if not step @ step > tolerance**2 * (x @ x):
            break
        ahead = x + k / (k + 3) * (x - before)
    return x
