from fractions import Fraction

import numpy as np
import pytest

import lsqverify as lv
from lsqverify.exact.numbers import rational
from lsqverify.problem.formats import BFLOAT16, FORMATS, format_named, format_of

NATIVE = [name for name in FORMATS if name != "bfloat16"]


@pytest.mark.parametrize("name", NATIVE)
def test_a_format_agrees_with_numpy(name):
    own, info = FORMATS[name], np.finfo(name)
    assert format_of(np.dtype(name)) is format_of(np.dtype(name).type) is format_named(name) is own
    assert own.epsilon == info.eps
    assert own.largest == min(info.max, np.finfo(float).max)
    for value in np.array([0, info.smallest_subnormal, info.tiny, 0.3, 1, 1.99, 2, 1000], name):
        assert own.last_place(rational(-value)) == rational(np.nextafter(value, np.inf) - value)


def test_bfloat16_rounds_once_to_the_nearest_even():
    every = (np.arange(0x7F80, dtype=np.uint32) << 16).view(np.float32).astype(float)
    middles = (every[:-1] + every[1:]) / 2
    assert (BFLOAT16.round(-every) == -every).all()
    assert (BFLOAT16.round(np.nextafter(middles, 0)) == every[:-1]).all()
    assert (BFLOAT16.round(np.nextafter(middles, np.inf)) == every[1:]).all()
    assert (BFLOAT16.round(middles[::2]) == every[::2]).all()
    assert BFLOAT16.largest == every[-1] and BFLOAT16.round(3.4e38) == np.inf
    assert BFLOAT16.last_place(rational(Fraction(1, 3))) == rational(2.0**-9)


def test_other_types_have_no_format():
    assert format_of(np.dtype(int)) is None
    with pytest.raises(lv.InputError, match="bfloat16"):
        format_named("float8")
