"""Hypotheses that an iteration stopped too soon. The usual methods are replayed from zero."""

from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from lsqverify.diagnosis.causes import Cause, loss
from lsqverify.diagnosis.failure import ENOUGH_DIGITS, FailedAnswer, Guess
from lsqverify.diagnosis.floats import FloatProblem
from lsqverify.diagnosis.linear_algebra import finite, norm, shrink, svd
from lsqverify.exact.numbers import Floats

STOPPED = loss(
    "stopped-early",
    "Tighten the tolerance, allow more steps and scale the columns, or declare what the solver "
    "promises with promised_digits.",
)

_STEPS, _COORDINATE_UPDATES, _KRYLOV_STEPS = 1000, 20_000, 100  # Each replay takes under 0.1 s.
_BATCH = 25  # Steps between looks at the error.
_NEIGHBOURS = 3  # Rounding can make an iterate a little worse than those before it.
_SETTLED = 1e-3  # Of the largest KKT residual: so small a one is no chance.
_NEGLIGIBLE = 0.01  # The share of a vector, or of an error, that counts as none of it.


def _stopped(method: str, steps: int) -> Cause:
    return STOPPED.saying(f"The answer is where {method} stands after step {steps}.")


def krylov_iterates(failure: FailedAnswer) -> Iterator[Guess]:
    """Rounding soon takes these methods off their exact course, but the same way each time."""
    if not (failure.floats.smooth and failure.narrow):
        return
    for frame, restore in failure.floats.frames():
        stacked = frame.stacked()
        # SciPy squares the data. Powers of two keep them in range and change no rounding error.
        across, down = np.ldexp(1.0, np.frexp([norm(stacked.scales), norm(stacked.target)])[1])
        A, b = finite(stacked.matrix / across), finite(stacked.target / down)
        answer, exact = (
            x[-frame.columns :] * across / down for x in (failure.answer, failure.exact)
        )
        for name, steps, x in _krylov_matches(A, b, answer, exact):
            yield Guess(_stopped(name, steps), restore(x * down / across))


def _krylov_matches(
    A: Floats, b: Floats, answer: Floats, exact: Floats
) -> Iterator[tuple[str, int, Floats]]:
    """The iterates nearest to the answer. Their error falls with each step, so bisect on it."""
    from scipy.sparse.linalg import lsmr, lsqr  # Slow to load, and seldom reached.

    def nearest(method: Any, limit: str) -> tuple[int, Floats]:
        after = cache(lambda k: method(A, b, atol=0, btol=0, conlim=0, **{limit: k})[0])
        counts, error = range(1, min(2 * A.shape[1], _KRYLOV_STEPS) + 1), norm(answer - exact)
        if norm(after(counts[-1]) - exact) > 2 * error:  # It never comes near.
            return counts[-1], after(counts[-1])
        reached = bisect(counts, -error, key=lambda k: -norm(after(k) - exact))
        nearby = counts[max(reached - _NEIGHBOURS, 0) : reached + _NEIGHBOURS]
        steps = min(nearby, key=lambda k: float(norm(after(k) - answer)))
        return steps, after(steps)

    yield "conjugate gradients or LSQR", *nearest(lsqr, "iter_lim")
    yield "LSMR", *nearest(lsmr, "maxiter")


def descent_iterates(failure: FailedAnswer) -> Iterator[Guess]:
    floats = failure.floats
    if not failure.narrow or floats.equalities.size or failure.solves_normal_equations:
        return
    residuals = abs(floats.kkt_residuals(failure.answer))
    # A sweep leaves the coordinate that it moved last exactly optimal.
    swept = residuals[np.flatnonzero(failure.answer)[-1]] <= _SETTLED * residuals.max()
    passed_by = _NEGLIGIBLE * norm((failure.answer - failure.exact) * floats.scales)
    for frame, restore in floats.frames():
        gram = finite(frame.matrix.T @ frame.matrix + np.diag(frame.ridge))
        pull = finite(frame.matrix.T @ frame.target)
        methods = {
            "gradient descent": _gradient_steps(frame, gram, pull, accelerated=False),
            "accelerated gradient descent": _gradient_steps(frame, gram, pull, accelerated=True),
        }
        if swept:
            methods = {"coordinate descent": _sweeps(frame, gram, pull)} | methods
        for name, steps in methods.items():
            iterates = np.empty((0, floats.columns))
            while batch := list(islice(steps, _BATCH)):
                iterates = np.vstack([iterates, restore(np.array(batch))])
                if not norm((iterates[-1] - failure.exact) * floats.scales) > passed_by:
                    break
            best = failure.closest(iterates)
            yield Guess(_stopped(name, best + 1), iterates[best], fitted=1)


