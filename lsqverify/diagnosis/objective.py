"""Hypotheses that the solver minimised something else: other weights, intercept, rows or bounds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.case import Case, Guess
from lsqverify.diagnosis.causes import Cause, cause
from lsqverify.diagnosis.model import Array, Mask, Model, norm

_BLOCK_SIZES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 10, 100, 1000)
_NO_INTERCEPT = cause("intercept-missing", "The answer is the fit without an intercept.")
_OWN_INTERCEPT = cause("intercept-added", "The slopes are those of a fit with an intercept.")


def other_weights(case: Case) -> Iterator[Guess]:
    if (rows := case.rows) is None or not case.problem.weighted:
        return
    w, ones = rows.weights, np.ones_like(rows.weights)
    inverse = np.where(w > 0, 1 / w, 0)
    for name, words, weights in (
        ("weights-ignored", "equal weights", ones),
        ("weights-squared", "the weights w²", w**2),
        ("weights-rooted", "the weights √w", np.sqrt(w)),
        ("weights-inverted", "the weights 1/w", inverse),
        ("weights-inverted", "the weights 1/w², as if w held standard deviations", inverse**2),
    ):
        found = cause(name, f"The answer is right for {words}.")
        yield from case.suppose(found, replace(rows, weights=weights))
    for words, other in (
        ("X but not y", replace(rows, y=rows.y * np.sqrt(inverse))),
        ("y but not X", replace(rows, y=rows.target, weights=ones)),
    ):
        found = cause("weights-one-sided", f"The answer comes from weighting {words}.")
        yield from case.suppose(found, other)
    if rows.intercept:
        yield from _unweighted_intercept(case, rows)


def _unweighted_intercept(case: Case, rows: Model) -> Iterator[Guess]:
    plain = replace(rows, weights=np.ones_like(rows.weights))
    for _, centred, restore in plain.frames()[1:]:
        found = cause("intercept-unweighted", "The data were centred on their unweighted means.")
        other = replace(centred, weights=rows.weights)
        yield from case.suppose(found, other, given=case.answer[1:], restore=restore)
    found = cause("intercept-unweighted", "The intercept was added after the rows were weighted.")
    design = np.where(rows.penalised, rows.matrix, 1.0)
    yield from case.suppose(found, replace(plain, design=design, y=rows.target))


def other_intercept(case: Case) -> Iterator[Guess]:
    model, x = case.model, case.answer
    if not model.intercept:
        if case.rows is not None:
            other = _with_intercept(case.rows)
            given = np.append(other.mean(other.y - case.rows.design @ x), x)
            yield from case.suppose(_OWN_INTERCEPT, other, given=given, restore=lambda z: z[1:])
        return
    if model.ridge or not model.smooth:
        treated = "penalised" if model.ridge or model.lasso else "kept non-negative"
        found = cause("intercept-penalised", f"The intercept was {treated} like the slopes.")
        yield from case.suppose(found, replace(model, intercept=False))
    if model.columns == 1:
        return
    slopes, level = model.keeping(model.penalised), model.mean(model.y)
    found = cause("intercept-missing", "The slopes are right, but the intercept is zero.")
    yield Guess(found, np.append(0, case.exact[1:]))
    found = cause(
        "centring-incomplete", "The slopes are right, but the intercept is the mean of y."
    )
    yield Guess(found, np.append(level, case.exact[1:]))
    if x[0] == 0:
        yield from case.suppose(
            _NO_INTERCEPT, slopes, given=x[1:], restore=lambda z: np.append(0, z)
        )
    recovered = model.frames()[1][2]
    found = cause("centring-incomplete", "The answer comes from centring y but not X.")
    for restore in (recovered, lambda z: np.append(level, z)):
        other = replace(slopes, y=model.y - level)
        yield from case.suppose(found, other, given=x[1:], restore=restore)


def _with_intercept(rows: Model) -> Model:
    return replace(rows, design=np.insert(rows.design, 0, 1.0, axis=1), intercept=True)


def intercept_by_length(case: Case) -> Iterator[Cause]:
    """For an answer that has one coefficient too few or too many."""
    model, x = case.model, case.answer
    if model.intercept and len(x) == model.columns - 1 > 0:
        if _solves(case, model.keeping(model.penalised), x):
            yield _NO_INTERCEPT
        elif _solves(case, model, np.append(case.exact[0], x)):
            yield cause("intercept-missing", "The slopes are right, but no intercept came back.")
    one_more = not model.intercept and len(x) == model.columns + 1
    if one_more and case.rows is not None and _solves(case, _with_intercept(case.rows), x):
        yield _OWN_INTERCEPT


def _solves(case: Case, model: Model, x: Array) -> bool:
    tolerance = np.sqrt(case.unit_roundoff)
    if not (x.any() and model.violation(x) <= tolerance):
        return False
    return bool(norm((model.solve() - x) * model.scales) <= tolerance * norm(x * model.scales))


def fewer_rows(case: Case) -> Iterator[Guess]:
    if (rows := case.rows) is None or (n := len(rows.y)) < 2:
        return
    kept = {(1, n): "the first row", (0, n - 1): "the last row"}
    for size in _BLOCK_SIZES:
        if size < n:
            kept.setdefault((0, size), f"the rows after the first {size}")
        if size < n and n % size:
            kept.setdefault((0, n - n % size), "the rows of the last partial block")
    for (start, stop), words in kept.items():
        part = slice(start, stop)
        other = replace(rows, design=rows.design[part], y=rows.y[part], weights=rows.weights[part])
        found = cause("rows-dropped", f"The answer is the fit without {words}.")
        if abs(rows.matrix[-1 if stop < n else 0]).max() < case.least_squarable:
            found = cause("underflow", f"{found.detail} Squares of numbers so small underflow.")
        yield from case.suppose(found, other)


def other_constraints(case: Case) -> Iterator[Guess]:
    model, x = case.model, case.answer
    if model.nonnegative:
        free = replace(model, nonnegative=False).solve()
        yield Guess(cause("constraint-ignored", "The answer is the fit without the bounds."), free)
        found = cause(
            "constraint-clipped", "Negative values of the unbounded fit were set to zero."
        )
        yield Guess(found, np.maximum(free, model.floor))
    support = (x != 0) | ~model.penalised
    if not model.smooth and not support.all():
        found = cause(
            "stuck-at-zero",
            "The nonzero coefficients are optimal among themselves, but one that should have "
            "entered the fit was left at zero.",
        )
        yield from on_support(case, found, support, fitted=int(model.intercept))


def on_support(case: Case, found: Cause, support: Mask, fitted: int = 0) -> Iterator[Guess]:
    """The guess that only these columns were fitted."""

    def padded(values: Array) -> Array:
        answer = np.zeros(len(support))
        answer[support] = values
        return answer

    other = case.model.keeping(support)
    return case.suppose(found, other, given=case.answer[support], restore=padded, fitted=fitted)
