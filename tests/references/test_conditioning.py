"""Singular values against mpmath's SVD, far past 1e16, and the explanations built on them."""

from decimal import Decimal
from fractions import Fraction

import hostile
import mpmath
import numpy as np
import pytest
from hostile import FAMILIES, draw, draw_small, name_of, problem_of
from oracle import Oracle, echelon, fractions, solutions

import lsqverify as lv


def context(bits):
    private = mpmath.MPContext()
    private.prec = bits
    return private


def number(ctx, value):
    return ctx.mpf(value.numerator) / value.denominator


def stacked_rows(oracle):
    """The design with the ridge rows under it, and every row's weight."""
    if not oracle.ridge:
        return oracle.design, oracle.weights
    rows = fractions(np.eye(oracle.size))[oracle.penalised]
    return np.vstack([oracle.design, rows]), np.append(oracle.weights, [oracle.ridge] * len(rows))


def singular_values(design, weights, scaled):
    """The nonzero ones, at a precision that leaves the least far above the noise."""
    rank, bits = len(echelon(design[weights != 0])[1]), 256
    while True:
        ctx = context(bits)
        matrix = ctx.matrix(*design.shape)
        for (i, j), value in np.ndenumerate(design):
            matrix[i, j] = number(ctx, value) * ctx.sqrt(number(ctx, weights[i]))
        for j in range(matrix.cols * scaled):
            matrix[:, j] /= ctx.norm(matrix[:, j]) or 1
        tall = matrix if matrix.rows >= matrix.cols else matrix.T
        values = sorted(ctx.svd_r(tall, compute_uv=False), reverse=True)[:rank]
        if not rank or values[-1] > ctx.ldexp(values[0], 100 - bits):
            return values
        bits *= 3


def assert_close(found, expected, tolerance):
    assert abs(mpmath.mpf(found) / mpmath.mpf(expected) - 1) < tolerance, (found, expected)


def assert_spectra(arguments, tolerance=1e-9):
    conditioning = lv.reference(problem_of(arguments)).conditioning
    design, weights = stacked_rows(Oracle(**arguments))
    for scaled, values, condition in [
        (False, conditioning.singular_values, conditioning.raw),
        (True, conditioning.scaled_singular_values, conditioning.scaled),
    ]:
        expected = singular_values(design, weights, scaled)
        assert len(values) == min(design.shape)
        assert not any(values[len(expected) :])
        for found, value in zip(values, expected, strict=False):
            assert_close(found, value, tolerance)
        assert_close(condition, expected[0] / expected[-1] if expected else 1, tolerance)
    assert "Condition number" in str(conditioning)
    assert len(conditioning.to_dict()["singular_values"]) == min(design.shape)
    return conditioning


def kahan(order, cosine):
    """With columns that shrink a little, so that pivoting keeps their order."""
    sines = (1 - cosine**2) ** (np.arange(order) / 2)
    triangle = np.eye(order) - cosine * np.triu(np.ones((order, order)), 1)
    return sines[:, None] * triangle * (1 - 1e-9) ** np.arange(order)


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_hostile_spectra(family):
    for seed in range(3 if family is hostile.whole_range else 6):
        assert_spectra(draw_small(np.random.default_rng(seed), family, 6, 4))


@pytest.mark.parametrize(
    "family",
    [hostile.gaussian, hostile.graded_rows, hostile.last_bits, hostile.dependent],
    ids=name_of,
)
def test_wide_spectra(family):
    assert_spectra(draw(np.random.default_rng(0), family, 5, 26, ridges=(0,)))


def test_hilbert_matrix():
    X = [[Fraction(1, i + j + 1) for j in range(16)] for i in range(16)]
    assert assert_spectra({"X": X, "y": np.ones(16)}).raw > 1e22


def test_kahan_matrix():
    assert assert_spectra({"X": kahan(32, 0.9), "y": np.ones(32)}).raw > 1e19


def test_a_large_kahan_matrix_whose_pivots_hide_the_least_singular_value():
    X, y = kahan(110, 0.5), np.ones(110)
    values = lv.reference(lv.Problem(X, y)).conditioning.singular_values
    # Back substitution adds only positive terms here, so floats give the inverse in full.
    assert_close(values[-1], 1 / np.linalg.norm(np.linalg.inv(X), 2), 1e-9)
    assert values[-1] < 1e-18 * X[-1, -1]


def test_steep_grading_across_the_float_range():
    X, y = hostile.gaussian(np.random.default_rng(0), 9, 8)
    assert_spectra({"X": X * 2.0 ** np.arange(-490, 500, 140), "y": y})


