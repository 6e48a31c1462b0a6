"""Answers and data in float16, bfloat16 and long double."""

import json
from fractions import Fraction

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from files_support import checked, refusal

import lsqverify as lv

TYPES = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "longdouble": np.longdouble}
GENERATOR = np.random.default_rng(8)
X = GENERATOR.normal(size=(30, 3))
y = X @ [1.3, -0.7, 2.1] + 0.9 + 0.1 * GENERATOR.normal(size=30)
extended = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="long double is float64")


def rounded(problem, kind):
    return (
        np.array(lv.reference(problem).decimals(), np.longdouble)
        .astype(np.longdouble if kind is np.longdouble else float)
        .astype(kind)
    )


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("model", [{}, {"ridge": 2}, {"lasso": 3}, {"nonnegative": True}], ids=str)
def test_a_correctly_rounded_answer_passes_and_a_wrong_one_is_explained(name, model):
    kind = TYPES[name]
    problem = lv.Problem(X.astype(kind), y.astype(kind), intercept=True, **model)
    answer = rounded(problem, kind)
    for given in (answer, list(answer)):
        verdict = lv.check(problem, given)
        assert (verdict.grade, verdict.precision, verdict.weak) == ("exact", name, False)
    for wrong in (answer[::-1], -answer, answer * 0, answer * kind(np.nan)):
        verdict = lv.check(problem, wrong)
        assert not verdict and name in str(verdict) + verdict.precision
        assert json.dumps(verdict.to_dict(), allow_nan=False) and verdict._repr_html_()


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_data_do_not_excuse_a_wider_answer(name):
    kind = TYPES[name]
    problem = lv.Problem(X.astype(kind), y.astype(kind))
    assert problem.precision == name
    assert (X.astype(kind).astype(float) == problem.X).all()
    assert lv.check(problem, rounded(problem, kind).astype(float)).precision == name
    assert not lv.check(problem, rounded(problem, float) * 1.001)
    assert not lv.check(problem, rounded(problem, np.float32) * np.float32(1.001))


@extended
def test_data_have_the_format_that_holds_them_all():
    half, brain = X.astype(np.float16), y.astype(ml_dtypes.bfloat16)
    assert lv.Problem(half, brain).precision == "float32"
    assert lv.Problem(half, y).precision == "float64"
    assert lv.Problem(pd.DataFrame(half), list(y.astype(np.float16))).precision == "float16"
    assert lv.Problem(X, y.astype(np.longdouble)).precision == "longdouble"
    parts = [lv.Problem(half.astype(kind), y.astype(kind)).moments for kind in TYPES.values()]
    assert lv.Problem.from_moments(parts[0] + parts[1]).precision == "float32"


def test_a_coefficient_lost_to_underflow_is_weak():
    problem = lv.Problem([[1, 0], [0, 6e4]], [1e-3, 1e-3])
    verdict = lv.check(problem, np.array([1e-3, 0], np.float16))
    assert (verdict.passed, verdict.unreliable, verdict.correct_digits) == (True, ("x2",), 0)


@extended
def test_long_double_is_judged_beyond_sixteen_digits():
    problem = lv.Problem(X, y)
    verdict = lv.check(problem, rounded(problem, np.longdouble), promised_digits=18)
    assert verdict and verdict.correct_digits > 19
    assert lv.reference(problem).decimals()[0][:20] in str(verdict)
    widened = (rounded(problem, float) * (1 + 2**-51)).astype(np.longdouble)
    assert not lv.check(problem, widened, promised_digits=18)
    assert not lv.check(problem, widened)


@extended
def test_long_double_data_are_not_rounded():
    third = np.longdouble(1) / 3
    problem = lv.Problem(np.ones(1, np.longdouble), [third])
    assert lv.reference(problem).exact() == (Fraction(*third.as_integer_ratio()),)
    cells = np.array([[0, -1e300], [-1, 7e-300], [2**-70, 5]], np.longdouble) * third
    exact = [[Fraction(*cell.as_integer_ratio()) for cell in row] for row in cells]
    assert lv.Problem(cells, [1, 2, 3]).exact_rows()[0] == exact
    assert lv.check(problem, [float(third)]).precision == "float64"
    assert lv.check(problem, ["0.333"]).precision == "longdouble"


def test_a_tensor_of_bfloat16_is_read():
    class Tensor:
        """As PyTorch's, which NumPy cannot convert until it is widened."""

        dtype = "torch.bfloat16"

        def detach(self):
            return self

        cpu = detach

        def float(self):
            return np.array([0.333984375], np.float32)

    verdict = lv.check(lv.Problem([3], [1]), Tensor())
    assert (verdict.grade, verdict.precision) == ("exact", "bfloat16")


def test_the_command_takes_every_format(tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n3,1\n6,2\n")
    words = tmp_path / "data.csv", "--no-intercept", "--coef", "0.333251953125"
    assert not checked(*words)["passed"]
    assert checked(*words, "--precision", "float16")["grade"] == "exact"
    for kind in (np.float16, np.longdouble):
        np.save(tmp_path / "coef.npy", [kind(1) / 3])
        verdict = checked(*words[:-1], tmp_path / "coef.npy")["verdict"]
        assert (verdict["grade"], verdict["precision"]) == ("exact", kind.__name__)
    assert "bfloat16" in refusal("check", *words, "--precision", "half")
