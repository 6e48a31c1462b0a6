"""Choosing the rows, the columns and the model on the command line."""

import hashlib
import json
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from files_support import agree, exact_fit, names, refusal, run, saved, solved, values

X = ["0.1", "0.7", "1.3", "2.2", "3.1", "4.5", "5.2"]
GROUP = ["b", "a", "c", "a", "b", "c", "a"]
W = ["1", "0.5", "2", "0.1", "3", "1.5", "0"]
Y = ["9.3", "7.1", "6.6", "3.2", "2.9", "1.4", "-3"]
TEXT = "x,g,w,y\n" + "".join(",".join(row) + "\n" for row in zip(X, GROUP, W, Y, strict=True))
LINE = [[1, x] for x in X]


@pytest.fixture
def data(tmp_path):
    return saved(tmp_path, TEXT)


def test_the_output_states_every_choice(data):
    status, out, _ = run("solve", data, "--features", "x", "--weights", "w")
    assert status == 0
    for fact in ("weighted least squares with an intercept", "7 read", "target is 'y'", "'g'"):
        assert fact in out
    for fact in ("exact decimals", "survive rounding", "R-squared", "Standard error", "ondition"):
        assert fact in out


def test_the_source_has_the_hash_of_the_file(data):
    source = solved(data, "--features", "x")["source"]
    assert source["sha256"] == hashlib.sha256(TEXT.encode()).hexdigest()


def test_quadratic_models(data):
    def fit(*options):
        return values(solved(data, "--features", "x", *options))

    assert agree(fit("--no-intercept"), exact_fit([[x] for x in X], Y))
    assert agree(fit("--weights", "w", "--ridge", "0.1"), exact_fit(LINE, Y, W, "0.1"))
    assert agree(fit("--sigma", "x"), exact_fit(LINE, Y, [1 / float(x) ** 2 for x in X]))
    cubic = exact_fit([[Fraction(x) ** k for k in range(4)] for x in X], Y)
    assert agree(fit("--degree", "3", "--digits", "120"), cubic, 119)
    assert agree(fit("--degree", "3", "--method", "mpmath"), cubic)


def test_lasso_and_sign_constraints(data):
    x, y = (np.array([Fraction(v) for v in column]) for column in (X, Y))
    sxy, sxx = (x - x.mean()) @ y, (x - x.mean()) @ x
    result = solved(data, "--features", "x", "--lasso", "0.3", "--path")
    slope = (sxy + Fraction("0.15")) / sxx
    assert agree(values(result), [y.mean() - slope * x.mean(), slope])
    assert agree([Fraction(result["lambda_max"])], [-2 * sxy])
    assert result["lasso_path"] and result["coefficients"][0]["std_error"] is None
    assert agree(values(solved(data, "--features", "x", "--nonnegative")), [y.mean(), 0])
    assert "Lambda max" in run("solve", data, "--features", "x", "--lasso", "1", "--path")[1]


def test_text_is_never_dropped_or_numbered_silently(data):
    for extra in ([], ["--drop-missing"]):
        message = refusal("solve", data, *extra)
        assert "'g'" in message and "--categorical" in message


@pytest.mark.parametrize(
    ("options", "levels", "powers"),
    [
        (["--categorical", "g"], "bc", [0, 1]),
        (["--baseline", "g=C"], "ab", [0, 1]),
        (["--categorical", "g", "--no-intercept"], "abc", [1]),
        (["--categorical", "g", "--degree", "2"], "bc", [0, 1, 2]),
    ],
)
def test_indicator_columns(data, options, levels, powers):
    result = solved(data, "--features", "x", *options)
    assert names(result)[len(powers) :] == [f"g[{level}]" for level in levels]
    design = [
        [Fraction(x) ** k for k in powers] + [g == level for level in levels]
        for x, g in zip(X, GROUP, strict=True)
    ]
    assert agree(values(result), exact_fit(design, Y))


