"""The published results for the public data sets, through the command line."""

import numpy as np
import pandas as pd
import pytest
from files_support import names, refusal, run, solved, values


def floats(result, key="value"):
    return np.array(values(result, key), dtype=float)


def test_strongx(shared_data):
    model = ["--target", "crossx", "--features", "energy", "--sigma", "sd"]
    result = solved(shared_data / "tables" / "strongx.txt", *model)
    assert floats(result).round(3).tolist() == [148.473, 530.835]
    assert floats(result, "std_error").round(3).tolist() == [8.079, 47.550]
    assert round(float(result["statistics"]["residual_sd"]), 3) == 1.657
    assert round(float(result["statistics"]["r_squared"]), 4) == 0.9397
    assert "rounded to float64" in result["model"]


def test_prostate(shared_data):
    path = shared_data / "tables" / "prostate.data"
    result = solved(path, "--target", "lpsa", "--where", "train=T")
    assert (result["rows"], result["source"]["rows_excluded"]) == (67, 30)
    assert round(float(result["statistics"]["rss"]), 2) == 29.43
    # The published table is for predictors standardised over all 97 rows.
    X = pd.read_csv(path, sep="\t")[names(result)[1:]]
    intercept, *slopes = floats(result)
    standardised = [intercept + X.mean() @ slopes, *(X.std() * slopes)]
    published = [2.46, 0.68, 0.26, -0.14, 0.21, 0.31, -0.29, -0.02, 0.27]
    assert np.round(standardised, 2).tolist() == published
    assert "--categorical" in refusal("solve", path, "--target", "lpsa")


@pytest.mark.parametrize(
    ("name", "shape", "condition", "residual"),
    [
        ("illc1033", (1033, 320), "1.89e+04", 0.75215787),
        ("illc1850", (1850, 712), "1.40e+03", 1.27813935),
    ],
)
def test_illc(shared_data, name, shape, condition, residual):
    folder = shared_data / "lsq"
    result = solved(folder / f"{name}.mtx.gz", "--rhs", folder / f"{name}_rhs1.mtx.gz")
    assert (result["rows"], result["rank"]) == shape
    assert round(float(result["statistics"]["rss"]) ** 0.5, 8) == residual
    assert f"{float(result['conditioning']['raw']):.2e}" == condition


def test_enb2012_names_its_dependent_columns(shared_data):
    arguments = [shared_data / "tables" / "ENB2012_data.xlsx", "--target", "Y1", "--ignore", "Y2"]
    result = solved(*arguments)
    assert (result["rows"], result["rank"], result["columns"]) == (768, 8, 9)
    assert result["conditioning"]["dependent"] == [["X2", "X3", "X4"]]
    text = run("solve", *arguments)[1]
    assert "8 of 9" in text and "X2, X3" in text


def test_auto_mpg(shared_data):
    arguments = [
        shared_data / "tables" / "auto-mpg.data",
        "--target",
        "mpg",
        "--ignore",
        "car_name",
    ]
    assert "row 34, column 'horsepower': '?'" in refusal("solve", *arguments)
    result = solved(*arguments, "--drop-missing")
    assert (result["rows"], result["source"]["missing"]) == (392, {"horsepower": 6})


@pytest.mark.parametrize(
    ("name", "separator"), [("winequality-white.csv", ";"), ("diabetes.tab.txt", "\t")]
)
def test_plain_tables_need_no_option(shared_data, name, separator):
    path = shared_data / "tables" / name
    data = pd.read_csv(path, sep=separator).to_numpy(float)
    expected = np.linalg.lstsq(np.c_[np.ones(len(data)), data[:, :-1]], data[:, -1])[0]
    assert floats(solved(path)) == pytest.approx(expected, rel=1e-8)
