"""The lasso, the elastic net and sign constraints, against a search of every sign pattern."""

from fractions import Fraction
from itertools import pairwise

import hostile
import numpy as np
import pytest
from hostile import FAMILIES, assert_encloses, draw, draw_small, name_of, problem_of
from oracle import Oracle

import lsqverify as lv
from lsqverify import limits
from lsqverify.exact.matrix import NORMALISED_ERROR
from lsqverify.exact.numbers import fraction
from lsqverify.references import solution


def assert_matches_search(arguments):
    oracle, ref = Oracle(**arguments), lv.reference(problem_of(arguments))
    truth, unique = oracle.solve()
    assert_encloses(ref, truth)
    assert (ref.exact(), ref.unique, ref.rank) == (truth, unique, oracle.rank())
    return unique


def assert_optimal(arguments):
    """For problems too large to search."""
    ref = lv.reference(problem_of(arguments))
    assert Oracle(**arguments).is_optimal(ref.exact())
    assert_encloses(ref, ref.exact())
    return ref


def tied_problem(rng):
    rows, columns = rng.integers(1, 5), rng.integers(2, 5)
    X, y = hostile.small_integers(rng, rows, columns)
    a, b = X[:, :2].T
    X = 2 * X
    X[:, -1] = [X[:, -1], 2 * a, -2 * a, a + b, a - b][rng.integers(5)]
    return {
        "X": X,
        "y": y,
        "weights": [None, np.append(1, rng.integers(0, 3, rows - 1))][rng.integers(2)],
        "ridge": int(rng.random() < 0.15),
        "lasso": int(rng.integers(0, 5)),
        "intercept": bool(rng.integers(2)),
        "nonnegative": bool(rng.integers(2)),
    }


def test_small_integers_full_of_ties():
    unique = [assert_matches_search(tied_problem(np.random.default_rng(s))) for s in range(250)]
    assert 40 < sum(unique) < 210


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_hostile_data(family):
    shares = [Fraction(1, 2), Fraction(1, 10**20), 1, 1 - Fraction(1, 10**80), 2, 0]
    for seed, share in enumerate(shares * 2):
        arguments = draw_small(np.random.default_rng(seed), family, 4, 3, ridges=(0, 0, 1))
        arguments["nonnegative"] = seed >= len(shares)
        assert_matches_search(arguments | {"lasso": share * Oracle(**arguments).lambda_max()})


def test_penalties_at_and_beside_breakpoints():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        arguments = {"X": rng.integers(-2, 3, (4, 3)), "y": rng.integers(-5, 6, 4)}
        for point in lv.lasso_path(problem_of(arguments)).breakpoints[:-1]:
            for nudge in (0, Fraction(1, 10**90), Fraction(-1, 10**90)):
                assert_matches_search(arguments | {"lasso": point.lasso + nudge})


@pytest.mark.parametrize("nonnegative", [False, True])
def test_breakpoints_where_the_support_is_only_enclosed(nonnegative):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 10, (24, 16))
    arguments = {"X": X, "y": X.sum(axis=1) + rng.integers(-3, 4, 24), "nonnegative": nonnegative}
    for point in lv.lasso_path(problem_of(arguments)).breakpoints[-4:-1]:
        assert np.count_nonzero(point.coef) > 12
        for nudge in (0, Fraction(1, 10**120), Fraction(-1, 10**120)):
            assert assert_optimal(arguments | {"lasso": point.lasso + nudge}).unique


def test_a_proposal_that_is_wrong_by_less_than_its_enclosure(monkeypatch):
    """Just above a breakpoint, propose the support that holds just below it."""
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.integers(-9, 10, (24, 16))
        arguments = {"X": X, "y": X.sum(axis=1) + rng.integers(-3, 4, 24)}
        for above, below in pairwise(lv.lasso_path(problem_of(arguments)).breakpoints[-4:]):
            signs = np.sign(np.add(above.coef, below.coef).astype(float)).astype(np.int64)
            monkeypatch.setattr(solution, "guess_places", lambda *_, signs=signs: [signs])
            assert_optimal(arguments | {"lasso": above.lasso + Fraction(1, 10**120)})


