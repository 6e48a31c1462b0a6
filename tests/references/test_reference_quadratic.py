"""The reference against Fractions, on each route that the kernel takes."""

from fractions import Fraction

import hostile
import numpy as np
import pytest
from hostile import FAMILIES, assert_encloses, draw, draw_small, name_of, problem_of
from oracle import Oracle, exact

import lsqverify as lv

# Past a few columns, Fractions take seconds on entries that span the whole range.
QUICK_FAMILIES = [family for family in FAMILIES if family is not hostile.whole_range]


def assert_matches_oracle(arguments, digits=(1, 50)):
    oracle, problem = Oracle(**arguments), problem_of(arguments)
    truth, unique = oracle.solve()
    for count in digits:
        ref = lv.reference(problem, count)
        assert_encloses(ref, truth)
    assert (ref.rank, ref.unique) == (oracle.rank(), unique)
    assert ref.exact() == truth


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_small_problems_of_any_shape(family):
    for seed in range(20):
        arguments = draw_small(np.random.default_rng(seed), family, 7, 4)
        assert_matches_oracle(arguments, digits=(1, 15, 50, 400))


@pytest.mark.parametrize("family", QUICK_FAMILIES, ids=name_of)
@pytest.mark.parametrize("rows", [9, 18])
def test_more_than_twelve_columns_are_refined_in_floats(family, rows):
    rng = np.random.default_rng([rows, FAMILIES.index(family)])
    assert_matches_oracle(draw(rng, family, rows, 13, ridges=(0, 0, 0.125)), digits=(1, 50, 200))


@pytest.mark.parametrize("family", QUICK_FAMILIES, ids=name_of)
def test_wide_problems_are_solved_in_the_row_space(family):
    rng = np.random.default_rng(FAMILIES.index(family))
    assert_matches_oracle(draw(rng, family, int(rng.integers(1, 4)), 25, ridges=(0,)))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("ridge", [0, Fraction(1, 3)])
@pytest.mark.parametrize("rows", [1, 4, 17])
def test_wide_problems_with_repeated_rows_and_idle_columns(rows, ridge, intercept):
    rng = np.random.default_rng(rows)
    X, y = hostile.small_integers(rng, rows, 26)
    X[-1], X[:, 3], X[:, 4] = X[0], 0, 7
    weights = rng.integers(1, 4, rows)
    weights[: rows // 4] = 0
    assert_matches_oracle(
        {"X": X, "y": y, "weights": weights, "ridge": ridge, "intercept": intercept}
    )


def test_wide_problems_with_a_zero_that_comes_from_cancellation():
    rng = np.random.default_rng(0)
    X, combination = rng.integers(-9, 10, (14, 26)), rng.integers(100, 999, 14)
    X[:, 0] = [combination[1], -combination[0]] + [0] * 12
    coef = (combination @ X).astype(object) * Fraction(1, 7)
    assert coef[0] == 0
    assert_encloses(lv.reference(lv.Problem(X, X @ coef)), coef)


@pytest.mark.parametrize("family", QUICK_FAMILIES, ids=name_of)
def test_many_rows_go_through_blas(family):
    rng = np.random.default_rng(FAMILIES.index(family))
    X, y = family(rng, 40, 4)
    repeated = rng.integers(0, 40, 220)
    arguments = {"X": X[repeated], "y": y[rng.permutation(repeated)], "intercept": True}
    assert_matches_oracle(arguments | {"weights": hostile.draw_weights(rng, 220)})


@pytest.mark.parametrize(
    ("rows", "variables", "degree", "offset", "unit"),
    [
        (8, 1, 3, 0, 1),
        (3, 1, 6, 0, 1),
        (9, 2, 3, 1.7e9, 1),
        (6, 1, 4, 0, 2.0**-1000),
        (6, 1, 4, 0, 2.0**1000),
        (20, 1, 14, 100, 1),
        (3, 5, 5, 0, 1),
        (200, 1, 5, 3, 1),
    ],
)
def test_polynomials_have_exact_powers(rows, variables, degree, offset, unit):
    rng = np.random.default_rng(rows)
    x = (offset + rng.integers(-999, 1000, (rows, variables)) / 64) * unit
    for intercept, ridge in [(True, 0), (False, 0), (True, 2)]:
        options = {"degree": degree, "intercept": intercept, "ridge": ridge}
        assert_matches_oracle({"X": x, "y": rng.normal(size=rows), **options})


@pytest.mark.parametrize("order", [5, 14, 22])
def test_hilbert_matrices(order):
    X = [[Fraction(1, i + j + 1) for j in range(order)] for i in range(order + 1)]
    assert_matches_oracle({"X": X, "y": np.arange(order + 1) % 3})


@pytest.mark.parametrize("bits", [31, 32, 52, 53, 62, 63, 64])
def test_penalties_at_the_edges_of_machine_integers(bits):
    arguments = {"X": [[1, 2], [3, 5], [2, 2]], "y": [1, 2, 4], "intercept": True}
    assert_matches_oracle(arguments | {"ridge": 2**bits + 1})


@pytest.mark.parametrize("columns", [2, 13])
def test_a_determinant_that_the_first_prime_divides_is_not_taken_for_zero(columns):
    X = np.eye(columns, dtype=int).astype(object)
    X[0, 1], X[1, 1] = 2**200, 2**60 - 93
    assert_matches_oracle({"X": X, "y": np.arange(columns) + 1})


@pytest.mark.parametrize("columns", [1, 14])
@pytest.mark.parametrize("nudge", [0, 1, -1])
@pytest.mark.parametrize(
    "midpoint",
    [1 + Fraction(1, 2**53), 1 + Fraction(3, 2**53), Fraction(1, 2**1075), 2**1024 - 2**970],
    ids=["down-to-even", "up-to-even", "underflow", "overflow"],
)
def test_floats_are_rounded_correctly_at_ties(midpoint, nudge, columns):
    X = np.random.default_rng(0).integers(1, 99, (columns + 1, columns)).astype(object)
    coef = np.array([midpoint * (1 + Fraction(nudge, 2**3000))] + [1] * (columns - 1))
    assert_encloses(lv.reference(lv.Problem(X, X @ coef)), coef)


@pytest.mark.parametrize("columns", [1, 13, 30])
@pytest.mark.parametrize("intercept", [False, True])
def test_nothing_to_fit(columns, intercept):
    zeros, ones = np.zeros((3, columns)), np.ones((3, columns))
    assert_matches_oracle({"X": zeros, "y": [1, 2, 4], "intercept": intercept})
    assert_matches_oracle({"X": ones, "y": [0, 0, 0], "intercept": intercept})


def test_contains_and_error_tell_the_truth_from_a_neighbour():
    arguments = draw(np.random.default_rng(0), hostile.gaussian, 9, 3)
    truth, ref = Oracle(**arguments).solve()[0], lv.reference(problem_of(arguments))
    moved = [truth[0] * (1 + Fraction(1, 10**49)), *truth[1:]]
    assert ref.contains(truth)
    assert not ref.contains(moved)
    assert float(exact(ref.error(moved)[0]) / abs(truth[0])) == pytest.approx(1e-49, 1e-4, 0)
