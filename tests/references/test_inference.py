"""Robust errors against their definitions in Fractions, and the whole table against statsmodels."""

import math
import pickle
from fractions import Fraction

import flint
import hostile
import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hostile import FAMILIES, draw, name_of
from oracle import Oracle, exact, fractions, solutions

import lsqverify as lv
from lsqverify.exact import forms
from lsqverify.exact.enclosures import Balls, Undecided
from lsqverify.exact.numbers import ONE, objects, rational
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.references.inference import sandwich, transcendental
from lsqverify.references.inference.entries import Undefined
from lsqverify.references.inference.wald import wald


def same(labels):
    return fractions(np.equal.outer(labels, labels))


def true_covariance(oracle, errors, groups=None, lags=None):
    """Σᵢⱼ kᵢⱼ·uᵢuⱼᵀ, where uᵢ is row i's influence on the coefficients."""
    counted = oracle.weights != 0
    residuals = oracle.y - oracle.design @ oracle.solve()[0]
    influence = (oracle.pseudoinverse() * residuals)[:, counted]
    n, k, rooms = int(counted.sum()), oracle.rank(), 1 - oracle.hat_matrix().diagonal()[counted]
    if errors == "cluster":

        def one_way(labels):
            count = len(set(labels[counted].tolist()))
            return same(labels[counted]) * Fraction(count * (n - 1), (count - 1) * (n - k))

        kernel = sum(map(one_way, groups))
        if len(groups) == 2:
            kernel -= one_way(100 * groups[0] + groups[1])
    elif errors == "HAC":
        apart = fractions(abs(np.subtract.outer(range(n), range(n))))
        kernel = np.maximum(1 - apart / (lags + 1), 0)
    else:
        power = {"HC2": 1, "HC3": 2}.get(errors, 0)
        kernel = np.diag(1 / rooms**power) * (Fraction(n, n - k) if errors == "HC1" else 1)
    return influence @ kernel @ influence.T


def assert_holds(entry, truth, squared=False):
    lower, upper = exact(entry.lower), exact(entry.upper)
    assert (upper - lower) * 10**50 <= abs(lower)
    assert lower**2 <= truth <= upper**2 if squared else lower <= truth <= upper


def assert_matches(arguments, errors, **options):
    oracle = Oracle(**arguments)
    table = lv.reference(lv.Problem(**arguments)).inference(errors, **options)
    try:
        truth = true_covariance(oracle, errors, **options)
    except ZeroDivisionError:
        with pytest.raises(lv.UndefinedError, match="leverage 1"):
            table.std_errors  # noqa: B018
        return
    estimable = oracle.estimable()
    for (j, k), entry in np.ndenumerate(np.array(table.covariance, object)):
        assert isinstance(entry, Undefined) != (estimable[j] and estimable[k])
        if estimable[j] and estimable[k]:
            assert_holds(entry, truth[j, k])
    for j in np.flatnonzero(estimable):
        if truth[j, j] < 0:
            assert "negative" in table.std_errors[j].reason
        else:
            assert_holds(table.std_errors[j], truth[j, j], squared=True)


def conventions(rng, rows):
    first, second = rng.permutation(rows) % 4, rng.permutation(rows) % 5
    yield from ((name, {}) for name in ("HC0", "HC1", "HC2", "HC3"))
    yield from (("cluster", {"groups": ways}) for ways in ([first], [first, second]))
    yield "HAC", {"lags": int(rng.integers(0, rows + 2))}


@pytest.fixture(params=["in integers", "in digits"])
def route(request, monkeypatch):
    if request.param == "in digits":
        monkeypatch.setattr(forms, "_FEW_ENTRIES", 0)
        monkeypatch.setattr(sandwich, "_CHUNK_ENTRIES", 6)


@pytest.mark.parametrize(
    "family",
    [f for f in FAMILIES if f not in (hostile.whole_range, hostile.subnormals)],
    ids=name_of,
)
def test_robust_errors_hold_to_fifty_digits(family, route):
    rng = np.random.default_rng(FAMILIES.index(family))
    arguments = draw(rng, family, 9, 2, ridges=(0,))
    if arguments["weights"] is not None:
        arguments["weights"][2:] += 1
    for errors, options in conventions(rng, 9):
        assert_matches(arguments, errors, **options)


