"""Whatever a Problem can combine can be audited, saved, exported and sent to a program."""

import csv
import shlex
import subprocess
import sys
from dataclasses import fields
from itertools import product

import pytest

import lsqverify as lv
from lsqverify.audits import Options, export, replay
from lsqverify.audits.options import Keywords
from lsqverify.cli.main import main
from lsqverify.solvers.command import command_solver
from lsqverify.solvers.families import PARTS
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import Task, TaskKeywords

SWITCHES = ("polynomial", "ridge", "lasso", "nonnegative")
MIXTURES = [
    dict(zip(SWITCHES, on, strict=True)) for on in product((False, True), repeat=len(SWITCHES))
]
MIXTURES.append({"polynomial": True, "through_origin": True, "ridge": True})
FEW = {"stresses": ["plain", "ties", "single"], "examples": 30}


@pytest.mark.parametrize("mixture", MIXTURES, ids=lambda mixture: str(Task(**mixture)))
def test_a_mixture_is_audited_as_itself_and_saved(mixture, tmp_path):
    audit = lv.audit("recommended", weights=True, **mixture, **FEW)
    assert audit.passed
    problem = audit.trials[0].case.problem
    has = (problem.degree is not None, problem.ridge > 0, problem.lasso > 0, problem.nonnegative)
    assert has == tuple(mixture.get(name, False) for name in SWITCHES)
    audit.save(tmp_path / "saved.json")
    assert replay("recommended", tmp_path / "saved.json").trials == audit.trials


def test_a_lasso_that_ignores_the_constraint_fails_only_when_there_is_one():
    free = resolve("recommended").build(Task("lasso"))
    options = {"stresses": "plain", "examples": 200}
    assert lv.audit(free, "lasso", **options)
    assert not lv.audit(free, "lasso", nonnegative=True, **options)


def test_arguments_come_in_the_order_of_the_table():
    task = Task("polynomial", weights=True, ridge=True)
    assert task.parameter_names == ("x", "y", "w", "degree", "lam")
    assert Task("lasso", ridge=True) == Task("elastic-net")
    assert str(Task("lasso", nonnegative=True)) == "lasso with non-negative slopes in float64"


def test_a_solver_that_lacks_a_part_is_refused_by_name():
    with pytest.raises(lv.InputError, match=r"numpy\.lstsq does not solve ridge with non-negative"):
        lv.audit("numpy.lstsq", "ridge", nonnegative=True)


def test_every_switch_is_a_declared_keyword_and_a_flag(capsys):
    def names(cls):
        return {field.name for field in fields(cls)} - {"model"}

    assert {part.switch for part in PARTS} <= names(Task) == set(TaskKeywords.__annotations__)
    assert names(Task) <= names(Options) == set(Keywords.__annotations__)
    with pytest.raises(SystemExit):
        main(["audit", "--help"])
    usage = capsys.readouterr().out
    assert all(f"--{name.replace('_', '-')}" in usage for name in names(Options))


def test_an_export_lists_each_number_of_a_mixture(tmp_path):
    export(tmp_path, "polynomial", ridge=True, stresses="plain")
    first = next(csv.DictReader((tmp_path / "index.csv").read_text().splitlines()))
    assert int(first["degree"]) + 1 == int(first["coefficients"]) and float(first["lam"]) > 0


NAMED_LINES = """
import sys, numpy as np
from scipy.optimize import nnls
while header := sys.stdin.readline().split():
    lines = [sys.stdin.readline().split() for _ in range(int(header[3]))]
    given = {name: np.array(rest, float).reshape(int(n), int(k)) for name, n, k, *rest in lines}
    assert set(given) == {"X", "y", "ridge", "intercept", "nonnegative"}
    X, zeros = given["X"], np.zeros(given["X"].shape[1])
    A = np.vstack([X, np.diag(zeros + given["ridge"].item() ** 0.5)])
    print(header[0], "coef", *nnls(A, np.append(given["y"], zeros))[0], flush=True)
"""


def test_a_mixture_reaches_only_a_program_that_reads_version_2():
    command = shlex.join([sys.executable, "-c", NAMED_LINES])
    options = {"nonnegative": True, "stresses": "plain", "examples": 200}
    assert lv.audit(command_solver(command, protocol=2), "ridge", **options)
    with pytest.raises(lv.InputError, match="cannot state ridge with non-negative slopes"):
        lv.audit(command_solver(command), "ridge", **options)


def test_assert_stable_loads_no_reader_of_files():
    code = (
        "import sys, lsqverify as lv; lv.testing.assert_stable('recommended', examples=1); "
        "assert not {'pyarrow', 'pandas', 'msgspec'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
