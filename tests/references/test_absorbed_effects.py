"""Absorbed effects against the same regression with every indicator written out, in Fractions."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hostile import assert_encloses
from oracle import Oracle, exact, least_norm

import lsqverify as lv
from lsqverify.cli.main import main
from lsqverify.references.inference.entries import Undefined

FORMULA = "y ~ a + b | firm + year"


def frame_of(seed, rows=24):
    rng = np.random.default_rng(seed)
    a, b, y = rng.normal(size=(3, rows)) if seed % 3 else rng.integers(-4, 5, (3, rows))
    firm, year = rng.permutation(rows) % 6, rng.integers(3, size=rows)
    if seed % 4 == 1:  # two sets of firms that share no year
        year += 3 * (firm % 2)
    if seed % 5 == 2:
        a, b, y = 1.7e9 + a, b * 1e-30, y + 1e6 * firm
    w = [np.ones(rows), rng.random(rows), np.minimum(rng.integers(9, size=rows), 3)][seed % 3]
    return pd.DataFrame({"y": y, "a": a, "b": b, "firm": firm, "year": year, "w": w})


def written_out(frame, slopes=("a", "b")):
    dummies = pd.get_dummies(frame[["firm", "year"]].astype(str)).to_numpy(float)
    return Oracle(np.hstack([frame[list(slopes)], dummies]), frame.y.to_numpy(), frame.w.to_numpy())


def assert_holds(certified, truth, power=1):
    assert exact(certified.lower) ** power <= truth <= exact(certified.upper) ** power
    assert exact(certified.radius) * 10**50 <= abs(exact(certified.value))


@pytest.mark.parametrize("seed", range(10))
def test_slopes_and_errors_are_those_of_the_whole_regression(seed, monkeypatch):
    monkeypatch.setattr("lsqverify.references.inference.absorbed._CHUNK", 10)
    frame = frame_of(seed)
    oracle = written_out(frame)
    ref = lv.reference(lv.Problem.from_formula(FORMULA, frame, weights="w" if seed % 3 else None))
    truth, counted = oracle.solve()[0], oracle.weights != 0
    assert_encloses(ref, truth[:2])
    n, k = int(counted.sum()), oracle.rank()
    assert (ref.names, ref.residual_dof, float(ref.effective_dof)) == (("a", "b"), n - k, k)
    residuals = oracle.y - oracle.design.dot(truth)
    rss, mean = (
        oracle.weights.dot(residuals**2),
        oracle.weights.dot(oracle.y) / oracle.weights.sum(),
    )
    assert_holds(ref.r_squared, 1 - rss / oracle.weights.dot((oracle.y - mean) ** 2))
    rows = least_norm(oracle.gram, oracle.weighted, oracle.penalised)[:2]
    scores = rows * residuals

    def clustered(labels):
        groups = np.unique(labels[counted])
        squares = sum(scores[:, labels == group].sum(axis=1) ** 2 for group in groups)
        return squares * Fraction(len(groups) * (n - 1), (len(groups) - 1) * (n - k))

    firm, year = frame.firm.to_numpy(), frame.year.to_numpy()
    two_ways = clustered(firm) + clustered(year) - clustered(10 * firm + year)
    for table, variances in [
        (
            ref.inference(),
            (rows[:, counted] ** 2 / oracle.weights[counted]).sum(axis=1) * rss / (n - k),
        ),
        (ref.inference("HC1"), (scores**2).sum(axis=1) * Fraction(n, n - k)),
        (ref.inference("cluster", groups=firm), clustered(firm)),
        (ref.inference("cluster", groups=(firm, year)), two_ways),
    ]:
        for error, variance in zip(table.std_errors, variances, strict=True):
            if variance < 0:
                assert isinstance(error, Undefined)
            else:
                assert_holds(error, variance, 2)
    nested = ref.inference("cluster", groups=firm, correction="G/(G-1)*(n-1)/(n-k+nested)")
    firms = len(np.unique(firm[counted]))
    assert_holds(nested.std_errors[0], clustered(firm)[0] * Fraction(n - k, n - k + firms - 1), 2)


@pytest.mark.parametrize("bits", [1, 25])
def test_the_scores_enclose_the_variance_when_starved_of_precision(bits):
    ref = lv.reference(lv.Problem.from_formula(FORMULA, frame_of(7), weights="w"))
    estimator = ref.inference("HC0")._estimator
    for rough, true in zip(
        estimator.variances(bits, "none"), estimator.variances(None, "none"), strict=True
    ):
        assert rough.low <= true.low <= true.high <= rough.high and rough.low < rough.high


def test_columns_that_the_effects_determine_are_aliased():
    frame = frame_of(4).assign(size=lambda f: np.sqrt(f.firm + 2), age=lambda f: f.year - f.firm)
    frame["c"] = np.round(frame.a * 64)
    frame["d"] = 3 * frame.c + frame.age
    ref = lv.reference(lv.Problem.from_formula("y ~ b + size + c + d | firm + year", frame, "w"))
    oracle = written_out(frame, ("b", "c"))
    b, c = oracle.solve()[0][:2]
    assert_encloses(ref, [b, 0, c / 10, 3 * c / 10])
    assert (ref.rank, ref.unique, ref.residual_dof) == (2, False, 24 - oracle.rank())
    errors = ref.inference("HC1").std_errors
    assert [isinstance(error, Undefined) for error in errors] == [False, True, True, True]


def test_an_exact_fit_has_exact_zeros():
    frame = frame_of(3).assign(y=lambda f: 3 * f.a + f.firm**2 - f.year)
    ref = lv.reference(lv.Problem.from_formula(FORMULA, frame))
    assert_encloses(ref, [3, 0])
    assert ref.rss.value == ref.inference("cluster", groups=frame.firm).std_errors[0].value == 0


def test_a_zero_slope_beside_noise_is_found_in_fractions():
    frame = pd.DataFrame({"y": [1, 1, 5, 2, 2, 9], "x": [1, -1, 0, 2, -2, 0], "g": list("aaabbb")})
    assert lv.reference(lv.Problem.from_formula("y ~ x | g", frame)).coef == (0,)


def test_the_effects_themselves_and_what_is_refused():
    frame = frame_of(4)
    problem = pickle.loads(pickle.dumps(lv.Problem.from_formula(FORMULA, frame, weights="w")))
    whole = lv.reference(problem.with_effects())
    assert_encloses(whole, written_out(frame).solve()[0])
    assert whole.names[2] == "firm[0]" and lv.check(problem, whole.to_numpy()).grade == "exact"
    ref = lv.reference(problem)
    assert (
        ref.anova().aic() == whole.anova().aic()
        and ref.f_statistic == whole.anova(True).f_statistic
    )
    for refused in (
        lambda: ref.inference("HC3"),
        lambda: ref.residuals,
        lambda: problem.moments,
        lambda: problem.replace(intercept=True),
        lambda: lv.reference(problem.replace(ridge=1, standardize=True)),
        lambda: lv.reference(problem, method="mpmath"),
    ):
        with pytest.raises(lv.LsqverifyError, match=r"[aA]bsorbed"):
            refused()


def demeaned(frame, sweeps):
    table = frame[["a", "b", "y"]]
    for _ in range(sweeps):
        for factor in frame.firm, frame.year:
            table = table - table.groupby(factor).transform("mean")
    return (
        np.linalg.lstsq(table[["a", "b"]] / table[["a", "b"]].std(), table.y)[0]
        / table[["a", "b"]].std().to_numpy()
    )


@pytest.mark.parametrize("seed", [2, 4])
def test_an_answer_may_give_the_slopes_alone(seed):
    """Demeaning loses digits of a column with a large mean, which is no fault of the solver."""
    frame = frame_of(seed)
    frame["y"] += 1e7 * frame.year
    problem = lv.Problem.from_formula(FORMULA, frame)
    assert lv.check(problem, demeaned(frame, 40)).grade == "backward-stable"
    assert not lv.check(problem, demeaned(frame, 1))


def test_the_command_line_keeps_the_rows_of_a_long_file(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("lsqverify.files.models.assembly.KEPT_CELLS", 10)
    frame, data = frame_of(3), str(tmp_path / "panel.csv")
    frame.to_csv(data, index=False)
    truth = written_out(frame).solve()[0]
    assert main(["solve", data, "--formula", FORMULA, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["coefficients"]
    assert [float(entry["value"]) for entry in found] == list(map(float, truth[:2]))
    (tmp_path / "coef.txt").write_text(f"a {float(truth[0]):.6f}\nb {float(truth[1]):.6f}\n")
    arguments = ["--coef", str(tmp_path / "coef.txt"), "--report", str(tmp_path / "page.html")]
    assert main(["check", data, "--formula", FORMULA, *arguments]) == 0
    assert "firm and year absorbed" in capsys.readouterr().out


def test_the_derivation_says_that_the_effects_are_absorbed():
    frame = {"x": [1, 2, 4, 7], "firm": list("aabb"), "y": [1, 3, 2, 5]}
    derivation = lv.derive(lv.Problem.from_formula("y ~ x | firm", frame))
    assert derivation.title == "Least squares with absorbed effects"
    assert "after fitting the absorbed effects" in derivation.summary
