"""Each stress of the general problem really has the property that it is named for."""

import numpy as np
import pytest

import lsqverify as lv
from lsqverify.audits import Options
from lsqverify.audits.options import Planned
from lsqverify.audits.trials.jobs import Explore
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case
from lsqverify.strategies.domain import Domain


def sample(stress, model="ols", count=20, **keywords):
    cases = list(Explore(Options(model, **keywords), Planned(stress, count)).cases())
    assert len(cases) == count
    return cases


def active(case):
    exact = lv.reference(case.problem).to_numpy()
    return (exact == case.values["lower"]) | (exact == case.values["upper"])


def test_plain_bounds_are_active_inactive_and_open():
    cases = sample("plain", "bounded")
    assert 0.15 < np.mean(np.concatenate([active(case) for case in cases])) < 0.6
    assert any(np.isinf(case.values["upper"]).any() for case in cases)
    assert all((case.values["lower"] < case.values["upper"]).all() for case in cases)


def test_degenerate_bounds_touch_the_answer_without_them():
    for case in sample("degenerate-bounds", "bounded"):
        free = np.linalg.lstsq(case.X, case.y)[0]
        for ends in (case.values["lower"], case.values["upper"]):
            assert ends[np.isfinite(ends)] == pytest.approx(free[np.isfinite(ends)], rel=1e-5)


def test_equalities_are_redundant_or_nearly_so():
    for case in sample("redundant-equalities", "equality", bounds=True):
        assert np.linalg.matrix_rank(case.values["C"]) < len(case.values["d"])
    close = sample("close-equalities", "equality")
    assert not any(case.has_redundant_equalities for case in close)
    assert max(np.linalg.cond(case.values["C"]) for case in close) > 1e11


def test_max_condition_limits_the_equalities_and_the_covariance_too():
    for case in sample("close-equalities", "equality", max_condition=1e4):
        assert np.linalg.cond(case.values["C"]) < 1e5
    for limit, least, most in ((1e4, 1e3, 1e5), (None, 1e11, np.inf)):
        cases = sample("covariance-conditioning", "gls", max_condition=limit)
        scaled = (
            V / np.sqrt(np.outer(V.diagonal(), V.diagonal()))
            for V in (c.values["V"] for c in cases)
        )
        assert least < max(map(np.linalg.cond, scaled)) < most


def test_variances_penalties_and_outputs_span_many_decades():
    def widest(arrays):
        return max(np.ptp(np.log10(each[each > 0])) for each in arrays if each.any())

    assert widest(np.diag(case.values["V"]) for case in sample("covariance-units", "gls")) > 12
    uneven = sample("uneven-penalties", "ridge", per_coefficient=True)
    assert widest(case.values["ridge"] for case in uneven) > 6
    assert widest(abs(case.y).max(axis=0) for case in sample("output-sizes", outputs=3)) > 15


def test_complex_problems_keep_their_stress():
    cases = sample("conditioning", precision="complex128")
    assert all(case.X.imag.any() and case.y.imag.any() for case in cases)
    assert max(np.linalg.cond(case.X) for case in cases) > 1e12
    waves = sample("phases", precision="complex128")
    assert min(abs(case.X[:, 0] @ case.X[:, 0]) for case in waves) < 1e-12


@pytest.mark.parametrize("stress", ["column-units", "offsets", "extreme-magnitudes", "row-sizes"])
def test_half_precision_data_are_inside_the_format(stress):
    for case in sample(stress, "ridge", count=10, precision="float16"):
        assert case.X.dtype == np.float16 and np.isfinite(case.X).all()
        assert abs(case.X).max(axis=0).min() >= 2.0**-14
    for case in sample(stress, count=10, precision="bfloat16"):
        assert not (np.ascontiguousarray(case.X).view(np.uint32) & 0xFFFF).any()


def test_a_stress_too_strong_for_the_format_is_made_milder():
    for case in sample("covariance-units", "gls", count=40, precision="float16"):
        assert np.isfinite(case.values["V"]).all()


@pytest.mark.parametrize("weighting", ["weights", "covariance"])
def test_rounding_hides_no_dependence_from_a_solver_that_needs_full_rank(weighting):
    task, domain = (
        Task(intercept=True, precision="float32", **{weighting: True}),
        Domain(full_rank_only=True),
    )
    spread, X = np.linspace(1, 2, 6), np.array([[0, 3], [1, 0], [1, 0], [1, 0], [0, 3], [0, 3]])
    values = {"X": X, "y": np.arange(6), "w": spread, "V": np.diag(spread) + 0.3}
    assert not domain.admits(Case.of(task, values))
    assert domain.admits(Case.of(task, values | {"X": X + np.eye(6, 2)}))
