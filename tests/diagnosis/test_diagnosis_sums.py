"""A QR that adds its rows in one chain is told from one that is wrong for another reason."""

import numpy as np
import pytest
from scipy.linalg import solve_triangular

import lsqverify as lv
from lsqverify.diagnosis import diagnose
from lsqverify.grading.measure import measure

RNG = np.random.default_rng(0)
X = (300 + RNG.normal(size=(200_000, 2))).astype(np.float32)
Y = (3 + X @ [2, -1] + RNG.normal(size=len(X))).astype(np.float32)
PROBLEM = lv.Problem(X, Y, intercept=True)


def in_one_chain(a, b):
    return np.cumsum(a * b)[-1]


def pairwise(a, b):
    return np.sum(a * b)


def householder(dot):
    columns = np.vstack([np.ones_like(Y), *X.T, Y])
    for j in range(3):
        mirror = columns[j, j:].copy()
        mirror[0] += np.copysign(np.sqrt(dot(mirror, mirror)), mirror[0])
        mirror /= np.sqrt(dot(mirror, mirror))
        for column in columns[j:, j:]:
            column -= 2 * dot(mirror, column) * mirror
    return solve_triangular(columns[:3, :3].T, columns[3, :3])


def causes_of(answer):
    return [cause.name for cause in diagnose(measure(PROBLEM, np.asarray(answer, np.float32)))]


def test_a_chain_of_sums_is_named_where_pairwise_sums_keep_their_digits():
    assert lv.check(PROBLEM, householder(pairwise)).correct_digits > 4
    assert lv.check(PROBLEM, householder(in_one_chain)).correct_digits < 1
    assert causes_of(householder(in_one_chain)) == ["long-sums"]


def test_the_normal_equations_with_pairwise_sums_are_not_blamed_on_the_rows():
    columns = [np.ones_like(Y), *X.T]
    gram = [[pairwise(a, b) for a in columns] for b in columns]
    answer = np.linalg.solve(gram, [pairwise(a, Y) for a in columns])
    assert causes_of(answer) == ["squared-condition"]


@pytest.mark.parametrize("slopes", [(1, -0.5), (4, -3), (0, 0)])
def test_wrong_slopes_through_the_means_are_not_blamed_on_the_rows(slopes):
    intercept = Y.mean(dtype=float) - X.mean(axis=0, dtype=float) @ slopes
    assert causes_of([intercept, *slopes]) == []
