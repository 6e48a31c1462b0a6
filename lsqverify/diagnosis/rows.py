"""Hypotheses about which rows were fitted, and how they were counted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsqverify.diagnosis.arithmetic import UNDERFLOW
from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.floats import FloatProblem
from lsqverify.diagnosis.linear_algebra import finite, norms
from lsqverify.exact.numbers import Floats

ROWS_DROPPED = mix_up(
    "rows-dropped", "Check the range of rows, any filter, and the last partial block of a loop."
)
ROWS_ADDED = mix_up(
    "rows-added", "Check the range of rows: leave out totals, empty cells, padding and repeats."
)
DIVISORS = mix_up(
    "mismatched-divisors",
    "Divide the covariance and the variance by the same count. In NumPy, cov divides by n − 1 "
    "and var by n.",
)
PAIRWISE = mix_up(
    "pairwise-missing", "Drop every row that has a gap before taking any mean, variance or sum."
)

_BLOCK_SIZES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 65_536, 10, 100, 1000)


def fewer_rows(failure: FailedAnswer) -> Iterator[Guess]:
    if (rows := failure.rows) is None or (n := len(rows.y)) < 2 or failure.solves_normal_equations:
        return
    kept = {(1, n): "the first row", (0, n - 1): "the last row"}
    for size in _BLOCK_SIZES:
        if size < n:
            kept.setdefault((0, size), f"the rows after the first {size}")
            kept.setdefault((n - size, n), f"the rows before the last {size}")
            kept.setdefault((0, n - n % size), "the rows of the last partial block")
    kept.pop((0, n), None)
    for (start, stop), words in kept.items():
        part = slice(start, stop)
        other = replace(rows, design=rows.design[part], y=rows.y[part], weights=rows.weights[part])
        found = ROWS_DROPPED.saying(f"The answer is the fit without {words}.")
        if abs(rows.weighted_design[-1 if stop < n else 0]).max() < failure.least_squarable:
            found = UNDERFLOW.saying(f"{found.detail} Squares of numbers so small underflow.")
        yield from failure.suppose(found, other)


def one_row_miscounted(failure: FailedAnswer) -> Iterator[Guess]:
    """If a row is left out or counted twice, the gradient is that row's own, or its opposite."""
    if (rows := failure.rows) is None or not rows.smooth or len(rows.y) < 2:
        return
    residuals = rows.weighted_y - rows.weighted_design @ failure.answer
    pulls = rows.weighted_design / rows.scales * residuals[:, None]
    gradient = rows.descent(failure.answer)
    for cause, words, times in ((ROWS_DROPPED, "left out", 0), (ROWS_ADDED, "counted twice", 2)):
        row = np.argmin(finite(norms((gradient + (times - 1) * pulls).T)))
        found = cause.saying(f"The answer is the fit with row {row + 1} {words}.")
        weights = np.where(np.arange(len(rows.y)) == row, times * rows.weights, rows.weights)
        yield from failure.suppose(found, replace(rows, weights=weights), fitted=1)


def _with_rows(rows: FloatProblem, table: Floats, weight: float = 1.0) -> FloatProblem:
    """`table` has the columns of the slopes, and then y."""
    design = np.ones((len(table), rows.columns))
    design[:, rows.slopes] = table[:, :-1]
    return replace(
        rows,
        design=np.vstack([rows.design, design]),
        y=np.append(rows.y, table[:, -1]),
        weights=np.append(rows.weights, np.full(len(table), weight)),
    )


def _table(rows: FloatProblem) -> Floats:
    return np.column_stack([rows.design[:, rows.slopes], rows.y])


def more_rows(failure: FailedAnswer) -> Iterator[Guess]:
    floats, x = failure.floats, failure.answer
    if (rows := failure.rows) is not None:
        found = ROWS_ADDED.saying("The answer is the fit with a row of totals among the data.")
        yield from failure.suppose(found, _with_rows(rows, _table(rows).sum(0, keepdims=True)))
        if failure.incomplete_rows is not None:
            found = ROWS_ADDED.saying("The answer is the fit with each gap read as zero.")
            filled = np.nan_to_num(failure.incomplete_rows)
            yield from failure.suppose(found, _with_rows(rows, filled))
            found = ROWS_ADDED.saying("The answer is the fit with each gap filled with the mean.")
            means = np.nanmean(np.vstack([_table(rows), failure.incomplete_rows]), axis=0)
            filled = np.where(np.isnan(failure.incomplete_rows), means, failure.incomplete_rows)
            yield from failure.suppose(found, _with_rows(rows, filled))
    if floats.intercept:
        # Each row of zeros has the residual −β₀, and all the residuals sum to zero.
        count = np.rint(floats.weights @ (floats.y - floats.design @ x) / x[~floats.slopes].sum())
        if 0 < count < np.inf:
            found = ROWS_ADDED.saying(
                f"The answer is the fit with extra rows of zeros, {count:.0f} of them, as empty "
                "cells or padding make."
            )
            zeros = np.zeros((1, _table(floats).shape[1]))
            yield from failure.suppose(found, _with_rows(floats, zeros, count), fitted=1)


def mismatched_divisors(failure: FailedAnswer) -> Iterator[Guess]:
    floats, n = failure.floats, failure.problem.counted_rows
    if n < 3 or not floats.smooth or floats.penalised:  # With two rows it is a factor of 2.
        return
    frame, restore = floats.frames()[-1]
    for factor, over, under in ((n / (n - 1), "n − 1", "n"), ((n - 1) / n, "n", "n − 1")):
        found = DIVISORS.saying(
            f"The slopes are {factor:.6g} times the right ones, as when a covariance over {over} "
            f"is divided by a variance over {under}."
        )
        yield Guess(found, restore(failure.exact[-frame.columns :] * factor), floats.intercepts)


def pairwise_deletion(failure: FailedAnswer) -> Iterator[Guess]:
    rows, incomplete = failure.rows, failure.incomplete_rows
    if rows is None or incomplete is None or not (rows.intercept and failure.narrow):
        return
    table = np.vstack([_table(rows), incomplete])
    means, present = np.nanmean(table, axis=0), np.where(np.isnan(table), 0.0, 1.0)
    centred = np.nan_to_num(table - means)
    # Entry (j, k) of each is taken over the rows that have both column j and column k.
    counts, sums, products = present.T @ present, centred.T @ present, centred.T @ centred
    about_pair_means = products - sums * sums.T / counts
    squares = (centred**2).T @ present - sums**2 / counts
    candidates = [products]
    for divisors in (counts, counts - 1):
        spreads = np.sqrt((products / divisors).diagonal())
        from_correlations = (
            about_pair_means / np.sqrt(squares * squares.T) * np.outer(spreads, spreads)
        )
        candidates += [about_pair_means / divisors, products / divisors, from_correlations]
    found = PAIRWISE.saying(
        f"The answer comes from means and variances that include the {len(incomplete):,} rows "
        "with a gap, where the covariances cannot."
    )
    for covariance in candidates:
        slopes = np.linalg.solve(finite(covariance[:-1, :-1]), covariance[:-1, -1])
        yield Guess(found, np.append(means[-1] - means[:-1] @ slopes, slopes))
