"""Whole regression tables. statsmodels computes them, and each test lays them out as a program."""

import hashlib
import random
import runpy
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import statsmodels.formula.api as smf
from files_support import checked, refusal, run, saved, solved
from printed_fits import Printed, draw_frame, print_fits
from statsmodels.iolib.summary2 import summary_col

from lsqverify.errors import LsqverifyError
from lsqverify.files.printouts.sections import read_tables

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
FRAME = draw_frame(3).rename(columns={"income": "household_income"})
FRAME = FRAME[["score", "dose", "age", "household_income", "grade", "site", "firm", "cost", "w"]]
FIT = smf.ols("score ~ dose + age", FRAME).fit()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("tables"), FRAME.to_csv(index=False))


def cells(body, outcome):
    tables = body.get("tables", [body])
    return [c for table in tables for c in table["verdict"]["cells"] if c["outcome"] == outcome]


def wrong(data, text, *options):
    return [cell["name"] for cell in cells(checked(data, "--coef", text, *options), "wrong")]


def assert_all_right(data, text, *options):
    body = checked(data, "--coef", text, *options)
    assert body["passed"] and not body["not_checked"], body["verdict"]["summary"]
    return body


def columns(fit, name):
    low, high = fit.conf_int().loc[name]
    return fit.params[name], fit.bse[name], fit.tvalues[name], fit.pvalues[name], low, high


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_what_r_and_statsmodels_print_passes_and_any_change_fails(tmp_path):
    faults_of = runpy.run_path(str(BENCHMARKS / "printed_tables.py"))["faults_of"]
    counts = Counter()
    for seed, printed in print_fits(tmp_path, range(10)).items():
        assert not list(faults_of(printed, 4, counts, seed)), seed
    assert counts["numbers changed"] == 40 and counts["numbers checked"] > 250


def stata_row(label, fit=None, name=None):
    if fit is None:
        return f"{label:>12} |"
    b, se, t, p, low, high = columns(fit, name)
    text = f"{label:>12} | {b:10.7g} {se:10.7g} {t:8.2f} {p:7.3f} {low:12.7g} {high:11.7g}"
    return text.replace(" 0.0", "  .0", 1).replace("-0.", " -.")


def stata(command, head, rows):
    rule = "-" * 78
    heading = "       score | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]"
    return "\n".join(
        [f". {command}", "", head, rule, heading, "-" * 13 + "+" + "-" * 64, *rows, rule]
    )


def test_stata_with_factors_weights_and_a_condition(data):
    kept = FRAME[FRAME.age > 25]
    formula = "score ~ C(grade, Treatment(6)) * dose + household_income + age + I(age**2)"
    fit = smf.wls(formula, kept, weights=kept.w / kept.w.mean()).fit()
    level = "C(grade, Treatment(6))[T.{}]".format
    n, dof = len(kept), len(kept) - 9
    squares = [
        "      Source |       SS           df       MS   ",
        "-------------+----------------------------------",
        f"       Model | {fit.ess:11.9g}         8 {fit.mse_model:11.9g}",
        f"    Residual | {fit.ssr:11.9g} {dof:9} {fit.mse_resid:11.9g}",
        "-------------+----------------------------------",
        f"       Total | {fit.centered_tss:11.9g} {n - 1:9} {fit.mse_total:11.9g}",
    ]
    beside = {
        "Number of obs": n,
        f"F(8, {dof})": f"{fit.fvalue:.2f}",
        "Prob > F": f"{fit.f_pvalue:.4f}",
        "R-squared": f"{fit.rsquared:.4f}",
        "Adj R-squared": f"{fit.rsquared_adj:.4f}",
        "Root MSE": f"{fit.scale**0.5:.5g}",
    }
    lines = map("{}   {:15} = {:>9}".format, squares, beside, beside.values())
    head = "\n".join([f"(sum of wgt is {kept.w.sum():.2f})", "", *lines])
    rows = [
        stata_row("grade"),
        stata_row("4 ", fit, level(4)),
        stata_row("6 ") + "          0  (base)",
        stata_row("8 ", fit, level(8)),
        stata_row(""),
        stata_row("dose", fit, "dose"),
        stata_row(""),
        "grade#c.dose |",
        *(stata_row(f"{k} ", fit, f"{level(k)}:dose") for k in (4, 8)),
        stata_row(""),
        stata_row("household_~e", fit, "household_income"),
        stata_row("age", fit, "age"),
        stata_row(""),
        stata_row("c.age#c.age", fit, "I(age ** 2)"),
        stata_row(""),
        stata_row("_cons", fit, "Intercept"),
    ]
    command = "regress score ib6.grade##c.dose household_income c.age##c.age if age > 25 [aw=w]"
    text = stata(command, head, rows)
    assert assert_all_right(data, text)["source"]["baselines"] == {"grade": "6"}
    assert wrong(data, text.replace("F(8,", "F(9,")) == ["model degrees of freedom"]
    assert "contradicts" in refusal("check", data, "--coef", text, "--weights", "age")
    assert "fweights" in refusal("check", data, "--coef", text.replace("[aw", "[fw"))


