import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsqverify as lv
from lsqverify.audits import Comparison
from lsqverify.solvers.quadratic import equilibrated_svd
from lsqverify.solvers.specimens import SPECIMENS
from lsqverify.solvers.task import Task


@pytest.fixture(scope="module")
def qr():
    return lv.audit("householder-qr")


@pytest.fixture(scope="module")
def cholesky():
    return lv.audit("cholesky", examples=500, envelope=False)


def test_a_default_audit_tries_a_thousand_problems(qr):
    assert qr and not qr.findings
    assert len({trial.case.y.tobytes() + trial.case.X.tobytes() for trial in qr.trials}) >= 1000


def test_no_stress_consists_of_weak_passes(qr):
    tried = [stress for stress in qr.stresses if stress.trials]
    assert all(stress.strong_passes > stress.weak_passes for stress in tried)
    assert any(stress.weak_passes for stress in tried)


def test_the_normal_equations_lose_twice_the_digits_of_qr(qr, cholesky):
    assert not cholesky and cholesky.diagnosis[0] == "squared-condition"
    assert 1.7 < cholesky.digits_lost / qr.digits_lost < 2.4
    assert Comparison((qr, cholesky)).table["plain"][1].status == "passed"


def test_counterexamples_are_small_and_really_fail(cholesky):
    found = [finding for finding in cholesky.findings if finding.kind == "wrong-answer"]
    assert len(found) >= 3
    assert median(f.problem.rows for f in found) <= 6
    assert median(f.problem.columns for f in found) <= 3
    for finding in found[:3]:
        answer = SPECIMENS["cholesky"].build(Task())(finding.problem.X, finding.problem.y)
        assert not finding.verdict.passed and not lv.check(finding.problem, answer)


def test_a_wrong_objective_shrinks_to_short_numbers_and_a_script():
    def ignores_weights(X, y, w):
        return equilibrated_svd(X, y)

    finding = lv.audit(ignores_weights, "wls", stresses="plain", examples=300).findings[0]
    script = {}
    exec(finding.reproducer, script)
    X, y, w = script["X"], script["y"], script["w"]
    assert X.size <= 6 and all(float(f"{v:.1g}") == v for v in [*X.flat, *y, *w])
    assert np.array_equal(ignores_weights(X, y, w), script["answer"])
    assert np.allclose(np.linalg.solve(X.T * w @ X, X.T * w @ y), script["exact"], rtol=1e-10)
    assert not np.allclose(script["answer"], script["exact"])


def test_a_solvers_use_of_the_global_generator_is_not_reseeded():
    drawn = []

    def noisy(X, y):
        drawn.append(np.random.random())
        return equilibrated_svd(X, y)

    np.random.seed(7)
    lv.audit(noisy, stresses="plain", examples=600, seed=987)
    assert len(drawn) > 30 and drawn == np.random.RandomState(7).random(len(drawn)).tolist()


def test_an_interrupt_leaves_no_thread():
    def interrupted(X, y):
        raise KeyboardInterrupt

    before = threading.enumerate()
    with pytest.raises(KeyboardInterrupt):
        lv.audit(interrupted)
    assert set(threading.enumerate()) <= set(before)


SMALL = {"examples": 200, "envelope": False, "stresses": ["plain", "conditioning"]}


def test_a_seed_fixes_the_audit_whatever_is_imported_and_no_file_is_left(tmp_path):
    (tmp_path / "constants.py").write_text("VALUES = [101, 4096, 12345, 0.37, 1e-9, 7, 13]")
    code = (
        "import constants, json, lsqverify as lv;"
        f"print(json.dumps(lv.audit('cholesky', seed=5, **{SMALL}).to_dict()))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=environment)
    here = lv.audit("cholesky", seed=5, **SMALL)
    assert json.loads(printed) == json.loads(json.dumps(here.to_dict(), allow_nan=False))
    assert [path.name for path in tmp_path.iterdir()] == ["constants.py"]
    assert lv.audit("cholesky", seed=6, **SMALL).trials != here.trials


def test_audits_in_threads_agree_and_leave_stdout_alone():
    stdout = sys.stdout
    with ThreadPoolExecutor(3) as threads:
        audits = list(threads.map(lambda _: lv.audit("svd", **SMALL), range(3)))
    assert audits[0].trials == audits[1].trials == audits[2].trials and sys.stdout is stdout


def test_a_stress_alone_has_the_problems_that_it_has_in_the_whole(qr):
    alone = lv.audit("householder-qr", stresses="offsets")
    assert alone.trials == tuple(trial for trial in qr.trials if trial.stress == "offsets")


@settings(max_examples=2, suppress_health_check=[])
@given(st.integers(0, 99))
def test_an_audit_runs_inside_given(seed):
    assert lv.audit("recommended", seed=seed, examples=100, stresses="plain")


@pytest.mark.parametrize("scale", ["2", "n", "2n"])
def test_a_penalty_scale_is_translated(scale):
    def averaging(X, y, w, lam):
        divisor = {"2": 2, "n": w.sum(), "2n": 2 * w.sum()}[scale]
        return SPECIMENS["recommended"].build(Task("lasso", True))(X, y, w, lam * divisor)

    options = {"weights": True, "stresses": "plain", "examples": 200}
    assert lv.audit(averaging, "lasso", penalty_scale=scale, **options)
    assert not lv.audit(averaging, "lasso", **options)


def test_an_iterative_solver_is_held_to_its_promise():
    options = {"stresses": "plain", "examples": 300, "max_condition": 5}
    assert lv.audit("coordinate-descent", "lasso", promised_digits=3, **options)
    assert not lv.audit("coordinate-descent", "lasso", promised_digits=12, **options)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"seed": -1}, "seed must be a whole number"),
        ({"weights": np.ones(3)}, "weights must be True or False"),
        ({"examples": 10**9}, "past the limit"),
        ({"expect": "good"}, "expect must be one of"),
        ({"promised_digits": float("nan")}, "promised_digits must be"),
        ({"penalty_scale": "3n"}, "penalty_scale='3n'"),
        ({"skip": ["plane"]}, "skip='plane'"),
        ({"stresses": "zero-weights"}, "No stress is left"),
        ({"precision": "float8"}, "precision='float8'"),
        ({"intercpt": True}, "intercpt"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lv.InputError, match=message):
        lv.audit("recommended", **options)
