"""Hypotheses for a large sparse problem, tried with products by X alone.

Solving each supposed problem would cost a factorisation, so the answer's gradient stands in.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from lsqverify.diagnosis import intercept, penalties, weights
from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.iteration import STOPPED
from lsqverify.diagnosis.linear_algebra import norm
from lsqverify.exact.numbers import Floats, Mask, for_each, to_float
from lsqverify.grading.measurement import Measurement

_IMPROVEMENT = 1e-3
"""The share of the gradient that a supposed problem may leave. Chance does not come so near."""
_REPRODUCED, _NEAR = 0.01, 0.2
"""Shares of the error by which a replayed iteration may miss. Rounding moves it off course."""
_REPLAY_WORK = 1e9
"""Steps times entries of X: a few seconds."""
_MOST_STEPS = 5_000


@dataclass(frozen=True, eq=False)
class _Floats:
    design: Any
    y: Floats
    weights: Floats
    ridge: Floats
    slopes: Mask

    def times(self, x: Floats) -> Floats:
        product: Floats = self.design.T @ (self.weights * (self.design @ x)) + self.ridge * x
        return product

    def gradient(self, x: Floats) -> Floats:
        gradient: Floats = self.design.T @ (self.weights * (self.y - self.design @ x))
        return gradient - self.ridge * x


def sparse_causes(measurement: Measurement) -> list[Cause]:
    problem, x = measurement.problem, measurement.coef
    if x is None or not x.any():
        return []
    w = np.ones(problem.rows) if problem.weights is None else problem.weights
    ridge = for_each(to_float, problem.model.ridge)
    floats = _Floats(problem.sparse_design(), problem.y, w, ridge, problem.model.is_slope)
    with np.errstate(all="ignore"):
        scales = np.sqrt(floats.design.power(2).T @ w + ridge)
        scales[scales == 0] = 1
        allowed = _IMPROVEMENT * norm(floats.gradient(x) / scales)
        for cause, other in (*_other_weights(floats), *_other_ridges(floats, x, scales)):
            # Relative to the weights' size, since any multiple of them gives the same answer.
            if norm(other.gradient(x) / scales) * w.max() < allowed * other.weights.max():
                return [replace(cause, reproduced=True)]
        return _stopped_early(floats, x, measurement.exact)


def _other_weights(floats: _Floats) -> Iterator[tuple[Cause, _Floats]]:
    if (floats.weights != 1).any():
        for cause, other in weights.misreadings(floats.weights):
            yield cause, replace(floats, weights=other)


def _other_ridges(floats: _Floats, x: Floats, scales: Floats) -> Iterator[tuple[Cause, _Floats]]:
    ridge, plain = floats.ridge, replace(floats, ridge=0 * floats.ridge)
    if ridge.any():
        yield penalties.IGNORED.saying("The answer is right without the penalty."), plain
        found = intercept.PENALISED.saying("The answer is right if the intercept is penalised.")
        yield found, replace(floats, ridge=np.where(floats.slopes, ridge, ridge.max()))
    if np.count_nonzero(x[floats.slopes]) < 3:  # one fitted size would explain too much
        return
    shape = ridge / ridge.max() if ridge.any() else floats.slopes.astype(float)
    pull = shape * x / scales
    size = (plain.gradient(x) / scales) @ pull / (pull @ pull)
    detail = f"The answer is right for a ridge penalty of {size:.4g}."
    if ridge.any() and np.isclose(size, ridge.max() ** 2, rtol=_IMPROVEMENT, atol=0):
        detail += " That is its square: LSQR and LSMR take damp=√ridge."
    if size > 0:
        cause = penalties.SCALED if ridge.any() else penalties.HIDDEN_RIDGE
        yield cause.saying(detail), replace(floats, ridge=size * shape)


class _PassedBy(Exception):
    """The replay is now far closer to the truth than the answer is."""


def _stopped_early(floats: _Floats, x: Floats, exact: Floats) -> list[Cause]:
    """On the normal equations, conjugate gradients take LSQR's steps and MINRES takes LSMR's."""
    replays = {
        "conjugate gradients or LSQR": scipy.sparse.linalg.cg,
        "LSMR": scipy.sparse.linalg.minres,
    }
    misses = {name: _replay(method, floats, x, exact) for name, method in replays.items()}
    name = min(misses, key=lambda key: min(misses[key], default=np.inf))
    if not (miss := min(misses[name], default=np.inf)) <= _NEAR:
        return []
    step = misses[name].index(miss) + 1
    found = STOPPED.saying(f"The answer is where {name} stands near step {step:,}.")
    return [replace(found, reproduced=miss <= _REPRODUCED)]


def _replay(method: Any, floats: _Floats, x: Floats, exact: Floats) -> list[float]:
    """Each iterate's distance from the answer, as a share of its error or its size."""
    misses, error = [], np.linalg.norm(x - exact)

    def look(iterate: Floats) -> None:
        misses.append(float(np.linalg.norm(iterate - x) / min(error, np.linalg.norm(x))))
        if not np.linalg.norm(iterate - exact) > _NEAR * error:
            raise _PassedBy

    hessian = scipy.sparse.linalg.LinearOperator((len(x),) * 2, floats.times, dtype=float)
    steps = int(min(_REPLAY_WORK / max(floats.design.nnz, 1), _MOST_STEPS))
    with suppress(_PassedBy):
        method(hessian, floats.gradient(0 * x), rtol=0.0, maxiter=steps, callback=look)
    return misses
