"""Hypotheses about rank: a real direction was cut off, or a dependence went unseen."""

from collections.abc import Iterator

import numpy as np

from lsqverify.diagnosis.arithmetic import OVERFLOW
from lsqverify.diagnosis.causes import Cause, Cutoff, loss, mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import norm, norms, svd
from lsqverify.diagnosis.outcomes import OFTEN, RARELY, Outcomes, Pattern
from lsqverify.diagnosis.tolerance import ABSOLUTE_TOLERANCE, LOOSEST_TOLERANCE
from lsqverify.grading.measurement import Measurement

CUTOFF = mix_up(
    "rank-cutoff",
    "Centre the columns and scale them to a like norm before solving, and keep the cut-off "
    "(rcond, cond, tol) near the machine epsilon.",
)
COLUMN_DROPPED = mix_up(
    "column-dropped", "Check the bounds of the loop over columns, and any test for dependence."
)
MISSED_RANK = loss(
    "missed-rank", "Use the SVD or pivoted QR with a cut-off, or remove the redundant columns."
)
WIDE_SHAPES = loss(
    "wide-shapes", "Solve or refuse such problems, or leave them out of the audit with wide=False."
)

_HIGHEST_CUTOFF = 1e-3  # No usual relative cut-off is higher.
_UNSEEN = 1e-16  # Of the largest singular value: below this, the SVD gives only rounding.
_VISIBLE = 100  # In units of u, beside the largest column: what its rounding does not hide.
_BLOWN_UP = 1e3  # No basic solution is so much larger than the shortest one.
_ZERO_PIVOTS = 0.25, 2  # The share of dependent problems, and the count, that is past chance.


def truncations(failure: FailedAnswer) -> Iterator[Guess]:
    """Within bounds, the cut is made among the coefficients that are not at one."""
    whole = failure.floats
    if whole.lasso.any() or whole.equalities.size or (whole.ridge.any() and not failure.narrow):
        return
    floats, fill_in = whole.holding(~failure.loose, failure.answer)
    for frame, restore in floats.frames():
        stacked, label = frame.stacked(), "" if frame is floats else "centred "
        rank = min(stacked.matrix.shape)
        if whole.smooth and not whole.penalised:
            rank = failure.measurement.rank - (floats.columns - frame.columns)
        if rank < 2:
            continue
        for words, scales in ((label, np.ones(frame.columns)), (f"{label}scaled ", stacked.scales)):
            U, s, Vt = svd(stacked.matrix / scales)
            terms = (U.T @ stacked.target / s)[: rank - 1, None] * Vt[: rank - 1]
            answers = fill_in(restore(np.cumsum(terms, axis=0) / scales))
            last = failure.closest(answers)
            yield Guess(_cut(words, Cutoff(s[last + 1], s[last], s[0])), answers[last])


def _cut(words: str, cutoff: Cutoff) -> Cause:
    low, high = cutoff.dropped / cutoff.largest, cutoff.kept / cutoff.largest
    if low > _HIGHEST_CUTOFF and cutoff.dropped < LOOSEST_TOLERANCE:
        detail = (
            f"A singular value of {cutoff.dropped:.2g} was treated as zero, though it is "
            f"{low:.2g} of the largest."
        )
        return ABSOLUTE_TOLERANCE.saying(detail, cutoff)
    size = f"{low:.2g}" if low > _UNSEEN else f"under {_UNSEEN:g}"
    detail = (
        f"A real direction was dropped from the {words}design. Its singular value is {size} of the "
        f"largest, so the cut-off lies between that and {high:.2g}."
    )
    return CUTOFF.saying(detail, cutoff)


def dropped_columns(failure: FailedAnswer) -> Iterator[Guess]:
    """Pivoted QR, as in R, sets to zero the coefficients of columns that it takes as dependent."""
    floats, support = failure.floats, failure.answer != 0
    if not floats.smooth or support.all() or not failure.narrow:
        return
    matrix = floats.stacked().matrix / floats.scales
    basis, triangle = np.linalg.qr(matrix[:, support])
    remains = norms(matrix - basis @ (basis.T @ matrix))
    worst = int(np.argmax(np.where(support, -1, remains)))
    share = (remains * floats.scales)[~support].max() / floats.scales.max()
    left_out = f"The answer is the fit without {failure.problem.names[worst]}"
    # A part that is lost beside the largest column says nothing about a cut-off on its own norm.
    if remains[worst] < _HIGHEST_CUTOFF and share > _VISIBLE * failure.unit_roundoff:
        detail = f"{left_out}, of which a part of {remains[worst]:.2g} is independent of the rest."
        cutoff = Cutoff(remains[worst], abs(triangle.diagonal()).min(), 1.0, of_columns=True)
        found = CUTOFF.saying(f"{detail} The cut-off is at least that.", cutoff)
    elif share < _HIGHEST_CUTOFF:
        detail = f"{left_out}, whose independent part is {share:.2g} of the largest column."
        found = CUTOFF.saying(f"{detail} The cut-off is at least that.")
    elif floats.scales[worst] > failure.greatest_squarable:
        found = OVERFLOW.saying(f"{left_out}, whose squares overflow.")
    elif support[~floats.slopes].all():
        found = COLUMN_DROPPED.saying(f"{left_out}.")
    else:
        return
    yield from failure.on_support(found, support)


def missed_rank(failure: FailedAnswer) -> Iterator[Cause]:
    floats, x = failure.floats, failure.answer
    if failure.measurement.unique or not floats.smooth:
        return
    size = norm(x * norms(floats.matrix))
    needed = max(norm(failure.directions @ (failure.exact * floats.scales)), norm(floats.target))
    cancels = norm(floats.matrix @ x) <= np.sqrt(failure.unit_roundoff) * size
    if size > _BLOWN_UP * needed and cancels:
        yield MISSED_RANK.saying(
            f"The {floats.columns} columns have rank {failure.measurement.rank}. The coefficients "
            f"are {size / needed:.0e} times too large and cancel, as after dividing by a rounding "
            "error."
        )


def divides_by_zero(outcomes: Outcomes) -> Iterator[Pattern]:
    def fits(m: Measurement) -> bool:
        return _is_dependent(m) and m.answer is not None and not np.isfinite(m.answer).all()

    share, count = _ZERO_PIVOTS
    needed = max(share * len(outcomes.failures(_is_dependent)), count)
    if outcomes.failing_ordinary <= RARELY and len(outcomes.failures(fits)) > needed:
        detail = "The answers that are not finite come from dependent columns."
        yield Pattern(MISSED_RANK.saying(detail), fits)


def lacks_wide_shapes(outcomes: Outcomes) -> Iterator[Pattern]:
    def has_enough_rows(m: Measurement) -> bool:
        return not _is_wide(m)

    others = outcomes.failing(has_enough_rows), outcomes.failing(_is_dependent)
    if outcomes.failing(_is_wide) >= OFTEN and not any(share > RARELY for share in others):
        detail = "The problems that fail have fewer rows than coefficients. The others pass."
        yield Pattern(WIDE_SHAPES.saying(detail), _is_wide, (MISSED_RANK.name,))


def _is_wide(m: Measurement) -> bool:
    return m.problem.rows < m.problem.columns


def _is_dependent(m: Measurement) -> bool:
    return not (m.unique or _is_wide(m))
