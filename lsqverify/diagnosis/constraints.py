"""Hypotheses that the solver mishandled the constraints."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.causes import loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import finite, norm
from lsqverify.diagnosis.penalties import nearest_round

UNCONSTRAINED = mix_up(
    "constraint-ignored", "Use a solver that keeps the bounds, such as scipy.optimize.lsq_linear."
)
CLIPPED = mix_up(
    "constraint-clipped", "Fit again after fixing a coefficient at a bound, as an active set does."
)
STUCK = loss(
    "stuck-at-zero",
    "Before stopping, test the optimality condition of every coefficient at zero or at a bound.",
)
_ELIMINATE = "Fit in the null space of C, as LAPACK's gglse does."
EQUALITY_IGNORED = mix_up("equality-ignored", f"Pass both C and d on. {_ELIMINATE}")
PROJECTED = mix_up(
    "equality-projected", f"The nearest feasible point is not the best. {_ELIMINATE}"
)
BY_PENALTY = mix_up("equality-penalised", f"A penalty only comes near. {_ELIMINATE}")

_NEARLY_KEPT = 0.01  # Of the free fit's breach. Any larger one is that of some small weight.


def other_bounds(failure: FailedAnswer) -> Iterator[Guess]:
    floats = failure.floats
    if not floats.bounded:
        return
    unbounded = floats.unbounded()
    free = unbounded.solve()
    yield Guess(UNCONSTRAINED.saying("The answer is the fit without the bounds."), free)
    found = CLIPPED.saying("The fit without the bounds was moved onto them afterwards.")
    yield Guess(found, np.clip(free, floats.lower, floats.upper))
    if np.isfinite(floats.lower).any() and np.isfinite(floats.upper).any():
        found = UNCONSTRAINED.saying("The answer is the fit without the upper bounds.")
        yield from failure.suppose(found, replace(floats, upper=unbounded.upper))
        found = UNCONSTRAINED.saying("The answer is the fit without the lower bounds.")
        yield from failure.suppose(found, replace(floats, lower=unbounded.lower))


def held_too_many(failure: FailedAnswer) -> Iterator[Guess]:
    floats, loose = failure.floats, failure.loose
    if loose.any() and not loose.all():
        where = "a bound" if failure.answer[~loose].any() else "zero"
        found = STUCK.saying(
            f"A coefficient that should have moved was left at {where}. The others are the best "
            "among themselves."
        )
        yield from failure.on_support(found, loose, floats.intercepts)


def other_equalities(failure: FailedAnswer) -> Iterator[Guess]:
    floats, x = failure.floats, failure.answer
    if not floats.equalities.size:
        return
    C, d = finite(floats.equalities[:, :-1]), floats.equalities[:, -1]
    without = floats.without_equalities()
    free = without.solve()
    yield Guess(EQUALITY_IGNORED.saying("The answer is the fit without the equalities."), free)
    found = PROJECTED.saying("The fit without the equalities was projected onto them afterwards.")
    yield Guess(found, free + np.linalg.lstsq(C, finite(d - C @ free))[0])
    others = {"with zeros in place of d": np.column_stack([C, 0 * d])}
    if len(d) > 1:
        others["with the first equality alone"] = floats.equalities[:1]
        others["without the last equality"] = floats.equalities[:-1]
    for words, table in others.items():
        found = EQUALITY_IGNORED.saying(f"The answer is the fit {words}.")
        yield from failure.suppose(found, replace(floats, equalities=table))
    # With the rows wC and wd among the data, the pull of the rest is w²Cᵀ(Cβ − d).
    breach = C @ x - d
    pull = (without.descent(x) - floats.lasso / 2 / floats.scales * np.sign(x))[failure.loose]
    estimate = np.sqrt(norm(pull) / norm((breach @ C / floats.scales)[failure.loose]))
    if not 0 < estimate < np.inf:
        return
    nearly_kept = norm(breach) <= _NEARLY_KEPT * norm(C @ free - d)
    for weight, fitted in ((nearest_round(estimate), 0), (estimate if nearly_kept else None, 1)):
        if weight is not None:
            found = BY_PENALTY.saying(f"The equalities were added as rows, times {weight:.3g}.")
            rows = np.vstack([floats.tikhonov, weight * floats.equalities])
            yield Guess(found, replace(without, tikhonov=rows).solve(), fitted)