def test_stata_clustered_without_a_constant(data):
    frame = FRAME.assign(g6=1 * (FRAME.grade == 6), g8=1 * (FRAME.grade == 8))
    model = smf.ols("score ~ dose + g6 + g8 - 1", frame)

    def text(fit):
        rows = [stata_row(label, fit, label) for label in ("dose", "g6", "g8")]
        head = f"Linear regression      F(3, 17) = {fit.fvalue:.2f}\n"
        head += "     (Std. err. adjusted for 18 clusters in firm)"
        table = stata("reg score dose i.grade, vce(cluster firm) noconstant", head, rows)
        return table.replace("     g6 |", "6.grade |").replace("     g8 |", "8.grade |")

    options = {"cov_type": "cluster", "cov_kwds": {"groups": frame.firm}}
    body = assert_all_right(data, text(model.fit(**options, use_t=True)))
    assert "t with 17 df" in body["verdict"]["convention"]
    # Stata prints no normal intervals with these errors, and no other kind under that note.
    assert "lower limit of dose" in wrong(data, text(model.fit(**options)))
    assert "standard error of dose" in wrong(data, text(model.fit(cov_type="HC1", use_t=True)))


def test_stata_takes_a_missing_value_for_a_large_one(tmp_path):
    frame = FRAME.assign(age=FRAME.age.mask(FRAME.firm < 4))
    fit = smf.ols("score ~ dose", frame[~(frame.age <= 40)]).fit()
    rows = [stata_row("dose", fit, "dose"), stata_row("_cons", fit, "Intercept")]
    data = saved(tmp_path, frame.to_csv(index=False))
    assert_all_right(data, stata("regress score dose if age > 40", "", rows))


@pytest.mark.parametrize("figure", [f"{FIT.bse['dose']:.3f}", f"{FIT.rsquared:.3f}"])
def test_a_figure_printed_as_nan_is_not_passed_over(data, figure):
    body = checked(data, "--coef", str(FIT.summary()).replace(f" {figure}", " nan", 1))
    assert body["weak"] and "nan" in [cell["given"] for cell in cells(body, "not checked")]


def test_a_figure_with_thousands_of_digits_is_judged(data):
    error = f"{FIT.bse['dose']:.3f}"
    text = str(FIT.summary()).replace(f" {error} ", f" {error}{'9' * 4500} ", 1)
    assert wrong(data, text) == ["standard error of dose"]


def test_a_spoilt_first_row_is_named(data):
    error = f"{FIT.bse['Intercept']:.3f}"
    text = str(FIT.summary()).replace(f" {error} ", f" {error}|4 ", 1)
    assert "does not have a number under each heading" in refusal("check", data, "--coef", text)


def test_unread_figures_under_a_summary_make_it_weak(data):
    assert checked(data, "--coef", f"{FIT.summary()}\n\n{FIT.conf_int().to_numpy()}")["weak"]


def test_stata_omits_a_dependent_column(tmp_path):
    data = saved(tmp_path, FRAME.assign(twice=2 * FRAME.dose).to_csv(index=False))
    rows = [stata_row(name, FIT, name) for name in ("dose", "age")]
    rows += [stata_row("twice") + "          0  (omitted)", stata_row("_cons", FIT, "Intercept")]
    text = stata("regress score dose age twice", "", rows)
    assert_all_right(data, text)
    assert "coefficient of cost" in wrong(data, text.replace("twice", " cost"))


