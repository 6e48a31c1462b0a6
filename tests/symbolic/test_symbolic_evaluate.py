"""The derived closed forms against the certified reference."""

import itertools
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import lsqverify as lv

RNG = np.random.default_rng(4)
X, Y, W = RNG.normal(size=(12, 4)), RNG.normal(size=12) + 3, RNG.uniform(0.1, 2, 12)
PRIOR = "(y - X*b)'*W*(y - X*b) + lam*(b - b0)'*(b - b0)"


def exact(value):
    sign, mantissa, exponent, _ = value._mpf_
    return (-1) ** sign * int(mantissa) * Fraction(2) ** exponent


def assert_close(values, truth, digits):
    for value, true in zip(values, truth, strict=True):
        assert abs(exact(value) - true) <= abs(true) / 10**digits


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("ols", lv.Problem(X, Y, intercept=True)),
        ("wls", lv.Problem(X, Y, weights=W)),
        ("gls", lv.Problem(X, Y, weights=W)),
        ("ridge", lv.Problem(X, Y, ridge=0.3)),
        ("ridge-dual", lv.Problem(X[:3], Y[:3], ridge=0.3)),
        ("pseudoinverse", lv.Problem(X, Y)),
        ("intercept", lv.Problem(X, Y, intercept=True)),
        ("simple-regression", lv.Problem(X[:, :1], Y, intercept=True)),
        ("polynomial", lv.Problem.polynomial(X[:, 0], Y, 2)),
        ("lasso", lv.Problem(X, Y, lasso=9)),
        ("lasso", lv.Problem(X, Y, lasso=1e6)),
        ("elastic-net", lv.Problem(X, Y, lasso=9, ridge=2)),
        ("nnls", lv.Problem(X, Y, nonnegative=True)),
    ],
)
def test_named_forms_match_the_reference(name, problem):
    assert_close(lv.derive(name).evaluate(problem, 60), lv.reference(problem).exact(), 60)


@pytest.mark.parametrize("flags", list(itertools.product([0, 1], repeat=5)))
def test_every_model_has_a_derivation_that_matches_the_reference(flags):
    weighted, ridge, lasso, nonnegative, intercept = flags
    weights = W if weighted else None
    problem = lv.Problem(
        X, Y, weights, None, ridge / 2, 3 * lasso, bool(intercept), bool(nonnegative)
    )
    derivation = lv.derive(problem)
    assert derivation.status == "proved"
    assert_close(derivation.evaluate(problem), lv.reference(problem).exact(), 50)


def test_all_digits_survive_ill_conditioning_and_a_low_global_precision():
    problem = lv.Problem.polynomial(1e6 + np.arange(12.0), Y, 7, ridge=1e-40)
    truth = lv.reference(problem).exact()
    with mpmath.workprec(10):
        values = lv.derive(problem).evaluate(problem, digits=300)
        assert mpmath.mp.prec == 10
    assert all(isinstance(value, mpmath.mpf) for value in values)
    assert_close(values, truth, 300)


def test_weights_on_many_rows_need_no_square_array():
    x = np.arange(6000.0)
    problem = lv.Problem(x[:, None], x % 7, weights=1 + x % 3)
    assert_close(lv.derive("wls").evaluate(problem), lv.reference(problem).exact(), 50)


def test_an_objective_of_ones_own_is_evaluated_by_name():
    derivation, prior = lv.derive(objective=PRIOR), [1.0, -2.0, 0.5, 3.0]
    # The same objective as added rows.
    rows = lv.Problem(np.vstack([X, np.eye(4)]), [*Y, *prior], weights=[*W, *[0.25] * 4])
    truth = lv.reference(rows).exact()
    assert_close(derivation.evaluate(X=X, y=Y, W=np.diag(W), lam="0.25", b0=prior), truth, 50)
    assert_close(derivation.evaluate(lv.Problem(X, Y, W, ridge=0.25), b0=prior), truth, 50)
    assert_close(
        pickle.loads(pickle.dumps(derivation)).evaluate(X=X, y=Y, W=W, lam=0.25, b0=prior),
        truth,
        50,
    )


def test_other_closed_forms():
    problem = lv.Problem(X, Y)
    assert_close(
        [lv.derive("lambda-max").evaluate(problem.replace(lasso=1))], [lv.lambda_max(problem)], 50
    )
    soft = lv.derive("soft-thresholding")
    for z in (-3, -1, 0.5, 1, 2.5):
        assert (
            exact(soft.evaluate(z=z, lam=2))
            == lv.reference(lv.Problem([[1]], [z], lasso=2)).exact()[0]
        )
    hat = np.array(lv.derive("hat-matrix").evaluate(problem), dtype=float)
    np.testing.assert_allclose(hat, X @ np.linalg.pinv(X), atol=1e-13)
    tikhonov = lv.derive("tikhonov").evaluate(problem, lam=1, L=2 * np.eye(4))
    assert_close(tikhonov, lv.reference(lv.Problem(X, Y, ridge=4)).exact(), 50)
    partial = lv.derive("frisch-waugh-lovell").evaluate(X=X[:, :2], Z=X[:, 2:], y=Y)
    assert_close(partial, lv.reference(problem).exact()[:2], 50)
    others = lv.reference(lv.Problem(X[:-1], Y[:-1])).exact()
    missed = Fraction(Y[-1]) - sum(Fraction(x) * c for x, c in zip(X[-1], others, strict=True))
    found = lv.derive("leave-one-out").evaluate(X0=X[:-1], y0=Y[:-1], x=X[-1], t=Y[-1])
    assert_close([found], [missed], 50)


@pytest.mark.parametrize(
    ("name", "problem", "values", "message"),
    [
        ("ols", lv.Problem(X, Y, ridge=1), {}, "no ridge penalty"),
        ("ols", lv.Problem(X, Y, weights=W), {}, "no weights"),
        ("ols", lv.Problem(X, Y, nonnegative=True), {}, "non-negativity"),
        ("ridge", lv.Problem(X, Y, lasso=1), {}, "no lasso penalty"),
        ("ridge", lv.Problem(X, Y, ridge=1, intercept=True), {}, "penalise the intercept"),
        ("lambda-max", lv.Problem(X, Y, intercept=True), {}, "penalise the intercept"),
        ("polynomial", lv.Problem.polynomial(X[:, 0], Y, 3), {}, "degree 2"),
        ("ols", lv.Problem(X[:, [0, 0]], Y), {}, "XᵀX is invertible"),
        ("ridge", None, {"X": X, "y": Y, "lam": -1}, "λ > 0"),
        ("ridge", None, {"X": X, "y": Y}, "No value for lam"),
        ("ols", None, {"X": X, "y": Y[1:]}, "y is 11 × 1"),
        ("ols", None, {"X": X, "y": Y, "Q": 1}, "no letter Q"),
        ("ols", None, {"X": X, "y": Y * np.nan}, "y"),
        ("ols", None, {"X": [[1, 2], [3]], "y": [1, 2]}, "X"),
        ("ols", lv.Problem(X, Y), {"digits": 0}, "digits"),
        ("wls", None, {"X": X[:2], "y": Y[:2], "W": [[1, 1], [0, 1]]}, "symmetric"),
        ("lasso", None, {"X": 1, "y": 3, "lam": 2, "S": 1, "s": -1}, "sᵀb̂ = ‖b̂‖₁"),
        ("false-claims", None, {}, "no closed form"),
    ],
)
def test_a_formula_is_not_applied_where_it_does_not_hold(name, problem, values, message):
    with pytest.raises(lv.LsqverifyError, match=message):
        lv.derive(name).evaluate(problem, **values)
