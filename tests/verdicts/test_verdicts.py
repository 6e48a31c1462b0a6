import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import statsmodels.api as sm
from sklearn.linear_model import Lasso

import lsqverify as lv
from lsqverify.kernel import quadratic

FAULTS = sorted((Path(__file__).parents[1] / "faults").glob("*.json"))


def fault_problem(fault):
    X = np.array(fault["X"]).astype(fault["dtype"])
    y = np.array(fault["y"], dtype=np.float32 if X.dtype == np.float32 else float)
    options = {"weights": fault["weights"], "intercept": fault["intercept"]}
    if fault["problem"] == "poly":
        return lv.Problem.polynomial(X, y, fault["degree"], **options)
    if fault["lam"]:
        options[fault["problem"]] = fault["lam"]
    return lv.Problem(X, y, **options)


def conditioned(condition, residual=1e-3, rows=40, columns=5, seed=0, dtype=float):
    rng = np.random.default_rng(seed)
    left = np.linalg.qr(rng.normal(size=(rows, columns + 1)))[0]
    right = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    X = left[:, :-1] * np.geomspace(1, 1 / condition, columns) @ right
    return X.astype(dtype), (X @ rng.uniform(1, 2, columns) + residual * left[:, -1]).astype(dtype)


def householder(X, y):
    q, r = scipy.linalg.qr(X, mode="economic")
    return scipy.linalg.solve_triangular(r, q.T @ y)


@pytest.mark.parametrize("path", FAULTS, ids=lambda path: path.stem)
def test_real_faults_fail_and_their_exact_answers_pass(path):
    fault = json.loads(path.read_text())
    problem = fault_problem(fault)
    verdict = lv.check(problem, fault["solver_answer"])
    assert not verdict
    assert verdict.correct_digits == pytest.approx(fault["correct_digits"], abs=0.1)
    assert str(verdict).startswith("Failed")
    assert not lv.check(problem, [f"{v:.5e}" for v in fault["solver_answer"]])
    assert not lv.check(problem, fault["solver_answer"], promised_digits=2)
    for exact in (fault["exact_answer"], list(map(float, fault["exact_answer"]))):
        assert lv.check(problem, exact).grade == "exact"


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize(("dtype", "condition"), [(np.float64, 1e6), (np.float32, 3e3)])
def test_qr_passes_where_the_normal_equations_fail(dtype, condition):
    X, y = conditioned(condition, residual=0, dtype=dtype)
    stable = lv.check(lv.Problem(X, y), householder(X, y))
    squared = lv.check(lv.Problem(X, y), scipy.linalg.inv(X.T @ X) @ (X.T @ y))
    assert (stable.grade, stable.precision) == ("backward-stable", dtype.__name__)
    assert stable.correct_digits >= stable.attainable_digits - 0.5
    assert (squared.passed, squared.grade) == (False, "normal-equations")
    assert lv.check(lv.Problem(X, y), squared.coef, expect="normal-equations")


def test_precision_can_be_overridden():
    X, y = conditioned(10)
    single = householder(X, y).astype(np.float32)
    assert lv.check(lv.Problem(X, y), single)
    assert not lv.check(lv.Problem(X, y), single, precision="float64")
    assert lv.check(lv.Problem(X, y), single.tolist(), precision="float32")


