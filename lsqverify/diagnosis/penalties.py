"""Hypotheses that the solver used another penalty. Its size is estimated from the answer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from lsqverify.diagnosis.causes import Cause, mix_up
from lsqverify.diagnosis.failure import ENOUGH_DIGITS, FailedAnswer, Guess
from lsqverify.diagnosis.floats import FloatProblem
from lsqverify.diagnosis.intercept import PENALISED
from lsqverify.diagnosis.linear_algebra import finite, norm, norms, svd
from lsqverify.diagnosis.outcomes import RARELY, Outcomes
from lsqverify.diagnosis.output import NOT_UNDONE
from lsqverify.diagnosis.tolerance import ABSOLUTE_TOLERANCE, TINY
from lsqverify.exact.numbers import Floats

SCALED = mix_up(
    "penalty-scaled", "Undo the factor before the call, or declare it with penalty_scale."
)
IGNORED = mix_up("penalty-ignored", "Pass the penalty on to the routine that solves.")
SWAPPED = mix_up(
    "penalties-swapped", "Exchange the two: ridge multiplies ‖β‖₂² and lasso multiplies ‖β‖₁."
)
STANDARDISED = mix_up(
    "penalty-standardised", "Turn standardising off, or state the problem with standardize=True."
)
UNSTANDARDISED = mix_up(
    "penalty-unstandardised", "Turn standardising on, or state the problem without it."
)
HIDDEN_RIDGE = mix_up(
    "hidden-ridge", "Remove the constant added to the diagonal, or state it as a ridge."
)

_SNAP = 0.02  # An estimate this near to a value with a name makes that value worth an exact test.
_RESOLVED = 1e3  # In units of u: a smaller singular value would bring only noise to an estimate.


class Multiplier(NamedTuple):
    value: float
    words: str
    fitted: int = 0


def other_penalties(failure: FailedAnswer) -> Iterator[Guess]:
    floats = failure.floats
    # A penalty too small to move the gradient cannot be told from rounding in XᵀX.
    if not (floats.ridge.any() or floats.lasso.any()) or failure.solves_normal_equations:
        return
    if floats.ridge.any() and floats.lasso.any():
        found = SWAPPED.saying("The answer is right with the two penalties exchanged.")
        yield from failure.suppose(found, replace(floats, ridge=floats.lasso, lasso=floats.ridge))
    guesses = list(_scaled(failure, floats))
    # A factor near zero on a penalty of any shape would imitate one that was left out.
    explained = any(
        not guess.fitted and failure.digits_explained(guess) >= ENOUGH_DIGITS for guess in guesses
    )
    for found, other in _other_shapes(failure):
        guesses += failure.suppose(found, other)
        for guess in () if explained else _scaled(failure, other):
            if guess.cause.name == SCALED.name:
                guesses.append(replace(guess, cause=replace(found, partner=guess.cause)))
    # The plainest account first.
    yield from sorted(guesses, key=lambda guess: (guess.fitted, guess.cause.partner is not None))


def _other_shapes(failure: FailedAnswer) -> Iterator[tuple[Cause, FloatProblem]]:
    """The penalty shared out among the coefficients in other ways."""
    floats = failure.floats
    if floats.intercept:
        found = PENALISED.saying("The intercept was penalised like the slopes.")
        yield found, floats.with_intercept_as_slope()
    if failure.problem.standardize:
        found = UNSTANDARDISED.saying("The penalty was applied to the columns as they are.")
        yield found, _on_columns_divided_by(floats, 1 / floats.deviations())
        detail = "The columns were standardised with n − 1, and not with n."
        found = replace(
            STANDARDISED, detail=detail, fix="Take the variances over n, as glmnet does."
        )
        yield found, _on_columns_divided_by(floats, np.full(floats.columns, failure.bessel**0.5))
        return
    scalings = {
        "standardised columns": floats.deviations(),
        "columns standardised with n − 1": floats.deviations() * np.sqrt(failure.bessel),
    }
    if not floats.intercept:
        scalings["columns of mean square 1"] = norms(floats.matrix) / np.sqrt(floats.weights.sum())
    for words, scales in scalings.items():
        found = STANDARDISED.saying(f"The penalty was applied to {words}.")
        yield found, _on_columns_divided_by(floats, scales)


def left_standardised(failure: FailedAnswer) -> Iterator[Guess]:
    """The whole fit was made in standardised columns, and returned as it was."""
    floats = failure.floats
    if not floats.penalised or failure.problem.standardize:
        return
    left = NOT_UNDONE.saying("The coefficients are those of the standardised columns.")
    found = replace(
        STANDARDISED.saying("The penalty was applied to standardised columns."), partner=left
    )
    means = np.where(floats.slopes, floats.mean(floats.design), 0)
    for spreads in (floats.deviations(), floats.deviations() * np.sqrt(failure.bessel)):
        for design in (floats.design - means, floats.design):
            other = replace(floats, design=np.where(floats.slopes, design / spreads, 1))
            yield from failure.suppose(found, other)


def _on_columns_divided_by(floats: FloatProblem, scales: Floats) -> FloatProblem:
    return replace(floats, ridge=floats.ridge * scales**2, lasso=floats.lasso * scales)


def estimate_pulls(failure: FailedAnswer, known: Floats, pulls: list[Floats]) -> Floats:
    """The multiples of `pulls` that, added to `known`, best balance the pull of the residuals.

    At a minimiser Xᵀ(y − Xβ) equals half the penalty's gradient on the support. Dividing by the
    singular values gives every equation the same rounding error.
    """
    floats, x = failure.floats, failure.answer
    active = failure.loose
    scales = floats.scales[active]
    U, s, Vt = svd(floats.matrix[:, active] / scales)
    kept = s > s.max(initial=0) * _RESOLVED * failure.unit_roundoff
    whiten, units = Vt[kept] / s[kept, None] / scales, norms(np.array(pulls).T)
    system = whiten @ (np.array(pulls).T / units)[active]
    wanted = U[:, kept].T @ (floats.target - floats.matrix @ x) - whiten @ known[active]
    sizes = norms(system)
    return np.asarray(np.linalg.lstsq(finite(system / sizes), finite(wanted))[0] / sizes / units)


def _scaled(failure: FailedAnswer, floats: FloatProblem) -> Iterator[Guess]:
    x = failure.answer
    pulls = {"ridge": (floats.ridge, x), "lasso": (floats.lasso, np.sign(x) / 2)}
    stated = {name: pair for name, pair in pulls.items() if pair[0].any()}
    if not stated:  # Rescaling made it underflow.
        return
    estimates = estimate_pulls(failure, 0 * x, [sizes * unit for sizes, unit in stated.values()])
    options = [
        factors_near(failure, getattr(failure.floats, name).max(), estimate)
        for name, estimate in zip(stated, estimates, strict=True)
    ]
    for factors in product(*options):
        changed = {name: f for name, f in zip(stated, factors, strict=True) if f.value != 1}
        if not changed:
            continue
        words = " and ".join(f"the {name} penalty {f.words}" for name, f in changed.items())
        cause = SCALED if any(f.value for f in changed.values()) else IGNORED
        found = cause.saying(f"The answer is right for {words}.")
        fitted = sum(f.fitted for f in factors)
        ridge, lasso = (changed[name].value if name in changed else 1.0 for name in pulls)
        other = replace(floats, ridge=ridge * floats.ridge, lasso=lasso * floats.lasso)
        if fitted and 0 < abs(other.lasso - floats.lasso).max() / (2 * floats.weights.sum()) < TINY:
            found = ABSOLUTE_TOLERANCE.saying(
                f"The answer is right for a lasso penalty that differs by less than {TINY:g} a "
                "row, which is much only because the data are small."
            )
        yield from failure.suppose(found, other, fitted=fitted, is_penalty=True)


def factors_near(failure: FailedAnswer, stated: float, estimate: float) -> list[Multiplier]:
    """What the penalty may have been multiplied by, the factors with a name first."""
    n, total = failure.problem.rows, failure.floats.weights.sum()
    counts = {"n": n, "2n": 2 * n}
    if failure.problem.weighted:
        counts |= {"Σw": total, "2Σw": 2 * total, "Σw/n": total / n}
    # glmnet divides y by its size, and so in effect its ridge penalty too.
    floats = failure.floats
    size = floats.y_deviation if floats.intercept else norm(floats.target) / np.sqrt(total)
    size_of_y = "sd(y)" if floats.intercept else "the root mean square of y"
    count = "Σw" if failure.problem.weighted else "n"
    named = [
        Multiplier(1.0, "as stated"),
        *(
            Multiplier(f, f"multiplied by {name}")
            for name, f in {"2": 2, **counts, "1/2": 0.5}.items()
        ),
        *(Multiplier(1 / f, f"divided by {name}") for name, f in counts.items()),
        Multiplier(1 / size, f"divided by {size_of_y}, as in glmnet"),
        Multiplier(
            total / size,
            f"multiplied by {count} and divided by {size_of_y}, as in glmnet",
        ),
        Multiplier(stated, "squared, λ²"),
        Multiplier(stated**-0.5, "replaced by its root, √λ"),
    ]
    factors = [f for f in named if abs(estimate - f.value) <= _SNAP * f.value]
    if abs(estimate) <= _SNAP:
        # So small a penalty is estimated poorly, and may be too small to tell from none.
        slight = [f for f in named if f.value <= _SNAP and f not in factors]
        factors = [Multiplier(0.0, "left out"), *factors, *slight]
    if 0 < estimate < np.inf:
        if not factors and (rounded := nearest_round(estimate)):
            factors.append(Multiplier(rounded, f"multiplied by {rounded:g}"))
        factors.append(Multiplier(estimate, f"multiplied by {estimate:.9g}", fitted=1))
    return factors


def nearest_round(value: float) -> float | None:
    """The number of one digit that lies next to the value, if there is one."""
    rounded = float(f"{value:.0e}")
    return rounded if abs(rounded - value) <= _SNAP * rounded else None


def passes_ordinary_problems(outcomes: Outcomes) -> Iterator[Cause]:
    """A wrong convention would show on them too."""
    if outcomes.failing_ordinary <= RARELY:
        yield from (SCALED, IGNORED, STANDARDISED, UNSTANDARDISED, SWAPPED)


def hidden_ridge(failure: FailedAnswer) -> Iterator[Guess]:
    if failure.solves_normal_equations:
        return
    floats, x = failure.floats, failure.answer
    shapes = {"": np.where(floats.slopes, 1.0, 0.0)}
    if floats.smooth and failure.narrow:
        if floats.intercept:
            shapes[", on the intercept too"] = np.ones(floats.columns)
        shapes[" times the diagonal of XᵀX"] = floats.scales**2
    known = floats.ridge * x + floats.lasso * np.sign(x) / 2
    for words, shape in shapes.items():
        (estimate,) = estimate_pulls(failure, known, [shape * x])
        if not 0 < estimate < np.inf:
            continue
        for size, fitted in ((nearest_round(estimate), 0), (estimate, 1)):
            # Beside a stated ridge, only a round size tells a sum from a product.
            if size is None or (fitted and floats.ridge.any()):
                continue
            found = HIDDEN_RIDGE.saying(f"The answer has an extra ridge of {size:.3g}{words}.")
            extra = size * shape
            other = floats.stacked(extra) if words else replace(floats, ridge=floats.ridge + extra)
            yield from failure.suppose(found, other, fitted=fitted, is_penalty=True)
