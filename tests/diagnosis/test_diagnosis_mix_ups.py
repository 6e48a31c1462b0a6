"""Modelling mix-ups, each made with NumPy alone, as floats and as a tool would print them."""

import numpy as np
import pytest
from numpy.polynomial import Chebyshev, Polynomial
from zoo import descend, ridged, scaled_svd, with_ones

import lsqverify as lv
from lsqverify.cli.main import main
from lsqverify.diagnosis import diagnose
from lsqverify.grading.measure import measure

RNG = np.random.default_rng(11)
N = 24
X = RNG.uniform(1, 9, (N, 3)) * [1, 4, 0.3]
Y = 20 + X @ [2, -0.3, 5] + 3 * RNG.normal(size=N)
T = np.sort(RNG.uniform(2, 30, N))
CURVE = 5 + 1.5 * T + 0.07 * T**2 + 3 * RNG.normal(size=N)
DAYS = 19_000 + np.rint(12 * T)
W = RNG.uniform(0.5, 6, N)

PLANE, LINE = lv.Problem(X, Y, intercept=True), lv.Problem(T, CURVE, intercept=True)
PARABOLA = lv.Problem.polynomial(T, CURVE, 2)
DATED = lv.Problem(np.c_[X[:, 0], DAYS], CURVE, intercept=True)
RIDGE = PLANE.replace(ridge=2)


def fit(x, y):
    return scaled_svd(with_ones(x), y)


def through_the_means(slopes, x, y):
    return np.append(y.mean() - np.dot(x.mean(axis=0), slopes), slopes)


def standardised_ridge(penalty, ddof=0):
    spreads = X.std(axis=0, ddof=ddof)
    return scaled_svd(*ridged(with_ones(X / spreads), Y, penalty, free=1)) / np.append(1, spreads)


def standardised_lasso(penalty):
    slopes = descend((X - X.mean(axis=0)) / X.std(axis=0), Y - Y.mean(), 0, penalty)
    return through_the_means(slopes / X.std(axis=0), X, Y)


def orthogonal_powers():
    Q, R = np.linalg.qr(np.vander(T - T.mean(), 3, increasing=True))
    return (Q * np.sign(R.diagonal()))[:, 1:]


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


MIX_UPS = {
    "regression of x1 on the target": (LINE, fit(CURVE, T), "axes-swapped"),
    "solved for the target": (
        LINE,
        np.append(-fit(CURVE, T)[0], 1) / fit(CURVE, T)[1],
        "axes-swapped",
    ),
    "of x3 on the target": (PLANE, fit(np.c_[X[:, :2], Y], X[:, 2]), "axes-swapped"),
    "x as a polynomial in y": (PARABOLA, np.polyfit(CURVE, T, 2)[::-1], "axes-swapped"),
    "row numbers 1 to 24": (LINE, fit(np.arange(1, N + 1), CURVE), "index-as-x"),
    "row numbers 0 to 23": (PARABOLA, np.polyfit(np.arange(N), CURVE, 2)[::-1], "index-as-x"),
    "powers of x mapped to [−1, 1]": (PARABOLA, Polynomial.fit(T, CURVE, 2).coef, "other-basis"),
    "x mapped to [−1, 1]": (LINE, Polynomial.fit(T, CURVE, 1).coef, "other-basis"),
    "Chebyshev": (PARABOLA, Chebyshev.fit(T, CURVE, 2).coef, "other-basis"),
    "as R's poly": (PARABOLA, fit(orthogonal_powers(), CURVE), "other-basis"),
    "covariance over n − 1": (
        LINE,
        through_the_means(np.cov(T, CURVE)[0, 1] / np.var(T), T, CURVE),
        "mismatched-divisors",
    ),
    "row of totals": (
        PLANE,
        fit(np.vstack([X, X.sum(axis=0)]), np.append(Y, Y.sum())),
        "rows-added",
    ),
    "zeros, 3 of them": (PLANE, fit(np.pad(X, ((0, 3), (0, 0))), np.pad(Y, (0, 3))), "rows-added"),
    "row 8 counted twice": (PLANE, fit(np.vstack([X, X[7]]), np.append(Y, Y[7])), "rows-added"),
    "row 13 left out": (PLANE, fit(np.delete(X, 12, 0), np.delete(Y, 12)), "rows-dropped"),
    "log(y) in place of y": (PLANE, fit(X, np.log(Y)), "target-transformed"),
    "log10(y) on the same function": (
        LINE,
        fit(np.log10(T), np.log10(CURVE)),
        "target-transformed",
    ),
    "1900, as in Excel": (DATED, fit(np.c_[X[:, 0], DAYS + 25_569], CURVE), "other-origin"),
    "its least value": (DATED, fit(np.c_[X[:, 0], DAYS - DAYS[0]], CURVE), "other-origin"),
    "in seconds and not days": (DATED, fit(np.c_[X[:, 0], DAYS * 86_400], CURVE), "other-origin"),
    "both X and y standardised": (
        PLANE,
        np.append(0, scaled_svd(z_scores(X), z_scores(Y))),
        "scaling-not-undone",
    ),
    "divided by sd(y)": (
        RIDGE,
        scaled_svd(*ridged(with_ones(X), Y, 2 / Y.std(), free=1)),
        "penalty-scaled",
    ),
    "standardised with n − 1": (RIDGE, standardised_ridge(2, ddof=1), "penalty-standardised"),
    "multiplied by n and divided by sd(y)": (
        RIDGE,
        standardised_ridge(2 * N / Y.std()),
        "penalty-standardised penalty-scaled",
    ),
    "multiplied by 2n": (
        PLANE.replace(lasso=0.3),
        standardised_lasso(0.6 * N),
        "penalty-standardised penalty-scaled",
    ),
    "those of the standardised columns": (
        RIDGE,
        np.append(Y.mean(), (standardised_ridge(2)[1:] * X.std(axis=0))),
        "penalty-standardised scaling-not-undone",
    ),
    "the weights w²": (
        PARABOLA.replace(weights=W),
        np.polyfit(T, CURVE, 2, w=W),
        "weights-squared order-reversed",
    ),
}


