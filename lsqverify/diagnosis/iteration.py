"""Hypotheses that an iteration stopped too soon. The usual methods are replayed from zero."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from lsqverify.diagnosis.case import EVIDENCE, Case, Guess
from lsqverify.diagnosis.causes import Cause, Cutoff, cause
from lsqverify.diagnosis.model import (
    LARGEST_SQUARE,
    Array,
    Model,
    finite,
    norm,
    shrink,
    svd,
)

_STEPS = 1000
_COORDINATE_UPDATES = 20_000
_KRYLOV_STEPS = 24
_BATCH = 25


def krylov_iterates(case: Case) -> Iterator[Guess]:
    if not case.model.smooth or case.model.columns > LARGEST_SQUARE:
        return
    for _, frame, restore in case.model.frames():
        model = frame.stacked()
        size = norm(model.scales)
        A, b = model.matrix / size, model.target / size
        basis = _krylov_basis(A, b)
        gram = A.T @ A
        for name, system, wanted in (
            ("conjugate gradients or LSQR", A @ basis, b),
            ("LSMR", gram @ basis, A.T @ b),
        ):
            if not basis.size or not np.isfinite(wanted).all():
                continue
            # The inverse of R is triangular, so its partial sums solve each leading block.
            Q, R = np.linalg.qr(system)
            iterates = restore(np.cumsum(basis @ np.linalg.inv(R) * (Q.T @ wanted), axis=1).T)
            steps = case.closest(iterates)
            yield Guess(_stopped(name, steps + 1), iterates[steps])


def _krylov_basis(A: Array, b: Array) -> Array:
    """Orthonormal columns that span Aᵀb, AᵀAAᵀb and so on, short of the whole space."""
    basis, vector = np.empty((A.shape[1], 0)), A.T @ b
    for _ in range(min(A.shape) - 1):
        for _ in range(2):
            vector = vector - basis @ (basis.T @ vector)
        if not 0 < norm(vector) < np.inf:
            break
        basis = np.column_stack([basis, vector / norm(vector)])
        vector = A.T @ (A @ basis[:, -1])
    return basis


def rounded_krylov_iterates(case: Case) -> Iterator[Guess]:
    """Rounding soon takes these methods off their exact course, but the same way each time."""
    if not case.model.smooth or case.model is not case.rows or case.model.columns > _KRYLOV_STEPS:
        return
    from scipy.sparse.linalg import lsmr, lsqr  # Slow to load, and seldom reached.

    for _, frame, restore in case.model.frames():
        model = frame.stacked()
        A, b = model.matrix, model.target
        if not 1e-100 < norm(A.T @ b) < 1e100:
            continue
        counts = range(1, min(2 * model.columns, _KRYLOV_STEPS) + 1)
        for name, method, limit in (("LSQR", lsqr, "iter_lim"), ("LSMR", lsmr, "maxiter")):
            runs = [method(A, b, atol=0, btol=0, conlim=0, **{limit: count})[0] for count in counts]
            iterates = restore(np.array(runs))
            closest = case.closest(iterates)
            yield Guess(_stopped(name, closest + 1), iterates[closest])


def _stopped(method: str, steps: int) -> Cause:
    return cause("stopped-early", f"The answer is where {method} stands after step {steps}.")


def descent_iterates(case: Case) -> Iterator[Guess]:
    if case.model.columns > LARGEST_SQUARE or case.solves_normal_equations:
        return
    residuals = abs(case.model.kkt_residuals(case.answer))
    # A sweep leaves the coordinate that it moved last exactly optimal.
    swept = residuals[np.flatnonzero(case.answer)[-1]] <= 1e-3 * residuals.max()
    for _, model, restore in case.model.frames():
        gram = finite(model.matrix.T @ model.matrix + np.diag(model.ridge * model.penalised))
        pull = finite(model.matrix.T @ model.target)
        methods = {
            "gradient descent": _gradient_steps(model, gram, pull, accelerated=False),
            "accelerated gradient descent": _gradient_steps(model, gram, pull, accelerated=True),
        }
        if swept:
            methods = {"coordinate descent": _sweeps(model, gram, pull)} | methods
        error = norm((case.answer - case.exact) * case.model.scales)
        for name, steps in methods.items():
            iterates = np.empty((0, case.model.columns))
            while batch := list(islice(steps, _BATCH)):
                iterates = np.vstack([iterates, restore(np.array(batch))])
                if not norm((iterates[-1] - case.exact) * case.model.scales) > error / 100:
                    break
            closest = case.closest(iterates)
            yield Guess(_stopped(name, closest + 1), iterates[closest], fitted=1)


def _sweeps(model: Model, gram: Array, pull: Array) -> Iterator[Array]:
    x = np.zeros(model.columns)
    limits = model.lasso / 2 * model.penalised
    coordinates = [
        (j, gram[j], float(gram[j, j]), float(pull[j]), float(limits[j]), float(model.floor[j]))
        for j in np.flatnonzero(gram.diagonal())
    ]
    for _ in range(min(_STEPS, _COORDINATE_UPDATES // model.columns)):
        for j, row, curvature, wanted, limit, floor in coordinates:
            x[j] = 0
            free = wanted - float(row @ x)
            x[j] = max((free - min(max(free, -limit), limit)) / curvature, floor)
        yield x.copy()


def _gradient_steps(model: Model, gram: Array, pull: Array, accelerated: bool) -> Iterator[Array]:
    step = 1 / np.linalg.eigvalsh(gram)[-1]
    contraction, shift = np.eye(model.columns) - step * gram, step * pull
    limits, smooth = step * model.lasso / 2 * model.penalised, model.smooth
    x = ahead = np.zeros(model.columns)
    t = 1.0
    for _ in range(_STEPS):
        previous, x = x, contraction @ ahead + shift
        ahead = x = x if smooth else shrink(x, limits, model.floor)
        if accelerated:
            t, before = (1 + (1 + 4 * t * t) ** 0.5) / 2, t
            ahead = x + (before - 1) / t * (x - previous)
        yield x


def fixed_step_descent(case: Case) -> Iterator[Guess]:
    """After k steps of size t each mode has (1 − tσ²)ᵏ left. The flattest gives t for each k."""
    if not (case.model.smooth and case.measurement.unique) or case.model.columns > LARGEST_SQUARE:
        return
    counts = np.append(np.arange(1, _STEPS), np.arange(1, 101) * _STEPS)[:, None]
    for _, model, restore in case.model.frames():
        _, s, Vt = svd(model.stacked().matrix)
        reached, wanted = Vt @ case.answer[-model.columns :], Vt @ case.exact[-model.columns :]
        if 0 < (done := reached[-1] / wanted[-1]) < 1:
            rates = -np.expm1(np.log1p(-done) / counts) * (s / s[-1]) ** 2
            iterates = restore((1 - (1 - rates) ** counts) * wanted @ Vt)
            closest = case.closest(iterates)
            yield Guess(_stopped("gradient descent", counts[closest, 0]), iterates[closest], 2)


def slowest_mode(case: Case) -> Iterator[Cause]:
    """With any step size, descent ends with its error along the flattest direction."""
    if case.model.columns > LARGEST_SQUARE or case.solves_normal_equations:
        return
    for _, model, _ in case.model.frames():
        x, exact = case.answer[-model.columns :], case.exact[-model.columns :]
        support = (x != 0) | (exact != 0)
        matrix = model.keeping(support).stacked().matrix
        if not 2 <= support.sum() <= len(matrix):
            continue
        _, s, Vt = svd(matrix)
        error, wanted = Vt @ (exact - x)[support], Vt @ exact[support]
        # Rounding and ridges also favour that direction, but their gradients do not: one is
        # random, and the other points along the answer.
        gradient = error * (s / s[0]) ** 2
        stray, spread = (norm(v[:-1]) / abs(v[-1]) for v in (gradient, wanted))
        aligned = stray < min(0.01, 0.01 * spread, 10 ** (-EVIDENCE / (len(s) - 1)))
        # Along an axis, the error could be a slip in one coefficient.
        oblique = np.sort(abs(Vt[-1]))[-2] > 0.01
        if aligned and oblique and 0 < error[-1] / wanted[-1] < 1:
            detail = "The answer falls short only along the direction that descent finds last."
            yield cause("stopped-early", detail)


def never_started(case: Case) -> Iterator[Cause]:
    """For an answer whose slopes are all zero."""
    _, model, _ = case.model.frames()[-1]
    exact = case.exact[case.model.penalised]
    sizes = {
        "Xᵀy/n": abs(model.matrix.T @ model.target).max() / case.problem.rows,
        "X": abs(model.matrix).max(),
        "the right answer": abs(exact).max(),
    }
    smallest = min(sizes, key=sizes.__getitem__)
    if exact.any() and sizes[smallest] < 1e-6:
        # On a tiny X this may be a cut above every singular value, unless it is underflow.
        cut_off = model.smooth and not model.ridge and case.least_squarable < sizes["X"] < 1e-6
        yield cause(
            "absolute-tolerance",
            f"Every slope is zero, and no entry of {smallest} exceeds {sizes[smallest]:.0e}, which "
            "a fixed tolerance takes for nothing.",
            Cutoff(sizes["X"], np.inf, sizes["X"]) if cut_off else None,
        )
