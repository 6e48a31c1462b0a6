"""Each mistake shows under the stress meant for it. benchmarks/zoo.py runs the default audits."""

from functools import cache

import numpy as np
import pytest
from zoo_general import EXPOSED_BY, GENERAL_ZOO

import lsqverify as lv
from lsqverify.audits.trials.attempt import judge
from lsqverify.audits.trials.calling import call
from lsqverify.audits.trials.jobs import Explore

EXAMPLES = {"phases": 600}
"""Only one in five of these has a real X."""


@cache
def failures(name, stress):
    """Without shrinking or a search for causes, which would take most of the time."""
    item = GENERAL_ZOO[name]
    options = lv.audits.Options(
        item.model, examples=EXAMPLES.get(stress, 200), **item.options | {"stresses": stress}
    )
    cases = Explore(options, *options.plan()).cases()
    return [judge(case, call(item.solver, case, options), options).failure for case in cases]


@pytest.mark.parametrize("name", EXPOSED_BY)
def test_the_mistake_fails_where_the_solver_without_it_passes(name):
    stress, original = EXPOSED_BY[name]
    if GENERAL_ZOO[name].options.get("precision") == "longdouble" and np.longdouble().itemsize == 8:
        pytest.skip("long double is float64 here")
    assert any(failures(name, stress))
    assert set(failures(original, stress)) == {None}


def test_a_small_output_lost_beside_a_large_one_is_not_blamed_on_a_tolerance():
    solver = GENERAL_ZOO["outputs_rotated_together"].solver
    audit = lv.audit(solver, outputs=3, intercept=True, examples=400, envelope=False)
    assert (
        audit.failed_stresses == ("output-sizes",) and "absolute-tolerance" not in audit.diagnosis
    )
