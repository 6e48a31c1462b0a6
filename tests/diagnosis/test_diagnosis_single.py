"""The diagnosis of one answer: the right cause where there is one, and otherwise none."""

import importlib
import json
import pkgutil
import re
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from zoo import UNLISTED, ZOO, ridged, scaled_svd, with_ones

import lsqverify as lv
from lsqverify import diagnosis
from lsqverify.diagnosis import Cause, diagnose
from lsqverify.grading.measure import measure

ROOT = Path(__file__).resolve().parents[2]
FAULTS = {
    "cutoff_column_scale": "rank-cutoff",
    "cutoff_timestamp": "rank-cutoff",
    "integer_overflow_powers": "overflow",
    "lasso_frozen_zero": "stuck-at-zero",
    "lasso_lars_small_units": "absolute-tolerance",
    "missed_rank_dummy_trap": "missed-rank",
    "normal_equations_float32": "squared-condition",
    "weights_squared_polyfit": "weights-squared",
}
NEED_ROWS = {"integer_overflow_powers", "weights_squared_polyfit"}


def load(path):
    fault = json.loads(path.read_text())
    X = np.array(fault["X"], fault["dtype"])
    y = np.array(fault["y"], "float32" if fault["dtype"] == "float32" else "float64")
    options = {"weights": fault["weights"], "intercept": fault["intercept"]}
    if fault["problem"] == "poly":
        problem = lv.Problem.polynomial(X[:, 0], y, fault["degree"], **options)
    else:
        penalty = {fault["problem"]: fault["lam"]} if fault["lam"] else {}
        problem = lv.Problem(X, y, **options, **penalty)
    return problem, np.array(fault["solver_answer"], y.dtype)


