"""A quick part of the zoo. benchmarks/zoo.py runs all of it through the default audit."""

import pytest
from zoo import BROKEN, SOUND, ZOO

import lsqverify as lv

# test_diagnosis_single.py has the solvers that fail on any data. These need a stress to show.
SUBTLE = [
    "jitter",
    "loose_cutoff_after_scaling",
    "basic_solution",
    "no_cutoff",
    "fixed_singular_value_floor",
    "normal_equations",
    "float32_factor",
    "integer_powers",
    "loose_lsmr",
]


def audit(name):
    item = ZOO[name]
    return lv.audit(item.solver, item.model, examples=200, envelope=False, **item.options)


def test_the_zoo_is_as_large_as_promised():
    assert len(BROKEN) >= 30
    assert len(SOUND) >= 5


@pytest.mark.parametrize("name", SUBTLE)
def test_a_subtle_fault_is_caught_and_named(name):
    result = audit(name)
    assert not result.passed
    assert result.diagnosis[0] == ZOO[name].cause
    assert result.findings[0].verdict.diagnosis[0] == ZOO[name].cause


@pytest.mark.parametrize("name", ["scaled_pivoted_qr", "gram_schmidt_with_y", "stacked_ridge"])
def test_a_sound_solver_passes_with_no_cause(name):
    result = audit(name)
    assert result.passed
    assert result.causes == ()