@pytest.mark.parametrize("cell", ["", "NA", "nan", "inf", "#DIV/0!", "about 2", "0x10", "1_0"])
def test_a_bad_cell_is_named_or_counted(tmp_path, cell):
    path = saved(tmp_path, TEXT.replace("2.2", cell))
    assert "row 5, column 'x'" in refusal("solve", path, "--features", "x")
    result = solved(path, "--features", "x", "--drop-missing")
    assert (result["rows"], result["source"]["rows_dropped"]) == (6, 1)
    assert agree(values(result), exact_fit(LINE[:3] + LINE[4:], Y[:3] + Y[4:]))
    assert "1 dropped" in run("solve", path, "--features", "x", "--drop-missing")[1]
    assert solved(path, "--features", "w")["rows"] == 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "yy"], "Did you mean 'y'"),
        (["--features", "x,y", "--target", "y"], "both the target and a feature"),
        (["--features", "x", "--sigma", "w"], "row 8, column 'w'"),
        (["--features", "x", "--target", "w", "--weights", "y"], "row 8, column 'y'"),
        (["--features", "x", "--weights", "w", "--sigma", "x"], "Give one"),
        (["--baseline", "g=d"], "no level 'd'"),
        (["--where", "g=d"], "No row"),
        (["--features", "x", "--degree", "1000"], "limit"),
        (["--features", "x", "--digits", "1000000000"], "limit"),
        (["--features", "x", "--ridge", "-1"], "negative"),
        (["--features", "x", "--lasso", "much"], "lasso"),
    ],
)
def test_a_mistake_in_the_options(data, options, cause):
    assert cause in refusal("solve", data, *options)


def test_two_columns_of_one_name_are_refused(tmp_path):
    assert "Rename" in refusal("solve", saved(tmp_path, "a,a,y\n1,2,3\n2,1,4\n4,4,1\n"))


def test_a_label_is_not_made_into_thousands_of_indicators(tmp_path):
    path = saved(tmp_path, "name,x,y\n" + "".join(f"n{k},{k},{k % 7}\n" for k in range(1200)))
    assert "limit" in refusal("solve", path, "--categorical", "name")


def test_a_wide_matrix_keeps_its_rows(tmp_path):
    matrix = np.random.default_rng(0).integers(-9, 9, (6, 401)).astype(float)
    np.save(tmp_path / "wide.npy", matrix)
    result = solved(tmp_path / "wide.npy")
    expected = np.linalg.lstsq(matrix[:, :-1], matrix[:, -1])[0]
    assert np.array(values(result), dtype=float) == pytest.approx(expected, abs=1e-14)
    assert (result["rank"], result["unique"]) == (6, False)


def test_float32_files_are_judged_as_float32(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
    np.save(tmp_path / "d.npy", matrix)
    np.save(tmp_path / "c.npy", np.linalg.lstsq(matrix[:, :-1], matrix[:, -1])[0])
    arguments = ["check", tmp_path / "d.npy", "--coef", tmp_path / "c.npy"]
    assert run(*arguments)[0] == 0
    assert run(*arguments, "--precision", "float64")[0] == 1


def test_saved_moments_add_up(tmp_path):
    for name, rows in (("a", "2-4"), ("b", "5-8")):
        options = ["--features", "x", "--rows", rows, "--save-moments", tmp_path / f"{name}.json"]
        solved(saved(tmp_path, TEXT), *options)
    result = solved(tmp_path / "*.json", "--ridge", "2")
    assert agree(values(result), exact_fit(LINE, Y, ridge=2))
    assert "were saved" in refusal("solve", tmp_path / "a.json", "--features", "x")


@pytest.mark.parametrize("option", ["--report", "--save-moments"])
def test_no_output_replaces_an_input(tmp_path, data, option):
    coef = saved(tmp_path, json.dumps([1, 2]), "coef.json")
    side = saved(tmp_path, "\n".join(Y), "side.txt")
    (tmp_path / "link.json").symlink_to(data)
    os.link(side, tmp_path / "hard.json")
    before = {path: path.read_bytes() for path in (data, coef, side)}
    for output in (data, coef, tmp_path / "link.json", tmp_path / "hard.json"):
        arguments = [tmp_path / "*.csv", "--rhs", side, "--coef", coef, option, output]
        assert "overwrite an input" in refusal("check", *arguments)
    assert before == {path: path.read_bytes() for path in before}


def test_a_file_given_twice_is_refused(tmp_path, data):
    assert "twice" in refusal("solve", data, tmp_path / "*.csv", "--features", "x")


def test_a_whole_command_under_an_ascii_locale(tmp_path):
    path = saved(tmp_path, TEXT.replace("x,", "größe,"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "lsqverify", "solve", path, "--ignore", "g"]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert rb"gr\xf6\xdfe" in done.stdout and not done.stderr
