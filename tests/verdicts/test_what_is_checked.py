"""A verdict lists the figures that it checked, and those that it was given and did not."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from files_support import run

import lsqverify as lv

GENERATOR = np.random.default_rng(3)
X = GENERATOR.normal(size=(25, 2))
y = X @ [2, -1] + 5 + GENERATOR.normal(size=25) * (1 + X[:, 0] ** 2)
PROBLEM, MODEL = lv.Problem(X, y, intercept=True), sm.OLS(y, sm.add_constant(X))
FIT = MODEL.fit()
BOTH = ("coefficients", "standard errors")


def test_an_array_has_nothing_unchecked():
    verdict = lv.check(PROBLEM, FIT.params)
    assert (verdict.checked, verdict.not_checked) == (("coefficients",), ())


def test_a_result_has_all_its_figures_checked():
    verdict = lv.check(PROBLEM, FIT)
    assert verdict and not verdict.not_checked
    assert {*BOTH, "p-values", "confidence intervals", "AIC"} < set(verdict.checked)


@pytest.mark.parametrize("kind", ["HC0", "HC1", "HC2", "HC3"])
def test_robust_errors_are_recognised_and_checked(kind):
    errors = MODEL.fit(cov_type=kind).bse
    for given in (errors, [f"{error:.4f}" for error in errors]):
        verdict = lv.check(PROBLEM, FIT.params, std_errors=given)
        assert verdict and verdict.checked == BOTH and kind in verdict.convention
    assert not lv.check(PROBLEM, FIT.params, std_errors=errors * 1.003)


def test_errors_of_two_kinds_do_not_pass_together():
    mixed = [*FIT.bse[:1], *MODEL.fit(cov_type="HC1").bse[1:]]
    assert lv.check(PROBLEM, FIT.params, std_errors=mixed).std_errors.failing == (0,)


def test_clustered_and_newey_west_errors_can_be_stated():
    groups = np.arange(25) % 6
    clustered = MODEL.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse
    lagged = MODEL.fit(cov_type="HAC", cov_kwds={"maxlags": 2}).bse
    for errors, stated in ((clustered, {"groups": groups}), (lagged, {"lags": 2})):
        assert "groups= or lags=" in str(lv.check(PROBLEM, FIT.params, std_errors=errors))
        verdict = lv.check(PROBLEM, FIT.params, std_errors=errors, **stated)
        assert verdict and verdict.checked == BOTH
        assert not lv.check(PROBLEM, FIT.params, std_errors=FIT.bse, **stated)
    assert not lv.check(PROBLEM, FIT.params, std_errors=FIT.bse, errors="HC1")
    with pytest.raises(lv.InputError, match="needs groups="):
        lv.check(PROBLEM, FIT.params, std_errors=clustered, errors="cluster")


def test_clustered_errors_from_indicator_columns_pass_with_the_effects_absorbed():
    rng, rows = np.random.default_rng(0), np.arange(120)
    frame = pd.DataFrame(rng.normal(size=(120, 3)) + np.array([0, 2020, 0]), columns=list("xzy"))
    frame["firm"], groups = rows % 12, np.column_stack([rows % 12, rows % 8])
    design = np.column_stack([frame.x, frame.z, np.eye(12)[frame.firm]])
    fit = sm.OLS(frame.y.to_numpy(), design).fit(cov_type="cluster", cov_kwds={"groups": groups})
    problem, slopes = lv.Problem.from_formula("y ~ x + z | firm", frame), fit.params[:2]
    assert lv.check(problem, slopes, std_errors=fit.bse[:2], groups=groups).checked == BOTH
    assert lv.check(problem, slopes, std_errors=fit.bse[:2], groups=groups)
    assert not lv.check(problem, slopes, std_errors=fit.bse[:2] * 1.00001, groups=groups)


def test_a_covariance_may_be_known_outright():
    V = 0.7 ** abs(np.subtract.outer(np.arange(25), np.arange(25)))
    fit = sm.GLS(y, MODEL.exog, V).fit(cov_type="fixed scale")
    verdict = lv.check(PROBLEM.replace(covariance=V), fit.params, std_errors=fit.bse)
    assert verdict and "known-sigma" in verdict.convention


def test_a_results_figures_are_listed_where_none_can_be_checked():
    verdict = lv.check(PROBLEM.replace(y=y + 0j), FIT)
    assert verdict.weak and {"standard errors", "p-values", "AIC"} < set(verdict.not_checked)


def test_an_answer_beyond_float64_is_shown():
    assert "1e+400" in str(lv.check(PROBLEM, [10**400, 1, 1]))


def test_moments_cannot_show_that_robust_errors_are_wrong():
    moments, robust = PROBLEM.moments, MODEL.fit(cov_type="HC1").bse
    assert lv.check(moments, FIT.params, std_errors=FIT.bse).checked == BOTH
    verdict = lv.check(moments, FIT.params, std_errors=robust)
    assert verdict.passed and verdict.not_checked == ("standard errors",)
    assert not lv.check(moments, FIT.params, std_errors=robust, errors="classical")


def test_a_stated_convention_that_is_not_supported_is_not_called_wrong():
    options = {"maxlags": 2, "kernel": "uniform"}
    verdict = lv.check(PROBLEM, MODEL.fit(cov_type="HAC", cov_kwds=options))
    assert verdict and "standard errors" in verdict.not_checked and "HAC" in str(verdict)


def test_known_sigma_and_counted_zero_weights_are_checked():
    sigma = np.linspace(1, 2, 25)
    known = sm.WLS(y, MODEL.exog, sigma**-2).fit(cov_type="fixed scale")
    zeros = sm.WLS(y, MODEL.exog, 1.0 * (np.arange(25) > 6)).fit()
    for result, words in ((known, "known-sigma"), (zeros, "zeros")):
        verdict = lv.check(PROBLEM, result)
        assert (
            verdict and set(BOTH) < set(verdict.checked) and words in verdict.std_errors.convention
        )
        assert not lv.check(verdict.problem, result.params, std_errors=result.bse * 1.001)


def test_errors_that_the_model_does_not_define_are_not_checked():
    ridge = PROBLEM.replace(ridge=1)
    verdict = lv.check(ridge, lv.reference(ridge).to_numpy(), std_errors=FIT.bse)
    assert verdict and verdict.not_checked == ("standard errors",)


def rows(layout, errors=FIT.bse):
    columns = zip(("Intercept", "robust", "AIC"), FIT.params, errors, strict=True)
    return "\n".join(layout.format(*row) for row in columns) + "\n"


SAS = "Variable DF Estimate Error\n"
SAS_ROW = "{}  1 {:.4f} {:.4f}"


@pytest.fixture
def printout(tmp_path):
    data = tmp_path / "data.csv"
    pd.DataFrame({"robust": X[:, 0], "AIC": X[:, 1], "y": y}).to_csv(data, index=False)

    def check(text):
        (tmp_path / "fit.txt").write_text(text)
        status, out, err = run("check", data, "--coef", tmp_path / "fit.txt", "--json")
        assert out, err
        return status, json.loads(out)

    return check


@pytest.mark.parametrize(
    ("text", "not_checked"),
    [
        (rows("{}  {:.4f}"), []),
        ("term,estimate,std_error\n" + rows("{},{:.4f},{:.4f}"), []),
        ("term,estimate,vif\n" + rows("{},{:.4f},1.5"), ["other columns"]),
        ("term,estimate,se,vif\n" + rows("{},{:.4f},{:.4f},1.5"), ["vif"]),
        (SAS + rows(SAS_ROW) + "\nDurbin-Watson D   1.362\n", ["Durbin-Watson D"]),
    ],
    ids=range(5),
)
def test_a_printout_lists_what_else_it_holds(printout, text, not_checked):
    status, body = printout(text)
    assert body["not_checked"] == not_checked
    assert status == (3 if "vif" in text else 0)  # a column of the table, unlike Durbin-Watson
    assert "every value" not in body["verdict"]["summary"]


def test_a_whole_summary_lists_its_blocks(printout):
    _, body = printout(str(FIT.summary(xname=["const", "robust", "AIC"])))
    assert {"R-squared", "BIC", "confidence intervals"} < set(body["checked"])
    assert {"Durbin-Watson", "Cond. No."} < set(body["not_checked"])


def test_wrong_errors_fail_unless_the_printout_names_another_kind(printout):
    table = SAS + rows(SAS_ROW, 3 * FIT.bse)
    assert printout(table)[0] == 1
    status, body = printout("Std. err. adjusted for 5 clusters in firm\n" + table)
    assert status == 3 and "standard errors" in body["not_checked"]


def test_a_weak_pass_exits_3(printout):
    status, body = printout(",".join(f"{value:.0f}." for value in FIT.params))
    assert (status, body["passed"], body["weak"]) == (3, True, True)


def test_a_results_weights_do_not_take_the_place_of_a_covariance():
    variances = np.linspace(1, 9, 25)
    result = sm.WLS(y, MODEL.exog, 1 / variances).fit()
    assert lv.check(PROBLEM.replace(covariance=np.diag(variances)), result)
    assert not lv.check(PROBLEM.replace(covariance=np.diag(variances[::-1])), result)


def test_a_p_value_that_underflows_to_zero_is_right():
    fit = sm.OLS(y + 1000 * X[:, 0], MODEL.exog).fit(cov_type="HC3")
    verdict = lv.check(fit)
    assert fit.pvalues[1] == 0 and verdict.passed and not verdict.not_checked


@pytest.mark.parametrize("kind", ["HC1", "cluster"])
def test_robust_errors_that_count_rows_of_zero_weight_are_not_accused(kind):
    options = {"groups": np.arange(25) % 6} if kind == "cluster" else None
    fit = sm.WLS(y, MODEL.exog, np.arange(25) % 5).fit(cov_type=kind, cov_kwds=options)
    verdict = lv.check(fit)
    assert verdict.passed and "standard errors" in verdict.unconfirmed


@pytest.mark.parametrize("use_t", [False, True])
def test_robust_tests_may_count_rows_of_zero_weight(use_t):
    verdict = lv.check(sm.WLS(y, MODEL.exog, np.arange(25) % 5).fit(cov_type="HC0", use_t=use_t))
    assert verdict.passed and not verdict.weak and "p-value of F" in verdict.checked


def test_the_whole_result_of_lstsq_is_named():
    verdict = lv.check(PROBLEM, np.linalg.lstsq(MODEL.exog, y))
    assert not verdict.passed and "[0]" in str(verdict)
