import numpy as np
import pytest
import scipy.linalg
from covariances import COVARIANCES
from hostile import FAMILIES, draw_general
from scipy.linalg import lapack
from scipy.optimize import lsq_linear

import lsqverify as lv

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 4))
Y = X @ [1, -2, 3, 0.5] + RNG.normal(size=40)
SUM_TO_ONE = np.ones((1, 4)), np.ones(1)
LAGS = abs(np.subtract.outer(np.arange(40), np.arange(40)))


def is_green(verdict):
    return verdict.passed and not verdict.weak


def conditioned(rng, rows, columns, decades):
    left, _, right = np.linalg.svd(rng.normal(size=(rows, columns)), full_matrices=False)
    return left * np.logspace(0, -decades, len(right)) @ right


def gglse(A, b, C, d):
    return lapack.get_lapack_funcs("gglse", (A, C))(A, C, b, d)[3]


def whitened_fit(A, b, V):
    factor = np.linalg.cholesky(V)
    white = scipy.linalg.solve_triangular(factor, np.column_stack([A, b]), lower=True)
    return scipy.linalg.lstsq(white[:, :-1], white[:, -1], cond=0, lapack_driver="gelsy")[0]


@pytest.mark.parametrize("dtype, digits", [(np.float64, 16), (np.float32, 7), (np.complex128, 16)])
def test_gglse_is_not_accused_at_any_condition_of_either_matrix(dtype, digits):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        columns = rng.integers(2, 9)
        count = rng.integers(1, columns + 1)
        rows = rng.integers(columns, 30)
        A, C = (conditioned(rng, n, columns, rng.uniform(0, digits)) for n in (rows, count))
        x = rng.normal(size=columns)
        if dtype is np.complex128:
            A, C, x = (each * np.exp(1j * rng.normal(size=columns)) for each in (A, C, x))
        b = rng.choice([0, 1, 1]) * (A @ x + rng.choice([0, 1e-6, 1]) * rng.normal(size=rows))
        A, b, C, d = (each.astype(dtype) for each in (A, b, C, C @ x * rng.choice([0, 1, 1])))
        assert lv.check(lv.Problem(A, b, equalities=(C, d)), gglse(A, b, C, d)), seed


def test_the_condition_of_the_equalities_is_what_costs_the_digits():
    C = np.array([[1, 1, 1, 1], [1, 1, 1, 1 + 2.0**-30]])
    d = C @ [1, -2, 3, 0.5]
    verdict = lv.check(lv.Problem(X, Y, equalities=(C, d)), gglse(X, Y, C, d))
    assert is_green(verdict) and verdict.condition_scaled < 10 < 1e9 < verdict.condition_equalities
    assert 4 < verdict.attainable_digits < verdict.correct_digits < 11
    # Dropping the second row keeps it to nine digits, and is another problem.
    assert not lv.check(verdict.problem, gglse(X, Y, C[:1], d[:1]))


@pytest.mark.parametrize("promise", [None, 4])
def test_a_missed_equality_is_held_to_the_strict_limit(promise):
    problem = lv.Problem(X, Y, equalities=SUM_TO_ONE)
    answer = gglse(X, Y, *SUM_TO_ONE)
    verdict = lv.check(problem, answer + 1e-12, promised_digits=promise)
    assert not verdict and verdict.broken_equalities == (0,)
    assert "equality 1 is missed" in verdict.summary()
    along = lv.check(problem, answer + np.array([1e-6, -1e-6, 0, 0]), promised_digits=promise)
    assert along.passed == bool(promise) and not along.broken_equalities


def test_an_ill_conditioned_design_does_not_excuse_a_missed_equality():
    A = conditioned(RNG, 40, 4, 13)
    weakest, b = np.linalg.svd(A)[2][-1], A @ [1, 2, 3, -5]
    answer = gglse(A, b, *SUM_TO_ONE) + 1e-6 * weakest
    assert lv.check(lv.Problem(A, b), answer)
    assert not lv.check(lv.Problem(A, b, equalities=SUM_TO_ONE), answer)


