"""Bounds, equalities, covariances, general penalties, complex data, outputs and other formats."""

import csv
import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import lsqverify as lv
from lsqverify.audits import export, grade, replay
from lsqverify.audits.results.literals import literals
from lsqverify.cli.main import main
from lsqverify.solvers import as_function, command_solver
from lsqverify.solvers.task import Task

EVERYTHING = {"lasso": True, "ridge": True, "per_coefficient": True, "standardize": True}
EVERYTHING |= {"tikhonov": True, "prior": True, "bounds": True, "equalities": True}
TASKS = [
    Task("bounded", intercept=True),
    Task("equality", precision="float32"),
    Task("gls", polynomial=True),
    Task(weights=True, intercept=True, **EVERYTHING),
    Task("tikhonov", prior=True, equalities=True, precision="complex128", outputs=2),
    Task("wls", precision="complex64", intercept=True),
    Task("ridge", precision="float16", per_coefficient=True),
    Task("nnls", precision="bfloat16"),
    Task("bounded", ridge=True, covariance=True, precision="longdouble"),
]
each_task = pytest.mark.parametrize("task", TASKS, ids=str)
PLAIN = {"stresses": "plain", "examples": 60, "envelope": False}


@each_task
def test_the_specimen_passes_every_stress_and_its_problems_are_saved_whole(task, tmp_path):
    audit = lv.audit("recommended", examples=40, skip="nearly-singular", **asdict(task))
    assert audit.passed and not audit.findings, str(audit)
    assert not [stress.name for stress in audit.stresses if "none of" in (stress.skipped or "")]
    assert Task.of(audit.trials[0].case.problem).parts == task.parts
    audit.save(tmp_path / "saved.json")
    json.loads((tmp_path / "saved.json").read_text(), parse_constant=pytest.fail)
    again = replay("recommended", tmp_path / "saved.json")
    for before, after in zip(audit.trials, again.trials, strict=True):
        assert before == after
        assert all(np.array_equal(v, after.case.values[k]) for k, v in before.case.values.items())


@each_task
def test_a_failure_is_shrunk_reported_and_reproduced_bit_for_bit(task, tmp_path):
    sound = as_function("recommended", **asdict(task))

    def solver(*arguments):
        return 3 * sound(*arguments) + 50

    audit = lv.audit(solver, **PLAIN, **asdict(task))
    finding = audit.findings[0]
    assert finding.kind == "wrong-answer" and finding.case.rows <= 6
    assert json.dumps(audit.to_dict(), allow_nan=False)
    lv.report(audit, tmp_path / "audit.md")
    assert str(task) in (tmp_path / "audit.md").read_text()
    script = {"__name__": "reproducer", "solver": solver}
    exec(finding.reproducer, script)
    passed = task.named([script[name] for name in task.parameter_names])
    for name, value in finding.case.values.items():
        assert np.array_equal(np.ravel(passed[name]), np.ravel(value)), name
    with pytest.raises(AssertionError):
        script["test_solver"]()
    script["solver"] = sound
    script["test_solver"]()


# Knows only what docs/protocol.md says, and hands the arrays to the specimen.
PROGRAM = """
import sys, json, numpy as np
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import Task
task = Task(**json.loads(sys.argv[1]))
solve = resolve("recommended").build(task)
while header := sys.stdin.readline().split():
    given = {}
    for _ in range(int(header[3])):
        name, rows, columns, *words = sys.stdin.readline().split()
        values = np.array(words, np.longdouble if header[2] == "longdouble" else float)
        if header[2].startswith("complex") and name in ("X", "y", "L", "prior", "C", "d"):
            values = values[::2] + 1j * values[1::2]
        given[name] = values.reshape(int(rows), int(columns))
    shapes = {a.name: given[a.name].shape[: len(a.axes)] for a in task.arguments}
    answer = solve(*(given[name].reshape(shape) for name, shape in shapes.items()))
    numbers = [z for v in answer.ravel() for z in ((v.real, v.imag) if task.is_complex else (v,))]
    print(header[0], "coef", *map(str, numbers), flush=True)
"""


@pytest.mark.parametrize("task", [TASKS[4], TASKS[8]], ids=str)
def test_version_2_of_the_protocol_loses_nothing(task):
    command = shlex.join([sys.executable, "-c", PROGRAM, json.dumps(asdict(task))])
    options = {**PLAIN, **asdict(task), "stresses": ["plain", "last-bits"]}
    direct = lv.audit("recommended", layouts="c", **options)
    assert lv.audit(command_solver(command, protocol=2), **options).trials == direct.trials


@each_task
def test_a_program_of_version_1_is_never_sent_what_it_would_misread(task):
    with pytest.raises(lv.InputError, match="Version 1 of the protocol cannot state"):
        lv.audit(command_solver(sys.executable), **asdict(task))


def test_an_export_is_solved_from_its_files_and_graded(tmp_path):
    def as_complex(table):
        return table[:, ::2] + 1j * table[:, 1::2]

    options = {"precision": "complex128", "outputs": 2, "stresses": "plain", "examples": 100}
    paths = export(tmp_path, "tikhonov", **options)
    assert next(csv.reader(paths[0].open()))[-4:] == ["y1_re", "y1_im", "y2_re", "y2_im"]
    for mistake in (np.positive, np.conj):
        for path in paths:
            data = as_complex(np.loadtxt(path, delimiter=",", skiprows=1))
            L = as_complex(np.loadtxt(path.with_stem(f"{path.stem}-L"), delimiter=",", ndmin=2))
            A, b = np.vstack([data[:, :-2], L]), np.pad(data[:, -2:], ((0, len(L)), (0, 0)))
            answer = np.ascontiguousarray(mistake(np.linalg.lstsq(A, b)[0]))
            np.savetxt(tmp_path / "answers" / f"{path.stem}.txt", answer.view(float), "%.17g")
        assert grade(tmp_path).passed == (mistake is np.positive)


