"""Formulas give the columns of R and statsmodels, exactly where they can, and are never run."""

import random
import shutil
import subprocess
from decimal import Decimal
from fractions import Fraction

import formula_samples as samples
import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from files_support import agree, exact_fit, names, refusal, saved, solved, values

import lsqverify as lv
from lsqverify.files.dataset import load
from lsqverify.files.models import assembly
from lsqverify.files.request import Request
from lsqverify.files.tables import text
from lsqverify.names import coefficient_order

FRAME = samples.sample_frame()
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


@pytest.fixture
def data(tmp_path):
    FRAME.to_csv(tmp_path / "d.csv", index=False)
    return tmp_path / "d.csv"


@needs_r
def test_the_columns_are_those_of_r(data):
    generator = random.Random(1)
    formulas = ["y ~ 1", "y ~ .", "log(y) ~ . - a + x:b", "y ~ (. - k - ok - a)^2", "y / x ~ a:b"]
    formulas += ["y ~ poly(x, 8)", "y ~ ordered(k)", "y ~ d$x + `z`", "y ~ relevel(factor(k), 3)"]
    formulas += [samples.random_formula(generator, "r") for _ in range(80)]
    for formula, expected in zip(formulas, samples.in_r(formulas, data), strict=True):
        samples.assert_same(load([data], Request(formula=formula)).problem, *expected, formula)


def test_the_columns_are_those_of_statsmodels():
    generator = random.Random(2)
    for _ in range(60):
        formula = samples.random_formula(generator, "statsmodels")
        problem = lv.Problem.from_formula(formula, FRAME, dialect="statsmodels")
        samples.assert_same(problem, *samples.in_statsmodels(formula, FRAME), formula)


@needs_r
def test_gaps_weights_and_subsets_are_handled_as_by_lm(tmp_path):
    frame = FRAME.assign(z=FRAME.z.where(FRAME.w > 1.2), b=FRAME.b.where(FRAME.x > 2))
    frame.to_csv(path := tmp_path / "d.csv", index=False, na_rep="NA")
    formula, subset = "y ~ scale(z) + poly(x, 2) + a + b - b", "k != 6 & a != 'high'"
    fit = f"lm({formula}, read.csv('{path}'), weights = 1/w^2, subset = {subset})"
    script = f"cat(sprintf('%.17g', coef({fit})))"
    expected = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    options = ["--formula", formula, "--weights", "1/w^2", "--subset", subset, "--drop-missing"]
    ours = np.array(values(solved(path, *options)), dtype=float)
    assert ours == pytest.approx(np.array(expected.split(), dtype=float), rel=1e-11)


def test_the_spelling_chooses_the_dialect():
    def deviation(formula, **options):
        return lv.Problem.from_formula(formula, FRAME, **options).X[:, -1].std()

    assert deviation("y ~ C(a) + scale(x)") == pytest.approx(1)
    assert deviation("y ~ scale(x)", dialect="statsmodels") == pytest.approx(1)
    assert deviation("y ~ C(a, contr.sum) + scale(x)") == pytest.approx((89 / 90) ** 0.5)


def test_products_powers_and_offsets_are_exact(data):
    formula = "I(y/3) ~ x:z:w + I((x - 0.1)^3/10^2) + C(b, contr.sum):x + offset(-2*z)"
    rows = [(*(Fraction(str(v)) for v in r[:4]), r[5]) for r in FRAME.itertuples(index=False)]
    design = [
        [1, (x - Fraction(1, 10)) ** 3 / 100, x * (b == "u"), x * (b == "v"), x * z * w]
        for _, x, z, w, b in rows
    ]
    result = solved(data, "--formula", formula)
    assert agree(values(result), exact_fit(design, [y / 3 + 2 * z for y, _, z, _, _ in rows]))
    assert result["source"]["rounded"] == []
    doubles = lv.Problem.from_formula("y ~ 0 + x:z", FRAME).exact_rows()[0]
    assert doubles == [[Fraction(x) * Fraction(z)] for x, z in zip(FRAME.x, FRAME.z, strict=True)]


def test_products_of_long_integers_are_exact():
    frame = {"a": [2**40 + 1, 3], "b": [2**20 + 1, 2**70 + 1], "y": [Decimal("0.1"), Decimal(2)]}
    design, y, _ = lv.Problem.from_formula("y ~ 0 + a:b + I(a^2)", frame).exact_rows()
    assert design == [[a * a, a * b] for a, b in zip(frame["a"], frame["b"], strict=True)]
    assert y == [Fraction(1, 10), 2]


def test_what_is_rounded_is_said(data):
    formula = "log(y) ~ poly(x, 2) + scale(z) + I(x/w) + ordered(k) + I(z > 0) + x:w"
    rounded = ["poly(x, 2)", "scale(z)", "I(x/w)", "log(y)", "the contrasts of k"]
    assert solved(data, "--formula", formula)["source"]["rounded"] == rounded
    assert "rounded to float64" in solved(data, "--formula", formula)["model"]
    assert "log(y) rounded" in lv.Problem.from_formula("log(y) ~ x", FRAME).describe()


