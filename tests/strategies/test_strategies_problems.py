from dataclasses import asdict
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import find, given, settings

import lsqverify as lv
from lsqverify.audits.options import Options, Planned
from lsqverify.audits.trials.jobs import Explore
from lsqverify.solvers.families import FAMILIES
from lsqverify.solvers.task import Task
from lsqverify.strategies import problems


def sample(stress, task=None, count=12):
    cases = list(Explore(Options(**asdict(task or Task())), Planned(stress, count)).cases())
    assert len(cases) == count
    return cases


def scaled_condition(X):
    return np.linalg.cond(X / np.linalg.norm(X, axis=0))


def exact_rank(X):
    return sympy.Matrix([[sympy.Rational(Fraction(v)) for v in row] for row in X.tolist()]).rank()


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_conditioning_spans_one_to_the_reciprocal_of_the_roundoff(precision):
    cases = sample("conditioning", Task(precision=precision), 130)  # As in a default audit.
    decades = np.log10([scaled_condition(case.X.astype(float)) for case in cases])
    held = -np.log10(np.finfo(precision).eps)
    assert decades.min() < 1 and decades.max() > held - 1.5
    assert np.diff(np.sort(decades)).max() < 2.5
    assert {case.X.dtype.name for case in cases} == {precision}


def test_dependent_columns_are_exactly_dependent():
    for precision in ("float64", "float32"):
        for case in sample("dependent", Task(precision=precision)):
            assert exact_rank(case.X) < case.columns


def test_shapes_are_as_named():
    task = Task(intercept=True)
    assert all(case.rows < case.columns for case in sample("wide", task))
    assert all(case.rows == case.columns for case in sample("square", task))
    assert all(1 in case.X.shape for case in sample("single", task))
    assert min(case.rows for case in sample("many-rows", task)) >= 100


def test_only_the_extreme_magnitudes_have_squares_out_of_range():
    def squares_fit(case):
        sizes = np.abs([np.abs(case.X).max(), np.abs(case.y).max()])
        return np.all(np.abs(np.log10(sizes)) < 150)

    assert all(map(squares_fit, sample("magnitudes")))
    assert not any(map(squares_fit, sample("extreme-magnitudes")))


def test_weights_are_stiff_or_zero():
    task = Task("wls")
    assert max(np.ptp(np.log10(c.values["w"])) for c in sample("stiff-weights", task)) > 12
    assert all(0 < np.count_nonzero(c.values["w"]) < c.rows for c in sample("zero-weights", task))


def test_integer_powers_reach_past_int64():
    cases = sample("integer-input", Task("polynomial"))
    assert {np.abs(case.X).max() ** case.slopes > 2.0**63 for case in cases} == {True, False}


@pytest.mark.parametrize("model", FAMILIES)
def test_problems_follow_their_options(model):
    options = {"weights": model != "gls", "intercept": True, "precision": "float32"}

    @settings(max_examples=15)
    @given(problems(model, max_rows=9, max_columns=3, full_rank_only=True, **options))
    def follows(problem):
        assert problem.rows <= 9 and problem.columns <= 4
        assert problem.weighted != problem.is_generalised == (model == "gls")
        assert problem.intercept and problem.precision == "float32"
        assert problem.nonnegative == (model == "nnls")
        assert (problem.degree is not None) == (model == "polynomial")
        assert not problem.lasso or model in ("lasso", "elastic-net")
        assert lv.reference(problem).rank == problem.columns or model == "equality"

    follows()


@settings(max_examples=30)
@given(problems(stress="conditioning", max_condition=1e4))
def test_max_condition_is_kept(problem):
    assert scaled_condition(problem.X) <= 1.001e4


def test_hypothesis_finds_and_shrinks_an_ill_conditioned_problem():
    found = find(problems(stress="conditioning"), lambda p: scaled_condition(p.X) > 1e6)
    assert found.rows <= 4 and found.columns == 2


@pytest.mark.parametrize(
    "options, message",
    [
        ({"model": "logit"}, "model='logit'"),
        ({"stress": "hard"}, "stress='hard'"),
        ({"stress": "zero-weights"}, "has no problems"),
        ({"stress": "dependent", "full_rank_only": True}, "full rank"),
        ({"max_rows": 0}, "max_rows must be"),
        ({"max_condition": 0.5}, "max_condition=0.5"),
    ],
)
def test_impossible_options_raise(options, message):
    with pytest.raises(lv.InputError, match=message):
        problems(**options)
