"""Generalised least squares against V⁻¹ in Fractions."""

import pickle
from fractions import Fraction

import covariances
import hostile
import numpy as np
import pytest
import statsmodels.api as sm
from general_oracle import GeneralOracle
from oracle import Oracle, exact, fractions, identity, solutions

import lsqverify as lv
from lsqverify.errors import InputError, LimitError, UndefinedError
from lsqverify.references.solution import solution_of

ROWS = 14
"""Just too many for the exact route to be taken at once."""


def generalised(arguments, covariance):
    return {**arguments, "weights": None, "covariance": covariance}


def holds(interval, truth):
    return Fraction(str(interval.low)) <= truth <= Fraction(str(interval.high))


def assert_certifies(entry, truth):
    assert exact(entry.lower) <= truth <= exact(entry.upper)


@pytest.mark.parametrize("family", hostile.FAMILIES, ids=hostile.name_of)
def test_hostile_data_under_hostile_covariances(family):
    index = hostile.FAMILIES.index(family)
    rng = np.random.default_rng(index)
    for turn, rows in enumerate([ROWS, ROWS, 4]):
        covariance = covariances.COVARIANCES[(index + 3 * turn) % 7](rng, rows)
        arguments = generalised(hostile.draw(rng, family, rows, 3), covariance)
        oracle, ref = Oracle(**arguments), lv.reference(lv.Problem(**arguments))
        truth, unique = oracle.solve()
        hostile.assert_encloses(ref, truth)
        assert (ref.rank, ref.unique, ref.exact()) == (oracle.rank(), unique, truth)


def test_penalties_and_constraints_under_a_covariance():
    rng = np.random.default_rng(1)
    for turn in range(30):
        family = (hostile.gaussian, hostile.small_integers, hostile.dependent)[turn % 3]
        covariance = np.eye(ROWS) + 0.25 * (np.eye(ROWS, k=1) + np.eye(ROWS, k=-1))
        arguments = generalised(hostile.draw_general(rng, family, ROWS, 2), covariance)
        if (solved := GeneralOracle(**arguments).solve()) is None:
            with pytest.raises(InputError, match="infeasible"):
                lv.reference(lv.Problem(**arguments))
            continue
        ref = lv.reference(lv.Problem(**arguments))
        hostile.assert_encloses(ref, solved[0])
        assert ref.unique == solved[1]


@pytest.mark.parametrize("make", covariances.COVARIANCES, ids=hostile.name_of)
def test_enclosures_hold_when_starved_of_precision(make, monkeypatch):
    # With moments this rough, any widening that is left out lets the truth escape.
    for module in ("exact.inverse_form", "problem.observations", "problem.problem"):
        monkeypatch.setattr(f"lsqverify.{module}.USUAL_BITS", 3)
    rng = np.random.default_rng(2)
    (X, y), covariance = hostile.gaussian(rng, ROWS, 3), make(rng, ROWS)
    whole = Oracle(np.column_stack([X, y]), y, covariance=covariance)
    for model in ({}, {"ridge": 1}, {"nonnegative": True}):
        oracle = Oracle(X, y, **model)
        oracle.hessian = whole.gram[:3, :3] + oracle.ridge * identity(3)
        oracle.b = whole.b[:3]
        solution = solution_of(lv.Problem(X, y, covariance=covariance, **model))
        truth = oracle.solve()[0]
        vector = np.append(truth, -1)
        inverse = solutions(oracle.hessian, identity(3))[0]
        for bits in (3, 30):
            assert all(map(holds, solution.minimiser.enclose(bits).intervals(), truth))
            assert holds(solution.rss(bits), vector @ whole.gram @ vector)
            assert all(map(holds, solution.inverse(bits, False).intervals(), inverse.flat))