def test_orthogonal_polynomials_of_timestamps_keep_their_digits():
    x = 1.7e9 + np.random.default_rng(0).uniform(0, 100, 20)
    ours = lv.Problem.from_formula("y ~ poly(x, 5)", {"x": x, "y": x}).X
    with mpmath.workdps(120):
        Q, R = mpmath.qr(mpmath.matrix([[mpmath.mpf(v) ** k for k in range(6)] for v in x]))
        exact = [[Q[i, k] * mpmath.sign(R[k, k]) for k in range(1, 6)] for i in range(len(x))]
    assert ours == pytest.approx(np.array(exact, dtype=float), abs=1e-14)


@pytest.mark.parametrize("seed", range(3))
def test_a_formula_streams_to_the_same_bits(tmp_path, data, monkeypatch, seed):
    formula = "log(y) ~ poly(scale(x), 3) + relevel(factor(k), '12')*z + C(a, contr.sum):I(w^2)"
    request = Request(formula=formula, weights="w", where=("x > 1.5",))
    whole = load([data], request)
    shuffled = FRAME.sample(frac=1, random_state=seed) if seed else FRAME.sort_values("k")
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    shuffled[:50].to_csv(paths[0], index=False)
    shuffled[50:][FRAME.columns[::-1]].to_csv(paths[1], index=False)
    monkeypatch.setattr(assembly, "KEPT_CELLS", 10)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 400)
    streamed = load(paths, request)
    assert whole.problem.has_rows and not streamed.problem.has_rows
    assert streamed.problem.moments == whole.problem.moments
    assert streamed.rounded.moments == whole.rounded.moments


