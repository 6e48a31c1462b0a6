"""The hypothesis that the rows were added one at a time, until the total swallowed each term."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from lsqverify.diagnosis.causes import Cause, loss
from lsqverify.diagnosis.failure import FailedAnswer
from lsqverify.diagnosis.linear_algebra import norm, norms, svd
from lsqverify.exact.numbers import Floats
from lsqverify.problem.formats import Format

LONG_SUMS = loss(
    "long-sums",
    "Add the rows in blocks or pairwise, as BLAS does, or keep the running sums in a wider type.",
)

BLOCKED_SUMS = 8  # In units of u: the most that pairwise sums leave of the gradient.
_SAME_ORDER = 10  # Variants of QR differ by about this factor in what a long sum costs them.
_COLUMNS_TRIED = 4  # With y. More would cost a pass over the rows for each pair, and say no more.


def long_sums(failure: FailedAnswer) -> Iterator[Cause]:
    """Such a QR errs in every direction alike, where XᵀX errs far more along the flat ones."""
    rows, backward = failure.rows, failure.measurement.backward_error
    if rows is None or not failure.measurement.unique:
        return
    if not rows.smooth:
        backward = max(backward, _backward_error_of_loose(failure))
    least = max(BLOCKED_SUMS * failure.unit_roundoff, backward / _SAME_ORDER)
    if not failure.violation > least:
        return
    moving = np.flatnonzero(failure.loose)[:_COLUMNS_TRIED]  # Not held by a bound or a lasso.
    table = np.column_stack([rows.matrix[:, moving], rows.target])
    pairs = combinations_with_replacement((table / norms(table)).T, 2)
    drift = max(_drift(first * second, failure.format) for first, second in pairs)
    if drift > least:
        yield LONG_SUMS.saying(
            f"Adding these {failure.problem.rows:,} rows one at a time in {failure.format} puts a "
            f"sum off by {drift:.0e} of its size, which is enough to explain the answer's backward "
            f"error of {backward:.0e}."
        )


def _backward_error_of_loose(failure: FailedAnswer) -> float:
    """Karlson and Waldén's estimate, for the coefficients that no bound or lasso holds.

    The measurement of such a problem has only the gradient, which hides the flat directions.
    """
    floats, loose, x = failure.floats, failure.loose, failure.answer
    _, sizes, directions = svd((floats.matrix / floats.scales)[:, loose])
    residual = norm(floats.target - floats.matrix @ x) / norm(x * floats.scales)
    gradient = directions @ floats.kkt_residuals(x)[loose]
    return float(np.sqrt(floats.columns) * norm(gradient / np.hypot(sizes, residual)))


def _drift(terms: Floats, arithmetic: Format) -> float:
    stored = arithmetic.round(terms)
    return float(abs(np.cumsum(stored)[-1] - stored.sum(dtype=np.longdouble)))
