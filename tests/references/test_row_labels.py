"""Clusters are matched to rows by position, so labels that say otherwise are refused."""

import numpy as np
import pandas as pd
import pytest

import lsqverify as lv

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["x", "y"])
FRAME["firm"] = np.arange(12) % 4


@pytest.mark.parametrize(
    ("problem", "firms"),
    [
        (lv.Problem(FRAME[["x"]], FRAME.y), FRAME.firm),
        (lv.Problem.from_formula("y ~ x", FRAME, subset="x > -1"), FRAME.firm[FRAME.x > -1]),
        (lv.Problem.from_formula("y ~ x | firm", FRAME), FRAME.firm),
    ],
)
def test_groups_in_another_order_are_refused(problem, firms):
    def errors(groups):
        return lv.reference(problem).inference("cluster", groups=groups).std_errors

    assert errors(firms) == errors(firms.to_numpy())
    with pytest.raises(lv.InputError, match="row labels of data in another order"):
        errors(firms.sort_values())
