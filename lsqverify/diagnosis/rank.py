"""Hypotheses about rank: a real direction was cut off, or a dependence went unseen."""

from collections.abc import Iterator

import numpy as np

from lsqverify.diagnosis.case import Case, Guess
from lsqverify.diagnosis.causes import Cause, Cutoff, cause
from lsqverify.diagnosis.model import LARGEST_SQUARE, norm, norms, svd
from lsqverify.diagnosis.objective import on_support

_NEGLIGIBLE = 1e-3
"""No usual relative cut-off is higher than this."""


def truncations(case: Case) -> Iterator[Guess]:
    if not case.model.smooth or (case.model.ridge and case.model.columns > LARGEST_SQUARE):
        return
    for label, frame, restore in case.model.frames():
        model = frame.stacked()
        rank = model.columns if frame.ridge else case.measurement.rank - bool(label)
        scalings = [(label, np.ones(model.columns)), (f"{label}scaled ", model.scales)]
        for words, scales in scalings:
            if rank < 2:
                continue
            U, s, Vt = svd(model.matrix / scales)
            terms = (U.T @ model.target / s)[: rank - 1, None] * Vt[: rank - 1]
            answers = restore(np.cumsum(terms, axis=0) / scales)
            last = case.closest(answers)
            yield Guess(_cut(words, Cutoff(s[last + 1], s[last], s[0])), answers[last])


def _cut(words: str, cutoff: Cutoff) -> Cause:
    low, high = cutoff.dropped / cutoff.largest, cutoff.kept / cutoff.largest
    if low > _NEGLIGIBLE and cutoff.dropped < 1e-5:
        detail = (
            f"A singular value of {cutoff.dropped:.2g} was treated as zero, though it is "
            f"{low:.2g} of the largest."
        )
        return cause("absolute-tolerance", detail, cutoff)
    # Below the rounding error of the SVD, the computed value says only that it is that small.
    size = f"{low:.2g}" if low > 1e-16 else "under 1e-16"
    detail = (
        f"A real direction was dropped from the {words}design. Its singular value is {size} of the "
        f"largest, so the cut-off lies between that and {high:.2g}."
    )
    return cause("rank-cutoff", detail, cutoff)


def dropped_columns(case: Case) -> Iterator[Guess]:
    """Pivoted QR, as in R, sets to zero the coefficients of columns that it takes as dependent."""
    model, support = case.model, case.answer != 0
    if not model.smooth or support.all() or model.columns > LARGEST_SQUARE:
        return
    matrix = model.stacked().matrix / model.scales
    basis, triangle = np.linalg.qr(matrix[:, support])
    remains = norms(matrix - basis @ (basis.T @ matrix))
    worst = int(np.argmax(np.where(support, -1, remains)))
    share = (remains * model.scales)[~support].max() / model.scales.max()
    left_out = f"The answer is the fit without {case.problem.names[worst]}"
    # A part that is lost beside the largest column says nothing about a cut-off on its own norm.
    if remains[worst] < _NEGLIGIBLE and share > 100 * case.unit_roundoff:
        detail = f"{left_out}, of which a part of {remains[worst]:.2g} is independent of the rest."
        cutoff = Cutoff(remains[worst], abs(triangle.diagonal()).min(), 1.0, of_columns=True)
        found = cause("rank-cutoff", f"{detail} The cut-off is at least that.", cutoff)
    elif share < _NEGLIGIBLE:
        detail = f"{left_out}, whose independent part is {share:.2g} of the largest column."
        found = cause("rank-cutoff", f"{detail} The cut-off is at least that.")
    elif model.scales[worst] > np.sqrt(np.finfo(case.measurement.precision).max):
        found = cause("overflow", f"{left_out}, whose squares overflow.")
    elif model.intercept and not support[0]:
        return
    else:
        found = cause("column-dropped", f"{left_out}.")
    yield from on_support(case, found, support)


def missed_rank(case: Case) -> Iterator[Cause]:
    model = case.model
    if case.measurement.unique or not model.smooth:
        return
    size = norm(case.answer * norms(model.matrix))
    growth = size / max(norm(case.directions @ (case.exact * model.scales)), norm(model.target))
    if growth > 1e3 and norm(model.matrix @ case.answer) <= np.sqrt(case.unit_roundoff) * size:
        yield cause(
            "missed-rank",
            f"The {model.columns} columns have rank {case.measurement.rank}. The coefficients are "
            f"{growth:.0e} times too large and cancel, as after dividing by a rounding error.",
        )
