"""`check` on the sparse route gives the verdicts of the dense one, from estimated bounds."""

import json

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.sparse.linalg import lsmr, lsqr
from sparse_support import anchored, as_if_large, differences, panel  # noqa: F401

import lsqverify as lv
from lsqverify.cli.main import main

large = pytest.mark.usefixtures("as_if_large")
CONVERGED = {"atol": 0, "btol": 0, "conlim": 0}


def designs():
    rng = np.random.default_rng(0)
    units = sparse.diags_array(10.0 ** rng.integers(-3, 4, 36))
    effects = panel(rng, 90, 15, 4)
    timestamps = sparse.hstack([effects, 1.7e9 + rng.random((90, 1))])
    return anchored(6), differences(6), anchored(6, (0, 20)) @ units, effects, timestamps


@pytest.mark.parametrize("X", designs(), ids=["anchored", "free", "units", "panel", "timestamps"])
@pytest.mark.parametrize("ridge", [0, 0.5])
def test_the_estimates_agree_with_the_dense_calculation(X, ridge, request):
    rng = np.random.default_rng(1)
    y, w = rng.normal(size=X.shape[0]), rng.uniform(0.5, 2, X.shape[0])
    dense = lv.Problem(X.toarray(), y, weights=w, ridge=ridge)
    truth = lv.reference(dense).to_numpy()
    answers = [truth * (1 + e * rng.normal(size=len(truth))) for e in (0, 1e-15, 1e-7, 0.1, 10)]
    expected = [lv.check(dense, answer) for answer in answers]
    conditions = expected[0].condition_raw, expected[0].condition_scaled
    request.getfixturevalue("as_if_large")
    problem = lv.Problem(X, y, weights=w, ridge=ridge)
    for answer, theirs in zip(answers, expected, strict=True):
        ours = lv.check(problem, answer)
        assert ours.measurement.grade == theirs.measurement.grade
        assert ours.backward_error == pytest.approx(theirs.backward_error, rel=0.15)
        assert ours.correct_digits == pytest.approx(theirs.correct_digits, abs=0.1)
        assert ours.attainable == pytest.approx(theirs.attainable, abs=0.4)
    assert (ours.condition_raw, ours.condition_scaled) == pytest.approx(conditions, rel=0.25)


@pytest.fixture(scope="module")
def grid():
    X = anchored(72, range(0, 72 * 72, 50))
    y = np.random.default_rng(0).normal(size=X.shape[0])
    return X, y, lv.Problem(X, y)


@pytest.mark.parametrize("solver", [lsqr, lsmr])
def test_iterations_pass_when_they_converge_or_keep_their_promise(grid, solver):
    X, y, problem = grid
    assert lv.check(problem, solver(X, y, **CONVERGED)[0]).grade == "backward-stable"
    early = solver(X, y, atol=1e-10, btol=1e-10)[0]
    verdict = lv.check(problem, early)
    assert not verdict and verdict.diagnosis == ("stopped-early",)
    assert solver.__name__.upper() in verdict.causes[0].detail
    assert lv.check(problem, early, promised_digits=2)
    assert not lv.check(problem, early, promised_digits=9)


def test_reports_stay_short(grid, tmp_path, monkeypatch):
    problem = grid[2]
    for module in ("coefficients", "solution"):
        monkeypatch.setattr(f"lsqverify.reporting.{module}.LISTED", 100)
    verdict = lv.check(problem, np.zeros(problem.columns))
    assert not verdict and not verdict.diagnosis and len(str(verdict).splitlines()) < 60
    assert len(json.loads(json.dumps(verdict.to_dict()))["coefficients"]) == problem.columns
    for result in verdict, lv.reference(problem.replace(ridge=1)):
        lv.report(result, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text("utf-8")
        assert "These are estimates" in page and len(page) < 500_000


@large
def test_a_basic_solution_passes_and_a_huge_null_vector_does_not():
    X, y = differences(6), np.random.default_rng(0).normal(size=60)
    basic = np.append(np.linalg.lstsq(X.toarray()[:, :-1], y)[0], 0)
    verdict = lv.check(lv.Problem(X, y), basic)
    assert verdict and verdict.minimum_norm is False and verdict.correct_digits > 14
    assert not lv.check(lv.Problem(X, y), basic + 1e15)


@large
@pytest.mark.parametrize(
    ("cause", "model", "solve"),
    [
        ("penalty-scaled", {"ridge": 0.3}, lambda X, y, w: lsqr(X, y, 0.3, **CONVERGED)),
        ("penalty-ignored", {"ridge": 0.3}, lambda X, y, w: lsqr(X, y, **CONVERGED)),
        ("hidden-ridge", {}, lambda X, y, w: lsqr(X, y, 1e-3, **CONVERGED)),
        ("weights-squared", None, lambda X, y, w: lsqr(X * w[:, None], y * w, **CONVERGED)),
        ("weights-ignored", None, lambda X, y, w: lsqr(X, y, **CONVERGED)),
    ],
)
def test_causes(cause, model, solve):
    rng, X = np.random.default_rng(0), anchored(6, (0, 9, 30))
    y, w = rng.normal(size=63), rng.uniform(1, 4, 63)
    problem = lv.Problem(X, y, **({"weights": w} if model is None else model))
    assert lv.check(problem, solve(X, y, w)[0]).diagnosis == (cause,)
    truth = lv.reference(problem).to_numpy()
    assert not lv.check(problem, truth + 1e-4 * rng.normal(size=36)).diagnosis


@large
def test_coefficients_too_small_to_certify_do_not_stop_a_check(monkeypatch):
    monkeypatch.setattr("lsqverify.kernel.sparse.minimiser._CLOSER_LOOK", 0)
    X = sparse.diags_array([1.0, 2.0**-20], offsets=[0, 1], shape=(59, 60))
    problem = lv.Problem(X, np.eye(59)[0], ridge=0.3)
    with pytest.raises(lv.LimitError, match="must be zero"):
        lv.reference(problem)
    answer = np.linalg.solve(X.T @ X + 0.3 * np.eye(60), X.T @ np.eye(59)[0])
    assert lv.check(problem, answer).grade == "backward-stable"


def test_the_command_line_reaches_the_sparse_route(grid, tmp_path, capsys):
    X, y, problem = grid
    mmwrite(tmp_path / "A.mtx", X)
    np.save(tmp_path / "b.npy", y)
    np.savetxt(tmp_path / "x.txt", lsqr(X, y)[0])
    files = [str(tmp_path / "A.mtx"), "--rhs", str(tmp_path / "b.npy")]
    assert main(["solve", *files, "--json"]) == 0
    values = [
        float(entry["value"]) for entry in json.loads(capsys.readouterr().out)["coefficients"]
    ]
    assert values == lv.reference(problem).to_numpy().tolist()
    assert main(["check", *files, "--coef", str(tmp_path / "x.txt")]) == 1
    assert "stopped-early" in capsys.readouterr().out
