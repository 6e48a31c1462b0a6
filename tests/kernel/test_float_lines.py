"""The lines of a lasso stretch in floats, against the same lines in Fractions."""

import hostile
import numpy as np
import pytest
from oracle import fractions, solutions

import lsqverify as lv
from lsqverify.exact.enclosures import Undecided
from lsqverify.exact.numbers import fraction
from lsqverify.kernel.stretches import Columns
from lsqverify.problem.objective import objective_of
from lsqverify.references import path


def nearly_parallel(rng, rows, columns):
    X, y = hostile.gaussian(rng, rows, columns)
    return X[:, :1] + X * 10.0 ** rng.uniform(-7, -3), y


@pytest.mark.parametrize(
    "family",
    [hostile.gaussian, nearly_parallel, hostile.extreme_units, hostile.graded_rows],
    ids=hostile.name_of,
)
def test_the_radii_hold_the_true_lines(family):
    decided = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, y = family(rng, 9, 5)
        columns, signs = Columns(objective_of(lv.Problem(X, y))), np.zeros(5, int)
        norms = np.array(list(map(fraction, columns.norms)))
        design = fractions(X) / norms
        gram, b = design.T.dot(design), design.T.dot(fractions(y))
        for j in [*rng.permutation(5)[:4], 0, 1]:  # four enter, and then two enter or leave
            signs[j] = 0 if signs[j] else rng.choice([-1, 1])
            moving = signs != 0
            try:
                lines = columns.in_floats.enclose(signs, moving)
            except Undecided:
                continue
            rhs = np.column_stack([b / abs(b).max(), signs.astype(object) / norms * norms.min()])
            solved = solutions(gram[np.ix_(moving, moving)], rhs[moving])[0]
            truth = gram[:, moving].dot(solved) - rhs
            truth[moving] = solved
            assert (abs(fractions(lines[:2]) - truth.T) <= fractions(lines[2:4])).all()
            decided += 1
    assert decided >= 4


def test_events_too_close_for_floats_are_told_apart():
    y = np.arange(14, dtype=object) * 10**20 + 10**20
    y[5] = y[6] + 1
    problem = lv.Problem(np.eye(14), y)
    points = list(path._enclosed_breakpoints(problem))
    assert [point.lasso for point in points] == [*sorted(2 * y, reverse=True), 0]