@pytest.mark.parametrize("condition", [10, 1e7, 1e13])
def test_figures_match_their_formulas_in_mpmath(condition):
    X, y = conditioned(condition, rows=12, columns=3)
    X *= [1e-5, 1, 1e7]
    answer = householder(X, y) * [1 + 1e-7, 1, 1 - 1e-9]
    verdict = lv.check(lv.Problem(X, y), answer)
    with mpmath.workdps(100):
        raw, b = mpmath.matrix(X.tolist()), mpmath.matrix(y.tolist())
        norms = mpmath.diag([mpmath.norm(raw[:, j]) for j in range(3)])
        A, x = raw * norms**-1, norms * mpmath.matrix(answer.tolist())
        best = mpmath.lu_solve(A.T * A, A.T * b)
        r, least, size = b - A * x, mpmath.norm(b - A * best), mpmath.norm(best)
        g, s = A.T * r, mpmath.norm(x) ** 2 + mpmath.norm(b) ** 2 / 3
        shifted = s * A.T * A + mpmath.norm(r) ** 2 * mpmath.eye(3)
        values, raw_values = (mpmath.svd_r(M, compute_uv=False) for M in (A, raw))
        inverse, root3 = 1 / min(values), mpmath.sqrt(3)
        wedin = inverse * (mpmath.norm(b) + root3 * size) + inverse**2 * root3 * least
        expected = {
            "backward_error": mpmath.sqrt((g.T * mpmath.lu_solve(shifted, g))[0] / 3),
            "forward_error": mpmath.norm(x - best) / size,
            "excess_objective": mpmath.norm(r) ** 2 - least**2,
            "condition_scaled": max(values) * inverse,
            "condition_raw": max(raw_values) / min(raw_values),
            "condition_problem": wedin / size,
            "correct_digits": max(0, -mpmath.log10(max(abs(x[j] / best[j] - 1) for j in range(3)))),
        }
    for name, value in expected.items():
        assert getattr(verdict, name) == pytest.approx(float(value), rel=1e-3, abs=0), name


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-500, 2.0**500, 2.0**1000])
def test_the_verdict_does_not_depend_on_units(scale):
    X, y = conditioned(1e4)
    for answer in (householder(X, y), householder(X, y) * (1 + 1e-6)):
        plain = lv.check(lv.Problem(X, y), answer).measurement
        for problem, factor in (
            (lv.Problem(X * scale, y), 1 / scale),
            (lv.Problem(X, y * scale), scale),
        ):
            scaled = lv.check(problem, answer * factor).measurement
            assert (scaled.grade, scaled.score) == (plain.grade, pytest.approx(plain.score))


def test_a_pass_with_no_attainable_digit_is_weak_and_garbage_still_fails():
    X, y = conditioned(1e13, residual=1)
    verdict = lv.check(lv.Problem(X, y), householder(X, y))
    assert verdict.passed
    assert verdict.weak
    assert "weak" in str(verdict)
    for options in ({}, {"promised_digits": 3}):
        assert not lv.check(lv.Problem(X, y), np.zeros(5), **options)


def test_any_minimiser_passes_and_the_least_norm_is_told():
    X, y = conditioned(10)
    X = np.column_stack([X, 2 * X[:, 0], np.zeros(40)])
    basic = lv.check(lv.Problem(X, y), [*householder(X[:, :5], y), 0, 123])
    least = lv.check(lv.Problem(X, y), np.linalg.lstsq(X, y)[0])
    assert (basic.passed, basic.minimum_norm) == (True, False)
    assert (least.passed, least.minimum_norm) == (True, True)
    assert basic.correct_digits > 13
    assert lv.check(lv.Problem(X, y), [f"{v:.5g}" for v in basic.coef])


@pytest.mark.parametrize("ridge", [0, 0.5])
def test_wide_problems(ridge):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(10, 60)), rng.normal(size=10)
    answer = X.T @ np.linalg.solve(X @ X.T + ridge * np.eye(10), y)
    assert lv.check(lv.Problem(X, y, ridge=ridge), answer).correct_digits > 11
    assert lv.check(lv.Problem(X, y, ridge=ridge), answer)
    assert not lv.check(lv.Problem(X, y, ridge=ridge), answer * (1 + 1e-9))


@pytest.mark.parametrize(("ridge", "units"), [(1, 0), (1e-9, 0), (1e4, 0), (1, 4)])
@pytest.mark.parametrize("intercept", [False, True])
def test_wide_ridge_is_judged_alike_without_its_square_matrix(monkeypatch, ridge, units, intercept):
    rng = np.random.default_rng(1)
    X, y = (3 + rng.normal(size=(8, 50))) * np.logspace(-units, units, 50), rng.normal(size=8)

    def verdict():
        problem = lv.Problem(X, y, np.arange(8), ridge=ridge, intercept=intercept)
        answer = lv.reference(problem).to_numpy() * (1 + 1e-9 * np.cos(np.arange(problem.columns)))
        found = lv.check(problem, answer)
        return found.backward_error, found.condition_raw, found.condition_scaled, *found.attainable

    dense = verdict()
    monkeypatch.setattr("lsqverify.references.decompose._DENSE_RIDGE_COLUMNS", 0)
    monkeypatch.setattr("lsqverify.references.decompose.whole_hessian", None)
    assert verdict() == pytest.approx(dense, rel=0.01, abs=0)


