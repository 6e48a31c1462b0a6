"""`lsqverify check` on coefficients as tools print them."""

import io
import json
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest
from files_support import checked, refusal, run, saved, solved

from lsqverify import InputError, Problem
from lsqverify.files.printouts.coefficients import open_answer
from lsqverify.fits.placing import rows_for
from lsqverify.verdicts.kinds import Kind

DATA = """dose,body weight,site,response
0.1,61.5,Oslo,1204.25
0.25,72.25,Lima,1310.5
0.4,80.1,Rome,-12.75
1.125,55.9,Oslo,2400.1
2.5,90.3,Lima,1800.6
3,66,Rome,950
0.05,77.7,Oslo,1111.1
1.7,59,Lima,2013
"""
# What R prints for these data.
R_SUMMARY = """
Call:
lm(formula = response ~ ., data = d)

Residuals:
      1       2       3       4       5       6       7       8
-313.73   35.19  143.73  388.45   28.53 -143.73  -74.73  -63.73

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  2578.81     886.05   2.910   0.0620 .
dose          375.95     124.29   3.025   0.0565 .
body.weight   -19.34      11.05  -1.750   0.1784
siteOslo       91.13     313.60   0.291   0.7903
siteRome    -1336.34     291.04  -4.592   0.0194 *
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

Residual standard error: 317.5 on 3 degrees of freedom
"""
R_ALIASED = """Coefficients: (1 not defined because of singularities)
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  3036.42    1710.81   1.775    0.136
dose          197.25     247.04   0.798    0.461
twice             NA         NA      NA       NA
body.weight   -27.21      23.91  -1.138    0.307
"""
R_POLYNOMIAL = """                            Estimate Std. Error   t value  Pr(>|t|)
(Intercept)                 709.1692   425.3790  1.667147 0.1563611
poly(dose, 2, raw = TRUE)1 1667.1298   891.5794  1.869861 0.1204350
poly(dose, 2, raw = TRUE)2 -514.7042   299.4817 -1.718650 0.1463164
"""

NAMES = ["intercept", "dose 2", "age"]
VALUES = ["-1204.50", "0.25", "3e-05"]
FORMS = [
    "-1204.50,0.25,3e-05",
    "-1204.50 0.25  3e-05",
    "-1204,50; 0,25; 3e-05",
    "−1204.50\n0.25\n\n3e-05\n",
    "-1204,50\n0,25\n3e-05\n",
    "estimate\n-1204.50\n0.25\n3e-05\n",
    "[-1204.50, 0.25, 3e-05]",
    "array([-1204.50, 0.25,\n       3e-05], dtype=float32)",
    "[np.float64(-1204.50), np.float64(0.25), np.float32(3e-05)]",
    "[[-1204.50]\n [0.25]\n [3e-05]]",
    "[1] -1204.50 0.25\n[3] 3e-05\n",
    "c(`(Intercept)` = -1204.50, age = 3e-05, \n`dose 2` = 0.25)",
    "age=3e-05, const=-1204.50, dose 2=0.25",
    '{"age": 3e-05, "Intercept": -1204.50, "dose_2": 0.25}',
    "{'age': 3e-05, 'Intercept': -1204.50, 'dose_2': 0.25}",
    "age       3e-05\nconst  -1204.50\ndose 2     0.25\ndtype: float64\n",
    "age: 3e-05\nconst: -1204.50\ndose 2: 0.25\n",
    "0  -1204.50\n1  0.25\n2  3e-05\n",
    "B0 -1204.50\nB1 0.25\nB2 3e-05\n",
    ",0\nconst,-1204.50\nage,3e-05\ndose 2,0.25\n",
    '"","x"\n"(Intercept)",-1204.50\n"age",3e-05\n"dose.2",0.25\n',
    "\ufeffFit 3;\r\n\r\nNAME;Value\r\nAge;3e-05\r\nIntercept;-1.204,50\r\nDose 2;0,25\r\n",
    "note,value,name\nok,3e-05,age\nok,-1204.50,intercept\nok,0.25,dose 2\n",
    "age,intercept,dose 2\n3e-05,-1204.50,0.25\n",
    "(Intercept)     age\n   -1204.50   3e-05\n     dose.2\n       0.25\n",
    "| name | value |\n|---|---|\n| age | 3e-05 |\n| const | -1204.50 |\n| dose 2 | 0.25 |\n",
]
WITH_ERRORS = [
    "term,estimate,se\nage,3e-05,3\n,,\nconst,-1204.50,1\n \ndose 2,0.25,2\n\nN,8\n",
    "term,estimate,std.error,p\nage,3e-05,3,0\n(Intercept),-1204.50,1,0\ndose 2,0.25,2,0\n",
    "  Estimate Std. Error t Pr\nconst -1204.50 1 9 < 2e-16 ***\ndose 2 0.25 2 1 <2e-16 ***\n"
    "age 3e-05 3 1 0.06 .\n",
    " term estimate std.error\n <chr> <dbl> <dbl>\n1 (Intercept) -1204.50 1\n2 dose 2 0.25 2\n"
    "3 age 3e-05 3\n",
]