def excel_rows():
    return [
        ["SUMMARY OUTPUT"],
        [],
        ["Regression Statistics"],
        ["Multiple R", FIT.rsquared**0.5],
        ["R Square", FIT.rsquared],
        ["Adjusted R Square", FIT.rsquared_adj],
        ["Standard Error", FIT.scale**0.5],
        ["Observations", len(FRAME)],
        [],
        ["ANOVA"],
        ["", "df", "SS", "MS", "F", "Significance F"],
        ["Regression", 2, FIT.ess, FIT.mse_model, FIT.fvalue, FIT.f_pvalue],
        ["Residual", FIT.df_resid, FIT.ssr, FIT.mse_resid],
        ["Total", len(FRAME) - 1, FIT.centered_tss],
        [],
        ["", "Coefficients", "Standard Error", "t Stat", "P-value", "Lower 95%", "Upper 95%"],
        *([name, *columns(FIT, name)] for name in FIT.params.index),
    ]


def test_excel_as_a_workbook_and_as_text_with_decimal_commas(data, tmp_path):
    book = openpyxl.Workbook()
    for row in excel_rows():
        book.active.append(row)
    book.save(tmp_path / "fit.xlsx")
    assert assert_all_right(data, tmp_path / "fit.xlsx")["source"]["target"] == "score"
    book.active["B5"] = FIT.rsquared * (1 + 1e-9)
    book.save(tmp_path / "fit.xlsx")
    assert wrong(data, tmp_path / "fit.xlsx") == ["R-squared"]
    typed = [[c if isinstance(c, str) else f"{c:.9G}" for c in row] for row in excel_rows()]
    text = "\n".join(map("\t".join, typed)).replace(".", ",")
    assert len(cells(assert_all_right(data, text), "right")) == 33
    unnamed = text.replace("dose", "X Variable 1").replace("age", "X Variable 2")
    assert_all_right(data, unnamed, "--features", "dose,age")


def test_a_chart_label_states_its_degree(tmp_path):
    data = saved(tmp_path, FRAME[["dose", "score"]].to_csv(index=False))
    fit = smf.ols("score ~ dose + I(dose**2)", FRAME).fit()
    c, b, a = fit.params
    label = f"y = {a:.4f}x2 {b:+.4f}x {c:+.4f}".replace(" +", " + ") + "\nR² = {:.4f}"
    assert_all_right(data, label.format(fit.rsquared))
    assert wrong(data, label.format(fit.rsquared - 3e-4)) == ["R-squared"]
    assert "trend line" in refusal("check", data, "--coef", "y = 2.5e0.31x")


def test_sas(data):
    rows = "\n".join(
        "{0:10} {0:10} 1 {1:12.5f} {2:12.5f} {3:8.2f} {4:>10}".format(
            name, *values[:3], "<.0001" if values[3] < 1e-4 else f"{values[3]:.4f}"
        )
        for name, values in ((name, columns(FIT, name)) for name in FIT.params.index)
    )
    mean, sigma, n = FRAME.score.mean(), FIT.scale**0.5, len(FRAME)
    text = f"""                 The REG Procedure
                   Model: MODEL1
             Dependent Variable: score

       Number of Observations Used          {n}

                          Sum of           Mean
Source          DF       Squares         Square    F Value    Pr > F
Model            2  {FIT.ess:12.5f}  {FIT.mse_model:12.5f}  {FIT.fvalue:8.2f}    <.0001
Error          {n - 3}  {FIT.ssr:12.5f}  {FIT.mse_resid:12.5f}
Corrected Total  {n - 1}  {FIT.centered_tss:12.5f}

Root MSE       {sigma:10.5f}    R-Square   {FIT.rsquared:.4f}
Dependent Mean {mean:10.5f}    Adj R-Sq   {FIT.rsquared_adj:.4f}
Coeff Var      {100 * sigma / mean:10.5f}

                          Parameter     Standard
Variable   Label     DF    Estimate        Error  t Value   Pr > |t|

{rows}
"""
    assert_all_right(data, text)
    assert wrong(data, text.replace("    <.0001\nError", "    <1e-300\nError")) == ["p-value of F"]


