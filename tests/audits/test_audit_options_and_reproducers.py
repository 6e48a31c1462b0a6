"""Your own problems, least norm, standard errors, the time budget, and reproducers."""

import shlex
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from zoo_of_sizes import sound

import lsqverify as lv
from lsqverify.audits.results.literals import literals
from lsqverify.cli.main import main
from lsqverify.solvers.quadratic import cholesky, householder_qr
from lsqverify.solvers.solver import SolverDied

YEARS = np.column_stack([np.ones(30), np.arange(1990.0, 2020), np.arange(1990.0, 2020) ** 2])
SALES = np.sin(np.arange(30))
PLAIN = {"stresses": "plain", "examples": 150}


@pytest.mark.parametrize("problem", [lv.Problem(YEARS, SALES), (YEARS, SALES)])
def test_your_own_problem_is_tried_and_saved(problem, tmp_path):
    audit = lv.audit(cholesky, problems=[problem], stresses=["plain", "own"], examples=50)
    assert audit.failed_stresses == ("own",) and audit.findings[0].severity == "realistic"
    assert np.array_equal(audit.trials[-1].case.X, YEARS)
    audit.findings[0].save(tmp_path / "own.json")
    assert lv.audits.replay(householder_qr, tmp_path / "own.json")


def test_bare_data_get_what_the_model_needs_but_a_problem_of_another_model_is_refused():
    options = {"weights": True, "stresses": "own"}
    (trial,) = lv.audit("recommended", "lasso", problems=[(YEARS, SALES)], **options).trials
    assert trial.case.problem.weighted and trial.case.problem.lasso > 0
    with pytest.raises(lv.InputError, match=r"problems\[0\].*It is ridge"):
        lv.audit("recommended", problems=[lv.Problem(YEARS, SALES, ridge=1)], **PLAIN)
    with pytest.raises(lv.InputError, match="needs problems of your own"):
        lv.audit("recommended", stresses="own")


def test_a_data_file_is_audited_and_a_log_shows_progress(tmp_path, capsys):
    path = tmp_path / "sales.csv"
    table = np.column_stack([SALES, YEARS[:, 1:]])
    np.savetxt(path, table, delimiter=",", header="sales,year,square", comments="")
    flags = ["--intercept", "--stresses=own,plain", "--workers=1", "--target=sales"]
    assert main(["audit", "cholesky", *flags, "--no-envelope", "--problems", str(path)]) == 1
    printed = capsys.readouterr()
    assert "wrong-answer under own" in printed.out and "Auditing: " in printed.err


@pytest.mark.parametrize("intercept", [False, True])
def test_least_norm_is_required_only_when_asked(intercept):
    options = {"stresses": ["dependent", "wide"], "examples": 200, "intercept": intercept}
    assert lv.audit("numpy.lstsq", minimum_norm=True, **options)
    assert lv.audit("recommended", **options)
    audit = lv.audit("recommended", minimum_norm=True, envelope=False, **options)
    assert {finding.kind for finding in audit.findings} == {"not-minimum-norm"}


def with_errors(X, y, lost=1):
    coef, R = householder_qr(X, y), np.linalg.qr(X, "r")
    variance = np.sum((y - X @ coef) ** 2) / (len(y) - lost * len(coef))
    return coef, np.sqrt(variance) * np.linalg.norm(np.linalg.inv(R), axis=1)


def over_n(X, y):
    return with_errors(X, y, lost=0)


def test_standard_errors_are_judged():
    assert lv.audit(with_errors, std_errors=True, **PLAIN)
    assert lv.audit(over_n, std_errors=True, **PLAIN).findings[0].kind == "wrong-std-errors"
    assert "a pair" in lv.audit(sound, std_errors=True, **PLAIN).findings[0].message
    with pytest.raises(lv.InputError, match="not defined for lasso"):
        lv.audit("recommended", "lasso", std_errors=True)


def test_a_time_budget_ends_with_a_look_at_every_stress_marked_partial(monkeypatch):
    calls = []
    clock = SimpleNamespace(time=lambda: len(calls))  # A second for each call.
    for module in ("conduct", "trials.jobs", "envelope.search"):
        monkeypatch.setattr(f"lsqverify.audits.{module}.time", clock)
    audit = lv.audit(lambda X, y: calls.append(1) or sound(X, y), time_budget=120)
    assert audit.partial and "Partial" in audit.conclusion and audit.envelope is None
    assert len(calls) < 125 and [s.name for s in audit.stresses if not s.trials] == ["sparse-input"]
    assert not audit.passed and audit.status == "partial" and "still open" in audit.trust
    assert lv.audit(sound, time_budget=120, **PLAIN).passed
    with pytest.raises(AssertionError, match="Raise time_budget"):
        lv.testing.assert_stable(lambda X, y: calls.append(1) or sound(X, y), time_budget=5)
    wrong = lv.audit(lambda X, y: calls.append(1) or 2 * sound(X, y), time_budget=5)
    assert wrong.partial and wrong.status == "failed"