def test_an_equality_counts_on_a_column_too_small_to_move_the_fit():
    problem = lv.Problem(X * [1, 1, 1, 1e-30], Y, equalities=SUM_TO_ONE)
    answer = lv.reference(problem).to_numpy()
    assert is_green(lv.check(problem, answer))
    assert not is_green(lv.check(problem, answer + np.array([0, 0, 0, 1])))


def test_redundant_rows_and_a_column_that_only_they_fix():
    C, d = np.array([[1.0, 1, 1, 1], [2, 2, 2, 2], [0, 0, 0, 0]]), [1, 2, 0]
    A = X * [1, 1, 1, 0]
    verdict = lv.check(lv.Problem(A, Y, equalities=(C, d)), gglse(A, Y, *SUM_TO_ONE))
    assert is_green(verdict) and verdict.unique and verdict.may_refuse
    assert not lv.check(verdict.problem, verdict.exact * [1, 1, 1, 0])


def test_a_fit_that_the_constraints_force_is_judged_when_y_is_zero():
    problem = lv.Problem(X, np.zeros(40), equalities=SUM_TO_ONE)
    answer = gglse(X, np.zeros(40), *SUM_TO_ONE)
    assert is_green(lv.check(problem, answer))
    assert not lv.check(problem, answer + np.array([1e-9, -1e-9, 0, 0]))


def test_any_minimiser_passes_under_equalities():
    problem = lv.Problem(X[:, [0, 1, 2, 2]], Y, equalities=SUM_TO_ONE)
    answer = lv.reference(problem).to_numpy()
    verdict = lv.check(problem, answer + np.array([0, 0, 2, -2]))
    assert is_green(verdict) and not verdict.unique
    assert not lv.check(problem, answer + np.array([0, 2, 0, -2]))


def test_bvls_passes_and_clipping_does_not():
    free = np.linalg.lstsq(X, Y)[0]
    degenerate = np.array([-np.inf, -1, -np.inf, free[3]]), np.array([free[0], 0, 2.5, np.inf])
    for bounds in ((-1, 1), degenerate):
        problem = lv.Problem(X, Y, bounds=bounds)
        assert is_green(lv.check(problem, lsq_linear(X, Y, bounds, "bvls", tol=1e-15).x))
        assert not lv.check(problem, np.clip(free, *bounds))
        assert lv.check(problem, free).out_of_bounds


def test_a_bound_that_no_float_holds_may_be_rounded_but_not_broken():
    problem = lv.Problem(X, Y, bounds=("-0.1", "0.1"))
    answer = lsq_linear(X, Y, (-0.1, 0.1), "bvls").x
    assert lv.check(problem, answer).grade == "exact"
    assert is_green(lv.check(problem, answer.astype(np.float32)))
    verdict = lv.check(problem, answer * (1 + 1e-9), promised_digits=4)
    assert not verdict and "the bound on" in verdict.summary()


def test_a_solver_that_ignores_one_ingredient_of_a_mixture_fails():
    model = {
        "bounds": (-1, 2),
        "equalities": SUM_TO_ONE,
        "lasso": [1, 0, 5, 9],
        "ridge": [2, 3, 1, 0],
        "tikhonov": np.diff(np.eye(4), axis=0),
        "standardize": True,
    }
    problem = lv.Problem(X, Y, intercept=True, **model)
    assert is_green(lv.check(problem, lv.reference(problem).to_numpy()))
    for name in model:
        other = lv.Problem(X, Y, intercept=True, **{k: v for k, v in model.items() if k != name})
        assert not lv.check(problem, lv.reference(other).to_numpy(), promised_digits=5), name