def without_rows(problem):
    return lv.Problem.of(problem.moments, **vars(problem.settings))


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/faults/*.json")), ids=lambda p: p.stem)
def test_each_real_fault_gets_its_cause_and_no_other(path):
    problem, answer = load(path)
    assert lv.check(problem, answer).diagnosis == (FAULTS[path.stem],)
    expected = () if path.stem in NEED_ROWS else (FAULTS[path.stem],)
    assert lv.check(without_rows(problem), answer).diagnosis == expected


def data(rows=70, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) + 1) * rng.uniform(
        1, 3, columns
    )
    y = 3 + X @ np.resize([2, -1, 0.5, 1], columns) + rng.normal(size=rows)
    return X, y, rng.uniform(0.5, 6, rows)


def verdict_on(item, X, y, w):
    model, weighted = item.model, item.model == "wls" or item.options.get("weights")
    weights = [w] if weighted else []
    if model == "polynomial":
        return lv.check(lv.Problem.polynomial(X[:, 0], y, 3), item.solver(X[:, 0], y, 3))
    penalties = {"ridge": {"ridge": 7.0}, "lasso": {"lasso": 7.0}}.get(model, {})
    if model == "elastic-net":
        penalties = {"ridge": 3.0, "lasso": 7.0}
    intercept = item.options.get("intercept", False)
    problem = lv.Problem(
        X, y, *weights, intercept=intercept, nonnegative=model == "nnls", **penalties
    )
    return lv.check(problem, item.solver(X, y, *weights, *penalties.values()))


# One answer from float32_factor looks like noise. Only an audit names it, as test_zoo.py shows.
@pytest.mark.parametrize("name", [name for name in ZOO if name != "float32_factor"])
def test_a_zoo_solver_that_fails_on_ordinary_data_gets_its_cause(name):
    for seed in range(3):
        verdict = verdict_on(ZOO[name], *data(seed=seed))
        unnamed = verdict.passed or ZOO[name].cause == UNLISTED
        assert verdict.diagnosis[:1] == (() if unnamed else (ZOO[name].cause,))


@pytest.mark.parametrize(
    ("used", "words"),
    [
        (lambda lam, w: lam * 70, "multiplied by n"),
        (lambda lam, w: lam * 140, "multiplied by 2n"),
        (lambda lam, w: lam * w.sum(), "multiplied by Σw"),
        (lambda lam, w: lam / 70, "divided by n"),
        (lambda lam, w: lam / 2, "multiplied by 1/2"),
        (lambda lam, w: lam**2, "λ²"),
        (lambda lam, w: lam * 1.2345, "multiplied by 1.2345"),
        (lambda lam, w: 0, "left out"),
    ],
)
@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_the_factor_on_a_penalty_is_named_with_or_without_rows(penalty, used, words):
    X, y, w = data()
    problem = lv.Problem(X, y, w, intercept=True, **{penalty: 0.7})
    answer = lv.reference(problem.replace(**{penalty: used(0.7, w)})).to_numpy()
    verdict = lv.check(problem, answer)
    assert verdict.grade == "wrong"
    assert words in verdict.causes[0].detail
    assert words in lv.check(without_rows(problem), answer).causes[0].detail


@pytest.mark.parametrize("rows", [70, 30_000])
def test_a_hidden_ridge_is_measured(rows):
    X, y, _ = data(rows)
    answer = scaled_svd(*ridged(with_ones(X), y, 3.7e-3, free=1))
    (found,) = lv.check(lv.Problem(X, y, intercept=True), answer).causes
    assert (found.name, found.detail) == (
        "hidden-ridge",
        "The answer has an extra ridge of 0.0037.",
    )


def test_a_cutoff_is_bracketed():
    X, y, _ = data()
    X *= [1, 1e-3, 1e-7, 1e-9]
    (found,) = lv.check(lv.Problem(X, y), np.linalg.lstsq(X, y, rcond=1e-5)[0]).causes
    values = np.linalg.svd(X, compute_uv=False)
    assert (found.cutoff.kept, found.cutoff.dropped) == pytest.approx(values[1:3], rel=1e-6)
    assert f"{values[2] / values[0]:.2g} of the largest" in found.detail


def test_an_answer_that_is_not_finite_is_blamed_on_overflow_only_if_squares_overflow():
    X, y, _ = data()
    answer = np.full(4, np.nan)
    assert lv.check(lv.Problem(X * 1e200, y), answer).diagnosis == ("overflow",)
    assert lv.check(lv.Problem(X, y), answer).diagnosis == ()


def random_problem(rng):
    columns = int(rng.integers(1, 7))
    X, y, w = data(int(rng.choice([3, 8, 30])), columns, rng.integers(2**30))
    X[:, -1] = X[:, 0] + X[:, -1] * 10.0 ** -rng.choice([0, 0, 3, 7, 30])
    X *= 10.0 ** (rng.integers(-2, 3, columns) * rng.choice([0, 2]))
    options = [{}, {"ridge": 2}, {"lasso": 5}, {"ridge": 1, "lasso": 3}, {"nonnegative": True}]
    weights = w if rng.random() < 0.5 else None
    return lv.Problem(X, y, weights, intercept=bool(rng.integers(2)), **rng.choice(options))


SPOILERS = {
    "garbage": lambda x, noise, size: noise / size**0.25,
    "relative noise": lambda x, noise, size: x * (1 + size * noise),
    "absolute noise": lambda x, noise, size: x + size * noise,
    "one coefficient": lambda x, noise, size: x + size * noise * (noise == noise.max()),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_chance_gets_no_diagnosis(kind):
    rng, failures = np.random.default_rng(1), 0
    for _ in range(70):
        problem = random_problem(rng)
        exact, noise = lv.reference(problem).to_numpy(), rng.normal(size=problem.columns)
        verdict = lv.check(problem, SPOILERS[kind](exact, noise, 10 ** rng.uniform(-11, 0)))
        failures += not verdict.passed
        assert verdict.causes == (), problem
    assert failures >= 35


def declared_causes():
    found = pkgutil.walk_packages(diagnosis.__path__, f"{diagnosis.__name__}.")
    values = [v for module in found for v in vars(importlib.import_module(module.name)).values()]
    return {id(v): v.name for v in values if isinstance(v, Cause) and not v.detail}.values()


def test_every_cause_is_declared_once_and_is_in_the_manual():
    manual = (ROOT / "docs" / "causes.md").read_text(encoding="utf-8")
    assert sorted(declared_causes()) == sorted(re.findall(r"^\| `([a-z-]+)` \|", manual, re.M))


def test_descent_with_changing_steps_is_known_by_its_slowest_mode():
    X, y, _ = data()
    X[:, 3] = X[:, 2] + 0.1 * X[:, 3]
    x, steps = np.zeros(4), np.random.default_rng(0).uniform(0.2, 1.5, 3000) / np.trace(X.T @ X)
    for step in steps:
        x += step * X.T @ (y - X @ x)
    assert lv.check(lv.Problem(X, y), x).diagnosis == ("stopped-early",)
    assert lv.check(lv.Problem(X, y), 2 * scaled_svd(X, y) - x).diagnosis == ()


HOSTILE = [0, 0, 1, 1, 2, -3, 0.1, 1e-9, 4e9, 1e200, -1e-200, 1.7e308, 5e-324]


def hostile_model(rng, values, columns):
    model = {"standardize": rng.random() < 0.2, "ridge": abs(rng.choice(values, columns))}
    if rng.random() < 0.5:
        model["bounds"] = (
            -abs(rng.choice(values, columns)),
            rng.choice([np.inf, *abs(values)], columns),
        )
    if rng.random() < 0.5:
        model["tikhonov"] = rng.choice(values, (rng.choice([1, columns]), columns))
        model["prior"] = rng.choice(values, columns)
    return model


@settings(max_examples=150)
@given(st.integers(0, 2**32))
@example(3_848_980_590)  # an infinite condition number
def test_no_answer_to_any_problem_breaks_the_diagnosis(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice(HOSTILE, 4)
    rows, columns = rng.integers(1, 5, 2)
    X, y = rng.choice(values, (rows, columns)), rng.choice(values, rows)
    if rng.random() < 0.1:
        X = np.vectorize(Fraction)(X) * Fraction(10) ** int(rng.choice([-400, 400]))
    options = {name: rng.random() < 0.4 for name in ("intercept", "nonnegative")}
    for name in ("ridge", "lasso"):
        options[name] = rng.choice([0, 0, 0, 1, abs(values[0]), Fraction(10) ** 400])
    if rng.random() < 0.4:
        options["weights"] = np.append(1, abs(rng.choice(values, rows - 1)))
    polynomial = rng.random() < 0.2
    if not polynomial and rng.random() < 0.5:
        options |= hostile_model(rng, values, columns)
        if "weights" not in options and not options["standardize"] and rng.random() < 0.4:
            options["covariance"] = (np.eye(rows) + 0.5) * rng.choice([1, 1e-200, 1e200])
        if rng.random() < 0.3:
            options["equalities"] = rng.choice(values, columns), 0
    if rng.random() < 0.2:
        y = np.column_stack([y, rng.choice(values, rows)])
    if rng.random() < 0.2:
        y = y + 1j * rng.choice(values, y.shape)
        options |= {"lasso": 0, "nonnegative": False, "bounds": None, "standardize": False}
    problem = (
        lv.Problem.polynomial(X, y, 2, **options) if polynomial else lv.Problem(X, y, **options)
    )
    shape = problem.columns + rng.choice([0] * 6 + [-1, 1]), *problem.coef_shape[1:]
    answer = rng.choice([*values, 1.5, 0], shape) + (np.nan if rng.random() < 0.1 else 0)
    if problem.is_complex:
        answer = answer + 1j * rng.choice([*values, 0], shape)
    for form in [problem] if problem.is_generalised else [problem, without_rows(problem)]:
        measurement = measure(form, answer)
        with warnings.catch_warnings(action="error"):
            causes = () if measurement.meets() else diagnose(measurement)
        assert not any(re.search(r"\b(nan|inf)\b", found.detail) for found in causes)


def test_a_row_lost_to_underflow_is_not_blamed_on_a_loop():
    X, y = np.array([[3.0], [-0.2]]), np.array([2.0, -2.0])
    assert lv.check(lv.Problem(X, y), [2 / 3]).diagnosis == ("rows-dropped",)
    assert lv.check(lv.Problem(X * 1e-164, y * 1e-164), [2 / 3]).diagnosis == ("underflow",)


def test_a_column_lost_to_overflow_is_not_blamed_on_a_loop():
    X, y, _ = data()
    answer = np.append(scaled_svd(X[:, :3], y), 0)
    assert lv.check(lv.Problem(X, y), answer).diagnosis == ("column-dropped",)
    assert lv.check(lv.Problem(X * [1, 1, 1, 1e200], y), answer).diagnosis == ("overflow",)


def test_a_condition_number_of_one_is_not_blamed_for_being_squared():
    rng = np.random.default_rng(0)
    problem = lv.Problem(rng.normal(size=(20, 3)), rng.normal(size=20), lasso=1e300)
    verdict = lv.check(problem, [0, 0, 1e-20])
    assert not verdict and "squared-condition" not in verdict.diagnosis