def test_sizes_stop_growing_for_a_solver_that_has_become_slow(monkeypatch):
    monkeypatch.setattr("lsqverify.audits.trials.jobs.SLOW_SECONDS", 0.0)
    audit = lv.audit(lambda X, y: time.sleep(0.001) or sound(X, y), stresses="row-counts")
    assert len(audit.trials) < 4 and "stopped early" in audit.conclusion


def doubled(X, y):
    return 2 * sound(X, y)


def in_place(X, y):
    answer = sound(X, y)
    y += 1
    return answer


def refuses(X, y):
    raise ValueError("no")


@pytest.mark.parametrize(
    ("solver", "mended", "options"),
    [
        (doubled, sound, PLAIN),
        (doubled, sound, {**PLAIN, "expect": "normal-equations", "precision": "float32"}),
        (in_place, sound, PLAIN),
        (refuses, sound, PLAIN),
        (over_n, with_errors, {**PLAIN, "std_errors": True}),
    ],
)
def test_a_reproducer_fails_until_the_solver_is_mended(solver, mended, options, monkeypatch):
    script = lv.audit(solver, **options).findings[0].reproducer
    with pytest.raises((AssertionError, ValueError)):
        exec(script, {"__name__": "__main__"})
    monkeypatch.setattr(sys.modules[__name__], solver.__name__, mended)
    exec(script, {"__name__": "__main__"})


@pytest.mark.parametrize(("name", "model"), [("numpy.lstsq", "ols"), ("cholesky", "wls")])
def test_a_known_solvers_reproducer_runs_alone(name, model):
    audit = lv.audit(name, model, stresses="offsets", examples=300, envelope=False)
    script = audit.findings[0].reproducer
    assert ("lsqverify" in script) == (name == "cholesky")
    with pytest.raises((AssertionError, np.linalg.LinAlgError)):
        exec(script, {"__name__": "__main__"})


ECHO = """
import sys
while header := sys.stdin.readline().split():
    X, y, w = (sys.stdin.readline().split() for _ in range(3))
    print(header[0], "errors", *["1"] * int(header[4]))
    print(header[0], "coef", *X[: int(header[4])], flush=True)
"""


def test_a_programs_finding_gives_the_request_to_pipe_in():
    words = [sys.executable, "-S", "-c", ECHO]
    audit = lv.audit(lv.solvers.command_solver(shlex.join(words)), std_errors=True, **PLAIN)
    finding = audit.findings[0]
    reply = subprocess.run(words, input=finding.request, capture_output=True, text=True).stdout
    assert (
        list(map(float, reply.split("coef")[1].split()))
        == finding.verdict.measurement.coef.tolist()
    )
    assert finding.request in str(audit) and "const double X[" in str(audit)


VALUES = {"X": np.array([[0.1, 1e-300], [1 / 3, -2.0]]), "y": np.array([7e22, 0.0]), "degree": 2}
PRINTERS = {
    "r": (["Rscript", "-"], 'cat(sprintf("%.17g", c(X[1, 2], X[2, 1], y[1], degree)))'),
    "octave": (["octave-cli", "--quiet"], 'printf("%.17g ", X(1, 2), X(2, 1), y(1), degree)'),
    "javascript": (["node", "-"], "console.log(X[0][1], X[1][0], y[0], degree)"),
    "c": (
        ["sh", "-c", "g++ -x c -o printer - && ./printer"],
        '#include <stdio.h>\nint main() { printf("%.17g %.17g %.17g %d", '
        "X[0][1], X[1][0], y[0], degree); }",
    ),
}


@pytest.mark.parametrize("language", PRINTERS)
def test_literals_read_back_as_the_same_numbers(language, tmp_path):
    command, printer = PRINTERS[language]
    if not shutil.which("g++" if language == "c" else command[0]):
        pytest.skip(f"{language} is not installed")
    source = f"{literals(VALUES, language)}{printer}\n"
    run = subprocess.run(command, input=source, capture_output=True, text=True, cwd=tmp_path)
    assert list(map(float, run.stdout.split())) == [1e-300, 1 / 3, 7e22, 2]


def test_a_death_is_shrunk():
    def dies(X, y):
        if len(y) > 40:
            raise SolverDied("It crashed.")
        return sound(X, y)

    audit = lv.audit(dies, stresses="many-rows", envelope=False)
    assert 40 < audit.findings[0].problem.rows < audit.trials[0].rows / 4