def _sweeps(frame: FloatProblem, gram: Floats, pull: Floats) -> Iterator[Floats]:
    x = np.zeros(frame.columns)
    # Python's floats are several times quicker than NumPy's, one at a time.
    table = np.array([gram.diagonal(), pull, frame.lasso / 2, frame.lower, frame.upper]).T.tolist()
    coordinates = [(j, gram[j], *table[j]) for j in np.flatnonzero(gram.diagonal())]
    for _ in range(min(_STEPS, _COORDINATE_UPDATES // frame.columns)):
        for j, row, curvature, wanted, limit, lower, upper in coordinates:
            x[j] = 0
            free = wanted - float(row @ x)
            x[j] = min(max((free - min(max(free, -limit), limit)) / curvature, lower), upper)
        yield x.copy()


def _gradient_steps(
    frame: FloatProblem, gram: Floats, pull: Floats, accelerated: bool
) -> Iterator[Floats]:
    step = 1 / np.linalg.eigvalsh(gram)[-1]
    contraction, shift = np.eye(frame.columns) - step * gram, step * pull
    limits = step * frame.lasso / 2, frame.lower, frame.upper
    x = ahead = np.zeros(frame.columns)
    t = 1.0
    for _ in range(_STEPS):
        previous, x = x, contraction @ ahead + shift
        ahead = x = x if frame.smooth else shrink(x, *limits)
        if accelerated:
            t, before = (1 + (1 + 4 * t * t) ** 0.5) / 2, t
            ahead = x + (before - 1) / t * (x - previous)
        yield x


def fixed_step_descent(failure: FailedAnswer) -> Iterator[Guess]:
    """After k steps of size t each mode has (1 − tσ²)ᵏ left. The flattest gives t for each k."""
    if not (failure.floats.smooth and failure.measurement.unique and failure.narrow):
        return
    counts = np.append(np.arange(1, _STEPS), np.arange(1, 101) * _STEPS)[:, None]
    for frame, restore in failure.floats.frames():
        _, s, Vt = svd(frame.stacked().matrix)
        reached, wanted = (Vt @ x[-frame.columns :] for x in (failure.answer, failure.exact))
        if 0 < (done := reached[-1] / wanted[-1]) < 1:
            rates = -np.expm1(np.log1p(-done) / counts) * (s / s[-1]) ** 2
            iterates = restore((1 - (1 - rates) ** counts) * wanted @ Vt)
            best = failure.closest(iterates)
            yield Guess(_stopped("gradient descent", counts[best, 0]), iterates[best], fitted=2)


def slowest_mode(failure: FailedAnswer) -> Iterator[Cause]:
    """With any step size, descent ends with its error along the flattest direction."""
    if not failure.narrow or failure.solves_normal_equations:
        return
    for frame, _ in failure.floats.frames():
        x, exact = failure.answer[-frame.columns :], failure.exact[-frame.columns :]
        support = (x != 0) | (exact != 0)
        matrix = frame.keeping(support).stacked().matrix
        if not 2 <= matrix.shape[1] <= len(matrix):
            continue
        _, s, Vt = svd(matrix)
        error, wanted = Vt @ (exact - x)[support], Vt @ exact[support]
        # Rounding and ridges also favour that direction, but their gradients do not: one is
        # random, and the other points along the answer.
        gradient = error * (s / s[0]) ** 2
        stray, spread = (norm(v[:-1]) / abs(v[-1]) for v in (gradient, wanted))
        aligned = stray < min(_NEGLIGIBLE * min(1, spread), 10 ** (-ENOUGH_DIGITS / (len(s) - 1)))
        # Along an axis, the error could be a slip in one coefficient.
        oblique = np.sort(abs(Vt[-1]))[-2] > _NEGLIGIBLE
        if aligned and oblique and 0 < error[-1] / wanted[-1] < 1:
            detail = "The answer falls short only along the direction that descent finds last."
            yield STOPPED.saying(detail)
