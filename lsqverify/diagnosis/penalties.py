"""Hypotheses that the solver used another penalty. Its size is estimated from the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from lsqverify.diagnosis.case import Case, Guess
from lsqverify.diagnosis.causes import cause
from lsqverify.diagnosis.model import LARGEST_SQUARE, Array, finite, norms, svd

_SNAP = 0.02
"""An estimate this near to a value with a name makes that value worth an exact test."""


@dataclass(frozen=True)
class _Size:
    value: float
    words: str
    fitted: int = 0


def other_penalties(case: Case) -> Iterator[Guess]:
    # A penalty too small to move the gradient cannot be told from rounding in XᵀX.
    if (case.model.ridge or case.model.lasso) and not case.solves_normal_equations:
        yield from _swapped(case)
        yield from _scaled(case)
        yield from _standardised(case)


def _estimate(case: Case, known: Array, terms: list[Array]) -> Array:
    """The multiples of `terms` that, added to `known`, best balance the pull of the residuals.

    At a minimiser Xᵀ(y − Xβ) equals half the penalty's gradient on the support. Dividing by the
    singular values gives every equation the same rounding error.
    """
    model, x = case.model, case.answer
    active = (x != 0) | ~model.penalised | model.smooth
    scales = model.scales[active]
    U, s, Vt = svd(model.matrix[:, active] / scales)
    kept = s > s[0] * 1e3 * case.unit_roundoff
    whiten, units = Vt[kept] / s[kept, None] / scales, norms(np.array(terms).T)
    pulls = whiten @ (np.array(terms).T / units)[active]
    wanted = U[:, kept].T @ (model.target - model.matrix @ x) - whiten @ known[active]
    sizes = norms(pulls)
    return np.asarray(np.linalg.lstsq(finite(pulls / sizes), finite(wanted))[0] / sizes / units)


def _terms(case: Case) -> dict[str, Array]:
    """Half the gradient of each penalty, for a size of one."""
    x = case.answer * case.model.penalised
    return {"ridge": x, "lasso": np.sign(x) / 2}


def _scaled(case: Case) -> Iterator[Guess]:
    model, terms = case.model, _terms(case)
    stated = {name: size for name in terms if (size := getattr(model, name))}
    estimates = _estimate(case, np.zeros(model.columns), [terms[name] for name in stated])
    options = [_sizes(case, *pair) for pair in zip(stated.values(), estimates, strict=True)]
    for sizes in product(*options):
        used = dict(zip(stated, sizes, strict=True))
        changed = {name: size for name, size in used.items() if size.value != stated[name]}
        if not changed:
            continue
        words = " and ".join(f"the {name} penalty {size.words}" for name, size in changed.items())
        name = (
            "penalty-scaled" if any(size.value for size in changed.values()) else "penalty-ignored"
        )
        found = cause(name, f"The answer is right for {words}.")
        fitted = sum(size.fitted for size in sizes)
        values = {name: size.value for name, size in used.items()}
        other = replace(model, ridge=values.get("ridge", 0.0), lasso=values.get("lasso", 0.0))
        if fitted and 0 < abs(other.lasso - model.lasso) / (2 * model.weights.sum()) < 1e-6:
            found = cause(
                "absolute-tolerance",
                "The answer is right for a lasso penalty that differs by less than 1e-6 a row, "
                "which is much only because the data are small.",
            )
        # Any solver that centres gets the intercept that goes with its slopes.
        yield from case.suppose(found, other, fitted=fitted + model.intercept)


def _sizes(case: Case, stated: float, estimate: float) -> list[_Size]:
    """The values that the penalty may have had, those with a name first."""
    n, total = case.problem.rows, case.model.weights.sum()
    factors = {"2": 2.0, "n": n, "2n": 2 * n}
    if case.problem.weighted:
        factors |= {"Σw": total, "2Σw": 2 * total, "Σw/n": total / n}
    named = [
        _Size(stated, "as stated"),
        *(_Size(stated * factor, f"multiplied by {name}") for name, factor in factors.items()),
        _Size(stated / 2, "multiplied by ½"),
        *(_Size(stated / f, f"divided by {name}") for name, f in factors.items() if name != "2"),
        _Size(stated * stated, "squared, λ²"),
        _Size(np.sqrt(stated), "replaced by its root, √λ"),
    ]
    sizes = [size for size in named if abs(estimate - size.value) <= _SNAP * size.value]
    if abs(estimate) <= _SNAP * stated:
        # So small a penalty is estimated poorly, and may be too small to tell from none.
        slight = [size for size in named if size.value <= _SNAP * stated and size not in sizes]
        sizes = [_Size(0.0, "left out"), *sizes, *slight]
    if 0 < estimate < np.inf:
        if not sizes and (factor := _round(estimate / stated)):
            sizes.append(_Size(stated * factor, f"multiplied by {factor:g}"))
        sizes.append(_Size(estimate, f"multiplied by {estimate / stated:.9g}", fitted=1))
    return sizes


def _round(value: float) -> float | None:
    """The number of one digit that lies next to the value, if there is one."""
    rounded = float(f"{value:.0e}")
    return rounded if abs(rounded - value) <= _SNAP * rounded else None


def _swapped(case: Case) -> Iterator[Guess]:
    model = case.model
    if model.ridge and model.lasso:
        found = cause("penalties-swapped", "The answer is right with the two penalties exchanged.")
        yield from case.suppose(found, replace(model, ridge=model.lasso, lasso=model.ridge))


def _standardised(case: Case) -> Iterator[Guess]:
    model = case.model
    spreads = model.deviations()
    found = cause("penalty-standardised", "The penalty was applied to standardised columns.")
    other = replace(model, design=model.design / spreads)
    yield from case.suppose(
        found, other, given=case.answer * spreads, restore=lambda z: z / spreads
    )


def hidden_ridge(case: Case) -> Iterator[Guess]:
    if case.solves_normal_equations:
        return
    model, terms = case.model, _terms(case)
    known = model.ridge * terms["ridge"] + model.lasso * terms["lasso"]
    shapes: list[tuple[str, Array | None]] = [("", None)]
    if model.smooth and model.columns <= LARGEST_SQUARE:
        if model.intercept:
            shapes.append((", on the intercept too", np.ones(model.columns)))
        shapes.append((" times the diagonal of XᵀX", model.scales**2))
    for words, shape in shapes:
        term = terms["ridge"] if shape is None else shape * case.answer
        (estimate,) = _estimate(case, known, [term])
        if not 0 < estimate < np.inf:
            continue
        for size, fitted in ((_round(estimate), 0), (estimate, 1)):
            # Beside a stated ridge, only a round size tells a sum from a product.
            if size is None or (fitted and model.ridge):
                continue
            found = cause("hidden-ridge", f"The answer has an extra ridge of {size:.3g}{words}.")
            if shape is None:
                other = replace(model, ridge=model.ridge + size)
            else:
                other = model.stacked(size * shape)
            yield from case.suppose(found, other, fitted=fitted + model.intercept)