@pytest.mark.parametrize("gap", [14, 30, 40, 50])
@pytest.mark.parametrize("from_moments", [False, True])
def test_many_columns_have_the_digits_that_are_shown(gap, from_moments):
    """Blocks on a diagonal have the singular values of them all."""
    block = np.array([[1, 1], [1, 1 + 2.0**-gap]])
    problem = lv.Problem(np.kron(np.eye(51), block), np.ones(102))
    conditioning = lv.reference(problem.moments if from_moments else problem).conditioning
    large, small = singular_values(fractions(block), fractions([1, 1]), scaled=False)
    assert conditioning.digits >= 2
    assert_close(conditioning.raw, large / small, 10.0**-conditioning.digits)
    assert (
        len(Decimal(conditioning.to_dict()["raw"]).normalize().as_tuple().digits)
        <= conditioning.digits
    )


def test_a_wide_column_that_lives_only_on_rows_of_tiny_weight():
    X, y = hostile.gaussian(np.random.default_rng(0), 3, 26)
    X[0, :5], X[1, :5], X[2, :5] = 1e300, 1e-100, 2e-100
    assert_spectra({"X": X, "y": y, "weights": [0, 1, 2]})


def test_centring_timestamps():
    rng = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + np.arange(9), rng.normal(size=9)])
    arguments = {"X": X, "y": rng.normal(size=9), "weights": np.arange(9), "intercept": True}
    conditioning, oracle = assert_spectra(arguments), Oracle(**arguments)
    centred = (oracle.design - oracle.weights @ oracle.design / oracle.weights.sum())[:, 1:]
    large, small = singular_values(centred, oracle.weights, scaled=True)
    assert_close(conditioning.centred, large / small, 1e-9)
    gain = mpmath.log10(conditioning.scaled / mpmath.mpf(large / small))
    assert conditioning.centring_gain == pytest.approx(float(gain))
    gain = mpmath.log10(conditioning.raw / conditioning.scaled)
    assert conditioning.scaling_gain == pytest.approx(float(gain))
    assert conditioning.nearly_dependent == (conditioning.problem.names[:2],)
    assert "Centring the columns gains" in str(conditioning)


def test_exact_dependences_are_minimal_sets():
    for seed in range(40):
        arguments = draw_small(np.random.default_rng(seed), hostile.dependent, 8, 6)
        problem, oracle = problem_of(arguments), Oracle(**arguments)
        groups = lv.reference(problem).conditioning.dependent
        assert len(set(groups)) == oracle.size - oracle.rank()
        for group in groups:
            columns = oracle.design[oracle.weights != 0][:, list(map(problem.names.index, group))]
            assert len(echelon(columns)[1]) == len(group) - 1
            for j in range(len(group)):
                assert len(echelon(np.delete(columns, j, axis=1))[1]) == len(group) - 1


@pytest.mark.parametrize("closeness", [10**6, 10**30, 10**200])
def test_near_dependences_name_their_columns(closeness):
    X = fractions(np.random.default_rng(0).normal(size=(12, 6)))
    X[:, 4] = X[:, 0] - X[:, 2] + X[:, 4] / closeness**2
    X[:, 5] = X[:, 1] * 1000 + X[:, 5] / closeness
    conditioning = lv.reference(lv.Problem(X, np.ones(12), names=list("abcdef"))).conditioning
    assert conditioning.dependent == ()
    assert conditioning.nearly_dependent == (("a", "c", "e"), ("b", "f"))


@pytest.mark.parametrize(
    "family", [hostile.gaussian, hostile.extreme_units, hostile.nearly_singular], ids=name_of
)
def test_each_coefficient_has_wedins_bound(family):
    arguments = draw(np.random.default_rng(0), family, 9, 3, ridges=(0,))
    oracle, ctx = Oracle(**arguments), context(200)
    coef, yy = fractions(oracle.solve()[0]), oracle.weights @ oracle.y**2
    squares, inverse = oracle.gram.diagonal(), solutions(oracle.gram, np.eye(oracle.size))[0]

    def root(value):
        return ctx.sqrt(number(ctx, value))

    frobenius = ctx.sqrt(oracle.size)
    data = root(yy) + frobenius * root(squares @ coef**2)
    residual = frobenius * root(yy - oracle.b @ coef)
    for j, found in enumerate(lv.reference(problem_of(arguments)).conditioning.coefficients):
        bound = root(inverse[j, j]) * data + root(squares @ inverse[j] ** 2) * residual
        assert_close(found, bound / abs(number(ctx, coef[j])), 1e-9)


def test_aliased_and_unselected_coefficients_have_no_condition_number():
    X, y = [[1, 2, 0], [2, 4, 1], [0, 0, 1], [1, 2, 5]], [1, 0, 2, 3]
    aliased = lv.reference(lv.Problem(X, y)).conditioning.coefficients
    assert [value is None for value in aliased] == [True, True, False]
    ref = lv.reference(lv.Problem(X, y, lasso=20))
    assert [v is None for v in ref.conditioning.coefficients] == [c == 0 for c in ref.coef]
