import numpy as np
import pytest
from scipy import linalg

import lsqverify as lv
from lsqverify.solvers.quadratic import cholesky


def test_assert_solves_prints_a_script_with_the_exact_answer():
    problem = lv.Problem([[1.0, 0], [0, 2], [0, 0]], [1.0, 4, 7], weights=[1, 1, 2], ridge=1)
    assert lv.testing.assert_solves(problem, [0.5, 1.6]).passed
    with pytest.raises(AssertionError) as failure:
        lv.testing.assert_solves(problem, [1.0, 2.0])
    text, script = str(failure.value), {}
    exec(text[text.index("import numpy") :], script)
    assert script["exact"].tolist() == [0.5, 1.6] and script["answer"].tolist() == [1, 2]
    assert script["X"].shape == (3, 2) and script["w"].tolist() == [1, 1, 2] and script["lam"] == 1


def test_assert_solves_takes_moments():
    moments = lv.Moments.from_arrays(np.eye(2), np.array([1.0, 2.0]))
    with pytest.raises(AssertionError, match="exact answer"):
        lv.testing.assert_solves(moments, [1.0, 3.0])


def ridge(X, y, w, lam, centring=True):
    means, level = (np.average(values, 0, w if centring else None) for values in (X, y))
    X, y = X - means, y - level
    factor = linalg.cho_factor(X.T * w @ X + lam * np.eye(len(means)))
    slopes = linalg.cho_solve(factor, X.T * w @ y)
    return np.r_[level - means @ slopes, slopes]


def test_cholesky_on_purpose_is_green_in_one_line_and_red_on_a_real_bug():
    options = {"weights": True, "intercept": True, "expect": "normal-equations"}
    lv.testing.assert_stable(ridge, "ridge", examples=200, **options)
    with pytest.raises(AssertionError, match="exact = np"):
        lv.testing.assert_stable(
            lambda *data: ridge(*data, centring=False), "ridge", stresses="plain", **options
        )


def test_known_limits_can_be_declared():
    options = {"full_rank_only": True, "stresses": ["plain", "conditioning"], "examples": 200}
    options["envelope"] = False
    with pytest.raises(AssertionError, match="squared-condition"):
        lv.testing.assert_stable(cholesky, **options)
    for limit in ({"max_condition": 10}, {"skip": "conditioning"}, {"xfail": "conditioning"}):
        lv.testing.assert_stable(cholesky, **options, **limit)


def test_one_line_gives_a_pytest_case_for_each_stress():
    stresses = ["plain", "conditioning", "offsets", "wide"]
    test = lv.testing.stress_tests("cholesky", stresses=stresses, xfail="offsets", examples=300)
    (mark,) = test.pytestmark
    skipped = {case.values[0]: bool(case.marks) for case in mark.args[1]}
    assert skipped == {name: name == "wide" for name in stresses}
    test("plain")
    with pytest.raises(AssertionError, match="conditioning"):
        test("conditioning")
    with pytest.raises(pytest.xfail.Exception):
        test("offsets")


test_as_pytest_collects_it = lv.testing.stress_tests("householder-qr", "wls", examples=30)
