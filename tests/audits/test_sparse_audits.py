import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import lsqverify as lv

QUICK = {"sparse": True, "envelope": False, "examples": 60}
SPARSE = ["grid", "free-grid", "indicators", "all-indicators", "scattered"]


def test_the_sound_specimen_passes_and_every_x_is_sparse():
    assert lv.audit("recommended", "ridge", intercept=True, stresses=SPARSE, **QUICK)
    kinds = set()

    def solver(X, y):
        kinds.add(type(X))
        return np.zeros(X.shape[1])

    assert not lv.audit(solver, stresses=["plain", "grid"], **QUICK)
    assert kinds == {sparse.csr_array}


def test_a_solver_that_cannot_take_a_sparse_x_fails_or_is_refused():
    assert not lv.audit(lambda X, y: np.linalg.qr(X), stresses=["plain"], **QUICK)
    with pytest.raises(lv.InputError, match="a sparse X"):
        lv.audit("numpy.lstsq", **QUICK)
    with pytest.raises(lv.InputError, match="sparse is not supported with a polynomial"):
        lv.audit("recommended", "polynomial", **QUICK)


def test_a_failure_is_saved_and_reproduced_with_a_sparse_x(tmp_path):
    audit = lv.audit("scipy.lsqr", stresses=["grid"], **QUICK)
    assert not audit
    audit.findings[0].save(tmp_path / "case.json")
    assert not lv.audits.replay("scipy.lsqr", tmp_path / "case.json")
    assert lv.audits.replay(lambda X, y: np.linalg.lstsq(X.toarray(), y)[0], tmp_path / "case.json")
    script = {"__name__": "reproducer"}
    exec(audit.findings[0].reproducer, script)
    assert sparse.issparse(script["X"])
    with pytest.raises(AssertionError):
        script["test_solver"]()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_program_on_the_protocol_gets_the_sparse_designs():
    program = lv.solvers.command_solver(
        f"Rscript {Path(__file__).parents[2] / 'examples/solver.R'}"
    )
    assert lv.audit(program, stresses=["indicators"], full_rank_only=True, **QUICK)