@pytest.mark.parametrize("form", [float, "{:.7g}".format], ids=["floats", "typed"])
@pytest.mark.parametrize("words", MIX_UPS)
def test_a_mix_up_is_named(words, form):
    problem, answer, names = MIX_UPS[words]
    verdict = lv.check(problem, [form(value) for value in answer])
    assert verdict.diagnosis == tuple(names.split())
    assert words in " ".join(cause.detail for cause in verdict.causes)
    assert verdict.grade == "wrong"


def with_gaps():
    table = np.c_[X[:, :2], Y]
    table[[2, 5], 0] = table[9, 1] = table[[11, 17], 2] = np.nan
    return table, np.isnan(table).any(axis=1)


def pairwise_fit(table):
    covariance = np.empty((3, 3))
    for j, k in np.ndindex(3, 3):
        both = ~np.isnan(table[:, j] + table[:, k])
        covariance[j, k] = np.cov(table[both, j], table[both, k])[0, 1]
    slopes, means = np.linalg.solve(covariance[:2, :2], covariance[:2, 2]), np.nanmean(table, 0)
    return np.append(means[2] - means[:2] @ slopes, slopes)


def zero_filled_fit(table):
    return fit(np.nan_to_num(table[:, :2]), np.nan_to_num(table[:, 2]))


@pytest.mark.parametrize(
    ("solve", "name"), [(pairwise_fit, "pairwise-missing"), (zero_filled_fit, "rows-added")]
)
def test_the_rows_with_gaps_explain_an_answer_that_used_them(solve, name):
    table, gaps = with_gaps()
    measured = measure(lv.Problem(table[~gaps, :2], table[~gaps, 2], intercept=True), solve(table))
    assert [cause.name for cause in diagnose(measured, table[gaps])] == [name]
    assert diagnose(measured) == ()


def test_data_stored_in_float32_show_in_seven_printed_digits():
    close = np.round(np.c_[T, T + 0.02 * X[:, 0], X[:, 1]] + 300, 3)
    typed = [f"{value:.7g}" for value in fit(close.astype(np.float32).astype(float), Y)]
    (found,) = lv.check(lv.Problem(close, Y, intercept=True), typed).causes
    assert found.name == "single-precision"
    assert "rounded to float32" in found.detail


@pytest.mark.parametrize("form", [".3f", ".5e"])
def test_one_mistyped_value_is_given_as_it_should_print(form):
    right = fit(X, Y)
    typed = [format(value, form) for value in right + np.array([0, 0, 0.09, 0])]
    (found,) = lv.check(PLANE, typed).causes
    assert found.name == "mistyped-value"
    assert f"x2 should print as {float(format(right[2], form))}" in found.detail


@pytest.mark.parametrize("digits", [3, 4, 6])
def test_typed_noise_gets_no_cause(digits):
    rng, causes = np.random.default_rng(digits), []
    for problem in [PLANE, LINE, PARABOLA, RIDGE, DATED] * 8:
        exact = lv.reference(problem).to_numpy()
        noise = rng.choice([-1, 1], len(exact)) * rng.uniform(1, 9, len(exact))
        spoilt = exact * (1 + noise * 10.0 ** -rng.integers(1, digits))
        causes += lv.check(problem, [f"{value:.{digits - 1}e}" for value in spoilt]).diagnosis
    assert causes == []


def test_the_command_line_passes_on_the_rows_that_it_drops(tmp_path, capsys):
    table, _ = with_gaps()
    lines = [",".join("" if np.isnan(v) else repr(v) for v in row) for row in table.tolist()]
    (tmp_path / "gaps.csv").write_text("\n".join(["a,b,y", *lines]))
    typed = ",".join(f"{value:.6g}" for value in pairwise_fit(table))
    assert main(["check", str(tmp_path / "gaps.csv"), "--drop-missing", f"--coef={typed}"]) == 1
    assert "pairwise-missing" in capsys.readouterr().out


def test_a_slope_set_to_zero_is_not_taken_for_one_in_a_tiny_unit():
    verdict = lv.check(PLANE, fit(X, Y) * [1, 1, 0, 1])
    assert not verdict.passed and "other-origin" not in verdict.diagnosis
