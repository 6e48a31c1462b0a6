"""Evidence pooled over many problems, here made without the audit's own generators."""

import re

import numpy as np
import pytest
from zoo import descend, householder, normal_equations, ridged

import lsqverify as lv
from lsqverify.diagnosis.pooled import pool
from lsqverify.grading.measure import measure


def problems():
    rng = np.random.default_rng(3)
    for decades in [*np.linspace(0, 7, 40), *np.linspace(0, 0.6, 20)]:
        U, V = (np.linalg.qr(rng.normal(size=shape))[0] for shape in ((12, 4), (4, 4)))
        X = U * np.logspace(0, -decades, 4) @ V * 10.0 ** rng.choice([1, 1, -6, -9])
        yield lv.Problem(X, X @ rng.normal(size=4))


PROBLEMS = list(problems())


def pooled(solver):
    measured = [measure(problem, solver(problem.X, problem.y)) for problem in PROBLEMS]
    return pool([m for m in measured if m.meets()], [m for m in measured if not m.meets()])


def names(causes):
    return [cause.name for cause in causes]


def test_the_growth_is_one_for_qr_and_two_for_the_normal_equations():
    stable, squared = pooled(householder), pooled(normal_equations)
    assert (stable.growth, squared.growth) == pytest.approx((1, 2), abs=0.25)
    assert (names(stable.causes), names(squared.causes)) == ([], ["squared-condition"])


def test_too_little_gives_no_growth():
    assert pool([], []).growth is None
    assert pool([measure(p, householder(p.X, p.y)) for p in PROBLEMS[:5]], []).growth is None


def truncated(X, y, floor):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt[s > floor(s)].T @ (U.T @ y / s)[s > floor(s)]


@pytest.mark.parametrize(
    ("floor", "name", "threshold"),
    [(lambda s: 1e-4 * s[0], "rank-cutoff", 1e-4), (lambda s: 3e-10, "absolute-tolerance", 3e-10)],
)
def test_many_cuts_give_the_kind_and_size_of_the_threshold(floor, name, threshold):
    (cause,) = pooled(lambda X, y: truncated(X, y, floor)).causes
    low, high = map(float, re.search(r"between (\S+) and (\S+\d)", cause.detail).groups())
    assert cause.name == name
    assert threshold / 3 < low <= threshold <= high < threshold * 3


def test_failing_only_in_small_units_shows_a_fixed_tolerance():
    def stops_on_a_small_gradient(X, y):
        rough = descend(X, y, 0, 0, sweeps=2)
        return rough if abs(X.T @ (y - X @ rough)).max() < 1e-10 else householder(X, y)

    evidence, small = pooled(stops_on_a_small_gradient), min(PROBLEMS, key=lambda p: p.X.max())
    answer = stops_on_a_small_gradient(small.X, small.y)
    assert names(evidence.causes)[0] == "absolute-tolerance"
    assert lv.check(small, answer).diagnosis == ("stopped-early",)
    assert names(evidence.explain(measure(small, answer)))[0] == "absolute-tolerance"


def test_the_size_of_a_hidden_ridge_is_pooled():
    cause = pooled(lambda X, y: householder(*ridged(X, y, 1e-12))).causes[0]
    assert cause.detail.startswith("The answer has an extra ridge of 1e-12.")


def noisy(size):
    rng = np.random.default_rng(0)
    return lambda X, y: householder(X, y) * (1 + size * rng.normal(size=X.shape[1]))


@pytest.mark.parametrize(
    "solver",
    [
        noisy(1e-11),
        noisy(6e-8),
        noisy(10),
        lambda X, y: np.zeros(X.shape[1]),
        lambda X, y: np.full(X.shape[1], np.nan),
    ],
    ids=["slight noise", "noise as large as float32's", "garbage", "zeros", "NaN"],
)
def test_an_audit_of_nonsense_names_no_cause(solver):
    audit = lv.audit(solver, "ols", full_rank_only=True, examples=120, envelope=False)
    assert not audit.passed
    assert audit.causes == ()


@pytest.mark.parametrize("seed", range(3))
def test_an_integer_answer_is_not_blamed_on_a_tolerance(seed):
    def keeps_the_dtype(X, y):
        return householder(X, y).astype(X.dtype)

    audit = lv.audit(
        keeps_the_dtype, stresses="integer-input", full_rank_only=True, seed=seed, envelope=False
    )
    assert audit.diagnosis == audit.findings[0].verdict.diagnosis == ("integer-output",)


def test_a_floor_on_the_weights_is_a_tolerance_and_not_weights_ignored():
    def floored(X, y, w):
        roots = np.sqrt(np.maximum(w, 1e-8))
        return householder(X * roots[:, None], y * roots)

    audit = lv.audit(
        floored, "wls", stresses=["plain", "stiff-weights"], full_rank_only=True, envelope=False
    )
    assert audit.diagnosis == ("absolute-tolerance",)