def test_literals_spell_infinities_and_complex_numbers_in_each_language():
    values = {"z": np.array([1 - 2j]), "upper": np.array([-np.inf])}
    assert literals(values, "r") == "z <- c(1.0 + -2.0i)\nupper <- c(-Inf)\n"
    assert "double complex z[1] = {CMPLX(1.0, -2.0)}" in literals(values, "c")
    assert "const upper = [-Infinity]" in literals(values, "javascript")


@pytest.mark.parametrize(
    "name, model, precision",
    [
        ("lapack.zgels", "wls", "complex128"),
        ("scipy.linalg.lapack.cgelsd", "ridge", "complex64"),
        ("lapack.zgglse", "equality", "complex128"),
        ("lapack.sggglm", "gls", "float32"),
        ("lapack.zggglm", "gls", "complex128"),
    ],
)
def test_lapack_passes_plain_problems_in_each_precision(name, model, precision):
    assert lv.audit(name, model, precision=precision, intercept=True, **PLAIN)


@pytest.mark.parametrize("name", ["sklearn.Ridge", "scipy.lstsq", "lapack.dgels"])
def test_a_library_gets_all_outputs_and_is_read_in_the_right_order(name):
    assert lv.audit(name, "ridge", outputs=3, intercept=True, **PLAIN)


@pytest.mark.parametrize(
    "solver, options, message",
    [
        ("recommended", {"model": "gls", "weights": True}, "covariance"),
        ("recommended", {"model": "bounded", "precision": "complex128"}, "with complex data"),
        ("recommended", {"prior": True}, "Set the model to tikhonov"),
        ("recommended", {"per_coefficient": True}, "for a ridge or a lasso"),
        ("recommended", {"model": "tikhonov", "penalty_scale": "n"}, "penalty_scale='n'"),
        ("recommended", {"outputs": 0}, "outputs"),
        ("recommended", {"outputs": 500}, "outputs"),
        ("recommended", {"model": "gls", "rows": (1000, 2000)}, "least number of rows"),
        ("recommended", {"problems": [([[1j], [2]], [1, 2])]}, "complex128, and the audit is"),
        ("recommended", {"problems": [([[1], [2]], [1, 2])], "outputs": 2}, "with 2 outputs"),
        ("lapack.zgels", {}, "works in complex128"),
        ("numpy.lstsq", {"precision": "longdouble"}, "Choose another precision"),
        ("sklearn.Ridge", {"model": "ridge", "per_coefficient": True}, "Leave out per_coefficient"),
        ("scipy.nnls", {"model": "nnls", "bounds": True}, "Leave out bounds"),
        ("cholesky", {"model": "equality"}, "cholesky does not solve equality"),
    ],
)
def test_what_cannot_be_audited_is_refused_by_name(solver, options, message):
    with pytest.raises(lv.InputError, match=message):
        lv.audit(solver, **options)


def test_own_problems_keep_their_constraints():
    X, y = np.array([[1.0, 0], [1, 1], [1, 3]]), np.array([1.0, 2, 2])
    stated = lv.Problem(X, y, ridge=0.5, bounds=(0.5, [np.inf, 2]))
    options = {"bounds": True, "per_coefficient": True, "stresses": "own"}
    audit = lv.audit("recommended", "ridge", problems=[stated, (X, y)], **options)
    assert audit.passed and len(audit.trials) == 2
    assert audit.trials[0].case.values["upper"].tolist() == [np.inf, 2]
    assert audit.trials[0].case.values["ridge"].tolist() == [0.5, 0.5]


def test_the_flags_reach_the_audit(capsys):
    flags = "--model bounded --equalities --outputs 2 --stresses plain --examples 20 --workers 1"
    assert main(["audit", "recommended", *flags.split(), "--json"]) == 0
    conclusion = json.loads(capsys.readouterr().out)["audits"][0]["conclusion"]
    assert "bounded with equalities and 2 outputs" in conclusion


def needs_r_package(name):
    check = ["Rscript", "-e", f"stopifnot(nzchar(system.file(package = '{name}')))"]
    if shutil.which("Rscript") is None or subprocess.run(check, capture_output=True).returncode:
        pytest.skip(f"R's {name} is not installed")


def test_the_real_glmnet_passes_under_its_own_convention():
    needs_r_package("glmnet")
    script = Path(__file__).resolve().parents[2] / "examples" / "glmnet_v2.R"
    solver = command_solver(shlex.join(["Rscript", str(script)]), protocol=2, timeout=60)
    options = {**PLAIN, "examples": 200, "weights": True, "standardize": True, "promised_digits": 6}
    assert lv.audit(solver, "elastic-net", intercept=True, penalty_scale="glmnet", **options)


@pytest.mark.parametrize("intercept", [False, True])
def test_glmnets_ridge_is_divided_by_the_spread_of_y(intercept):
    def like_glmnet(X, y, w, lam):
        spread = np.sqrt(np.average((y - np.average(y, weights=w) * intercept) ** 2, weights=w))
        sound = as_function("recommended", "ridge", weights=True, intercept=intercept)
        return sound(X, y, w, lam * w.sum() / spread)

    options = {**PLAIN, "weights": True, "intercept": intercept}
    assert lv.audit(like_glmnet, "ridge", penalty_scale="glmnet", **options)
    assert not lv.audit(like_glmnet, "ridge", penalty_scale="n", **options)
