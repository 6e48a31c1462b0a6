"""Columns whose type decides what a formula makes of them."""

import pandas as pd
import pytest
from files_support import solved

import lsqverify as lv

FRAME = pd.DataFrame({"x": [1, 2, 11, 12], "y": [1, 2, 4, 8]})
BINS = pd.cut(FRAME.x, [0, 5, 20])


@pytest.mark.parametrize("g", [BINS, BINS.astype("interval"), [b"\xfe"] * 2 + [b"\xff"] * 2])
def test_intervals_and_bytes_stay_apart_as_levels(g):
    problem = lv.Problem.from_formula("y ~ 0 + factor(g)", FRAME.assign(g=g))
    assert lv.reference(problem).to_numpy().tolist() == [1.5, 6]


def test_intervals_in_parquet_stay_apart(tmp_path):
    FRAME.assign(g=BINS.astype("interval")).to_parquet(path := tmp_path / "bins.parquet")
    found = solved(path, "--formula", "y ~ 0 + factor(g)")["coefficients"]
    assert [(c["name"], float(c["value"])) for c in found] == [
        ("g[0 to 5]", 1.5),
        ("g[5 to 20]", 6),
    ]


def test_as_numeric_makes_one_column_of_a_truth_value():
    problem = lv.Problem.from_formula("y ~ 0 + as.numeric(x > 1)", FRAME)
    assert problem.design().tolist() == [[0], [1], [1], [1]]


def test_as_numeric_of_a_categorical_is_refused():
    with pytest.raises(lv.InputError, match="counts the levels"):
        lv.Problem.from_formula("y ~ as.numeric(x)", FRAME.astype({"x": "category"}))


@pytest.mark.parametrize("formula", ["y ~ x | g", "y ~ 0 + factor(g)"])
def test_lists_are_not_taken_for_one_level(formula):
    with pytest.raises(lv.InputError, match="list or record"):
        lv.Problem.from_formula(formula, FRAME.assign(g=[[1], [1], [2], [2]]))


def test_a_gap_among_mixed_objects_is_no_level():
    frame = FRAME.assign(g=[1, "a", pd.NA, pd.NaT])
    assert lv.Problem.from_formula("y ~ g", frame, drop_missing=True).rows == 2
