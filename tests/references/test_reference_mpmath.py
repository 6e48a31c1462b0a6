"""The second opinion, against Fractions where they reach and against the kernel beyond."""

import ast
from fractions import Fraction
from pathlib import Path

import covariances
import hostile
import numpy as np
import pytest
from general_oracle import GeneralOracle, complex_minimiser
from hostile import FAMILIES, assert_agrees, draw, draw_small, name_of, problem_of
from oracle import Oracle, exact, fractions

import lsqverify as lv
from lsqverify.references.second_opinion import solve as plain_mpmath
from lsqverify.references.second_opinion.numbers import Arithmetic, Imprecise


def assert_matches_oracle(arguments, digits=50):
    oracle, ref = Oracle(**arguments), lv.reference(problem_of(arguments), digits, "mpmath")
    truth, unique = oracle.solve()
    assert_agrees(ref, truth)
    assert (ref.rank, ref.unique) == (oracle.rank(), unique)


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_quadratic_models(family):
    for seed in range(100, 108):
        arguments = draw_small(np.random.default_rng(seed), family, 6, 4)
        assert_matches_oracle(arguments, digits=[1, 50, 300][seed % 3])


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_lasso_and_sign_constraints(family):
    for seed in range(60 if family in (hostile.small_integers, hostile.dependent) else 6):
        rng = np.random.default_rng([seed, 1])
        arguments = draw_small(rng, family, 4, 3, ridges=(0, 0, 1))
        arguments["nonnegative"] = seed % 2 == 0
        share = [0 if arguments["nonnegative"] else Fraction(1, 10**30), 1, Fraction(1, 2)][
            seed % 3
        ]
        assert_matches_oracle(arguments | {"lasso": share * Oracle(**arguments).lambda_max()})


@pytest.mark.parametrize("family", [hostile.gaussian, hostile.dependent], ids=name_of)
@pytest.mark.parametrize("shape", [(20, 13), (5, 26)])
@pytest.mark.parametrize(
    "model",
    [{}, {"ridge": 0.3}, {"lasso": 0.3}, {"ridge": 2, "lasso": 0.3}, {"nonnegative": True}],
    ids=["plain", "ridge", "lasso", "elastic-net", "nonnegative"],
)
def test_agrees_with_the_kernel_on_larger_problems(family, shape, model):
    rng = np.random.default_rng([*shape, len(str(model))])
    problem = problem_of(draw(rng, family, *shape, ridges=(0,)) | model)
    second, first = lv.reference(problem, method="mpmath"), lv.reference(problem)
    assert_agrees(second, first.exact())
    assert (second.rank, second.unique) == (first.rank, first.unique)
    assert second.contains(first.exact())
    assert not second.certified


@pytest.mark.parametrize(
    ("family", "count"),
    [
        (hostile.small_integers, 90),
        (hostile.dependent, 40),
        (hostile.gaussian, 15),
        (hostile.last_bits, 8),
        (hostile.extreme_units, 4),
    ],
)
def test_any_mix_of_penalties_and_constraints(family, count):
    for seed in range(count):
        rng = np.random.default_rng([seed, 2])
        rows = int(rng.integers(1, 5))
        arguments = hostile.draw_general(rng, family, rows, int(rng.integers(1, 4)))
        if seed % 4 == 0:
            arguments |= {"weights": None, "covariance": covariances.hilbert(rng, rows)}
        oracle = GeneralOracle(**arguments)
        if (solved := oracle.solve()) is None:
            with pytest.raises(lv.InputError, match="infeasible: no coefficients meet"):
                lv.reference(lv.Problem(**arguments), method="mpmath")
            continue
        ref = lv.reference(lv.Problem(**arguments), method="mpmath")
        assert_agrees(ref, solved[0])
        assert (ref.rank, ref.unique) == (oracle.plain.rank(), solved[1])


def test_the_least_norm_leaves_a_cheaper_column_at_its_bound():
    problem = lv.Problem([[1, 1, 1]], [5], lasso=[1, 2, 2], bounds=(0, [3, 9, 9]))
    assert_agrees(lv.reference(problem, method="mpmath"), [3, Fraction(1, 2), Fraction(1, 2)])


@pytest.mark.parametrize("rows", [2, 6])
@pytest.mark.parametrize(
    "model", [{}, {"ridge": [0, 1, 2]}, {"tikhonov": [[1, 1j, 0]], "prior": 2}]
)
def test_complex_data_with_two_outputs(rows, model):
    real, imaginary = np.random.default_rng(rows).normal(size=(2, rows, 5))
    X, y = np.split(real + 1j * imaginary, [3], axis=1)
    ref = lv.reference(lv.Problem(X, y, intercept=True, **model), method="mpmath")
    for part, output in zip(ref.parts, y.T, strict=True):
        assert_agrees(part, np.ravel(complex_minimiser(X, output, intercept=True, **model)))
    assert ref.rank == min(rows, 4)


def test_agrees_with_the_kernel_on_the_general_problem():
    rng = np.random.default_rng(0)
    (X, y), covariance = hostile.gaussian(rng, 16, 8), covariances.autoregressive(rng, 16)
    constraints = {"bounds": (-0.1, 0.3), "equalities": (np.ones(8), 1)}
    for problem in (
        lv.Problem(X, y, ridge=1, lasso=1, standardize=True, intercept=True, **constraints),
        lv.Problem(X, y, lasso=0.5, covariance=covariance, **constraints),
        lv.Problem(X + 1j * X[::-1], y, covariance=covariance, intercept=True).parts[0],
    ):
        assert_agrees(lv.reference(problem, method="mpmath"), lv.reference(problem).exact())


def test_a_coefficient_far_below_every_entry_is_not_taken_for_zero():
    X = np.eye(6) + np.diag([1e-300] * 5, 1)
    X = np.cumsum(fractions(X), axis=0)  # buries each small entry in a sum
    ref = lv.reference(lv.Problem(X, [0, 0, 0, 0, 0, 1]), method="mpmath")
    assert_agrees(ref, [(-exact(1e-300)) ** (5 - j) for j in range(6)])


def test_polynomials():
    x, y = 1.7e9 + np.arange(9), np.arange(9) % 4
    for model in [{}, {"ridge": 1}, {"lasso": 1}, {"nonnegative": True}]:
        assert_matches_oracle({"X": x, "y": y, "degree": 3, "intercept": True, **model})


def test_a_multiple_of_the_prime_is_not_taken_for_zero():
    arithmetic = Arithmetic(300)
    with pytest.raises(Imprecise):
        arithmetic.convert(Fraction(arithmetic.prime))
    assert Arithmetic(600).convert(Fraction(arithmetic.prime)).sign() == 1


def test_hours_of_work_are_refused():
    with pytest.raises(lv.LimitError, match='method="exact"'):
        lv.reference(lv.Problem(np.eye(400), np.ones(400)), method="mpmath")
    with pytest.raises(lv.LimitError, match='method="exact"'):
        lv.reference(lv.Problem(np.ones((1, 400)), [1], nonnegative=True), method="mpmath")


def test_it_imports_none_of_the_kernel():
    modules = {
        node.module
        for path in Path(plain_mpmath.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("lsqverify.", "flint"))
    }
    assert modules == {
        f"lsqverify.references.second_opinion.{job}"
        for job in ("numbers", "projections", "statement", "constrained")
    }
