"""`lv.check` on fitted models and on coefficients under their names."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lsqverify as lv

linear = pytest.importorskip("sklearn.linear_model")
sm = pytest.importorskip("statsmodels.api")

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame(GENERATOR.normal(size=(40, 3)), columns=["age", "dose", "mass"])
y = X @ [2, -1, 0.02] + 5 + GENERATOR.normal(size=40)
w = GENERATOR.uniform(0.5, 3, 40)
TIGHT = {"tol": 1e-15, "max_iter": 5000}

ESTIMATORS = [
    linear.LinearRegression(),
    linear.LinearRegression(fit_intercept=False),
    linear.LinearRegression(positive=True),
    linear.Ridge(alpha=3),
    linear.RidgeCV(alphas=[0.5, 7]),
    linear.Lasso(alpha=0.2, **TIGHT),
    linear.Lasso(alpha=0.2, positive=True, fit_intercept=False, **TIGHT),
    linear.LassoCV(alphas=[0.3, 0.1], cv=2, **TIGHT),
    linear.ElasticNet(alpha=0.2, l1_ratio=0.3, **TIGHT),
    linear.ElasticNetCV(alphas=[0.3, 0.1], l1_ratio=[0.2, 0.9], cv=2, **TIGHT),
]


@pytest.mark.filterwarnings("ignore:Objective did not converge")
@pytest.mark.parametrize("weights", [None, w], ids=["plain", "weighted"])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_an_estimator_is_held_to_its_own_objective(estimator, weights):
    estimator.fit(X[["mass", "age", "dose"]], y, sample_weight=weights)
    problem = lv.Problem(X, y, weights=weights)
    assert lv.check(problem, estimator, promised_digits=7).passed
    estimator.coef_ = estimator.coef_ * 1.001
    assert not lv.check(problem, estimator, promised_digits=7).passed


def test_lars_and_a_column_of_ones():
    assert lv.check(lv.Problem(X, y), linear.LassoLars(0.2).fit(X, y), promised_digits=9).passed
    ones = np.c_[np.ones(40), X]
    plain = linear.LinearRegression(fit_intercept=False).fit(ones, y)
    assert lv.check(lv.Problem(X, y, intercept=True), plain).passed
    ridge = linear.Ridge(fit_intercept=False).fit(ones, y)
    assert lv.check(lv.Problem(ones, y), ridge).passed
    with pytest.raises(lv.InputError, match="intercept=False"):
        lv.check(lv.Problem(X, y, intercept=True), ridge)


def test_the_penalty_is_converted_and_never_overrides_a_stated_one():
    lasso = linear.Lasso(alpha=0.25).fit(X, y)
    problem = lv.check(lv.Problem(X, y, lasso=20), lasso).problem
    assert (problem.lasso, problem.ridge, problem.intercept) == (Fraction(20), 0, True)
    with pytest.raises(lv.InputError, match="lasso=20"):
        lv.check(lv.Problem(X, y, lasso=0.25), lasso)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: linear.Ridge(), "not been fitted"),
        (lambda: linear.HuberRegressor().fit(X, y), "not known"),
        (lambda: linear.Ridge().fit(X, np.c_[y, y]), "2 targets"),
        (lambda: linear.Ridge().fit(X.rename(columns={"age": "agee"}), y), "Did you mean 'age'"),
        (lambda: sm.RLM(y, X).fit(), "not a known least-squares fit"),
        (lambda: sm.QuantReg(y, X).fit(), "not a known least-squares fit"),
    ],
)
def test_other_models_are_refused(answer, cause):
    with pytest.raises(lv.InputError, match=cause):
        lv.check(lv.Problem(X, y), answer())


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("prepend", [True, False])
def test_statsmodels_results(named, prepend):
    design = sm.add_constant(X if named else X.to_numpy(), prepend=prepend)
    for result in (sm.OLS(y, design).fit(), sm.WLS(y, design, weights=w).fit()):
        for problem in (lv.Problem(X, y), lv.Problem(X.to_numpy(), y), lv.Problem(design, y)):
            assert lv.check(problem, result).passed
            assert not lv.check(problem.replace(y=y + X.age), result).passed
    assert lv.check(lv.Problem(X, y), result).std_errors.correct_digits > 12


def test_formulas_and_robust_errors():
    formula = pytest.importorskip("statsmodels.formula.api")
    result = formula.ols("y ~ I(age ** 2) + age", X.assign(y=y)).fit(cov_type="HC3")
    problem = lv.Problem.polynomial(X.age, y, 2)
    assert "HC3" in lv.check(problem, result).std_errors.convention
    assert lv.check(problem, result).passed


def test_coefficients_are_matched_by_name():
    problem = lv.Problem(X, y, intercept=True)
    exact = lv.reference(problem).to_numpy()
    named = pd.Series(exact, index=["(Intercept)", "Age", "dose", "mass"])[::-1]
    assert lv.check(problem, named).grade == lv.check(problem, dict(named)).grade == "exact"
    assert lv.check(problem, pd.Series(exact)).grade == "exact"
    assert not lv.check(problem, named.to_numpy()).passed
    unnamed = lv.Problem(X.to_numpy(), y, intercept=True)
    assert lv.check(unnamed, named[::-1]).grade == "exact"
    with pytest.raises(lv.InputError, match="no coefficient 'xx2'"):
        lv.check(unnamed, {"const": 5, "x3": 0, "x1": 2, "xx2": -1})
    with pytest.raises(lv.InputError, match="No value is given for 'mass'"):
        lv.check(problem, named.drop("mass"))


def test_one_line_of_a_frame_is_matched_by_name():
    problem = lv.Problem(X, y)
    backwards = pd.Series(lv.reference(problem).to_numpy(), X.columns)[::-1].to_frame()
    assert lv.check(problem, backwards).grade == lv.check(problem, backwards.T).grade == "exact"


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("own_intercept", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_a_column_of_ones_may_stand_anywhere(place, own_intercept, named):
    design = X.copy()
    design.insert(place, "ones", 1.0)
    fitted = linear.LinearRegression(fit_intercept=own_intercept)
    fitted.fit(design if named else design.to_numpy(), y)
    assert lv.check(lv.Problem(X, y, intercept=True), fitted)
    assert not lv.check(lv.Problem(X, y + 1e-6, intercept=True), fitted)


def test_hasconst_is_not_taken_on_trust():
    problem = lv.Problem(X, y, intercept=True)
    with pytest.raises(lv.InputError, match="without one"):
        lv.check(problem, sm.OLS(y, X, hasconst=True).fit())
    assert lv.check(problem, sm.OLS(y, sm.add_constant(X), hasconst=False).fit())
    groups = np.eye(2)[np.arange(40) % 2]
    assert lv.check(lv.Problem(groups, y, intercept=True), sm.OLS(y, groups).fit())


def test_a_regularized_result_needs_its_penalty():
    result = sm.OLS(y, X).fit_regularized(alpha=0.5, L1_wt=0)
    assert lv.check(lv.Problem(X, y, ridge=20), result)
    with pytest.raises(lv.InputError, match="penalty"):
        lv.check(lv.Problem(X, y), result)


@pytest.mark.parametrize("kind", ["Polynomial", "Chebyshev", "Legendre", "Laguerre", "poly1d"])
@pytest.mark.parametrize("degree", [1, 3])
def test_numpy_polynomials_are_read_in_their_own_basis(kind, degree):
    def fitted(x, degree):
        if kind == "poly1d":
            return np.poly1d(np.polyfit(x, y, degree))
        return getattr(np.polynomial, kind).fit(x, y, degree)

    x = 2 + X.age.to_numpy()
    problem = lv.Problem.polynomial(x, y, degree)
    assert lv.check(problem, fitted(x, degree), promised_digits=10)
    for other in (fitted(x, degree - 1), fitted(x, degree + 1), fitted(x + 0.01, degree)):
        assert not lv.check(problem, other)


def test_a_line_from_scipy_or_numpy():
    assert lv.check(lv.Problem(X.age, y), stats.linregress(X.age, y)).std_errors.passed
    line = np.poly1d(np.polyfit(X.age, y, 1))
    assert lv.check(lv.Problem(X.age, y, intercept=True), line)
    assert lv.check(lv.Problem(np.vander(X.age, 2), y), line)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cov_type": "HC2"},
        {"cov_type": "HAC", "cov_kwds": {"maxlags": 3, "use_correction": True}},
        {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(40) // 4}, "use_t": True},
    ],
)
def test_a_result_brings_its_own_data(options):
    result = sm.WLS(y, sm.add_constant(X), w).fit(**options)
    verdict = lv.check(result)
    assert verdict and not verdict.not_checked and verdict.problem.weighted
    assert {"p-values", "F statistic", "log-likelihood"} < set(verdict.checked)
    result._results._cache["aic"] += 1e-6
    assert [cell.name for cell in lv.check(result).cells if cell.outcome == "wrong"] == ["AIC"]


def test_only_a_least_squares_result_stands_alone():
    for answer, words in ((sm.GLM(y, X).fit(), "generalised linear"), ([1, 2], "Problem")):
        with pytest.raises(lv.InputError, match=words):
            lv.check(answer)


def test_a_pipeline_is_checked_on_the_columns_that_it_makes():
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    for last in (LinearRegression(), Ridge(alpha=3)):
        pipeline = make_pipeline(StandardScaler(), PolynomialFeatures(2), last).fit(X, y)
        verdict = lv.check(lv.Problem(X[X.columns[::-1]], y), pipeline)
        assert verdict and "StandardScaler(age)^2" in verdict.problem.names
        assert not lv.check(lv.Problem(X, y + X.age), pipeline)
    with pytest.raises(lv.InputError, match="PCA"):
        lv.check(lv.Problem(X, y), make_pipeline(PCA(2), Ridge()).fit(X, y))


def test_a_pipeline_never_passes_by_losing_the_problems_constraints():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), linear.LinearRegression()).fit(X, y)
    with pytest.raises(lv.InputError, match="bounds="):
        lv.check(lv.Problem(X, y, bounds=(0, 1)), pipeline)


def test_the_result_of_a_scipy_optimiser_is_its_x():
    from scipy.optimize import lsq_linear

    result = lsq_linear(X, y, (0, 1), method="bvls")
    assert lv.check(lv.Problem(X, y, bounds=(0, 1)), result)
    assert not lv.check(lv.Problem(X, y), result)


def test_a_gls_result_is_refused_with_the_way_to_check_it():
    result = sm.GLS(y, X, sigma=np.diag(w)).fit()
    with pytest.raises(lv.InputError, match="covariance="):
        lv.check(result)
    assert lv.check(lv.Problem(X, y, covariance=np.diag(w)), result.params, std_errors=result.bse)


def test_rounding_in_clustered_errors_that_are_truly_zero_is_no_fault():
    groups = np.arange(40) % 4
    model = sm.OLS(y.to_numpy(), np.eye(4)[groups])
    result = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert lv.check(result)
    result._results._cache["bse"] = result.bse + 1e-9
    assert not lv.check(result)