def test_zero_y_and_zero_design():
    X, y = conditioned(10)
    assert lv.check(lv.Problem(X, 0 * y), np.zeros(5)).grade == "exact"
    assert not lv.check(lv.Problem(X * 1e-200, 0 * y), np.full(5, 1e-200))
    assert lv.check(lv.Problem(0 * X, y), np.ones(5))


@pytest.mark.parametrize(
    "answer",
    [
        None,
        [1.0],
        [1.0, np.nan],
        [np.inf, 1],
        np.eye(2),
        [1j, 2],
        [[1, 2], [3]],
        object(),
        ["nan", "1"],
    ],
)
def test_a_malformed_answer_is_wrong(answer):
    verdict = lv.check(lv.Problem([[1, 0], [0, 1], [1, 1]], [1, 2, 4]), answer, promised_digits=1)
    assert (verdict.passed, verdict.grade, verdict.correct_digits) == (False, "wrong", 0)
    assert "cannot be graded" in str(verdict)
    assert json.dumps(verdict.to_dict(), allow_nan=False)


def test_huge_garbage_fails():
    X, y = conditioned(10)
    for answer in (np.full(5, 1.7e308), [10**400] * 5):
        assert not lv.check(lv.Problem(X * 1e300, y), answer)


@pytest.mark.parametrize(
    "options", [{"expect": "good"}, {"promised_digits": -1}, {"precision": "float8"}]
)
def test_bad_options(options):
    with pytest.raises(lv.InputError, match=next(iter(options))):
        lv.check(lv.Problem([1, 2], [1, 2]), [1], **options)


def test_typed_values_are_judged_by_their_last_place():
    problem = lv.Problem([[3, 0], [0, 70]], [1, 1])
    verdict = lv.check(problem, ["0.3333", "1.43e-2"])
    assert (verdict.grade, verdict.passed) == ("matches-as-printed", True)
    assert "only 2.4 digits" in verdict.summary()
    assert lv.check(lv.Problem([1], ["0.0849149"]), ["8.492e-02"])
    assert not lv.check(problem, ["0.3334", "1.43e-2"])
    assert not lv.check(problem, ["0.33330", "1.43e-2"])
    assert not lv.check(problem, ["0.3333", "0"])
    assert not lv.check(problem, [0.3333, 1.43e-2])
    assert not lv.check(problem, ["0.3333", "1.43e-2"], promised_digits=6)


@pytest.mark.parametrize("digits", [4, 7, 10, 13, 15, 17])
@pytest.mark.parametrize("condition", [1e2, 1e6, 1e9, 1e12])
def test_printing_a_stable_answer_never_gets_it_accused(condition, digits):
    for seed in range(6):
        X, y = conditioned(condition, residual=10.0 ** (-2 * seed), seed=seed)
        assert lv.check(lv.Problem(X, y), [f"{v:.{digits - 1}e}" for v in householder(X, y)]), seed


def test_a_promise_is_held_to():
    X, y = conditioned(10)
    answer = householder(X, y) * (1 + 3e-7)
    assert not lv.check(lv.Problem(X, y), answer)
    assert lv.check(lv.Problem(X, y), answer, promised_digits=6)
    assert not lv.check(lv.Problem(X, y), answer, promised_digits=7)
    assert lv.check(lv.Problem(X, y), householder(X, y), promised_digits=30)


def fit_lasso(X, y, penalty, tol=1e-14):
    model = Lasso(penalty / (2 * len(y)), tol=tol, max_iter=10**5).fit(X, y)
    return np.append(model.intercept_, model.coef_)


@pytest.mark.parametrize("share", [1e-3, 0.1, 0.9, 1 - 1e-5, 1, 2])
def test_a_converged_lasso_passes(share):
    for seed in range(8):
        X, y = conditioned(3, residual=1, seed=seed)
        penalty = float(lv.lambda_max(lv.Problem(X, y, intercept=True))) * share
        problem = lv.Problem(X, y, lasso=penalty, intercept=True)
        assert lv.check(problem, fit_lasso(X, y, penalty)), seed