def test_groups_come_as_codes_for_the_rows_used(data, monkeypatch):
    monkeypatch.setattr(assembly, "KEPT_CELLS", 10)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 400)
    loaded = load([data], Request(formula="y ~ x", where=("k > 4",), groups=("k", "b")))
    used = FRAME[FRAME.k > 4]
    assert loaded.problem.y.tolist() == used.y.tolist()
    assert loaded.codes["k"].tolist() == (used.k // 2 - 3).tolist()
    assert loaded.codes["b"].tolist() == (used.b == "v").tolist()


def test_every_kind_of_frame_gives_one_problem():
    import dask.dataframe as dd

    def moments(frame, weights="w"):
        return lv.Problem.from_formula("y ~ a*scale(x) + ok", frame, weights=weights).moments

    columns = {name: FRAME[name].tolist() for name in FRAME}
    frames = [columns, pl.DataFrame(columns), pa.table(columns), dd.from_pandas(FRAME, 3)]
    assert all(moments(frame) == moments(FRAME) for frame in frames)
    assert moments(FRAME, FRAME.w) == moments(FRAME, FRAME.w.to_numpy()) == moments(FRAME)
    with pytest.raises(lv.InputError, match="row labels"):
        moments(FRAME, FRAME.w[::-1])
    assert lv.Problem.from_formula("y ~ x", FRAME, ridge=2).ridge == 2


def test_a_frame_declares_its_factors(tmp_path):
    order = pd.Categorical(FRAME.a, ["low", "mid", "none", "high"])
    frame = FRAME.assign(a=order, k=FRAME.k.astype(str), c=[Fraction(k, 7) for k in FRAME.k])
    assert lv.Problem.from_formula("y ~ a", frame).names == ("intercept", "a[mid]", "a[high]")
    problem = lv.Problem.from_formula("y ~ C(a) + k", frame)
    samples.assert_same(problem, *samples.in_statsmodels("y ~ C(a) + k", frame), "")
    frame[["y", "a", "k"]].to_parquet(tmp_path / "d.parquet")
    assert names(solved(tmp_path / "d.parquet", "--formula", "y ~ C(a) + k")) == list(problem.names)
    with pytest.raises(lv.InputError, match="not numbers"):
        lv.Problem.from_formula("y ~ c", frame)


def test_a_row_without_a_value_is_named_or_dropped():
    frame = {"x": [1, 2, None, 4, -1, 9], "y": [1, 2, 3, 5, 4, 7]}
    with pytest.raises(lv.InputError, match=r"row 2, column 'x'.*drop_missing=True"):
        lv.Problem.from_formula("y ~ log(x)", frame)
    with pytest.raises(lv.InputError, match=r"row 4: log\(x\) has no finite value"):
        lv.Problem.from_formula("y ~ log(x)", frame, where="!is.na(x)")
    assert lv.Problem.from_formula("y ~ log(x)", frame, drop_missing=True).rows == 4
    assert lv.Problem.from_formula("y ~ ifelse(is.na(x), 0, x)", frame).X[2, 0] == 0


TABLE = """n,body weight,g,day,ok,y
1,0.1,a,2024-01-30,TRUE,1
2,0.2,b,2024-01-31,FALSE,2
3,0.3,New York,2024-02-01,TRUE,3
4,NA,a,2024-02-02,FALSE,4
5,5,,2024-02-03,TRUE,5
"""
CONDITIONS = {
    "n>=4": [4, 5],
    "n != 2 & n < 4": [1, 3],
    "1 < n <= 3": [2, 3],
    "(n < 2) | ~(n < 5)": [1, 5],
    "not n > 2 or n %% 5 == 0": [1, 2, 5],
    "`body weight` <= 0.3": [1, 2, 3],
    "body.weight == 0.2": [2],
    "body weight=0.10": [1],
    "g=New York": [3],
    "g=": [5],
    "g!=a": [2, 3],
    "'a' == g": [1, 4],
    "!(g %in% c('a', 'b'))": [3, 5],
    "g not in ['a']": [2, 3, 5],
    "n %in% 2:3": [2, 3],
    "day>=2024-02-01": [3, 4, 5],
    "day < as.Date('2024-01-31')": [1],
    "day=2024-01-31": [2],
    "ok": [1, 3, 5],
    "ok == F": [2, 4],
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_chooses_its_rows(tmp_path, condition):
    request = Request(formula="y ~ 1", where=(condition,))
    assert load([saved(tmp_path, TABLE)], request).problem.y.tolist() == CONDITIONS[condition]


def test_only_a_column_that_a_condition_fixes_stops_being_a_feature(tmp_path):
    path = saved(tmp_path, "g,x,y\n1,1,2\n1,2,4\n1,4,5\n1,oops,5\n2,5,9\n")
    options = ["--where", "g == 1", "--where", "x > 0"]
    assert "'oops'" in refusal("solve", path, *options)
    assert names(solved(path, *options, "--drop-missing")) == ["intercept", "x"]


def test_the_options_are_terms_of_a_formula(data):
    options = ["--target", "y", "--features", "x", "--degree", "2", "--baseline", "a=mid"]
    by_options = solved(data, *options, "--method", "mpmath")
    by_formula = solved(data, "--formula", "y ~ poly(x, 2, raw=TRUE) + a", "--baseline", "a=mid")
    assert names(by_options) == names(by_formula) == ["intercept", "x", "x^2", "a[high]", "a[low]"]
    assert agree(values(by_options), values(by_formula), 45)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x + z", "needs a target"),
        ("y ~ x +", "ends too soon"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ y + x", "both the target and a feature"),
        ("y ~ 2*x", "inside I()"),
        ("y ~ (x - 1)", "outside any brackets"),
        ("y ~ bs(x, 3)", "bs is not supported"),
        ("y ~ C(a, Helmert)", "'Helmert' is not supported"),
        ("y ~ C(a, Treatment('none'))", "no level 'none'"),
        ("y ~ log(a)", "holds text"),
        ("y ~ I(a > 'low')", "Cannot compare"),
        ("y ~ poly(k, 5)", "distinct values"),
        ("y ~ poly(x, z, degree = 2)", "poly"),
        ("y ~ x - offset(z)", "offset"),
        ("y ~ 1 | a + k", "no slope"),
        ("y ~ x | a | z ~ w", "Instrumental"),
        ("y ~ x + (1 | a)", "Random effects"),
        ("cbind(y, z) ~ z", "both the target"),
        ("y ~ I(((x^50)^50)^50)", "limit"),
        ("y ~ " + "scale(" * 30 + "x" + ")" * 30, "limit"),
        ("y ~ " + "(" * 2000 + "x" + ")" * 2000, "limit"),
        ("y ~ (" + " + ".join(f"I(x + {k})" for k in range(40)) + ")^8", "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_formula_that_cannot_be_used_says_why(data, formula, cause):
    assert cause in refusal("solve", data, "--formula", formula)


@pytest.mark.parametrize("option", [["--target", "y"], ["--degree", "2"], ["--no-intercept"]])
def test_an_option_cannot_state_a_second_model(data, option):
    assert "formula" in refusal("solve", data, "--formula", "y ~ x", *option)


def test_a_formula_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    for code in (f"open('{mark}', 'w')", f"{{open('{mark}', 'w')}}", f"I(x.to_csv('{mark}'))"):
        with pytest.raises(lv.InputError):
            lv.Problem.from_formula(f"y ~ {code}", FRAME)
        with pytest.raises(lv.InputError):
            lv.Problem.from_formula("y ~ x", FRAME, where=code)
    assert not mark.exists()


def test_a_spoilt_formula_is_read_or_refused():
    generator = random.Random(3)
    outcomes = {samples.fuzz_once(generator, FRAME) for _ in range(500)}
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("I(x + z)", "I(x - z)"),
        ("log(x)", "x"),
        ("x", "poly(x, 2)1"),
        ("x:z", "I(x/z)"),
        ("y", "y_true"),
        ("g[S.a]", "ga"),
    ],
)
def test_another_term_is_not_taken_for_ours(ours, theirs):
    with pytest.raises(lv.InputError, match="no coefficient"):
        coefficient_order(["(Intercept)", theirs], ["intercept", ours])


def test_names_tell_apart_levels_that_look_alike():
    ours = ["g[A+]", "g[A-]", "g[a+]:x", "g[A+]:x", "year[1936]"]
    theirs = ["x:gA+", "C(year)[T.1936.0]", "gA-", "x:C(g)[T.a+]", "factor(g)A+"]
    assert coefficient_order(theirs, ours) == [4, 2, 3, 0, 1]
