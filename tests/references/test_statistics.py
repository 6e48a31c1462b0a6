"""Every statistic against its definition in Fractions."""

from fractions import Fraction
from types import SimpleNamespace

import hostile
import numpy as np
import pytest
from hostile import FAMILIES, draw, draw_small, name_of, problem_of
from oracle import Oracle, exact, fractions

import lsqverify as lv
from lsqverify import limits
from lsqverify.references.inference.entries import Undefined

DIGITS = 30
ROOTS = {"residual_sd", "std_errors", "t_statistics"}
NAMES = ROOTS | {
    *("fitted", "residuals", "rss", "mse", "r_squared", "residual_variance", "f_statistic"),
    *("effective_dof", "covariance", "leverages", "hat_matrix", "pseudoinverse"),
}


def definitions(oracle):
    """The statistics that exist. Each of `ROOTS` is given as v·|v|; None is an aliased entry."""
    coef = fractions(oracle.solve()[0])
    fitted = oracle.design @ coef
    rss, total = oracle.weights @ (oracle.y - fitted) ** 2, oracle.total_squares()
    known = {"fitted": fitted, "residuals": oracle.y - fitted, "rss": rss}
    known["mse"] = rss / oracle.weights.sum()
    if total:
        known["r_squared"] = 1 - rss / total
    if oracle.lasso or oracle.nonnegative:
        return known
    hat = oracle.hat_matrix()
    known |= {"hat_matrix": hat, "leverages": hat.diagonal(), "effective_dof": hat.trace()}
    known["pseudoinverse"] = oracle.pseudoinverse()
    if not (left := int(np.count_nonzero(oracle.weights)) - hat.trace()):
        return known
    known["residual_variance"] = known["residual_sd"] = variance = rss / left
    if oracle.ridge:
        return known
    estimable, covariance = oracle.estimable(), variance * oracle.unit_covariance()
    known["covariance"] = np.where(np.outer(estimable, estimable), covariance, None)
    known["std_errors"] = squares = known["covariance"].diagonal()
    if rss:
        known["t_statistics"] = [s and c * abs(c) / s for c, s in zip(coef, squares, strict=True)]
        if terms := oracle.rank() - oracle.has_constant():
            known["f_statistic"] = (total - rss) / terms / variance
    return known


def assert_statistics(arguments):
    ref, known = lv.reference(problem_of(arguments), DIGITS), definitions(Oracle(**arguments))
    for name in sorted(NAMES - known.keys()):
        with pytest.raises(lv.UndefinedError):
            getattr(ref, name)
    for name, truths in known.items():
        entries, truths = np.array(getattr(ref, name), object), np.array(truths, object)
        assert entries.shape == truths.shape, name
        for entry, truth in zip(entries.flat, truths.flat, strict=True):
            assert isinstance(entry, Undefined) == (truth is None), name
            if truth is not None:
                lower, upper = exact(entry.lower), exact(entry.upper)
                assert (upper - lower) * 10**DIGITS <= abs(lower), name
                if name in ROOTS:
                    lower, upper = lower * abs(lower), upper * abs(upper)
                assert lower <= truth <= upper, name


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_small_problems(family):
    counts = {hostile.small_integers: 60, hostile.dependent: 40, hostile.whole_range: 3}
    for seed in range(counts.get(family, 8)):
        assert_statistics(draw_small(np.random.default_rng(seed), family, 6, 3))


@pytest.mark.parametrize(
    "family",
    [hostile.small_integers, hostile.last_bits, hostile.dependent, hostile.planted_zeros],
    ids=name_of,
)
@pytest.mark.parametrize("shape", [(17, 13), (4, 25)])
def test_enclosed_and_wide_problems(family, shape):
    rng = np.random.default_rng([*shape, FAMILIES.index(family)])
    ridge = Fraction(1, 3) * (family is hostile.small_integers)
    assert_statistics(draw(rng, family, *shape, ridges=(ridge,)))


@pytest.mark.parametrize("intercept", [False, True])
def test_a_wide_problem_with_repeated_rows_has_residual_degrees_of_freedom(intercept):
    X, y = hostile.small_integers(np.random.default_rng(0), 6, 25)
    X[3:], X[:, 0] = X[:3], 0
    X[0, 0] = 1
    assert_statistics({"X": X, "y": y, "weights": [1, 2, 0, 1, 3, 1], "intercept": intercept})


