"""A pass means right: errors that matter are held to strict limits, and are weak if they pass."""

import contextlib
import importlib
import io
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg

import lsqverify as lv
from lsqverify.grading import grades


def outcome(problem, answer, **options):
    verdict = lv.check(problem, answer, **options)
    return "fail" if not verdict.passed else "weak" if verdict.weak else "pass"


def exact(problem):
    return lv.reference(problem).to_numpy()


def qr(design, y):
    q, r = scipy.linalg.qr(design, mode="economic")
    return scipy.linalg.solve_triangular(r, q.T @ y)


def beside_a_mean(mean, rows=20_000, slopes=(0.5, -0.7, 0.04), dtype=np.float32):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(rows, len(slopes))).astype(dtype)
    return X, (mean + X @ slopes + 0.2 * rng.normal(size=rows)).astype(dtype)


def yearly_cubic():
    years = np.arange(1990.0, 2012)
    return lv.Problem.polynomial(years, np.cos(years / 5), 3)


@pytest.mark.parametrize("promise", [None, 3, 6])
@pytest.mark.parametrize("constant", ["intercept", "own column", "indicators"])
def test_slopes_of_zero_fail_beside_a_large_mean(constant, promise):
    X, y = beside_a_mean(1013)
    odd = np.arange(len(y)) % 2
    constants = np.c_[odd, 1 - odd] if constant == "indicators" else np.ones((len(y), 1))
    design = np.c_[constants, X].astype(np.float32)
    problem = lv.Problem(X, y, intercept=True) if constant == "intercept" else lv.Problem(design, y)
    flat = np.r_[[1013] * constants.shape[1], 0, 0, 0].astype(np.float32)
    assert outcome(problem, flat, promised_digits=promise) == "fail"
    assert lv.check(problem, flat).fit_error == pytest.approx(0.974, abs=0.002)
    assert outcome(problem, flat, expect="normal-equations") == "fail"
    assert outcome(problem, qr(design, y), promised_digits=promise) == "pass"


def test_forward_stability_looks_at_the_fit():
    problem = yearly_cubic()
    rounded = [float(f"{value:.5e}") for value in exact(problem)]
    verdict = lv.check(problem, rounded)
    assert not verdict and verdict.correct_digits > 5 and verdict.fit_error > 1
    assert "the fit is off" in verdict.summary()
    assert outcome(problem, rounded, promised_digits=5) == "fail"


def test_one_small_slope_is_held_to_its_own_bound():
    X, y = beside_a_mean(50, slopes=(3, 0.01))
    problem = lv.Problem(X, y, intercept=True)
    verdict = lv.check(problem, (exact(problem) * [1, 1, 1.2]).astype(np.float32))
    assert verdict.fit_error < 0.01 and verdict.score < verdict.limit
    assert not verdict and "The error in 'x2' matters" in str(verdict)


def test_a_coefficient_that_moves_nothing_does_not_count():
    problem = lv.Problem([[1, 0], [0, 1], [0, 0]], [1, 1e-15, 1])
    assert outcome(problem, [1, 3e-15]) == "pass"


def test_rows_of_zero_weight_earn_no_allowance():
    X, y = beside_a_mean(0)
    problem = lv.Problem(X, y, weights=np.arange(len(y)) < 40)
    verdict = lv.check(problem, (exact(problem) * 1.0005).astype(np.float32))
    assert not verdict and verdict.limit == 210


def test_a_broken_sign_constraint_fails_however_well_it_fits():
    X, y = beside_a_mean(1013, slopes=(9, -0.03))
    free = lv.Problem(X, y, intercept=True)
    answer = exact(free).astype(np.float32)
    for options in ({}, {"promised_digits": 1}, {"expect": "normal-equations"}):
        assert outcome(free.replace(nonnegative=True), answer, **options) == "fail"


def test_a_lasso_is_held_to_its_penalty_along_a_null_direction():
    X, y = beside_a_mean(300, slopes=(1,))
    twins = lv.Problem(np.c_[X, X], y, intercept=True, lasso=2000)
    best = exact(twins)
    assert outcome(twins, (best + np.array([0, 0.3, -0.3])).astype(np.float32)) == "pass"
    assert outcome(twins, (best + np.array([0, 0.8, -0.8])).astype(np.float32)) == "fail"
    doubled = twins.replace(X=np.c_[X, 2 * X])
    intercept, _, slope = exact(doubled)
    assert outcome(doubled, np.array([intercept, 2 * slope, 0], np.float32)) == "fail"