def test_matlabs_fitlm_and_its_long_rows(data):
    fit = smf.ols("score ~ dose + C(grade)", FRAME).fit()
    names = {"Intercept": "(Intercept)", "dose": "dose"}
    names |= {f"C(grade)[T.{k}]": f"grade_{k}" for k in (6, 8)}
    rows = [
        f"    {label:12}" + "".join(f"{value:13.5g}" for value in columns(fit, name)[:4])
        for name, label in names.items()
    ]
    text = "\n".join(
        [
            "Linear regression model:\n    score ~ 1 + dose + grade\n\nEstimated Coefficients:",
            "                   Estimate       SE         tStat       pValue",
            "                   _________    _________    _______    __________\n",
            *rows,
            f"\nNumber of observations: {len(FRAME)}, Error degrees of freedom: {len(FRAME) - 4}",
            f"Root Mean Squared Error: {fit.scale**0.5:.3g}",
            f"R-squared: {fit.rsquared:.3g},  Adjusted R-Squared: {fit.rsquared_adj:.3g}",
            f"F-statistic vs. constant model: {fit.fvalue:.3g}, p-value = {fit.f_pvalue:.3g}",
        ]
    )
    assert len(cells(assert_all_right(data, text), "right")) == 23
    row = "b =\n\n Columns 1 through 2\n\n  {:.4f}  {:.4f}\n\n Column 3\n\n  {:.4f}\n"
    assert_all_right(data, row.format(*FIT.params), "--formula", "score ~ dose + age")


def test_a_journal_table_with_a_column_for_each_model(data):
    fits = [FIT, smf.ols("cost ~ age + site", FRAME).fit(cov_type="HC1", use_t=True)]
    rows = {"N": lambda fit: f"{fit.nobs:.0f}"}
    text = str(summary_col(fits, stars=True, info_dict=rows, float_format="%.6f"))
    body = assert_all_right(data, text)
    assert [table["verdict"]["convention"][:3] for table in body["tables"]] == ["cla", "HC1"]
    estimate = f"{FIT.params['dose']:.6f}"
    assert wrong(data, text.replace(f"{estimate}***", f"{estimate}*  ")) == ["stars of dose"]
    status, out, _ = run("check", data, "--coef", text.replace(estimate, estimate[:-3] + "999"))
    assert status == 1 and "mistakes in Column 1" in out


@pytest.mark.parametrize("note", ["t statistics in parentheses", ""])
def test_brackets_may_hold_t_and_controls_may_be_left_out(data, note):
    text = f"dose & {FIT.params.dose:.3f} \\\\\n & ({FIT.tvalues.dose:.2f}) \\\\\n{note}"
    body = assert_all_right(data, text, "--formula", "score ~ dose + age")
    assert [cell["kind"] for cell in cells(body, "right")] == ["coefficient", "t statistic"]


def test_stargazers_statistics(data):
    terms = {"dose": "dose", "age": "age", "Intercept": "Constant"}
    rows = [
        f"{label:22}{FIT.params[n]:.4f}\n{'':21}({FIT.bse[n]:.4f})\n" for n, label in terms.items()
    ]
    dof = f"{FIT.df_resid:.0f}"
    foot = f"""Observations          {len(FRAME)}
Adjusted R2           {FIT.rsquared_adj:.3f}
Residual Std. Error   {FIT.scale**0.5:.3f} (df = {dof})
F Statistic         {FIT.fvalue:.3f} (df = 2; {dof})"""
    text = "\n".join(["      Dependent variable:", "                  score", *rows, foot])
    assert len(cells(assert_all_right(data, text), "right")) == 13


def test_linearmodels(data):
    linearmodels = pytest.importorskip("linearmodels")
    model = linearmodels.IV2SLS.from_formula("score ~ 1 + dose + site", FRAME)
    for kind, debiased in (("robust", False), ("unadjusted", False), ("unadjusted", True)):
        assert_all_right(data, str(model.fit(cov_type=kind, debiased=debiased)))
    panel = FRAME.assign(time=range(len(FRAME))).set_index(["firm", "time"])
    within = linearmodels.PanelOLS.from_formula("score ~ 1 + dose + EntityEffects", panel)
    text = str(within.fit(cov_type="robust"))
    assert "--formula" in refusal("check", data, "--coef", text)
    body = checked(data, "--coef", text, "--formula", "score ~ dose | firm")
    assert body["passed"] and {"standard errors", "R-squared"} < set(body["checked"])
    instrumented = linearmodels.IV2SLS.from_formula("score ~ 1 + [dose ~ age]", FRAME).fit()
    assert "Instrumental variables" in refusal("check", data, "--coef", str(instrumented))