def test_lasso_figures_are_exact():
    # (3 − a)² + (1 − b)² + 2|a| + 2|b| is least at (2, 0), where it is 6. At (0, ½) it is 10¼.
    verdict = lv.check(lv.Problem(np.eye(2), [3, 1], lasso=2), [0, 0.5])
    assert (verdict.wrongly_zero, verdict.wrongly_nonzero) == ((0,), (1,))
    assert verdict.excess_objective == 4.25
    assert verdict.kkt_residual == pytest.approx(np.hypot(2, 0.5) / np.hypot(3, 1))
    dual = Fraction(2, 3) * Fraction(19, 2) - Fraction(37, 4) / 9  # the residual over 3
    assert verdict.duality_gap == float(Fraction(41, 4) - dual)


def test_any_lasso_minimiser_passes_and_no_other_point():
    X, y = conditioned(3, residual=1)
    twin = lv.Problem(np.column_stack([X, X[:, 0]]), y, lasso=0.01)
    first, *rest = lv.reference(lv.Problem(X, y, lasso=0.01)).to_numpy()
    for share, passes in ((0, True), (0.3, True), (1, True), (1.001, False), (-0.2, False)):
        answer = [first * share, *rest, first * (1 - share)]
        assert lv.check(twin, answer).passed == passes, share
        assert lv.check(twin, answer, promised_digits=6).passed == passes, share


@pytest.mark.parametrize("size", [0, 1e-30])
def test_a_penalty_paid_for_a_useless_column_fails(size):
    problem = lv.Problem([[1, 0], [0, size]], [3, 1], lasso=2)
    for options in ({}, {"promised_digits": 3}, {"expect": "normal-equations"}):
        assert not lv.check(problem, [2, 1], **options)


def test_sign_constraints():
    X, y = conditioned(10)
    X[:, 1] *= -1
    problem = lv.Problem(X, y, nonnegative=True)
    assert lv.check(problem, scipy.optimize.nnls(X, y)[0])
    assert not lv.check(problem, householder(X, y))
    assert not lv.check(problem, householder(X, y).clip(0))


def test_standard_errors_are_graded():
    X, y = conditioned(1e4)
    problem, fit = lv.Problem(X, y), sm.OLS(y, X).fit(method="qr")
    inverse = np.linalg.inv(np.linalg.qr(X, mode="r"))
    errors = np.sqrt(fit.scale * (inverse**2).sum(axis=1))
    assert lv.check(problem, fit.params, std_errors=errors).std_errors.correct_digits > 10
    assert lv.check(problem, fit.params, std_errors=errors)
    assert lv.check(problem, fit.params, std_errors=[f"{v:.3g}" for v in errors])
    wrong_dof = lv.check(problem, fit.params, std_errors=errors * np.sqrt(35 / 40))
    assert not wrong_dof
    assert "but not the standard errors" in str(wrong_dof)
    assert not lv.check(problem, fit.params, std_errors=errors * np.nan)


def test_a_zero_in_scientific_notation_is_exact():
    problem = lv.Problem([[1, 0], [0, 4e6]], [1, 1])
    assert not lv.check(problem, ["1.000e+00", "0.000e+00"])
    assert lv.check(problem, ["1.000", "0.000"])


def test_typed_values_far_coarser_than_their_columns():
    problem = lv.Problem([[1e300, 3e300]], [-2e-9], intercept=True)
    assert str(lv.check(problem, ["-2.02000e-09", "0.00", "0.00"]))


def test_typed_values_are_not_called_an_exact_answer():
    verdict = lv.check(lv.Problem([[1, 1]], [1]), ["0.333", "0.666"])
    assert verdict.grade == "backward-stable" and "could print" in str(verdict)


def test_text_that_is_no_finite_number():
    problem = lv.Problem([1], [1])
    assert "infinity" in lv.check(problem, ["-Infinity"]).defect
    for value in ("+-nan", Decimal("sNaN"), Decimal("1e9999")):
        with pytest.raises(lv.LsqverifyError):
            lv.check(problem, [value])


def test_a_promise_may_be_any_real_number():
    assert "3.5 promised" in str(
        lv.check(lv.Problem([1], [1]), [1], promised_digits=Fraction(7, 2))
    )


