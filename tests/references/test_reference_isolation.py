"""A reference neither reads nor changes anything that the process shares."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import numpy as np
import pytest

import lsqverify as lv

CASES = [
    ((9, 3), {"intercept": True}, "exact"),
    ((60, 14), {"ridge": 0.1}, "exact"),
    ((5, 30), {}, "exact"),
    ((30, 14), {"lasso": 0.1}, "exact"),
    ((9, 3), {"intercept": True}, "mpmath"),
    ((6, 4), {"lasso": 0.1}, "mpmath"),
]


def problem_of(case):
    (rows, columns), model, _ = case
    rng = np.random.default_rng(rows)
    return lv.Problem(rng.normal(size=(rows, columns)), rng.normal(size=rows), **model)


def results(case, digits=50, problem=None):
    ref = lv.reference(problem or problem_of(case), digits, case[2])
    numbers = [*ref.coef, *ref.radius, *ref.lower, *ref.upper, *ref.error(ref.to_numpy())]
    numbers += [ref.rss.lower, ref.r_squared.upper]
    return [x._mpf_ for x in numbers], str(ref), str(ref.conditioning), ref.contains(ref.exact())


def precisions():
    return mpmath.mp.prec, mpmath.iv.prec, flint.ctx.prec


@pytest.mark.parametrize("bits", [4, 900])
def test_the_callers_precision_is_neither_used_nor_changed(bits, monkeypatch):
    expected = [results(case) for case in CASES]
    for context in (mpmath.mp, mpmath.iv, flint.ctx):
        monkeypatch.setattr(context, "prec", bits)
    assert [results(case) for case in CASES] == expected
    assert precisions() == (bits, bits, bits)


@pytest.mark.parametrize("shared", [False, True])
def test_threads_get_the_same_bits(shared):
    problems = [problem_of(case) if shared else None for case in CASES]
    jobs = [(c, digits, p) for c, p in zip(CASES, problems, strict=True) for digits in (5, 50, 200)]
    expected, before = [results(case, digits) for case, digits, _ in jobs], precisions()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(lambda job: results(*job), jobs)) == expected
    finally:
        sys.setswitchinterval(interval)
    assert precisions() == before


def test_numpy_may_be_set_to_raise_on_every_float_fault():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 14)) * 10.0 ** rng.integers(-300, 300, 14), rng.normal(size=40)
    expected = lv.reference(lv.Problem(X, y, ridge=1)).coef
    with np.errstate(all="raise"):
        assert lv.reference(lv.Problem(X, y, ridge=1)).coef == expected


@pytest.mark.parametrize("case", CASES)
def test_numbers_are_ordinary_mpf_and_survive_pickling(case):
    ref = lv.reference(problem_of(case), method=case[2])
    assert {type(value) for value in ref.coef + ref.radius} == {mpmath.mpf}
    assert pickle.loads(pickle.dumps(ref)).coef == ref.coef
