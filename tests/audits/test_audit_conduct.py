"""Solvers that misbehave, and the forms of input and output."""

import itertools
import sys
import warnings

import numpy as np
import pytest
from scipy import sparse

import lsqverify as lv
from lsqverify.solvers.quadratic import equilibrated_svd, householder_qr
from lsqverify.solvers.solver import SolverHung

QUICK = {"stresses": "plain", "examples": 100}
CALLS = itertools.count()


def sound(X, y):
    return equilibrated_svd(np.asarray(X, y.dtype) * 1.0, y * 1.0)


def raises(X, y):
    raise ValueError("no")


def overwrites(X, y):
    answer = sound(X, y)
    y[0] += 1
    return answer


def warns(X, y):
    warnings.warn("careful", stacklevel=1)
    return sound(X, y)


@pytest.mark.parametrize(
    "solver, kind, passes",
    [
        (raises, "raised", False),
        (lambda X, y: sound(X, y) * np.nan, "unusable", False),
        (lambda X, y: np.append(sound(X, y), 0), "unusable", False),
        (lambda X, y: np.linalg.lstsq(X, y), "unusable", False),
        (lambda X, y: sound(X, y) + 1j, "unusable", False),
        (lambda X, y: None, "unusable", False),
        (lambda X, y: sys.exit(3), "died", False),
        (overwrites, "changed-input", False),
        (warns, "warned", True),
        (lambda X, y: print("hello") or sound(X, y), "printed", True),
        (lambda X, y: sound(X, y) * (1 + next(CALLS) % 2 * 2.0**-52), "varies", True),
    ],
)
def test_misbehaviour_is_a_finding(solver, kind, passes, capsys):
    audit = lv.audit(solver, **QUICK)
    assert [finding.kind for finding in audit.findings] == [kind]
    assert audit.passed == passes and kind in str(audit)
    assert capsys.readouterr().out == ""


def test_a_solver_that_hangs_at_once_is_not_waited_for_again():
    def hangs(X, y):
        raise SolverHung("No answer.")

    audit = lv.audit(hangs, examples=20)
    assert not audit and [trial.failure for trial in audit.trials] == ["hung"]


def test_an_answer_that_is_wrong_only_the_second_time_fails():
    seen = set()

    def forgetful(X, y):
        repeated = X.tobytes() in seen
        seen.add(X.tobytes())
        return sound(X, y) + repeated

    audit = lv.audit(forgetful, **QUICK)
    assert not audit and {f.kind for f in audit.findings} == {"wrong-answer", "varies"}


def test_warned_and_silent_failures_are_told_apart():
    def sometimes_warns(X, y):
        return (warns if len(y) % 2 else sound)(X, y) + 1

    audit = lv.audit(sometimes_warns, stresses="plain", examples=400)
    (finding,) = audit.findings
    assert 0 < finding.silent == sum(trial.rows % 2 == 0 for trial in audit.trials) < finding.count
    assert not finding.warning and "warned" in finding.headline


def test_refusing_dependent_columns_is_fair_but_refusing_everything_is_no_pass():
    def careful(X, y):
        return raises(X, y) if np.linalg.matrix_rank(X) < X.shape[1] else householder_qr(X, y)

    audit = lv.audit(careful, stresses=["plain", "dependent"], examples=200)
    assert audit and [stress.status for stress in audit.stresses] == ["passed", "refused"]
    assert not lv.audit(raises, stresses="dependent", examples=100)
    assert not lv.audit(raises, xfail="plain", **QUICK)
    assert not lv.audit(householder_qr, stresses="dependent", examples=200)


def test_the_solver_gets_every_layout_and_the_dtype_asked_for():
    seen = set()

    def spy(X, y):
        if sparse.issparse(X):
            seen.add("sparse")
            X = X.toarray()
        seen.add(X.dtype.name)
        seen.add("c" if X.flags.c_contiguous else "fortran" if X.flags.f_contiguous else "strided")
        return sound(X, y)

    layouts = ["c", "fortran", "strided", "integer", "sparse"]
    stresses = ["memory-layout", "integer-input", "sparse-input"]
    assert lv.audit(spy, precision="float32", layouts=layouts, stresses=stresses, examples=400)
    assert seen == {"c", "fortran", "strided", "int64", "sparse", "float32"}


@pytest.mark.parametrize(
    "solver, stress",
    [
        (lambda X, y: sound(X.ravel("K").reshape(X.shape), y), "memory-layout"),
        (lambda X, y: sound(X, y).astype(y.dtype), "integer-input"),
    ],
)
def test_a_layout_fault_is_found_and_its_script_keeps_the_layout(solver, stress):
    audit = lv.audit(solver, stresses=["plain", stress], examples=300)
    assert audit.failed_stresses == (stress,)
    script = {}
    exec(audit.findings[0].reproducer, script)
    assert not np.allclose(solver(script["X"], script["y"]), script["exact"])


def test_a_solver_need_not_take_integers():
    audit = lv.audit(equilibrated_svd, stresses=["plain", "integer-input"], examples=100)
    assert audit and audit.stresses[1].status == "refused"


class Tensor:
    """Like a torch tensor that needs a gradient, it refuses NumPy's conversion."""

    def __init__(self, values):
        self.tolist = values.tolist

    def __array__(self, *args, **kwargs):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad.")


@pytest.mark.parametrize("wrap", [Tensor, list, lambda x: x[:, None]])
def test_results_need_not_be_numpy_vectors(wrap):
    assert lv.audit(lambda X, y: wrap(sound(X, y)), **QUICK)


def test_a_float32_answer_is_judged_at_the_precision_of_the_audit():
    def single(X, y):
        return sound(X, y).astype(np.float32)

    assert lv.audit(single, precision="float32", **QUICK) and not lv.audit(single, **QUICK)
