"""Bounds, equalities and general penalties, against a search of every face in Fractions."""

import math
from fractions import Fraction

import hostile
import numpy as np
import pytest
from general_oracle import GeneralOracle
from hostile import FAMILIES, assert_encloses, draw_general, name_of
from oracle import exact, fractions

import lsqverify as lv
from lsqverify.references import solution


def assert_matches_search(arguments):
    found = GeneralOracle(**arguments).solve()
    if found is None:
        with pytest.raises(lv.InputError, match=r"infeasible|conflict"):
            lv.reference(lv.Problem(**arguments))
        return "infeasible"
    ref = lv.reference(lv.Problem(**arguments))
    assert_encloses(ref, found[0])
    assert (ref.unique, ref.minimum_norm) == (found[1], True)
    return "unique" if ref.unique else "tied"


def test_small_integers_full_of_ties_and_conflicts():
    outcomes = []
    for seed in range(90):
        rng = np.random.default_rng(seed)
        shape = rng.integers(1, 4, 2)
        outcomes.append(assert_matches_search(draw_general(rng, hostile.small_integers, *shape)))
    assert min(map(outcomes.count, ("infeasible", "unique", "tied"))) >= 5


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_hostile_data(family):
    for seed in range(3):
        rng = np.random.default_rng([seed, FAMILIES.index(family)])
        assert_matches_search(draw_general(rng, family, rng.integers(1, 5), 2))


def test_no_proposal_can_change_the_answer(monkeypatch):
    rng = np.random.default_rng(0)

    def guess(objective, program):
        box, places = program.pieces.box, rng.integers(-2, 3, objective.size)
        return [
            np.where((places == -2) & ~box.has_lower | (places == 2) & ~box.has_upper, 0, places)
        ]

    monkeypatch.setattr(solution, "guess_places", guess)
    for _ in range(60):
        assert_matches_search(draw_general(rng, hostile.small_integers, 3, 2))


@pytest.mark.parametrize(
    "family", [hostile.gaussian, hostile.extreme_units, hostile.last_bits], ids=name_of
)
@pytest.mark.parametrize("shape", [(24, 16), (9, 26)])
def test_larger_problems_meet_the_kkt_conditions(family, shape):
    rng, columns = np.random.default_rng(shape), shape[1]
    X, y = family(rng, *shape)
    sizes = np.exp2(np.clip(np.log2(abs(y).max()) - np.log2(abs(X).max(axis=0)), -900, 900).round())
    C, inside = rng.normal(size=(3, columns)) / sizes, rng.uniform(-0.1, 0.1, columns) * sizes
    arguments = {
        "X": X,
        "y": y,
        "intercept": True,
        "ridge": fractions(rng.random(columns)) * fractions(abs(X).max(axis=0)) ** 2,
        "bounds": (-0.11 * sizes, 0.11 * sizes),
        "equalities": (C, C @ inside),
    }
    ref = lv.reference(lv.Problem(**arguments))
    assert GeneralOracle(**arguments).is_optimal(ref.exact())
    assert_encloses(ref, ref.exact())


def test_equalities_on_dependent_columns_give_the_least_norm():
    rng = np.random.default_rng(0)
    X, y = hostile.dependent(rng, 20, 15)
    C = rng.integers(-2, 3, (2, 15))
    arguments = {"X": X, "y": y, "intercept": True, "equalities": (C[[0, 1, 0]], [1, 2, 1])}
    assert assert_matches_search(arguments) == "tied"


def test_active_bounds_are_exact():
    rng = np.random.default_rng(0)
    X, y = hostile.gaussian(rng, 60, 30)
    ref = lv.reference(lv.Problem(X, y, bounds=(-0.1, 0.1)))
    active = abs(ref.to_numpy()) == 0.1
    assert 3 < active.sum() < 27
    assert [radius == 0 for radius in ref.radius] == active.tolist()


