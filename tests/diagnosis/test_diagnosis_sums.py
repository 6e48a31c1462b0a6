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


@pytest.mark.parametrize("held_by", [{"nonnegative": True}, {"lasso": 1e-3}])
def test_a_chain_of_sums_is_named_under_bounds_and_a_lasso(held_by):
    problem = lv.Problem(X * np.float32([1, -1]), Y, intercept=True, **held_by)
    answer = (householder(in_one_chain) * [1, 1, -1]).astype(np.float32)
    assert [cause.name for cause in diagnose(measure(problem, answer))] == ["long-sums"]


def test_a_descent_that_stopped_soon_is_not_blamed_on_the_rows():
    design = np.column_stack([np.ones(len(X)), X * [1, -1]])
    gram, pull, x = design.T @ design, design.T @ Y, np.zeros(3)
    for _ in range(30):
        x = np.maximum(x + (pull - gram @ x) / np.trace(gram), [-np.inf, 0, 0])
    problem = lv.Problem(X * np.float32([1, -1]), Y, intercept=True, nonnegative=True)
    assert "long-sums" not in lv.check(problem, x.astype(np.float32)).diagnosis