MODEL = Problem(np.eye(3, 2), np.ones(3), intercept=True, names=NAMES[1:])


def read_in_order(argument):
    """The values, and the standard errors if there are any."""
    answer = open_answer(argument, "utf-8-sig")
    printout = (answer.tables() or [answer.plain_list()])[0]
    rows = rows_for(printout, MODEL)
    errors = {each.term: each.text for each in printout.stated if each.kind is Kind.ERROR}
    values = ["NA" if row is None else printout.listing.values[row] for row in rows]
    return values, [errors.get(row) for row in rows] if errors else None


@pytest.mark.parametrize("form", FORMS + WITH_ERRORS)
def test_each_form_keeps_its_order_and_last_places(tmp_path, form):
    for argument in (str(saved(tmp_path, form, "coef.txt")), form.lstrip("\ufeff")):
        values, errors = read_in_order(argument)
        assert values == VALUES
        assert errors == (["1", "2", "3"] if form in WITH_ERRORS else None)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("1,2", "has 2 values, and the model has 3"),
        ("1,two,3", "'two'"),
        ("name,value\nintercept,about 1\ndose 2,2\nage,3", "row 2"),
        ("intercept=1,dose 2=2,aeg=3", "Did you mean 'age'"),
        ("intercept=1,dose 2=2", "No value is given for 'age'"),
        ("intercept=1,const=1,dose 2=2,age=3", "given twice"),
        ("intercept;1,234\ndose 2;2\nage;3", "thousands"),
        ("intercept,1,4\ndose 2,2,9\nage,7,1", "2 columns of numbers"),
        ("coef.csv", "no file"),
    ],
)
def test_a_doubtful_list_is_refused(form, cause):
    with pytest.raises(InputError, match=cause):
        read_in_order(form)


def test_fuzzed_lists_are_read_or_refused():
    generator, read = random.Random(0), 0
    for _ in range(1500):
        text = generator.choice([*FORMS, *WITH_ERRORS, R_SUMMARY])
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(text) + 1)
            piece = generator.choice(['"', "NA", "", *"\n,;= .[]()1x\t"])
            text = text[:at] + piece + text[at + generator.choice([0, 1, 9]) :]
        try:
            values, _ = read_in_order(text)
        except InputError:
            continue
        assert len([float(value) for value in values if value != "NA"]) <= len(values) == 3
        read += 1
    assert read > 100


@pytest.fixture
def data(tmp_path):
    return saved(tmp_path, DATA)


def test_an_r_summary_matches_as_printed(tmp_path, data):
    def result(summary):
        return checked(data, "--categorical", "site", "--coef", saved(tmp_path, summary, "r.txt"))

    assert result(R_SUMMARY)["grade"] == "matches-as-printed"
    assert not result(R_SUMMARY.replace("375.95", "375.97"))["passed"]
    assert not result(R_SUMMARY.replace("124.29", "124.39"))["passed"]


def test_r_polynomials_from_standard_input(data, monkeypatch):
    for piped in (R_POLYNOMIAL.encode("utf-8-sig"), f"Zürich\n{R_POLYNOMIAL}".encode("cp1252")):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped), "utf-8"))
        assert checked(data, "--features", "dose", "--degree", "2", "--coef", "-")["passed"]