def test_a_prior_whose_terms_cancel_may_be_rounded():
    L, prior = np.diff(np.eye(4), axis=0) / 3, 1e8 + np.array([0.1, 0.2, 0.4, 0.3])
    answer = np.linalg.lstsq(np.vstack([X, L]), np.append(Y, L @ prior))[0]
    problem = lv.Problem(X, Y, tikhonov=L, prior=prior)
    assert is_green(lv.check(problem, answer))
    assert not lv.check(problem, lv.reference(problem.replace(prior=None)).to_numpy())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_minimiser_passes_as_it_is_rounded_or_printed(family):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        try:
            problem = lv.Problem(
                **draw_general(rng, family, rng.integers(1, 8), rng.integers(1, 5))
            )
            exact = lv.reference(problem).to_numpy()
        except lv.InputError:
            continue  # infeasible
        if np.isfinite(exact).all():
            assert lv.check(problem, exact), seed
            assert lv.check(problem, [f"{value:.6e}" for value in exact]), seed
            wrong = np.where(exact, exact * rng.choice([-1, 3], len(exact)), 0)
            verdict = lv.check(problem, wrong)
            assert not (is_green(verdict) and verdict.fit_error > 0.01) and str(verdict), seed


def test_printing_a_sound_answer_under_equalities_does_not_fail_it():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        A, b, C = conditioned(rng, 12, 5, 7), rng.normal(size=12), rng.normal(size=(2, 5))
        problem, answer = lv.Problem(A, b, equalities=(C, [1, 2])), gglse(A, b, C, [1, 2])
        for digits in (8, 11, 14):
            assert lv.check(problem, [f"{value:.{digits}e}" for value in answer]), (seed, digits)


@pytest.mark.parametrize("nugget", [1e-2, 1e-6, 1e-10, 1e-13])
@pytest.mark.parametrize("smooth", [False, True])
def test_cholesky_whitening_is_allowed_what_it_loses_and_little_more(nugget, smooth):
    V = np.exp(-((LAGS / 6) ** 2)) + nugget * np.eye(40)
    A = np.vander(np.linspace(-1, 1, 40), 3) if smooth else X
    lost = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        deviations = 2.0 ** rng.integers(-30, 30, 40)
        b = A.sum(axis=1) + np.linalg.cholesky(V) @ rng.normal(size=40)
        scaled = A * deviations[:, None], b * deviations, V * np.outer(deviations, deviations)
        verdict = lv.check(lv.Problem(*scaled[:2], covariance=scaled[2]), whitened_fit(*scaled))
        assert verdict.grade == "backward-stable"
        lost.append(verdict.correct_digits - verdict.attainable_digits)
    assert -0.5 < min(lost) < 2


def test_an_ill_conditioned_covariance_does_not_excuse_ignoring_it():
    V = np.exp(-((LAGS / 6) ** 2)) + 1e-10 * np.eye(40)
    problem = lv.Problem(X, Y, covariance=V)
    assert 1e10 < lv.check(problem, whitened_fit(X, Y, V)).condition_covariance < 1e13
    for other in (np.eye(40), V + 1e-9 * np.eye(40), V * 0.999**LAGS):
        assert not lv.check(problem, whitened_fit(X, Y, other))


def test_complex_data_under_a_covariance():
    V, Z, w = 0.999**LAGS, X[:, :2] + 1j * X[:, 2:], Y + 1j * Y[::-1]
    problem = lv.Problem(Z, w, covariance=V)
    assert is_green(lv.check(problem, whitened_fit(Z, w, V)))
    assert not lv.check(problem, whitened_fit(Z, w, V) * (1 + 1e-8))


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_hostile_covariances_never_pass_a_wrong_answer_as_sound(covariance):
    for seed in range(3):
        V = covariance(np.random.default_rng(seed), 14)
        problem = lv.Problem(X[:14], Y[:14], covariance=V, intercept=True, nonnegative=seed == 2)
        exact = lv.reference(problem).to_numpy()
        assert lv.check(problem, exact).grade == "exact"
        assert not is_green(lv.check(problem, 1.1 * exact))


def test_a_wrong_support_fails_though_its_penalty_is_slight_beside_y():
    rng = np.random.default_rng(1)
    A = rng.normal(size=(8, 20)).astype(np.float32)
    b = (30_000 + A[:, 0]).astype(np.float32)
    problem = lv.Problem(A, b, lasso=0.01, intercept=True)
    answer = lv.reference(problem).to_numpy()
    answer += 1000 * scipy.linalg.null_space(problem.design())[:, 0]
    verdict = lv.check(problem, answer)
    assert not verdict and verdict.backward_error < 16 * verdict.unit_roundoff
