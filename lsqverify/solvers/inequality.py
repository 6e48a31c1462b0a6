"""Specimens that minimise ‖Ax − b‖² + Σ upⱼ·max(xⱼ, 0) + downⱼ·max(−xⱼ, 0).

The lasso has up = down = λ, a non-negative coefficient has down = ∞, and a free one has both 0.
"""

import numpy as np
from scipy import linalg

from lsqverify.solvers.quadratic import back_substitute, power_of_two_scales
from lsqverify.solvers.solver import Array

SWEEPS = 200
STEPS = 500


def _tolerance(A: Array) -> float:
    return float(np.sqrt(np.finfo(A.dtype).eps))


def coordinate_descent(A: Array, b: Array, up: Array, down: Array) -> Array:
    """Cyclic sweeps, until none moves the fit by √eps of ‖b‖."""
    gram, pull, x = A.T @ A, A.T @ b, np.zeros(A.shape[1], A.dtype)
    squares, enough = np.diag(gram), _tolerance(A) * np.linalg.norm(b)
    for _ in range(SWEEPS):
        before = x.copy()
        for j in np.flatnonzero(squares):
            alone = pull[j] - gram[j] @ x + squares[j] * x[j]
            x[j] = (alone - min(max(alone, -down[j] / 2), up[j] / 2)) / squares[j]
        if not np.max(np.abs(x - before) * np.sqrt(squares)) > enough:
            break
    return x


def proximal_gradient(A: Array, b: Array, up: Array, down: Array) -> Array:
    """Nesterov's acceleration (FISTA), until a step is below √eps of ‖x‖."""
    gram, pull, x = A.T @ A, A.T @ b, np.zeros(A.shape[1], A.dtype)
    curvature = np.linalg.norm(A, 2) ** 2 or 1
    low, high, tolerance = -down / (2 * curvature), up / (2 * curvature), _tolerance(A)
    ahead = x
    for k in range(STEPS):
        moved = ahead + (pull - gram @ ahead) / curvature
        before, x = x, moved - np.minimum(np.maximum(moved, low), high)
        step = x - ahead
        if not step @ step > tolerance**2 * (x @ x):
            break
        ahead = x + k / (k + 3) * (x - before)
    return x


def active_set(A: Array, b: Array, up: Array, down: Array) -> Array:
    """Lawson and Hanson's method on scaled columns, extended to a penalty on either sign."""
    scales, size = power_of_two_scales(A), power_of_two_scales(b[:, None])[0]
    A, b = A / scales, b / size
    up, down = (_in_units(cost, scales, size) / 2 for cost in (up, down))
    bounded = (up > 0) | (down > 0)
    x, signs = np.zeros(A.shape[1], A.dtype), np.zeros(A.shape[1], A.dtype)
    barred, visited = np.zeros(A.shape[1], bool), set()
    # Rounding alone can bring a set of signs back, and there is then nothing left to gain.
    while (pattern := signs.tobytes() + barred.tobytes()) not in visited:
        visited.add(pattern)
        while True:
            active = np.flatnonzero(signs)
            slopes = np.where(signs > 0, up, -down)[active]
            Q, R = linalg.qr(A[:, active], mode="economic")
            tilt = back_substitute(R, slopes, transposed=True)
            target = np.zeros_like(x)
            target[active] = back_substitute(R, Q.T @ b - tilt)
            if not _drop_first(x, signs, bounded & (signs * target < 0), target - x):
                x, best = target, target.copy()
                break
        # Projecting both factors keeps the digits of a gradient that is small by collinearity.
        inside = Q.T @ A
        outside, unfitted = _project_out(Q, A), _project_out(Q, b)
        gradient = outside.T @ unfitted + inside.T @ tilt
        lengths = np.linalg.norm(outside, axis=0)
        residual = np.linalg.norm(unfitted) + np.linalg.norm(tilt)
        reach = 1 + np.abs(back_substitute(R, inside)).sum(axis=0)
        eps = np.finfo(A.dtype).eps
        noise = 4 * eps * (lengths * (1 + np.linalg.norm(x)) + residual * reach)
        violation = np.maximum(gradient - up, -gradient - down) - noise
        violation[(signs != 0) | barred] = 0
        j = int(np.argmax(violation))
        if violation[j] <= 0:
            break
        signs[j] = np.sign(gradient[j])
        if lengths[j] <= 8 * eps * reach[j]:
            # The column adds no direction, so it can only take the place of a dearer one.
            step = np.zeros_like(x)
            step[j], step[active] = signs[j], -signs[j] * back_substitute(R, inside[:, j])
            # Going past the least objective along this line would gain nothing.
            reached = -signs * step * violation[j] >= np.abs(x) * lengths[j] ** 2
            if not _drop_first(x, signs, bounded & (signs * step < 0) & reached, step):
                signs[j], barred[j] = 0, True
    return np.asarray(np.ldexp(best, np.frexp(size)[1] - np.frexp(scales)[1]))


def _in_units(cost: Array, scales: Array, size: Array) -> Array:
    with np.errstate(over="ignore"):  # A cost beyond the float range keeps its coefficient at 0.
        return np.asarray(np.ldexp(cost, 2 - np.frexp(scales)[1] - np.frexp(size)[1]))


def _project_out(Q: Array, M: Array) -> Array:
    once = M - Q @ (Q.T @ M)
    return np.asarray(once - Q @ (Q.T @ once))


def _drop_first(x: Array, signs: Array, crossing: Array, step: Array) -> bool:
    """Move x along `step` until the first of the crossing coefficients, if any, is zero."""
    falling = np.flatnonzero(crossing)
    if not falling.size:
        return False
    distances = -x[falling] / step[falling]
    x += distances.min() * step
    leaving = falling[np.argmin(distances)]
    x[leaving] = signs[leaving] = 0
    return True
