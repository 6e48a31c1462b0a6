"""The derived closed forms against the certified reference."""

import itertools
import json
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import lsqverify as lv
from lsqverify.cli.main import main

RNG = np.random.default_rng(4)
X, Y, W = RNG.normal(size=(12, 4)), RNG.normal(size=12) + 3, RNG.uniform(0.1, 2, 12)
V = np.diag(W) + np.outer(W, W)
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
        ("gls", lv.Problem(X, Y, covariance=V)),
        ("wls", lv.Problem(X, Y, covariance=V)),
        ("tikhonov", lv.Problem(X, Y, tikhonov=X[:2])),
        ("bounded", lv.Problem(X, Y, bounds=(-0.25, 0.5))),
        ("equality-constrained", lv.Problem(X, Y, equalities=(X[:2], [1, 2]))),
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
        ("ols", lv.Problem(X, Y, ridge=1), {}, "another objective"),
        ("ols", lv.Problem(X, Y, weights=W), {}, "another objective"),
        ("ols", lv.Problem(X, Y, nonnegative=True), {}, "other constraints"),
        ("ols", lv.Problem(X, Y, covariance=V), {}, "another objective"),
        ("ols", lv.Problem(X, Y, equalities=([1, 1, 0, 0], 1)), {}, "other constraints"),
        ("ols", lv.Problem(X * 1j, Y), {}, "complex"),
        ("ridge", lv.Problem(X, Y, lasso=1), {}, "another objective"),
        ("ridge", lv.Problem(X, Y, ridge=[1, 2, 1, 1]), {}, "another objective"),
        ("ridge", lv.Problem(X, Y, ridge=1, standardize=True), {}, "another objective"),
        ("ridge", lv.Problem(X, Y, ridge=1, intercept=True), {}, "intercept is not penalised"),
        ("nnls", lv.Problem(X, Y, bounds=(1, None)), {}, "other constraints"),
        ("lambda-max", lv.Problem(X, Y, intercept=True, lasso=1), {}, "not penalised"),
        ("polynomial", lv.Problem.polynomial(X[:, 0], Y, 3), {}, "another objective"),
        ("ols", lv.Problem(X[:, [0, 0]], Y), {}, "XᵀX is invertible"),
        ("ridge", None, {"X": X, "y": Y, "lam": -1}, "λ > 0"),
        ("ridge", None, {"X": X, "y": Y}, "No value for lam"),
        ("rss", lv.Problem(X[:4], Y[:4]), {}, "No value for b"),
        ("ols", None, {"X": X, "y": Y[1:]}, "y is 11 × 1"),
        ("ols", None, {"X": X, "y": Y, "Q": 1}, "no letter Q"),
        ("ols", None, {"X": X, "y": Y * np.nan}, "y"),
        ("ols", None, {"X": [[1, 2], [3]], "y": [1, 2]}, "X"),
        ("ols", lv.Problem(X, Y), {"digits": 0}, "digits"),
        ("wls", None, {"X": X[:2], "y": Y[:2], "W": [[1, 1], [0, 1]]}, "symmetric"),
        ("bounded", None, {"X": 1, "y": 3, "l": 2, "u": 1}, "constraints contradict"),
        ("false-claims", None, {}, "no closed form"),
    ],
)
def test_a_formula_is_not_applied_where_it_does_not_hold(name, problem, values, message):
    with pytest.raises(lv.LsqverifyError, match=message):
        lv.derive(name).evaluate(problem, **values)


PARTS = [
    [{}, {"weights": W}, {"covariance": V}],
    [{}, {"ridge": 0.5}, {"ridge": [0, 1, 2, 3]}],
    [{}, {}, {"lasso": 3}, {"lasso": [4, 0, 1, 9]}],
    [{}, {"tikhonov": X[:2]}, {"tikhonov": X[:3], "prior": [1, 2, 3, 4]}],
    [
        {},
        {},
        {"bounds": (-0.25, 0.5)},
        {"bounds": ([0, -np.inf, 1, -1], [np.inf, 0, 2, np.inf])},
        {"nonnegative": True, "bounds": (None, 1)},
    ],
    [{}, {}, {"equalities": ([[1, 1, 1, 1]], [1])}],
    [{}, {"intercept": True}, {"intercept": True, "standardize": True}],
]


@pytest.mark.parametrize("seed", range(24))
def test_a_general_model_has_a_derivation_that_matches_the_reference(seed):
    rng = np.random.default_rng(seed)
    options = {k: v for choices in PARTS for k, v in choices[rng.integers(len(choices))].items()}
    if "covariance" in options:
        options.pop("standardize", None)
    problem = lv.Problem(X, Y, **options)
    assert_close(lv.derive(problem).evaluate(problem), lv.reference(problem).exact(), 50)


def test_several_outputs_and_complex_data():
    problem = lv.Problem(X, np.column_stack([Y, W]), lasso=2, intercept=True)
    found = lv.derive(problem).evaluate(problem)
    for k, part in enumerate(problem.parts):
        assert_close([row[k] for row in found], lv.reference(part).exact(), 50)
    with pytest.raises(lv.InputError, match="complex"):
        lv.derive(lv.Problem(X, Y * 1j))