def test_generalised_linear_models_are_refused(data):
    frame = FRAME.assign(high=1 * (FRAME.score > FRAME.score.median()))
    for fit in (smf.glm("score ~ dose", frame).fit(), smf.logit("high ~ age", frame).fit(disp=0)):
        assert "Generalised linear" in refusal("check", data, "--coef", str(fit.summary()))


def r_summary(call):
    rows = (f"{n:12}{FIT.params[n]:10.5f}{FIT.bse[n]:10.5f}" for n in FIT.params.index)
    table = "\n".join(["            Estimate Std. Error", *rows])
    return f"Call:\nlm({call})\n\nCoefficients:\n{table}\n"


@pytest.mark.parametrize(
    "options",
    [
        ["--target", "cost"],
        ["--features", "dose"],
        ["--formula", "log(score) ~ dose + age"],
        ["--no-intercept"],
        ["--weights", "w"],
        ["--degree", "2"],
    ],
)
def test_an_option_that_contradicts_the_call_is_an_error(data, options):
    text = r_summary("formula = score ~ dose + age, data = d")
    assert "contradicts" in refusal("check", data, "--coef", text, *options)


def test_options_that_agree_with_the_call_are_taken(data):
    text = r_summary("formula = d$score ~ d$dose + \n    d$age")
    assert_all_right(data, text, "--target", "score", "--features", "age,dose", "--intercept")
    assert_all_right(data, text, "--formula", "score ~ age + dose")
    unknown = r_summary("formula = score ~ dose + age, data = d, subset = train")
    assert "--where" in refusal("check", data, "--coef", unknown)


def test_clustered_errors_wait_for_their_column(data):
    fit = FIT.model.fit(cov_type="cluster", cov_kwds={"groups": FRAME.firm})
    text = str(fit.summary())
    body = checked(data, "--coef", text)
    assert body["passed"] and body["weak"] and "standard errors" in body["not_checked"]
    status, out, _ = run("check", data, "--coef", text)
    assert status == 3 and "incomplete" in out.splitlines()[0] and "--cluster" in out
    status, out, _ = run("check", data, "--coef", text, "--cluster", "firm")
    assert status == 0 and out.startswith("Passed") and "Durbin-Watson" in out
    assert "standard errors" in checked(data, "--coef", text, "--cluster", "firm")["checked"]
    assert "standard error of dose" in wrong(data, text, "--cluster", "grade")
    assert "contradicts" in refusal("check", data, "--coef", text, "--errors", "HC1")


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ([], {}),
        (["--errors", "HC3"], {"cov_type": "HC3"}),
        (["--lags", "2"], {"cov_type": "HAC", "cov_kwds": {"maxlags": 2}}),
        (["--cluster", "firm"], {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.firm}}),
    ],
)
def test_solve_gives_the_errors_asked_for(data, options, keywords):
    fit = FIT.model.fit(**keywords, use_t=True)
    found = solved(data, "--formula", "score ~ dose + age", *options)["coefficients"]
    for key, expected in (("std_error", fit.bse), ("p_value", fit.pvalues)):
        np.testing.assert_allclose([float(entry[key]) for entry in found], expected, rtol=1e-9)


def test_digits_that_floats_cannot_reach_are_not_held_against_a_table(tmp_path):
    year = np.arange(1990, 2020)
    y = np.random.default_rng(0).normal(size=30).round(2)
    data = saved(tmp_path, "year,y\n" + "\n".join(map("{},{}".format, year, y)))
    design = np.vander(year, 4, increasing=True).astype(float)
    q, r = np.linalg.qr(design)
    coef = np.linalg.solve(r, q.T @ y)
    errors = np.linalg.norm(np.linalg.inv(r), axis=1) * np.linalg.norm(y - design @ coef) / 26**0.5

    def text(errors):
        rows = zip(["const", "year", "year^2", "year^3"], coef, errors, strict=True)
        return "term,estimate,se\n" + "\n".join(f"{n},{b:.12e},{e:.12e}" for n, b, e in rows)

    body = assert_all_right(data, text(errors))
    assert any(cell["given"] != cell["right"] for cell in cells(body, "right"))
    assert len(wrong(data, text(errors * 1.001))) == 4


