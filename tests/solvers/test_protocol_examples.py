"""The shipped examples, against the real R, Octave and Eigen where they are installed."""

import shlex
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import lsqverify as lv
from lsqverify.solvers.command import SolverRefused, command_solver
from lsqverify.solvers.task import Task

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EIGEN = Path("/usr/include/eigen3")


def installed(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    return program


@pytest.fixture(scope="module", params=["R", "Octave", "Eigen"])
def example(request, tmp_path_factory):
    if request.param == "R":
        words = [installed("Rscript"), str(EXAMPLES / "solver.R")]
    elif request.param == "Octave":
        words = [installed("octave-cli"), "--quiet", str(EXAMPLES / "solver.m")]
    else:
        if not EIGEN.is_dir():
            pytest.skip("Eigen is not installed")
        words = [str(tmp_path_factory.mktemp("eigen") / "solver")]
        compiler = [installed("g++"), f"-I{EIGEN}", EXAMPLES / "solver.cpp", "-o", *words]
        subprocess.run(compiler, check=True)
    return command_solver(shlex.join(words))


def test_no_bit_is_lost_on_the_way_there_and_back(example):
    values = np.random.default_rng(0).integers(0, 2**64, 300, dtype=np.uint64).view(np.float64)
    values = [*values[np.isfinite(values)], 5e-324, 2.2250738585072014e-308, 1e-310, 0.1, 1e308]
    with closing(example.build(Task())) as solve:
        assert [solve(np.ones((1, 1)), np.array([value]))[0] for value in values] == values


def test_weights_and_an_intercept_arrive_in_their_places(example):
    rng = np.random.default_rng(1)
    X, y, w = rng.normal(size=(9, 3)), rng.normal(size=9), rng.uniform(0.1, 9, 9)
    A = np.column_stack([np.ones(9), X])
    with closing(example.build(Task(weights=True, intercept=True))) as solve:
        assert solve(X, y, w) == pytest.approx(np.linalg.solve(A.T * w @ A, A.T * w @ y), rel=1e-10)


def test_a_model_that_it_lacks_is_refused_and_the_program_goes_on(example):
    with closing(example.build(Task("lasso"))) as solve:
        for _ in range(2):
            with pytest.raises(SolverRefused):
                solve(np.eye(2), np.ones(2), 0.5)


def test_an_audit_finds_each_program_sound_but_for_its_relative_cutoff(example):
    audit = lv.audit(example, "ols", examples=150, envelope=False)
    assert {stress.name: stress.status for stress in audit.stresses}["plain"] == "passed"
    assert "rank-cutoff" in audit.diagnosis
    assert "absolute-tolerance" not in audit.diagnosis