def test_robust_errors_where_the_inverse_is_only_enclosed(route):
    rng = np.random.default_rng(0)
    arguments = dict(zip("Xy", hostile.small_integers(rng, 20, 13), strict=True))
    assert_matches(arguments, "HC3")
    assert_matches(arguments, "cluster", groups=[np.arange(20) // 3])


def test_the_robust_f_is_walds(route):
    X, y = hostile.gaussian(np.random.default_rng(0), 12, 3)
    oracle, ref = Oracle(X, y, intercept=True), lv.reference(lv.Problem(X, y, intercept=True))
    slopes = fractions(oracle.solve()[0][1:])
    solved = solutions(true_covariance(oracle, "HC2")[1:, 1:], slopes[:, None])[0][:, 0]
    assert_holds(ref.inference("HC2").f_statistic, slopes @ solved / 3)
    with pytest.raises(lv.UndefinedError, match="singular"):
        ref.inference("cluster", groups=np.arange(12) % 3).f_statistic  # noqa: B018


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("spread", [Fraction(1, 4), Fraction(1, 2), Fraction(7, 8)])
def test_walds_enclosure_holds_whatever_the_sign_of_the_scale(sign, spread):
    """Clustering in two ways subtracts a matrix, which leaves the scale negative."""
    one = objects([ONE])
    centre = ScaledMatrix(objects([[sign]]), one, one, ONE * sign)
    covariance = sandwich.EnclosedCovariance(centre, one * rational(spread))
    found = wald(Balls.exactly(one), covariance, np.arange(1), None)
    for variance in (1 - spread**2, 1 + spread**2):
        assert found.low <= rational(1 / variance) <= found.high


def test_a_negative_proposal_is_no_critical_value(monkeypatch):
    propose = transcendental._root
    monkeypatch.setattr(transcendental, "_root", lambda *given: -propose(*given))
    with pytest.raises(Undecided):
        transcendental.critical_value(flint.fmpq(19, 20), 5, 60)


@pytest.mark.parametrize(
    ("errors", "options", "theirs"),
    [
        ("classical", {}, {"cov_type": "nonrobust"}),
        ("known-sigma", {}, {"cov_type": "fixed scale", "use_t": False}),
        ("HC1", {"dof": math.inf}, {"cov_type": "HC1"}),
        ("HC3", {}, {"cov_type": "HC3", "use_t": True}),
        ("HAC", {"lags": 3}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}, "use_t": True}),
        (
            "cluster",
            {"groups": pd.Series(list("abcdefghij") * 6)},
            {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(60) % 10}, "use_t": True},
        ),
    ],
)
def test_the_table_is_statsmodels(errors, options, theirs):
    rng = np.random.default_rng(1)
    (X, y), weights = hostile.gaussian(rng, 60, 3), rng.uniform(1, 3, 60)
    fit = sm.WLS(y + X[:, 0], sm.add_constant(X), weights).fit(**theirs)
    ref = lv.reference(lv.Problem(X, y + X[:, 0], weights, intercept=True))
    table, anova = ref.inference(errors, **options), ref.anova()
    # statsmodels gives F finite degrees of freedom, even where it takes t as normal.
    f_p_value = table.under(dof=getattr(fit, "df_resid_inference", fit.df_resid)).f_p_value
    pairs = [
        (table.std_errors, fit.bse),
        (table.t_statistics, fit.tvalues),
        (table.p_values, fit.pvalues),
        (table.intervals(0.9), fit.conf_int(0.1)),
        ((table.f_statistic, f_p_value), (fit.fvalue, fit.f_pvalue)),
        ((anova.adjusted_r_squared, anova.model_ss), (fit.rsquared_adj, fit.ess)),
        ((anova.model_ms, anova.residual_ms), (fit.mse_model, fit.mse_resid)),
        ((anova.total_ss, anova.total_ms), (fit.centered_tss, fit.mse_total)),
        ((anova.log_likelihood, anova.aic(), anova.bic()), (fit.llf, fit.aic, fit.bic)),
    ]
    for own, expected in pairs:
        np.testing.assert_allclose(np.array(own, float), np.array(expected, float), rtol=1e-9)


def test_tables_survive_pickling():
    X, y = hostile.gaussian(np.random.default_rng(0), 12, 2)
    ref = lv.reference(lv.Problem(X, y, np.arange(12) % 5, intercept=True), 20)
    two_ways = list("aabbccaabbcc"), np.arange(12) % 4
    clustered = ref.inference("cluster", groups=two_ways).under("G/(G-1)", math.inf)
    for table in (ref.inference(), ref.inference("HAC", lags=2), clustered):
        p_values, copy = table.p_values, pickle.loads(pickle.dumps(table))
        assert (copy.p_values, copy.describe()) == (p_values, table.describe())
    assert pickle.loads(pickle.dumps(ref.anova(False))).total_ms == ref.anova(False).total_ms


@pytest.mark.parametrize("dof", [1, 7, 10**6, math.inf])
def test_p_values_and_limits_have_fifty_digits(dof):
    X, y = hostile.gaussian(np.random.default_rng(0), 8, 2)
    ref, before = lv.reference(lv.Problem(X, y + 9 * X[:, 0]), 60), flint.ctx.prec
    table = ref.inference(dof=dof)

    def tail(t):
        if dof == math.inf:
            return mpmath.erfc(abs(t) / mpmath.sqrt(2))
        return 1 - mpmath.betainc(
            0.5, mpmath.mpf(dof) / 2, 0, t**2 / (dof + t**2), regularized=True
        )

    with mpmath.workdps(400):
        for j, (_, upper) in enumerate(table.intervals(0.95)):
            assert abs(tail(table.t_statistics[j].value) / table.p_values[j].value - 1) < 1e-55
            assert (
                abs(20 * tail((upper.value - ref.coef[j]) / table.std_errors[j].value) - 1) < 1e-55
            )
    assert flint.ctx.prec == before


def test_a_p_value_far_below_the_floats_prints():
    x = np.arange(20_000)
    p = lv.reference(lv.Problem(x, x + np.resize([1e-3, -1e-3], 20_000))).inference().p_values[0]
    assert float(p) == 0 and int(p.decimal(3).partition("e")[2]) < -100_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "HC9"}, "Choose from"),
        ({"errors": "cluster"}, "needs groups"),
        ({"errors": "HC1", "lags": 2}, "belongs to"),
        ({"errors": "cluster", "groups": [1, 2]}, "each of the 4 rows"),
        ({"errors": "cluster", "groups": ["a", None, "b", "b"]}, "no label in row 1"),
        ({"errors": "cluster", "groups": [1] * 4}, "single group"),
        ({"errors": "HC3", "correction": "n/(n-k)"}, "correction"),
    ],
)
def test_a_bad_request_is_named(options, message):
    with pytest.raises(lv.LsqverifyError, match=message):
        lv.reference(lv.Problem([1, 2, 3, 5], [1, 0, 2, 2])).inference(**options)