def test_a_conflict_names_only_its_own_rows_and_bounds():
    X, y = hostile.gaussian(np.random.default_rng(0), 9, 4)
    C = [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 1, -1]]
    problem = lv.Problem(X, y, bounds=(0, 1), equalities=(C, [1, 3, 0]), names=["a", "b", "c", "d"])
    message = "meet row 1 of the equalities, the upper bound on a and the upper bound on b\\."
    with pytest.raises(lv.InputError, match=message):
        lv.reference(problem)


@pytest.mark.parametrize("weighted", [False, True])
def test_standardize_is_the_penalty_on_columns_scaled_by_their_deviations(weighted):
    # Each column has a rational standard deviation, so the scaled problem is exact too.
    pattern = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [7, 9, 2]])
    weights = [3, 3, 3, 3, 0] if weighted else None
    pattern = pattern if weighted else pattern[:4]
    deviations, y = np.array([3, 50, 7]), [3, 1, -4, 1, 5][: len(pattern)]
    model = {"weights": weights, "intercept": True, "ridge": 2, "lasso": [1, 0, 30]}
    model["tikhonov"] = [[1, -1, 2]]
    ref = lv.reference(lv.Problem(pattern * deviations + 10, y, standardize=True, **model))
    scaled = GeneralOracle(pattern + fractions([10] * 3) / deviations, y, **model).solve()[0]
    assert ref.exact() == tuple(scaled / np.append(1, deviations))


def test_a_standardised_path_ends_each_stretch_at_the_minimiser():
    X, y = hostile.gaussian(np.random.default_rng(0), 12, 3)
    problem = lv.Problem(X * [1, 100, 0.01], y, intercept=True, standardize=True)
    points = lv.lasso_path(problem).breakpoints
    assert points[0].lasso == lv.lambda_max(problem) and len(points) >= 4
    for point in points:
        assert lv.reference(problem.replace(lasso=point.lasso)).exact() == point.coef


def test_statistics_under_a_tikhonov_penalty():
    rng = np.random.default_rng(0)
    (X, y), L = hostile.gaussian(rng, 7, 3), rng.normal(size=(2, 3))
    arguments = {
        "X": X,
        "y": y,
        "intercept": True,
        "tikhonov": L,
        "prior": [1, 2, 3],
        "ridge": [0, 1, 0],
    }
    ref, oracle = lv.reference(lv.Problem(**arguments)), GeneralOracle(**arguments)
    residual = oracle.plain.y - oracle.plain.design @ oracle.solve()[0]
    oracle.plain.hessian = oracle.hessian
    truths = residual @ residual, oracle.plain.hat_matrix().trace()
    for entry, truth in zip((ref.rss, ref.effective_dof), truths, strict=True):
        assert exact(entry.lower) <= truth <= exact(entry.upper)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"bounds": (1, 0)}, "bounds on x1 conflict"),
        ({"bounds": (None, [1, -1]), "nonnegative": True}, "bounds on x2 conflict"),
        ({"bounds": (math.nan, 1)}, "lower bound is NaN"),
        ({"bounds": [0, 1, 2]}, "must be a pair"),
        ({"ridge": [1, 2, 3], "intercept": True}, "one for each slope"),
        ({"lasso": [1, -Fraction(1)]}, r"lasso\[1\] is -1"),
        ({"tikhonov": [1, 2]}, "a column for each slope"),
        ({"prior": [1, 2]}, "centre of the tikhonov"),
        ({"tikhonov": [[1j, 2]]}, "X and y are real"),
        ({"equalities": ([[1, 1]], [1, 2])}, "one value for each row of C"),
        ({"bound": (0, 1)}, "no argument 'bound'"),
    ],
)
def test_a_bad_model_is_named(model, message):
    with pytest.raises(lv.InputError, match=message):
        lv.Problem(np.eye(2), [1, 2], **model)


@pytest.mark.filterwarnings("error")
def test_a_wide_problem_with_an_equality_stays_balanced_while_it_is_preconditioned():
    X, y = hostile.small_integers(np.random.default_rng(0), 90, 170)
    coef = lv.reference(lv.Problem(X, y, equalities=(np.ones(170), 1))).to_numpy()
    shortest = np.linalg.pinv(np.vstack([X, np.ones(170)])) @ np.append(y, 1)
    assert coef == pytest.approx(shortest, abs=1e-12)
