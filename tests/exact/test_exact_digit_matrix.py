"""Products that stay in digits, and the solves that use them, against Python's integers."""

from fractions import Fraction

import hostile
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hostile import FAMILIES, assert_encloses, draw, name_of
from oracle import Oracle, exact, fractions, identity, solutions

import lsqverify as lv
from lsqverify import limits
from lsqverify.exact import blas, products
from lsqverify.exact.by_place import add_squares
from lsqverify.exact.digit_matrix import SPARE_PLACES, DigitMatrix
from lsqverify.exact.lines import mirror
from lsqverify.exact.numbers import ONE
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel import linear
from lsqverify.problem import inputs, observations


@pytest.fixture
def always_in_digits(monkeypatch):
    monkeypatch.setattr(products, "_BY_PLACE_ORDER", 1)
    monkeypatch.setattr(products, "_INTEGER_WORK", 0)


@pytest.mark.parametrize("spread", [1, 2**22])
def test_karatsuba_is_exact_on_the_largest_digits(spread, either_kernel):
    digits = 2**21 - np.random.default_rng(0).integers(0, spread + 1, (3, 4, blas.BLOCK_ROWS))
    sums = np.zeros((5 + SPARE_PLACES, 4, 4), dtype=np.int64)
    add_squares(sums, digits.astype(float), np.empty(digits.size))
    mirror(sums)
    whole = sum(part.astype(object) << (22 * place) for place, part in enumerate(digits))
    matrix, truth = DigitMatrix.from_sums(sums), whole.dot(whole.T)
    assert (matrix.integers() == truth).all() and abs(matrix.digits).max() <= 2**21
    assert (matrix.times(-whole[:, :2]) == truth.dot(-whole[:, :2])).all()
    error = fractions(matrix.scaled_floats(np.full((4, 4), 9))) * 2**9 - truth
    assert (abs(error) <= abs(truth) * Fraction(3, 2**53)).all()


def test_a_short_entry_beside_a_very_long_one_does_not_underflow():
    matrix = DigitMatrix.of(np.array([[3 << 2000, -5]], dtype=object))
    assert matrix.scaled_floats(np.array([[2000, 1]])).tolist() == [[3, -2.5]]


@pytest.mark.parametrize("bits", [3, 70, 400])
def test_sums_and_congruences_in_digits_are_exact(bits):
    rng = np.random.default_rng(bits)

    def integers(*shape):
        return rng.integers(-(2**62), 2**62, shape).astype(object) << bits >> 62

    def units():
        return (abs(integers(5)) + 1) * ONE / 3

    first, second, transform = integers(3, 5, 5)
    first, own, added = first + first.T, units(), units()
    matrix = ScaledMatrix(DigitMatrix.of(first), own, own)
    entries = first * np.outer(own, own)
    for stored in (second, DigitMatrix.of(second)):
        other = ScaledMatrix(stored, units(), units(), -ONE / 7)
        expected = entries - second * np.outer(other.row_units, other.column_units) / 7
        assert ((matrix + other).rationals() == expected).all()
    assert (matrix.plus_diagonal(added).rationals() == entries + np.diag(added)).all()
    congruent = matrix.stored.congruent(transform).integers()
    assert (congruent == transform.T.dot(first).dot(transform)).all()


@pytest.mark.parametrize("family", FAMILIES[:3] + FAMILIES[6:], ids=name_of)
def test_references_from_moments_in_digits(family, always_in_digits):
    arguments = draw(np.random.default_rng(FAMILIES.index(family)), family, 16, 13)
    if family in (hostile.extreme_units, hostile.nearly_singular, hostile.exact_values):
        arguments["weights"] = None  # keeps the oracle quick
    assert_encloses(lv.reference(lv.Problem(**arguments)), Oracle(**arguments).solve()[0])


@pytest.mark.parametrize("bits", [1, 30, 200])
def test_the_diagonal_of_the_inverse_is_enclosed_at_any_effort(bits, always_in_digits):
    rng = np.random.default_rng(bits)
    rows = rng.integers(-99, 99, (16, 13)).astype(object)
    rows[:, 0] += rows[:, 1] << 10
    rows <<= rng.integers(0, 40, 13)
    gram = rows.T.dot(rows)
    system = linear.LinearSystem(ScaledMatrix.from_rationals(gram * ONE))
    truths = solutions(fractions(gram), identity(13))[0].diagonal()
    for (low, high, denominator), truth in zip(
        system.inverse_diagonal(bits).bounds(), truths, strict=True
    ):
        assert (
            low <= truth * denominator <= high and (high - low) * 2**bits <= 4 * truth * denominator
        )


@pytest.mark.parametrize(
    "form", [np.asarray, pd.DataFrame, pl.DataFrame, lambda X: pd.DataFrame(X, copy=False)]
)
@pytest.mark.parametrize("borrowed", [False, True])
def test_long_columns_of_integers_are_read_without_a_copy(monkeypatch, form, borrowed):
    monkeypatch.setattr(inputs, "_LONG_COLUMN", 1)
    monkeypatch.setattr(products, "_INTEGER_WORK", 0)
    monkeypatch.setattr(observations, "_BORROW_ENTRIES", 0 if borrowed else 10**9)
    rng = np.random.default_rng(0)
    X, y, weights = rng.integers(-(2**53), 2**53, (12, 3)), *rng.integers(1, 99, (2, 12))
    ref, oracle = lv.reference(lv.Problem(form(X), y, weights)), Oracle(X, y, weights)
    assert_encloses(ref, oracle.solve()[0])
    fitted = ref.fitted[0]
    assert exact(fitted.lower) <= oracle.design[0] @ oracle.solve()[0] <= exact(fitted.upper)


def test_work_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(lv.LimitError, match=r"This may need 1000000\.0 GB"):
        limits.require_memory(10**15, "This")
