"""The soak's own checks must accept the minimiser, and refuse its neighbours."""

import sys
from fractions import Fraction
from pathlib import Path

import flint
import hostile
import numpy as np
from general_oracle import GeneralOracle

import lsqverify as lv

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import soak_large
from soak_checks import Conditions


def test_the_conditions_hold_just_at_the_minimisers():
    refused = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        arguments = hostile.draw_general(rng, hostile.small_integers, 3, 2)
        if seed % 2:
            arguments |= {"weights": None, "covariance": np.eye(3) + 1}
        oracle, conditions = GeneralOracle(**arguments), Conditions(**arguments)
        if (solved := oracle.solve()) is None:
            continue
        best = np.array(solved[0])
        assert conditions.rank() == oracle.plain.rank() and conditions.may_have_least_norm(best)
        assert conditions.may_be_unique(best) if solved[1] else not conditions.must_be_unique()
        for step in [0 * best, *rng.integers(-1, 2, (6, len(best)))]:
            point = best + step * Fraction(1, 10**9)
            is_best = oracle.is_feasible(point) and oracle.value(point) == oracle.value(best)
            assert conditions.is_optimal(point) == is_best
            refused += not is_best
    assert refused > 100


def test_the_ball_oracle_notices_one_changed_bit():
    rng = np.random.default_rng(0)
    X, y = soak_large.repeated_columns(rng, 30, 14)
    arguments = {"X": X, "y": y + 0.5, "weights": rng.random(30), "intercept": True}
    ref = lv.reference(lv.Problem(**arguments))
    with flint.ctx.workprec(400):
        assert soak_large.missed(ref, soak_large.BallFit(**arguments), rng) == []
        arguments["weights"][0] = np.nextafter(arguments["weights"][0], 1)
        wrong = soak_large.missed(ref, soak_large.BallFit(**arguments), rng)
    kinds = {name.rstrip(" 0123456789") for name in wrong}
    assert kinds == {"coefficient", "rss", "residual", "standard error", "leverage", "HC0 error"}