def test_a_basic_solution_passes_and_a_huge_null_vector_does_not():
    rng = np.random.default_rng(2)
    opened, lasted = 1.6e9 + rng.integers(0, 10**5, 40), 1.0 * rng.integers(1, 60, 40)
    y = 0.3 * lasted + rng.normal(size=40)
    kept = exact(lv.Problem(np.c_[opened, opened + lasted], y, intercept=True))
    aliased = lv.Problem(np.c_[opened, opened + lasted, 500 * lasted], y, intercept=True)
    assert outcome(aliased, [*kept, 0]) == "pass"
    twins = lv.Problem(np.c_[lasted, lasted], y)
    assert outcome(twins, exact(twins) + np.array([1e9, -1e9])) == "fail"


def test_a_cut_off_at_rounding_level_is_weak_and_no_fault():
    X = np.array([[300_000, 1], [300_004, 1], [300_003, 1]], np.float32)
    y, norms = np.full(3, 7, np.float32), np.linalg.norm(X, axis=0)
    cut = scipy.linalg.lstsq(X / norms, y, cond=32 * np.finfo(np.float32).eps)
    assert cut[2] == 1 and outcome(lv.Problem(X, y), cut[0] / norms) == "weak"


def test_a_constant_y_is_measured_about_zero():
    X, _ = beside_a_mean(0, rows=30, dtype=float)
    problem = lv.Problem(X, np.full(30, 7.3), intercept=True)
    assert outcome(problem, qr(problem.design(), problem.y)) == "pass"


def test_a_weak_pass_names_its_coefficients_and_a_remedy():
    X, y = beside_a_mean(3e6, rows=40)
    problem = lv.Problem(X, y, intercept=True)
    verdict = lv.check(problem, (exact(problem) * [1, 1, 1, 2]).astype(np.float32))
    assert verdict.passed and verdict.weak and verdict.unreliable == ("x3",)
    assert verdict.summary().startswith("Weak pass") and "'x3' cannot be" in verdict.summary()
    assert "float64" in verdict.summary() and "weak" in repr(verdict)
    assert 'class="conclusion warn"' in verdict._repr_html_()


def test_even_a_correctly_rounded_answer_is_weak_if_its_fit_is_off():
    problem = yearly_cubic()
    verdict = lv.check(problem, exact(problem).astype(np.float32))
    assert (verdict.grade, verdict.weak) == ("exact", True)


def test_typed_values_are_weak_where_they_show_too_little():
    problem = lv.Problem([[1, 0], [0, 500], [0, 0]], [2, 1, 1])
    assert lv.check(problem, ["2.00", "0.00"]).unreliable == ("x2",)
    assert outcome(problem, ["2.000", "0.002"]) == "pass"
    assert outcome(problem.replace(y=[2, 0, 1]), ["2.00", "0.00"]) == "pass"
    cubic = yearly_cubic()
    errors = [float(error) for error in lv.reference(cubic).std_errors]
    for digits, as_list, as_table in (
        (5, "weak", "weak"),
        (8, "weak", "pass"),
        (12, "pass", "pass"),
    ):
        typed = [f"{value:.{digits - 1}e}" for value in exact(cubic)]
        assert outcome(cubic, typed) == as_list
        assert outcome(cubic, typed, std_errors=errors) == as_table


def test_a_printed_minimum_norm_answer_is_called_that():
    problem = lv.Problem([[1, 2], [2, 4], [3, 6]], [1, 2, 4])
    assert lv.check(problem, ["0.2429", "0.4857"]).minimum_norm
    assert lv.check(problem, ["1.2143", "0.0000"]).minimum_norm is False


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_verdict_prints_in_any_encoding(encoding):
    problem = lv.Problem([[1, 1], [1, 2], [1, 4]], [1, 2, 2], sigma=[1, 2, 3], names=["β", "重"])
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    verdict = lv.check(problem, [7.7, 0.123])
    assert "β" in str(verdict)
    with contextlib.redirect_stdout(console):
        print(verdict, flush=True)
    assert b"1/sigma^2" in console.buffer.getvalue()


@pytest.fixture
def false_passes(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("false_passes")


def test_the_search_finds_no_false_pass(false_passes):
    totals, worst = false_passes.search(2 * len(false_passes.MODELS), max_rows=2_000)
    assert false_passes.holds(totals["all"]) and totals["all"]["QR has 4 digits"] > 10
    assert 0.009 < worst < 0.0101


def test_the_search_finds_a_lax_rule(false_passes, monkeypatch):
    monkeypatch.setattr(grades, "MATTERS", 10)
    assert not false_passes.holds(false_passes.search(5, max_rows=20_000)[0]["all"])