def test_statistics_are_certified_and_are_those_of_statsmodels():
    rng = np.random.default_rng(3)
    (X, y), covariance = hostile.gaussian(rng, ROWS, 2), covariances.random_covariance(rng, ROWS)
    ref = lv.reference(lv.Problem(X, y, intercept=True, covariance=covariance))
    gram = Oracle(np.column_stack([X, y]), y, intercept=True, covariance=covariance).gram
    inverse = solutions(gram[:3, :3], identity(3))[0]
    rss = gram[3, 3] - gram[3, :3] @ inverse @ gram[3, :3]
    total, variance = gram[3, 3] - gram[0, 3] ** 2 / gram[0, 0], rss / (ROWS - 3)
    assert_certifies(ref.rss, rss)
    assert_certifies(ref.r_squared, 1 - rss / total)
    assert_certifies(ref.f_statistic, (total - rss) / 2 / variance)
    for row, truths in zip(ref.covariance, inverse * variance, strict=True):
        for entry, truth in zip(row, truths, strict=True):
            assert_certifies(entry, truth)
    fit = sm.GLS(y, sm.add_constant(X), sigma=covariance).fit()
    ours = [*ref.std_errors, *ref.t_statistics, ref.r_squared, ref.f_statistic]
    theirs = [*fit.bse, *fit.tvalues, fit.rsquared, fit.fvalue]
    assert list(map(float, ours)) == pytest.approx(theirs, rel=1e-10)


def test_effective_degrees_of_freedom_and_lambda_max():
    rng = np.random.default_rng(4)
    (X, y), covariance = hostile.gaussian(rng, ROWS, 2), covariances.decimals(rng, ROWS)
    oracle = GeneralOracle(X, y, ridge=1, tikhonov=[[1, 2]], covariance=covariance)
    problem = lv.Problem(X, y, ridge=1, tikhonov=[[1, 2]], covariance=covariance)
    trace = np.trace(solutions(oracle.hessian, oracle.plain.gram)[0])
    assert_certifies(lv.reference(problem).effective_dof, trace)
    assert lv.lambda_max(problem) == 2 * abs(oracle.b).max()


def test_complex_outputs_are_two_real_fits_when_x_is_real():
    rng = np.random.default_rng(5)
    X, covariance = rng.normal(size=(ROWS, 2)), covariances.autoregressive(rng, ROWS)
    y = rng.normal(size=(ROWS, 2)) + 1j * rng.normal(size=(ROWS, 2))
    ref = lv.reference(lv.Problem(X, y, intercept=True, covariance=covariance))
    for part, output in zip(ref.parts, y.T, strict=True):
        halves = (output.real, output.imag)
        fits = [
            Oracle(X, half, intercept=True, covariance=covariance).solve()[0] for half in halves
        ]
        hostile.assert_encloses(part, np.ravel(fits, "F"))


def test_complex_columns():
    rng = np.random.default_rng(6)
    (a, b, c, d), covariance = rng.normal(size=(4, ROWS)), covariances.decimals(rng, ROWS)
    ref = lv.reference(lv.Problem(a + 1j * b, c + 1j * d, covariance=covariance))
    X, doubled = np.array([[*a, *b], [*-b, *a]]).T, np.kron(np.eye(2, dtype=int), covariance)
    hostile.assert_encloses(ref.parts[0], Oracle(X, [*c, *d], covariance=doubled).solve()[0])


def brownian(rows):
    """min(i, j) has independent increments, so GLS is OLS on the first differences."""
    return np.minimum.outer(np.arange(1.0, rows + 1), np.arange(1, rows + 1))


@pytest.mark.parametrize("model", [{}, {"lasso": 1500}, {"bounds": (0, 0.01)}])
def test_a_covariance_too_large_to_invert_exactly(model):
    rng = np.random.default_rng(7)
    steps = rng.integers(-9, 10, (700, 15))
    steps[:, 0] *= 0 if not model else 1
    walks = steps.cumsum(axis=0)
    problem = lv.Problem(walks[:, :-1], walks[:, -1], covariance=brownian(700), **model)
    ref = lv.reference(problem)
    truth = lv.reference(lv.Problem(steps[:, :-1], steps[:, -1], **model)).exact()
    assert 0 in truth and any(truth)
    hostile.assert_encloses(ref, truth)
    with pytest.raises(LimitError, match="needs V⁻¹ exactly"):
        ref.exact()


