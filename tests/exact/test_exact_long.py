import numpy as np
import pytest
from hostile import whole_range
from oracle import exact, fractions
from scipy import sparse

from lsqverify.exact.long import FLOAT_ERROR, MOST_TERMS, Long
from lsqverify.exact.numbers import fraction


def values_of(long):
    dense = long.arranged(lambda d: d.toarray()) if len(long.shape) == 2 else long
    return np.frompyfunc(fraction, 1, 1)(dense.rationals())


def drawn(rng, shape):
    extremes = [0, 1, -1, 2.0**19, -(2.0**19), 2.0**19 - 0.5, 5e-324, -1.7976931348623157e308]
    kinds = rng.normal(size=shape), whole_range(rng, *shape)[0], rng.choice(extremes, shape)
    return kinds[rng.integers(3)] * rng.integers(0, 2, shape)


@pytest.mark.parametrize("seed", range(12))
def test_arithmetic_rounds_nothing(seed):
    rng = np.random.default_rng(seed)
    matrix, (u, v) = drawn(rng, (3, 4)), drawn(rng, (2, 4))
    shifts, factor = rng.integers(-90, 90, 4), int(rng.integers(-9, 9)) * 3**70
    pattern = sparse.csr_array(matrix)
    A, a, b = Long.of(pattern.data, 0, pattern), Long.of(u), Long.of(v, shifts)
    M, u, v = fractions(matrix), fractions(u), fractions(v) * fractions(2.0**shifts)
    assert (values_of(A @ b) == M.dot(v)).all()
    assert (values_of((a - b).times(factor) + a * b) == (u - v) * factor + u * v).all()
    assert fraction(a.dot(b)) == u.dot(v)
    assert (
        values_of(Long.of(np.array([factor, -1], object), np.array([-7, 3])))
        == [exact(factor) / 128, -8]
    ).all()
    assert abs(M).sum(axis=1).max() < exact(2) ** A.norm_exponent()
    assert ((a - a).any(), (a + b).nonzero().tolist()) == (False, (u + v != 0).tolist())
    sums = a + b
    for value, top, near in zip(
        u + v, sums.exponents().tolist(), sums.floats(-sums.exponents()), strict=True
    ):
        if value:
            scaled = value / exact(2) ** top
            assert 1 / 8 < abs(scaled) < 1
            assert abs(exact(near) - scaled) <= exact(FLOAT_ERROR) * abs(scaled)


def test_a_dense_matrix_is_cut_in_chunks_of_rows(monkeypatch):
    monkeypatch.setattr("lsqverify.exact.long._CHUNK", 2)
    rng = np.random.default_rng(0)
    left, shifts = rng.normal(size=(5, 3)), rng.integers(-90, 90, (5, 3))
    right = rng.integers(-9, 9, (3, 4)).astype(object) * 3**70
    product = (Long.of(left, shifts) @ Long.of(right)).rationals()
    truth = (fractions(left) * fractions(2.0**shifts)).dot(right)
    assert (np.frompyfunc(fraction, 1, 1)(product) == truth).all()


def test_the_longest_sums_of_the_largest_digits_do_not_overflow():
    count = MOST_TERMS // 2
    digits = Long(dict.fromkeys(range(5), np.broadcast_to(np.int64(-(2**19)), count)))
    assert digits.dot(digits) == count * sum(2**19 << 20 * place for place in range(5)) ** 2
