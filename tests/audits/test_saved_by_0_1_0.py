"""Files that release 0.1.0 wrote open whole."""

import json
from pathlib import Path

import numpy as np
import pytest

import lsqverify as lv
from lsqverify.audits import replay

FOLDER = Path(__file__).parents[1] / "saved_by_0_1_0"
PROBLEM_FILES = ["counterexample", "baseline", "polynomial", "elastic-net", "nnls", "lasso"]


@pytest.mark.parametrize("name", PROBLEM_FILES)
def test_every_option_and_number_survives_and_is_saved_again(name, tmp_path):
    path = FOLDER / f"{name}.json"
    old = json.loads(path.read_text())
    assert old["version"] == 1
    migrated = replay("recommended", path)
    migrated.save(tmp_path / "again.json")
    for audit in (migrated, replay("recommended", tmp_path / "again.json")):
        assert audit.passed and old["options"].items() <= audit.options.to_dict().items()
        for entry, trial in zip(old["problems"], audit.trials, strict=True):
            problem = trial.case.problem
            assert (trial.stress, trial.case.layout) == (entry["stress"], entry["layout"])
            assert (problem.X.tolist(), problem.y.tolist()) == (entry["X"], entry["y"])
            assert np.array_equal(problem.weights, entry["weights"])
            assert (problem.ridge, problem.lasso) == (entry["ridge"], entry["lasso"])
            assert (problem.degree, problem.nonnegative) == (entry["degree"], name == "nnls")


def test_the_counterexample_still_fails_and_the_baseline_keeps_its_known_failures():
    assert not replay("cholesky", FOLDER / "counterexample.json")
    baseline = replay("cholesky", FOLDER / "baseline.json")
    assert baseline and [stress.status for stress in baseline.stresses] == ["passed", "expected"]


def test_moments_equal_those_of_the_same_rows():
    X, y = [[1, 0.5], [2, 0.25], [3, 4], [5, -1]], ["0.1", "0.2", "0.7", "1.3"]
    fresh = lv.Moments.from_arrays(X, y, weights=[1, 2, 0, 3], intercept=True, names=["a", "b"])
    assert lv.Moments.load(FOLDER / "moments.json") == fresh