def test_the_mean_alone_explains_exactly_nothing():
    y = np.random.default_rng(8).normal(size=1000)
    ref = lv.reference(lv.Problem(np.ones(1000), y, covariance=brownian(1000)))
    assert ref.to_numpy() == y[0] and float(ref.r_squared) == float(ref.anova().model_ss) == 0


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_constant_column_beside_the_intercept_is_exactly_zero(ridge):
    x, y = np.random.default_rng(8).normal(size=(2, 1000))
    problem = lv.Problem(x, y, ridge=ridge, intercept=True, covariance=brownian(1000))
    with_constant = problem.replace(X=np.column_stack([x, np.full(1000, 3)]))
    assert lv.reference(with_constant).coef == (*lv.reference(problem).coef, 0)


def test_a_perfect_fit_needs_no_exact_inverse():
    X = np.random.default_rng(8).integers(-99, 100, (700, 14))
    coef = np.arange(14) % 3
    ref = lv.reference(lv.Problem(X, X @ coef, covariance=brownian(700)))
    assert ref.exact() == tuple(coef) and float(ref.rss) == 0


@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        ([[1, 0.1], [0.1 + 2**-56, 1]], r"not symmetric: covariance\[0, 1\].*\(V \+ V.T\) / 2"),
        ([[1, 0], [0, 0]], r"not positive definite: the variance covariance\[1, 1\] is 0"),
        ([[1, 1e300], [1e300, 1e-300]], r"not positive definite: its entry \[0, 1\]"),
        ([[1, 1], [1, 1]], "not positive definite.*row 1 depends"),
        ([[1, 1], [1, 1 - Fraction(1, 10**90)]], "not positive definite.*negative eigenvalue"),
        ([[1, 0], [0, np.nan]], r"covariance\[1, 1\]"),
        ([[1, 0.5j], [-0.5j, 1]], "complex covariance is not supported"),
        ([1, 2], r"shape \(2, 1\).*sigma or weights"),
    ],
)
def test_a_bad_covariance_is_refused(covariance, message):
    with pytest.raises(InputError, match=message):
        lv.Problem([1, 2], [1, 3], covariance=covariance)


def test_nothing_takes_the_rows_for_unweighted():
    problem = lv.Problem([1, 2, 4], [1, 3, 2], covariance=brownian(3))
    ref = lv.reference(problem)
    for name in ("leverages", "hat_matrix", "pseudoinverse", "mse"):
        with pytest.raises(UndefinedError, match="with a covariance"):
            getattr(ref, name)
    with pytest.raises(UndefinedError, match="with a covariance"):
        problem.weights  # noqa: B018
    with pytest.raises(InputError, match="standardize is not supported with a covariance"):
        problem.replace(standardize=True)
    with pytest.raises(InputError, match="Give only one"):
        lv.Problem([1, 2, 4], [1, 3, 2], sigma=[1, 1, 1], covariance=brownian(3))
    assert lv.reference(problem.moments).exact() == ref.exact() == (Fraction(1, 6),)


def test_the_problem_keeps_its_covariance():
    rng = np.random.default_rng(9)
    (X, y), covariance = hostile.gaussian(rng, ROWS, 2), brownian(ROWS)
    problem = lv.Problem(X, y, covariance=covariance)
    covariance[0, 0] = 7
    truth = Oracle(X, y, covariance=brownian(ROWS)).solve()[0]
    assert problem.describe() == "generalised least squares without an intercept"
    assert (problem.covariance == brownian(ROWS)).all()
    assert lv.reference(problem).exact() == truth
    assert lv.reference(pickle.loads(pickle.dumps(problem))).exact() == truth
    assert lv.reference(problem.replace(y=-y)).exact() == tuple(-fractions(truth))
    assert problem.replace(covariance=None).describe().startswith("ordinary")
    weighted = problem.replace(weights=np.ones(ROWS))
    assert weighted.covariance is None and weighted.replace(covariance=covariance).is_generalised
