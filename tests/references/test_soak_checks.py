"""The soak's own checks must accept the minimiser, and refuse its neighbours."""

import sys
from fractions import Fraction
from pathlib import Path

import hostile
import numpy as np
from general_oracle import GeneralOracle

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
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