def test_a_table_for_data_stored_in_float32_says_so(data):
    frame = FRAME.assign(score=FRAME.score.astype("f4").astype(float))
    fit = smf.ols("score ~ age", frame).fit()
    text = "term,estimate,se\n" + "".join(
        f"{n},{fit.params[n]:.12},{fit.bse[n]:.12}\n" for n in fit.bse.index
    )
    status, out, _ = run("check", data, "--coef", text)
    assert status == 1 and "right for the data rounded to float32" in " ".join(out.split())
    assert checked(data, "--coef", text, "--precision", "float32")["passed"]


def test_the_editors_report(data, tmp_path):
    error = f"{FIT.bse['dose']:.3f}"
    answer = saved(tmp_path, str(FIT.summary()).replace(f" {error} ", " 9.999 ", 1), "fit.txt")
    for options in ([], ["--derivation"]):
        run("check", data, "--coef", answer, "--report", tmp_path / "r.md", *options)
        page = (tmp_path / "r.md").read_text("utf-8")
        assert ("Derivation" in page) == bool(options)
    assert f"<ins>9.999</ins> →\u00a0**{error}**" in page and "Backward error" not in page
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() in page for path in (data, answer))


def test_stata_with_absorbed_effects(data):
    fit = smf.ols("score ~ dose + C(firm)", FRAME).fit(cov_type="HC1", use_t=True)
    rows = [stata_row("dose", fit, "dose"), stata_row("_cons", fit, "Intercept")]
    text = stata("areg score dose, absorb(firm) vce(robust)", "", rows)
    body = checked(data, "--coef", text)
    assert body["passed"] and {cell["term"] for cell in cells(body, "not checked")} == {"_cons"}
    assert "HC1" in body["verdict"]["convention"]


def test_numbered_columns_are_no_targets_and_an_unknown_target_is_asked_for(data):
    terms = FIT.params.index
    rows = "".join(f"{n:12}{FIT.params[n]:.5f}\n{'':11}({FIT.bse[n]:.5f})\n" for n in terms)
    assert assert_all_right(data, f"{'(1)':>16}\n{rows}")["source"]["target"] == "score"
    assert "--target" in refusal(
        "check", data, "--coef", "dose 71.234*** (1.0)\nconst 5555.1 (2.0)"
    )


def test_a_spoilt_printout_gets_a_verdict_or_a_refusal(data, tmp_path):
    fault_of = runpy.run_path(str(BENCHMARKS / "fuzz_printouts.py"))["fault_of"]
    printed, counts = Printed(data, saved(tmp_path, str(FIT.summary()), "fit.txt")), Counter()
    for seed in range(10):
        assert not fault_of(printed, random.Random(seed), tmp_path / "spoilt.txt", counts), seed
    assert counts["a number changed, exit 1"]


def test_spoilt_tables_are_read_or_refused():
    texts = [
        str(FIT.summary()),
        str(summary_col([FIT, FIT], stars=True)),
        r_summary("formula = score ~ dose + age, data = subset(d, age > 3), weights = w"),
        "\n".join("\t".join(map(str, row)) for row in excel_rows()),
        stata("regress score dose if age > 3", "", [stata_row("dose", FIT, "dose")]),
        "y = 0.5x2 - 3x + 1\nR² = 0.5",
    ]
    pick, read = random.Random(0), 0
    for _ in range(600):
        text = pick.choice(texts)
        for _ in range(pick.randint(1, 4)):
            at = pick.randrange(len(text))
            piece = pick.choice(['"', "NA", "", "e999999", *"\n,;= .[]()1x\t|*<"])
            text = text[:at] + piece + text[at + pick.choice([0, 1, 9, 40]) :]
        with suppress(LsqverifyError):
            read += bool(read_tables(text, "text"))
    assert read > 200


@pytest.mark.filterwarnings("ignore")
def test_a_slip_among_dependent_columns_is_named(data):
    fit = smf.ols("score ~ dose + age + I(dose + age)", FRAME).fit()
    text, typed = str(fit.summary()), f"{fit.params['age']:.4f}"
    assert checked(data, "--coef", text)["passed"]
    assert wrong(data, text.replace(typed, f"{float(typed) + 0.01:.4f}")) == ["coefficient of age"]


def test_a_target_that_the_answer_has_no_fit_for_is_not_passed_over(data, tmp_path):
    summary = saved(tmp_path, str(FIT.summary()), "summary.txt")
    message = refusal("check", data, "--coef", summary, "--target", "score,cost")
    assert "more targets than the answer has fits" in message