def test_no_proposal_can_change_the_answer(monkeypatch):
    rng = np.random.default_rng(0)

    def guess(objective, program):
        return [rng.integers(-2, 3, objective.size)]

    monkeypatch.setattr(solution, "guess_places", guess)
    for _ in range(80):
        assert_matches_search(tied_problem(rng))


@pytest.mark.parametrize(
    "family",
    [
        hostile.gaussian,
        hostile.small_integers,
        hostile.extreme_units,
        hostile.last_bits,
        hostile.nearly_singular,
        hostile.dependent,
        hostile.exact_values,
    ],
    ids=name_of,
)
@pytest.mark.parametrize("shape", [(20, 14), (5, 26)])
def test_larger_problems_meet_the_kkt_conditions(family, shape):
    rng = np.random.default_rng([*shape, FAMILIES.index(family)])
    arguments = draw(rng, family, *shape, ridges=(0,))
    top = lv.lambda_max(problem_of(arguments))
    assert_optimal(arguments | {"lasso": top / 1000})
    assert_optimal(arguments | {"lasso": top / 3, "ridge": 1, "nonnegative": True})


def test_duplicates_share_a_coefficient_equally():
    x = np.array([[1], [2], [2]])
    ref = assert_optimal({"X": x * np.resize([1, -1], 30), "y": [3, 1, 4], "lasso": 2})
    assert ref.exact() == (Fraction(2, 45), Fraction(-2, 45)) * 15
    assert (ref.unique, ref.minimum_norm) == (False, True)
    assert "not unique" in str(ref)


def test_one_duplicate_among_many_columns_is_shared_too():
    X = np.eye(80)[:, [0, *range(70)]]
    ref = lv.reference(lv.Problem(X, np.full(80, 3), lasso=2))
    assert (ref.exact(), ref.unique, ref.minimum_norm) == ((1, 1) + (2,) * 69, False, True)


def test_with_too_many_ties_the_least_norm_is_not_claimed():
    ref = assert_optimal({"X": np.ones((2, 70)), "y": [3, 1], "lasso": 2})
    assert (ref.unique, ref.minimum_norm) == (False, False)
    assert "minimum norm" not in str(ref)


def test_moments_give_the_same_answer_as_rows():
    rng = np.random.default_rng(0)
    for shape in [(12, 4), (6, 30)]:
        X, y = hostile.small_integers(rng, *shape)
        rows = lv.reference(lv.Problem(X, y, lasso=1, intercept=True))
        moments = lv.Moments.from_arrays(X, y, intercept=True)
        ref = lv.reference(lv.Problem.from_moments(moments, lasso=1))
        assert (ref.coef, ref.unique) == (rows.coef, rows.unique)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_a_wide_proposal_that_floats_cannot_fault(monkeypatch, nonnegative):
    """Just below a breakpoint, propose the support from above it: one column should enter."""
    for seed in range(6):
        rng = np.random.default_rng(seed)
        arguments = {
            "X": rng.normal(size=(6, 30)) * 10.0 ** rng.integers(-200, 200),
            "y": rng.normal(size=6),
            "weights": rng.uniform(1, 1000, 6),
            "intercept": seed % 2 == 0,
            "nonnegative": nonnegative,
        }
        for above, below in pairwise(lv.lasso_path(problem_of(arguments)).breakpoints[:4]):
            signs = np.sign(np.add(above.coef, below.coef)).astype(np.int64)
            with monkeypatch.context() as patch:
                patch.setattr(solution, "guess_places", lambda *_, signs=signs: [signs])
                assert_optimal(arguments | {"lasso": below.lasso * (1 - Fraction(1, 10**30))})


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_normalised_entries_are_as_close_as_the_screening_assumes(family):
    X, y = family(np.random.default_rng(0), 3, 2)
    design = lv.Problem.polynomial(X, y, limits.DEGREE).observations.design(False)
    small, exponents = design.normalised
    for (i, j), value in np.ndenumerate(design.rationals()):
        scaled = fraction(value) / Fraction(2) ** int(exponents[j])
        assert abs(scaled) < 1 and abs(scaled - Fraction(small[i, j])) <= NORMALISED_ERROR
