"""Complex data and several outputs."""

import pickle

import hostile
import mpmath
import numpy as np
import pandas as pd
import pytest
from general_oracle import complex_minimiser
from hostile import assert_encloses, draw_weights, name_of
from oracle import Oracle, exact

import lsqverify as lv
from lsqverify.kernel import linear
from lsqverify.problem import observations

FLOAT_FAMILIES = [
    hostile.gaussian,
    hostile.small_integers,
    hostile.extreme_units,
    hostile.graded_rows,
    hostile.last_bits,
    hostile.dependent,
]


def complex_data(rng, family, rows, columns):
    X, y = family(rng, 2 * rows, columns)
    return X[:rows] + 1j * X[rows:], y[:rows] + 1j * y[rows:]


def assert_holds(ref, truth):
    assert ref.exact() == truth
    for coef, radius, (real, imaginary) in zip(ref.coef, ref.radius, truth, strict=True):
        real_part, imaginary_part = (exact(mpmath.mp.make_mpf(part)) for part in coef._mpc_)
        assert (real_part - real) ** 2 + (imaginary_part - imaginary) ** 2 <= exact(radius) ** 2
        assert (exact(radius) * 10**50) ** 2 <= real**2 + imaginary**2


@pytest.mark.parametrize("family", FLOAT_FAMILIES, ids=name_of)
def test_complex_problems(family):
    for seed, (rows, columns) in enumerate([(5, 2), (2, 3), (4, 3), (1, 1), (6, 2)]):
        rng = np.random.default_rng(seed)
        X, y = complex_data(rng, family, rows, columns)
        model = {"weights": draw_weights(rng, rows), "intercept": seed % 2 == 0}
        if seed == 2:
            model["ridge"] = rng.random(columns)
        if seed == 4:
            L, prior = complex_data(rng, hostile.gaussian, columns, columns)
            model |= {"tikhonov": L, "prior": prior}
        assert_holds(lv.reference(lv.Problem(X, y, **model)), complex_minimiser(X, y, **model))


@pytest.mark.parametrize("shape", [(12, 7), (3, 13)])
@pytest.mark.parametrize("intercept", [False, True])
def test_complex_problems_that_are_refined_or_wide(shape, intercept):
    X, y = complex_data(np.random.default_rng(0), hostile.small_integers, *shape)
    ref = lv.reference(lv.Problem(X, y, intercept=intercept))
    assert_holds(ref, complex_minimiser(X, y, intercept=intercept))
    assert ref.rank == min(shape[0], shape[1] + intercept)


def test_complex_values_in_every_form():
    X, y = complex_data(np.random.default_rng(0), hostile.small_integers, 6, 2)
    expected = lv.reference(lv.Problem(X, y)).coef
    forms = X.tolist(), pd.DataFrame(X), X.astype(np.complex64), mpmath.matrix(X.tolist()).tolist()
    assert all(lv.reference(lv.Problem(form, y)).coef == expected for form in forms)
    assert lv.Problem(X.astype(np.complex64), y.astype(np.complex64)).precision == "float32"
    problem = lv.Problem(X, y, intercept=True).replace(weights=np.arange(6))
    assert (problem.X == X).all() and (problem.y == y).all()
    assert (problem.design() == np.c_[np.ones(6), X]).all()


def test_a_real_polynomial_with_a_complex_y():
    x, y = np.arange(5), np.array([1j, 2, 3 - 1j, 0, 5j])
    problem = lv.Problem.polynomial(x, y, 2).replace(weights=[1, 2, 3, 4, 5])
    truth = complex_minimiser(np.c_[x, x**2], y, [1, 2, 3, 4, 5], intercept=True)
    assert_holds(lv.reference(problem), truth)
    assert (problem.design() == np.vander(x, 3, increasing=True)).all()


def test_complex_equalities_and_statistics():
    X, y = complex_data(np.random.default_rng(0), hostile.gaussian, 9, 2)
    ref = lv.reference(lv.Problem(X, y, intercept=True, equalities=([[1, 1j]], [2j])))
    # With β₁ = 2i − iβ₂, what is left is a fit of y − 2i·x₁ on x₂ − i·x₁.
    design, target = np.c_[np.ones(9), X[:, 1] - 1j * X[:, 0]], y - 2j * X[:, 0]
    (intercept, second), (rss,), *_ = np.linalg.lstsq(design, target)
    assert np.allclose(ref.to_numpy(), [intercept, 2j - 1j * second, second], rtol=1e-13)
    assert float(ref.parts[0].r_squared) == pytest.approx(1 - rss / (9 * y.var()), rel=1e-12)
    assert max(ref.error(ref.to_numpy())) < 1e-15 and not ref.contains(ref.to_numpy())
    assert ref.contains(ref.coef)


@pytest.mark.parametrize("model", [{"lasso": 1}, {"nonnegative": True}, {"bounds": (0, 1)}])
def test_what_has_no_complex_meaning_is_refused(model):
    with pytest.raises(lv.InputError, match=f"{next(iter(model))} is not supported with complex"):
        lv.Problem([1j, 2], [1, 2], **model)


@pytest.mark.parametrize("shape", [(5, 3), (18, 14), (4, 26)])
@pytest.mark.parametrize("family", [hostile.extreme_units, hostile.dependent], ids=name_of)
def test_each_output_is_its_own_problem(family, shape):
    rng = np.random.default_rng(0)
    X = family(rng, *shape)[0] if shape[1] < 10 else hostile.small_integers(rng, *shape)[0]
    Y = np.c_[family(rng, *shape)[1], np.zeros(shape[0]), family(rng, *shape)[1]]
    model = {"weights": rng.integers(1, 4, shape[0]), "intercept": True}
    ref = lv.reference(lv.Problem(X, Y, **model))
    assert ref.to_numpy().shape == np.shape(ref.coef) == (shape[1] + 1, 3)
    for part, y in zip(ref.parts, Y.T, strict=True):
        assert_encloses(part, Oracle(X, y, **model).solve()[0])


def test_outputs_share_one_gram_matrix_and_one_inverse(monkeypatch):
    calls = []

    def counted(module, name):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: calls.append(name) or original(*a))

    counted(observations, "product")
    counted(linear, "Contraction")
    rng = np.random.default_rng(0)
    lv.reference(lv.Problem(rng.normal(size=(40, 20)), rng.normal(size=(40, 5)), ridge=1))
    assert calls == ["product", "Contraction"]


def test_moments_of_complex_outputs_add_select_and_are_saved(tmp_path):
    X, y = complex_data(np.random.default_rng(0), hostile.gaussian, 8, 2)
    Y = pd.DataFrame({"u": y, "v": y[::-1]})
    halves = (lv.Moments.from_arrays(X[at], Y[at], intercept=True) for at in np.s_[:3, 3:])
    sum(halves).save(tmp_path / "moments.json")
    moments = lv.Moments.load(tmp_path / "moments.json")
    ref = pickle.loads(pickle.dumps(lv.reference(moments)))
    assert tuple(row[1] for row in ref.exact()) == complex_minimiser(X, y[::-1], intercept=True)
    assert "v: x2" in str(ref)
    fewer = lv.reference(moments.select([2])).exact()
    assert (fewer[0][0],) == complex_minimiser(X[:, 1:], y)
    with pytest.raises(lv.UndefinedError, match="parts"):
        ref.rss  # noqa: B018