def test_na_passes_only_for_a_dependent_column(tmp_path):
    frame = pd.read_csv(io.StringIO(DATA)).drop(columns="site")
    for twice, passes in ((2 * frame.dose, True), ((frame.dose**2).round(6), False)):
        path = saved(tmp_path, frame.assign(twice=twice).to_csv(index=False))
        assert checked(path, "--target", "response", "--coef", R_ALIASED)["passed"] == passes


def test_statsmodels_summaries(data):
    formula = "response ~ dose + Q('body weight') + C(site)"
    fit = pytest.importorskip("statsmodels.formula.api").ols(formula, pd.read_csv(data)).fit()
    for printed in (fit.summary(), fit.summary2(), fit.params, fit.params.to_csv()):
        assert checked(data, "--categorical", "site", "--coef", str(printed))["passed"]
    other = refusal("check", data, "--baseline", "site=Rome", "--coef", str(fit.summary()))
    assert "site[Lima]" in other


def test_statsmodels_powers_and_robust_errors(data):
    ols = pytest.importorskip("statsmodels.formula.api").ols
    model = ols("response ~ dose + I(dose ** 2)", pd.read_csv(data))

    def passes(text):
        return checked(data, "--features", "dose", "--degree", "2", "--coef", str(text))["passed"]

    classical, robust = model.fit(), model.fit(cov_type="HC3")
    assert passes(classical.summary()) and passes(classical.summary().as_csv())
    assert passes(robust.summary()) and passes(robust.summary2())
    assert not passes(str(classical.summary()).replace("425.379", "425.479"))


def test_r_prints_a_polynomial_model_along_rows(data):
    printed = """Coefficients:
               (Intercept)  poly(dose, 2, raw = TRUE)1
                     709.2                      1667.1
poly(dose, 2, raw = TRUE)2
                    -514.7
"""
    assert checked(data, "--features", "dose", "--degree", "2", "--coef", printed)["passed"]


def test_matlabs_common_factor_is_no_coefficient():
    printed = "b =\n\n   1.0e+03 *\n\n   -1.2045\n    0.0003\n    0.0000\n"
    values, _ = read_in_order(printed)
    assert values == ["-1.2045e+03", "0.0003e+03", "0.0000e+03"]


def test_binary_spreadsheet_and_json_coefficients(tmp_path, data):
    model = [data, "--ignore", "site"]
    result = solved(*model)
    coef = np.array([float(entry["value"]) for entry in result["coefficients"]])
    np.save(tmp_path / "c.npy", coef)
    book = openpyxl.Workbook()
    for entry, value in zip(result["coefficients"][::-1], coef[::-1], strict=True):
        book.active.append([entry["name"], round(value, 4)])
    book.save(tmp_path / "c.xlsx")
    saved(tmp_path, json.dumps(result), "c.json")
    assert checked(*model, "--coef", tmp_path / "c.npy")["grade"] == "exact"
    assert checked(*model, "--coef", tmp_path / "c.xlsx")["grade"] == "matches-as-printed"
    assert checked(*model, "--coef", tmp_path / "c.json")["passed"]


def test_the_standard_can_be_set(tmp_path, data):
    model = [data, "--ignore", "site"]
    coef = np.array([float(entry["value"]) for entry in solved(*model)["coefficients"]])
    listed = ",".join(map(repr, (coef * (1 + np.array([1, -2, 3]) * 1e-8)).tolist()))
    status, out, _ = run("check", *model, "--coef", listed)
    assert status == 1 and "with an intercept" in out
    assert checked(*model, "--coef", listed, "--promised-digits", "6")["passed"]
    assert not checked(*model, "--coef", listed, "--promised-digits", "10")["passed"]
    assert checked(*model, "--coef", listed, "--precision", "float32")["passed"]
    assert checked(*model, "--coef", listed, "--expect", "inaccurate")["passed"]
    assert not checked(*model, "--coef", "-1,nan,3")["passed"]


@pytest.mark.parametrize(("slope", "passes"), [("0.03", True), ("0.07", False)])
def test_a_small_value_under_matlabs_factor_is_judged_by_its_last_place(tmp_path, slope, passes):
    data = saved(tmp_path, f"a,b,y\n1,0,-1204.47\n0,1,{slope}\n1,0,-1204.47\n")
    printed = "b =\n\n   1.0e+03 *\n\n   -1.2045\n    0.0000\n"
    assert checked(data, "--no-intercept", "--coef", printed)["passed"] == passes