def test_the_least_norm_is_not_claimed_where_it_is_not_known():
    problem = lv.Problem(np.ones((2, 70)), [3, 1], lasso=2)
    verdict = lv.check(problem, lv.reference(problem).to_numpy())
    assert verdict.passed and verdict.minimum_norm is None
    assert "minimum norm" not in str(verdict)


def test_a_failure_with_many_correct_digits_is_explained():
    text = str(lv.check(lv.Problem([[1, 1]], [1], nonnegative=True), [1 + 2**-12, -(2**-12)]))
    assert "'x2' is broken" in text and "is negative" in text and "minimum norm" not in text


def test_a_tiny_error_about_a_zero_minimiser_is_no_weak_pass():
    verdict = lv.check(lv.Problem([1, 2], [1, 1], lasso=7), [1e-20])
    assert verdict.passed and not verdict.weak


@pytest.mark.parametrize("model", [{"lasso": 3}, {"nonnegative": True}])
def test_a_dense_answer_to_a_wide_lasso_needs_no_null_vectors(monkeypatch, model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(8, 60)), rng.normal(size=8)
    problem = lv.Problem(X, y, weights=rng.uniform(1, 2, 8), intercept=True, **model)
    exact, null_space = lv.reference(problem).to_numpy(), quadratic.null_space

    def only_small(matrix):
        assert len(matrix) < 60
        return null_space(matrix)

    monkeypatch.setattr(quadratic, "null_space", only_small)
    assert lv.check(problem, exact + 1e-18)
    assert not lv.check(problem, exact + 1e-9).measurement.meets()
    assert lv.check(problem, exact + 1e-9, promised_digits=4)


def test_a_fitted_model_does_not_drop_a_stated_intercept():
    X, y = conditioned(10)
    for fitted in (Lasso(fit_intercept=False).fit(X, y), sm.OLS(y, X).fit()):
        with pytest.raises(lv.InputError, match="without one"):
            lv.check(lv.Problem(X, y, intercept=True), fitted)


def test_a_result_without_its_data_is_refused():
    X, y = conditioned(10)
    result = sm.OLS(y, X).fit()
    result.remove_data()
    with pytest.raises(lv.InputError, match="params"):
        lv.check(lv.Problem(X, y), result)


def test_bounds_that_overflow_excuse_nothing():
    problem = lv.Problem([[1, 1], [1, 1 + Fraction(1, 10**400)]], [0, 1e-200])
    for promise in (None, 5):
        assert not lv.check(problem, [0, 0], promised_digits=promise)


def test_a_failure_that_the_backward_error_misses_shows_its_evidence():
    problem = lv.Problem([[1.0, 1.0], [2.0, 2.0], [3.0, 3.0]], [1.0, 2.0, 2.0])
    verdict = lv.check(problem, [1e17, -1e17])
    assert not verdict and verdict.backward_error < 1e-15
    assert "Error of the fit" in str(verdict) and "zero singular values left out" in str(verdict)
    assert "Zero singular values" in str(lv.reference(problem).conditioning)


@pytest.mark.parametrize(
    "model",
    [
        {"bounds": ([0.1, -np.inf, 1.6, -1, -1], [1, 1.2, 9, np.inf, 9])},
        {"lasso": [0, 0.1, 0, 0.3, 0.01]},
        {"lasso": [0.2, 0.1, 0.1, 0.3, 0.01], "bounds": (-1, 0.5)},
        {"ridge": [0.3, 0, 1, 0.1, 0]},
    ],
    ids=lambda model: "-".join(model),
)
def test_each_coefficient_is_held_to_its_own_penalty_and_bounds(model):
    X, y = conditioned(3)
    problem = lv.Problem(X, y, intercept=True, **model)
    exact = lv.reference(problem).to_numpy()
    assert lv.check(problem, exact * (1 - 1e-15))
    for step in 1e-9 * np.vstack([np.eye(6), -np.eye(6)]):
        assert not lv.check(problem, exact + step)
    free = lv.check(problem, lv.reference(lv.Problem(X, y, intercept=True)).to_numpy())
    assert str(free).startswith("Failed") and bool(free.out_of_bounds) == ("bounds" in model)