@pytest.mark.parametrize(
    ("objective", "options", "same"),
    [
        ("sq(y - X*b)/n + lam*sq(b)", {"ridge": 2}, False),
        ("sq(y - X*b) + 5*sq(b)", {}, False),
        ("sq(y - X*b)/2 + lam*norm1(b)", {"lasso": 3}, False),
        ("sq(y - X*b) + lam*sq(b)", {"lasso": 2}, False),
        ("sq(y - 2*X*b)", {}, False),
        ("sq(y - X*b), b <= 0", {"nonnegative": True}, False),
        ("sq(y - X*b), sum(b) = 2", {"equalities": ([1, 1, 1, 1], 1)}, False),
        ("sq(y - X*b), sum(b) = 2", {"equalities": ([2, 2, 2, 2], 4)}, True),
        ("sq(y - X*b) + 5*sq(b)", {"ridge": 5}, True),
        ("(sq(y - X*b) + alpha*sq(b))/(2*n)", {"ridge": 5}, True),
        ("sq(y - X*b)/2 + 3*norm1(b), 2*b >= 0", {"lasso": 6, "nonnegative": True}, True),
        ("||Ax - b||^2", {"intercept": True}, True),
    ],
)
def test_a_problem_is_accepted_only_if_it_has_the_same_minimisers(objective, options, same):
    derivation, problem = lv.derive(objective=objective), lv.Problem(X, Y, **options)
    if same:
        assert_close(derivation.evaluate(problem), lv.reference(problem).exact(), 50)
    else:
        with pytest.raises(lv.InputError, match="another objective"):
            derivation.evaluate(problem)


def test_conditions_are_solved_where_the_hessian_is_singular():
    median = lv.derive(objective="sum(abs(y[i] - t))").evaluate(y=[9, 1, 4, 30, 2])
    assert median == 4
    sparsest = lv.derive(objective="||x||_1 s.t. Ax = b").evaluate(A=[[1, 2, 4]], b=2)
    assert sparsest == (0, 0, 0.5)
    wide = lv.Problem(X[:3], Y[:3], lasso=0.1)
    assert_close(lv.derive("lasso").evaluate(wide), lv.reference(wide).exact(), 50)


def table_of(tmp_path, capsys, *arguments):
    years = np.arange(1990.0, 2020)
    rows = np.column_stack([years, years**2, np.cos(years)])
    np.savetxt(tmp_path / "a.csv", rows, "%.6f", ",", header="year,a|<b>,y", comments="")
    assert main(["derive", *arguments, "--data", str(tmp_path / "a.csv")]) == 0
    return capsys.readouterr().out, rows


def test_the_table_counts_the_digits_of_each_way(tmp_path, capsys):
    printed, rows = table_of(tmp_path, capsys, "ols", "--json")
    closed, certified, *floats = json.loads(printed)["on_data"]["ways"]
    assert closed["coefficients"] == certified["coefficients"]
    truth = list(map(Fraction, closed["coefficients"]))
    for way in floats:
        errors = [abs(Fraction(c) / t - 1) for c, t in zip(way["coefficients"], truth, strict=True)]
        assert way["correct_digits"] == pytest.approx(-np.log10(float(max(errors))), abs=0.2)
    inverse, qr = (next(way for way in floats if word in way["name"]) for word in ("inverse", "QR"))
    design = np.column_stack([np.ones(30), rows[:, :2]])
    kappa = np.linalg.cond(design / np.linalg.norm(design, axis=0))
    assert [qr["condition"], inverse["condition"]] == pytest.approx([kappa, kappa**2], rel=1e-3)
    assert inverse["correct_digits"] + 3 < qr["correct_digits"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["ridge"],
        ["ridge-dual", "--no-intercept", "--ridge", "3"],
        ["lasso", "--format", "markdown"],
        ["simple-regression", "--features", "year", "--format", "latex"],
        ["--lower", "0,-1", "--upper", "1"],
        ["--lower", "0,-1", "--equalities", "1,1,1"],
        ["--equalities", "1,1,1", "--ridge", "1,2"],
        ["--objective", "||Ax - b||^2"],
    ],
)
def test_a_derivation_on_data_ends_with_its_table(arguments, tmp_path, capsys):
    printed, _ = table_of(tmp_path, capsys, *arguments, "--report", str(tmp_path / "a.html"))
    assert "The certified reference" in printed.partition("On your data")[2]
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "The certified reference" in page and "|<b>" not in page


def test_the_table_needs_the_rows_of_a_long_file_and_has_a_limit(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("lsqverify.files.models.assembly.KEPT_CELLS", 10)
    assert "QR of the rows" in table_of(tmp_path, capsys, "ridge")[0]
    with pytest.raises(lv.LimitError, match="columns is 201"):
        lv.derive("ridge").tried_on(lv.Problem(np.ones((2, 201)), [1, 2], ridge=1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ridge", "--ridge", "2"], "--ridge goes with --data"),
        (["ols", "--ridge", "2", "--data", "a.csv"], "another objective"),
        (["hat-matrix", "--data", "a.csv"], "not a formula for the coefficients"),
        (["ols", "--data", "a.csv", "--report", "a.csv"], "would overwrite an input"),
    ],
)
def test_data_that_do_not_suit_are_refused(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("x,y\n0,1\n1,2\n2,4\n")
    assert main(["derive", *arguments]) == 2
    assert message in capsys.readouterr().err
