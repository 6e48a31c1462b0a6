"""Faults that resemble another get their own cause or none, and a likeness is called one."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from zoo import ZOO, householder, normal_equations, ridged, scaled_svd

import lsqverify as lv

RNG = np.random.default_rng(5)
X = RNG.normal(size=(30, 5)) + RNG.normal(size=(30, 1))
Y = X @ [2, -1, 0.5, 1, 3] + RNG.normal(size=30)


def test_a_coefficient_held_at_a_limit_is_not_a_hidden_ridge():
    tiny = X * [1, 1, 1, 1, 1e-40]
    answer = np.append(householder(tiny[:, :4], Y - 9.9e35 * tiny[:, 4]), 9.9e35)
    assert lv.check(lv.Problem(tiny, Y), answer).diagnosis == ()
    assert lv.check(lv.Problem(tiny, Y, ridge=1e-85), answer).diagnosis == ()


@pytest.mark.parametrize("units", [[1e8, 1e8, 1e8, 1, 1e-9], [1, 1, 1, 1, 1e-17]])
def test_a_cut_within_bounds_is_named_as_a_cut(units):
    A, y = X * units, X @ [2, 1, 0.5, 1, 3]
    answer = lsq_linear(A, y, (0, np.inf), method="bvls").x
    assert lv.check(lv.Problem(A, y, nonnegative=True), answer).diagnosis == ("rank-cutoff",)


def test_a_tiny_penalty_left_out_is_not_taken_for_two_conventions():
    problem = lv.Problem([-0.6, 0.5], [0.1, -0.28], lasso=5e-10)
    assert lv.check(problem, [-0.2 / 0.61]).diagnosis == ("penalty-ignored",)


def test_a_mistake_that_gives_the_answer_is_a_cause_and_a_likeness_is_a_possible_one():
    (ridge,) = lv.check(lv.Problem(X, Y), scaled_svd(*ridged(X, Y, 0.37))).causes
    close = np.column_stack([X[:, :4], X[:, 3] + 1e-6 * X[:, 4]])
    y = close @ [2, 1, 0.5, 1, 3]
    (squared,) = lv.check(lv.Problem(close, y), normal_equations(close, y)).causes
    assert (ridge.name, ridge.label) == ("hidden-ridge", "Cause")
    assert (squared.name, squared.label) == ("squared-condition", "Possible cause")


def test_two_mistakes_that_give_the_same_answer_are_both_only_possible():
    problem = lv.Problem(X[:, 0], Y, intercept=True)
    causes = lv.check(problem, lv.reference(problem).to_numpy()[::-1]).causes
    assert [cause.label for cause in causes] == ["Possible cause"] * 2


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("twenty_decimal_places", ("rounded-output",)),
        ("nan_on_wide_shapes", ("wide-shapes",)),
        ("weights_rounded_up", ()),
        ("singular_values_floored", ()),
    ],
)
def test_an_audit_names_the_fault_itself_or_nothing(name, causes):
    item = ZOO[name]
    audit = lv.audit(item.solver, item.model, examples=200, envelope=False, **item.options)
    assert not audit.passed
    assert audit.diagnosis == causes
