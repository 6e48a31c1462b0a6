"""Each specimen against the mpmath reference, with bounds worked out here and not by `check`."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from usual_tasks import usual_tasks

import lsqverify as lv
from lsqverify.solvers.specimens import SPECIMENS, specimens_for
from lsqverify.solvers.task import Task
from lsqverify.strategies import problems

U = 2.0**-53
STABLE = ["modified-gram-schmidt", "householder-qr", "svd", "pseudoinverse", "lstsq", "recommended"]
SQUARING = ["inverse", "cholesky", "classical-gram-schmidt"]


def errors(problem, names, model="ols", *parameters):
    """Normwise relative errors, with the truth."""
    truth = lv.reference(problem, digits=30, method="mpmath").to_numpy()
    task = Task(model, problem.weighted, problem.intercept)
    data = [problem.X[:, 0] if model == "polynomial" else problem.X, problem.y]
    data += [problem.weights] * problem.weighted
    answers = {name: SPECIMENS[name].build(task)(*data, *parameters) for name in names}
    size = np.linalg.norm(truth) or 1
    return {name: np.linalg.norm(x - truth) / size for name, x in answers.items()}, truth


def test_each_specimen_has_its_known_grade():
    worst = dict.fromkeys(STABLE + SQUARING, 0.0)

    @settings(max_examples=80)
    @given(problems(stress="conditioning", max_condition=3e6, max_rows=12))
    def within_bounds(problem):
        found, truth = errors(problem, worst)
        X, y = problem.X, problem.y
        kappa, fit = np.linalg.cond(X), np.linalg.norm(X, 2) * np.linalg.norm(truth)
        wedin = U * kappa * (2 + (kappa + 1) * np.linalg.norm(y - X @ truth) / fit)
        for name, error in found.items():
            assert error <= 100 * wedin * (kappa if name in SQUARING else 1), name
            worst[name] = max(worst[name], error / wedin)

    within_bounds()
    assert all(worst[name] > 1000 for name in SQUARING), worst


def test_an_unscaled_cut_off_loses_columns_in_small_units():
    worst = dict.fromkeys(STABLE, 0.0)

    @settings(max_examples=40)
    @given(problems(stress="column-units", max_condition=100, max_rows=12))
    def record(problem):
        for name, error in errors(problem, worst)[0].items():
            worst[name] = max(worst[name], error)

    record()
    assert {name for name in worst if worst[name] > 1e-9} == {"svd", "pseudoinverse", "lstsq"}


@pytest.mark.parametrize("model", ["ols", "polynomial", "elastic-net", "lasso", "ridge", "nnls"])
def test_every_form_solves_its_own_objective(model):
    options = {"weights": True, "intercept": True, "max_condition": 30, "max_columns": 4}

    @settings(max_examples=10)
    @given(problems(model, stress="plain", **options))
    def solves(problem):
        ridge, lasso = float(problem.ridge), float(problem.lasso)
        parameters = {
            "ridge": [ridge],
            "lasso": [lasso],
            "elastic-net": [ridge, lasso],
            "polynomial": [problem.degree],
        }.get(model, [])
        found = errors(problem, specimens_for(Task(model)), model, *parameters)[0]
        for name, error in found.items():
            iterative = name in ("coordinate-descent", "proximal-gradient")
            assert error < (1e-2 if iterative else 1e-10), name

    solves()


# test_general_audits.py has the other models.
CLASSIC = ("weights", "polynomial", "ridge", "lasso", "nonnegative")
TASKS = [task for task in usual_tasks() if task.is_within(CLASSIC)]


@pytest.mark.parametrize("task", TASKS, ids=str)
def test_the_recommended_solver_passes(task):
    audit = lv.audit("recommended", seed=TASKS.index(task), examples=70, **asdict(task))
    assert audit.passed and not audit.findings, str(audit)


def test_a_specimen_refuses_a_model_that_it_lacks():
    with pytest.raises(lv.InputError, match="cholesky does not solve lasso"):
        lv.audit("cholesky", "lasso")


def test_a_coefficient_that_close_equalities_pin_is_held_at_its_bound_and_not_clipped():
    X = np.float32(
        [
            [-0.6, -3.0, -0.3, -1.0, -3.0, -3.0],
            [2.0, 0.1, -1.0, 0.2, -5.0, -3.0],
            [-7.0, 0.4, 1.0, -1.0, -3.0, -3.0],
            [-1.0, -4.0, 1.0, -4.0, -0.5, -2.0],
            [0.8, -0.8, 1.0, 2.0, 0.9, -5.0],
            [-3.0, -1.0, 0.8, -3.0, 2.0, -3.0],
            [-2.0, 0.3, 0.08, -0.1, 2.0, 0.5],
            [-5.0, 2.0, 3.0, 5.0, -6.0, 1.0],
        ]
    )
    y = np.float32([0.9, 2.0, -7.0, 2.0, 4.0, -1.0, -0.8, -3.0])
    w = np.float32([3.0, 0.2, 4.0, 5.0, 0.8, 5.0, 4.0, 2.0])
    lam = 20.0
    lower = np.float32([1.0, -0.1, -np.inf, -np.inf, -0.1, 0.2])
    upper = np.float32([2.0, 0.3, np.inf, np.inf, 0.2, 0.4])
    C = np.float32(
        [
            [-2.0, 3.0, 2.0, -3.0, -3.0, 1.0],
            [3.0, -2.0, 0.0, -2.0, 3.0, 2.0],
            [2.0, 0.0, 0.0, -1.0, -1.0, 0.0],
            [0.0, 1.0, 0.0, 2.0, 0.0, 0.0],
            [-2.0, 3.00006, 2.0, -3.0, -3.00003, 1.0],
        ]
    )
    d = np.float32([-2.75, 3.375, 1.75, 1.375, -2.7499962])
    form = {"weights": True, "intercept": True, "nonnegative": True, "precision": "float32"}
    solve = lv.solvers.as_function("recommended", "lasso", bounds=True, equalities=True, **form)
    slopes = solve(X, y, w, lam, lower, upper, C, d)[1:]
    assert abs(C @ slopes - d).max() < 1e-5 and (lower <= slopes).all()