@pytest.mark.parametrize("columns", [1, 25])
@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("intercept", [False, True])
def test_a_design_of_zeros(columns, ridge, intercept):
    X = np.zeros((3, columns))
    assert_statistics({"X": X, "y": [1, 2, 4], "ridge": ridge, "intercept": intercept})


def test_leverages_that_come_from_heavy_cancellation():
    X, y = hostile.small_integers(np.random.default_rng(0), 15, 13)
    assert_statistics({"X": X.astype(object) + 10**40, "y": y})


def test_lasso_and_sign_constraints():
    for seed in range(30):
        arguments = draw_small(np.random.default_rng(seed), hostile.small_integers, 6, 3)
        assert_statistics(arguments | {"lasso": seed % 3 / 2, "nonnegative": seed % 3 != 1})


def test_polynomials():
    x, y = 1.7e9 + np.arange(8) / 8, np.arange(8) % 3
    assert_statistics({"X": x, "y": y, "degree": 4, "intercept": True})


def test_moments_give_all_that_needs_no_rows():
    X, y = hostile.gaussian(np.random.default_rng(0), 9, 3)
    problem = lv.Problem(X, y, weights=np.arange(9), intercept=True)
    rows, moments = lv.reference(problem), lv.reference(problem.moments)
    per_row = {"fitted", "residuals", "leverages", "hat_matrix", "pseudoinverse"}
    for name in NAMES - per_row:
        assert getattr(moments, name) == getattr(rows, name)
    for name in per_row:
        with pytest.raises(lv.UndefinedError, match="needs the rows"):
            getattr(moments, name)


def test_a_hat_matrix_at_the_limit_is_solved_a_row_at_a_time():
    x = np.arange(limits.SYSTEM_SIZE)
    hat = lv.reference(lv.Problem(x, x % 3), 17).hat_matrix
    squares = int(x @ x)
    assert hat.shape == (len(x), len(x))
    assert hat[-2].to_numpy().tolist() == [int(value * x[-2]) / squares for value in x]
    assert exact(hat[3][7].lower) <= Fraction(21, squares) <= exact(hat[3][7].upper)
    small = lv.reference(lv.Problem([1, 2], [0, 1]))
    assert small.hat_matrix.to_numpy().tolist() == [[0.2, 0.4], [0.4, 0.8]]
    assert small.pseudoinverse.to_numpy().tolist() == [[0.2, 0.4]]


def test_work_that_would_not_fit_in_memory_is_refused(monkeypatch):
    X, y = hostile.gaussian(np.random.default_rng(0), 40, 30)
    ref = lv.reference(lv.Problem(X, y))
    hat = ref.hat_matrix
    monkeypatch.setattr(limits, "_ALWAYS_AFFORDABLE", 0)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=200_000))
    for work in (
        lambda: lv.reference(lv.Problem(X, y)),
        lambda: lv.reference(lv.Problem(X.T, y[:30])),
        lambda: ref.leverages,
        lambda: np.array(hat),
    ):
        with pytest.raises(lv.LimitError, match="GB of memory"):
            work()
    assert hat.to_numpy().shape == (40, 40)


def test_an_aliased_entry_is_no_number():
    ref = lv.reference(lv.Problem([[1, 2, 0], [2, 4, 1], [0, 0, 1], [1, 2, 5]], [1, 0, 2, 3]))
    assert ref.residual_dof == 2
    assert float(ref.std_errors[2]) > 0
    with pytest.raises(lv.UndefinedError, match="aliased"):
        float(ref.std_errors[0])


@pytest.mark.parametrize("shape", [(12, 3), (6, 30)])
def test_a_constant_column_centres_r_squared_as_an_intercept_does(shape):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=shape), 5 + rng.normal(size=shape[0]), rng.random(shape[0])
    X[-3:] = X[1]  # leaves a wide problem some degrees of freedom
    weights[0], constant = 0, np.r_[7, np.full(shape[0] - 1, 0.3)]
    own = lv.reference(lv.Problem(np.c_[X, constant], y, weights))
    usual = lv.reference(lv.Problem(X, y, weights, intercept=True))
    assert own.centred and not lv.reference(lv.Problem(X, y, weights)).centred
    assert (own.r_squared, own.f_statistic) == (usual.r_squared, usual.f_statistic)
