"""The float proof, starved of precision so that a forgotten rounding term would show."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from lsqverify.exact.numbers import ONE, filled
from lsqverify.exact.rank import null_space
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel import contraction
from lsqverify.kernel.contraction import Contraction, contraction_bound
from lsqverify.kernel.linear import LinearSystem


def system(seed, order, lost_bits):
    """A Gram matrix of integers whose last column is within 2^-lost_bits of its first."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(-(2**40), 2**40, (order + 3, order)).astype(object)
    if order > 1:
        rows[:, -1] += rows[:, 0] << lost_bits
    rows = rows << rng.integers(0, 600, order) * rng.integers(2)
    return rows.T @ rows, rows.T @ rng.integers(-99, 99, (order + 3, 2)).astype(object)


def exact_solution(matrix, rhs):
    left, right = (DomainMatrix.from_list(m.tolist(), QQ) for m in (matrix, rhs))
    rows = left.lu_solve(right).to_list()
    return np.array([[Fraction(int(q.numerator), int(q.denominator)) for q in r] for r in rows])


def escapes(balls, truth):
    pairs = zip(balls.bounds(), truth.flat, strict=True)
    return any(not low <= value * denominator <= high for (low, high, denominator), value in pairs)


def true_defect(matrix, proof):
    scales = np.array([Fraction(1, 2 ** int(e)) for e in proof.exponents])
    inverse = np.array([[Fraction(v) for v in row] for row in proof.inverse.tolist()])
    defect = inverse @ (matrix * scales * scales[:, None]) - np.eye(len(matrix), dtype=int)
    return abs(defect).sum(axis=1).max()


def bound_failures():
    matrices = [system(seed, 1 + seed % 4, seed % 20)[0] for seed in range(60)]
    proofs = [(matrix, Contraction(matrix)) for matrix in matrices]
    return sum(true_defect(m, p) > contraction_bound(p.scaled, p.inverse) for m, p in proofs)


def test_the_bound_covers_the_true_defect():
    assert bound_failures() == 0


def test_the_bound_fails_without_its_rounding_term(monkeypatch):
    monkeypatch.setattr(contraction, "UNIT_ROUNDOFF", 0.0)
    assert bound_failures() > 0


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(0, 18), st.integers(1, 150))
def test_enclosure_holds_at_any_effort(seed, order, lost_bits, bits):
    matrix, rhs = system(seed, order, lost_bits)
    proof = Contraction(matrix)
    assert proof.is_proved or lost_bits > 12
    if proof.is_proved:
        assert not escapes(proof.enclose(rhs, bits), exact_solution(matrix, rhs))


@pytest.mark.parametrize("lost_bits", [30, 60, 200])
@pytest.mark.parametrize("bits", [2, 100])
def test_preconditioned_enclosure_holds_and_narrows(lost_bits, bits):
    matrix, rhs = system(lost_bits, 13, lost_bits)
    assert not Contraction(matrix).is_proved
    units = filled(13, ONE)
    enclose = LinearSystem(ScaledMatrix(matrix, units, units)).solve_integers(rhs)
    assert not escapes(enclose(bits), exact_solution(matrix, rhs))
    assert enclose(bits).radius.all()
    assert enclose(bits + 200).radii().max() < enclose(bits).radii().max() / 2**100


def test_a_singular_matrix_is_never_proved():
    for seed in range(40):
        rows = np.random.default_rng(seed).integers(-(2**40), 2**40, (5, 6)).astype(object)
        assert not Contraction(rows.T @ rows).is_proved


def test_an_unlucky_prime_does_not_lower_the_rank():
    prime = 2**60 - 93
    assert len(null_space(np.array([[1, 1], [1, 1 + prime]], dtype=object)).independent) == 2
