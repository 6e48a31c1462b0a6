"""λ_max and the path, checked by the KKT conditions in Fractions."""

from fractions import Fraction
from itertools import pairwise

import hostile
import numpy as np
import pytest
from hostile import FAMILIES, draw, draw_small, name_of, problem_of
from oracle import Oracle, fractions

import lsqverify as lv
from lsqverify.references import path as path_module


def assert_is_the_path(arguments):
    problem, oracle = problem_of(arguments), Oracle(**arguments)
    points = lv.lasso_path(problem).breakpoints
    assert points[0].lasso == lv.lambda_max(problem) == oracle.lambda_max()
    assert not any(points[0].coef[problem.intercept :])
    assert (points[0].leaving, points[-1].entering, points[-1].lasso) == ((), (), 0)

    def support(coef):
        return {name for name, c in zip(problem.names, coef, strict=True) if c} - {"intercept"}

    for point in points:
        oracle.lasso = point.lasso
        assert oracle.is_optimal(point.coef)
    for above, below in pairwise(points):
        assert above.lasso > below.lasso
        oracle.lasso = (above.lasso + below.lasso) / 2
        between = (fractions(above.coef) + fractions(below.coef)) / 2
        assert oracle.is_optimal(between)
        assert set(above.entering) == support(between) - support(above.coef)
        assert set(below.leaving) == support(between) - support(below.coef)
    return points


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_hostile_paths(family):
    for seed in range(60 if family in (hostile.small_integers, hostile.dependent) else 6):
        columns = 3 if family is hostile.whole_range else 6
        arguments = draw_small(np.random.default_rng(seed), family, 6, columns, ridges=(0, 0, 1))
        assert_is_the_path(arguments | {"nonnegative": seed % 3 == 0})


@pytest.mark.parametrize("shape", [(20, 14), (6, 26)])
def test_larger_paths(shape):
    arguments = draw(np.random.default_rng(0), hostile.small_integers, *shape, ridges=(0,))
    assert len(assert_is_the_path(arguments)) > 2


def test_lambda_max_is_where_the_last_coefficient_vanishes():
    X, y = hostile.gaussian(np.random.default_rng(0), 8, 3)
    problem = lv.Problem(X, y, intercept=True)
    top = lv.lambda_max(problem)
    assert lv.lambda_max(problem.moments) == top
    for lasso, count in [(2 * top, 0), (top, 0), (top - Fraction(1, 10**200), 1)]:
        assert np.count_nonzero(lv.reference(problem.replace(lasso=lasso)).exact()[1:]) == count


def test_the_diabetes_path_of_efron_and_others(shared_data):
    table = np.loadtxt(shared_data / "tables" / "diabetes.tab.txt", skiprows=1)
    X = table[:, :10] - table[:, :10].mean(axis=0)
    names = [str(j) for j in range(1, 11)]
    problem = lv.Problem(X / np.linalg.norm(X, axis=0), table[:, 10], intercept=True, names=names)
    path = lv.lasso_path(problem)
    changes = [
        sign * int(name)
        for point in path.breakpoints
        for sign, changed in ((-1, point.leaving), (1, point.entering))
        for name in changed
    ]
    assert changes == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert round(float(path.to_dict()["breakpoints"][-1]["l1_norm"]), 2) == 3459.98
    assert "7 leaves" in str(path)


@pytest.mark.parametrize("shape", [(22, 13), (6, 26)])
@pytest.mark.parametrize(
    "model",
    [{}, {"intercept": True, "nonnegative": True}, {"intercept": True, "standardize": True}],
    ids=["plain", "nonnegative", "standardised"],
)
def test_the_path_on_enclosures_is_the_rational_one(shape, model, monkeypatch):
    rng = np.random.default_rng(3)
    X = rng.integers(-99, 99, shape) + rng.integers(-200, 200, (shape[0], 1))
    problem = lv.Problem(X, rng.integers(-99, 99, shape[0]) + X[:, 0] - X[:, 1] // 2, **model)
    rational = path_module.LassoPath(problem, tuple(path_module._exact_breakpoints(problem)))
    monkeypatch.setattr(path_module, "exact_path", None)
    enclosed = lv.lasso_path(problem)
    assert enclosed.to_dict(30) == rational.to_dict(30)
    last = enclosed.breakpoints[-2]
    assert last.coef == lv.reference(problem.replace(lasso=last.lasso)).exact()
    assert enclosed.to_numpy()[1][-2].tolist() == list(map(float, last.coef))
