"""A declared domain, the envelope that an audit finds, and the sizes at which code changes path."""

import shlex
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import zoo_of_sizes as zoo

import lsqverify as lv
from lsqverify.cli.main import build_parser
from lsqverify.solvers.quadratic import cholesky

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from envelopes import loosened


def one_pass_line(X, y):
    x, n = X[:, 0] * 1.0, len(y)
    slope = (n * (x @ y) - x.sum() * y.sum()) / (n * (x @ x) - x.sum() ** 2)
    return [(y.sum() - slope * x.sum()) / n, slope]


LINE = {"intercept": True, "columns": (1, 1), "full_rank_only": True, "examples": 200}


@pytest.fixture(scope="module")
def line():
    return lv.audit(one_pass_line, **LINE)


def test_a_line_fitter_gets_every_stress_in_one_column_and_fails_on_timestamps(line):
    assert {trial.columns for trial in line.trials} == {2}
    assert {"offsets", "conditioning"} <= set(line.failed_stresses)
    untried = {stress.name for stress in line.stresses if not stress.trials}
    assert untried == {"dependent", "wide", "sparse-input"}


def test_an_envelope_passes_on_a_fresh_seed_and_fails_when_it_is_loosened(line):
    assert {"max_condition", "magnitudes"} <= line.envelope.keys()
    assert lv.audit(one_pass_line, seed=1, envelope=False, **LINE | line.envelope)
    for seed, (axis, wider) in enumerate(loosened(line.envelope), start=2):
        assert not lv.audit(one_pass_line, seed=seed, envelope=False, **LINE | wider), axis.title


def test_the_printed_test_and_flags_state_the_envelope(line, monkeypatch):
    given = {}
    monkeypatch.setattr(lv.testing, "assert_stable", lambda _, model, **k: given.update(k))
    eval(line.pytest_line)
    assert given == LINE | line.envelope
    flags = vars(build_parser().parse_args(shlex.split(line.command_line)[1:]))
    assert given.items() <= flags.items()
    assert line.pytest_line in str(line) and len(str(line).splitlines()) <= 40


def test_the_most_ordinary_failure_comes_first_and_a_fix_is_given_once(line):
    order = ["plain", "realistic", "extreme"]
    severities = [order.index(finding.severity) for finding in line.findings if finding.fails]
    assert severities == sorted(severities) and severities[0] < severities[-1]
    assert "cannot be trusted" in str(line).splitlines()[1]
    assert line.causes and str(line).count(line.causes[0].fix) == 1


def test_a_failure_on_absurd_data_alone_is_called_extreme_and_located():
    def clamps(X, y):
        return zoo.sound(X, np.clip(y, -1e40, 1e40))

    audit = lv.audit(clamps, stresses=["plain", "magnitudes"], examples=400)
    assert "can be trusted" in audit.trust and audit.findings[0].severity == "extreme"
    (row,) = [row for row in audit.data_sheet if row.falls_short]
    assert row.axis == "large magnitudes" and 1e40 < row.falls_short < 1e41
    assert 1e38 <= audit.envelope["magnitudes"][1] < 1e40
    assert 1e40 < abs(audit.findings[0].problem.y).max() < 1e50


def test_a_solver_that_fails_plain_problems_has_no_envelope():
    audit = lv.audit(lambda X, y: 2 * zoo.sound(X, y), stresses="plain", examples=100)
    assert audit.envelope is None and audit.pytest_line is None and "no envelope" in str(audit)


def test_a_solver_that_passes_keeps_the_limits_that_it_declared():
    assert lv.audit("recommended", examples=20, wide=False).envelope == {"wide": False}


def test_a_solver_that_lacks_only_wide_shapes_keeps_dependent_columns():
    def tall_only(X, y):
        return zoo.sound(X, y) * (np.nan if len(X) < X.shape[1] else 1)

    stresses = ("plain", "dependent", "wide")
    audit = lv.audit(tall_only, stresses=stresses, examples=200)
    assert audit.envelope == {"wide": False, "stresses": stresses}


@pytest.mark.parametrize(
    ("solver", "stress", "limit"),
    [
        (zoo.zeros_past_32_columns, "column-counts", {"columns": (1, 32)}),
        (zoo.drops_rows_past_8192, "row-counts", {"rows": (1, 8192)}),
    ],
)
def test_a_default_audit_finds_the_size_at_which_a_solver_breaks(solver, stress, limit):
    audit = lv.audit(solver, stresses=stress)
    assert not audit and audit.envelope == {**limit, "stresses": (stress,)}
    assert max(max(trial.rows, trial.columns) for trial in audit.trials) > 256


@pytest.mark.parametrize("model", ["wls", "ridge", "lasso", "polynomial"])
@pytest.mark.parametrize(
    "domain",
    [
        {"rows": (40, 60), "columns": (7, 9), "magnitudes": (1e3, 1e60)},
        {"rows": (2, 6), "columns": (1, 3), "wide": False, "max_unit_ratio": 1e3},
    ],
)
def test_every_problem_is_inside_the_declared_domain(model, domain):
    audit = lv.audit("recommended", model, examples=50, envelope=False, **domain)
    assert audit and len(audit.trials) >= 40
    for problem in (trial.case.problem for trial in audit.trials):
        design = problem.design()
        slopes = design[:, problem.slopes]
        assert domain["rows"][0] <= problem.rows <= domain["rows"][1]
        assert domain["columns"][0] <= slopes.shape[1] <= domain["columns"][1]
        assert problem.rows >= problem.columns
        least, most = domain.get("magnitudes", (0, np.inf))
        sizes = abs(np.column_stack([slopes, problem.y])).max(axis=0)
        assert all(least <= size <= most for size in sizes if size)
        norms = [np.hypot.reduce(abs(column)) for column in design.T if column.any()]
        assert not norms or max(norms) <= 1.0001 * domain.get("max_unit_ratio", np.inf) * min(norms)


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ({"rows": 5}, "rows must be a pair"),
        ({"columns": (3, 2)}, "is empty"),
        ({"magnitudes": (0, 1)}, "magnitudes must be a positive"),
        ({"max_unit_ratio": 0.5}, "at least 1"),
        ({"rows": (10**8, 10**9)}, "past the limit"),
        ({"time_budget": -1}, "time_budget must be"),
    ],
)
def test_a_bad_domain_is_named(domain, message):
    with pytest.raises(lv.InputError, match=message):
        lv.audit(cholesky, **domain)


def test_a_rare_failure_on_dependent_columns_is_kept_out():
    def fails_rarely(X, y):
        chosen = zlib.crc32(np.ascontiguousarray(y)) % 60 == 0
        is_dependent = np.linalg.matrix_rank(X) < X.shape[1]
        return zoo.sound(X, y) * (np.nan if len(X) < X.shape[1] or (chosen and is_dependent) else 1)

    stresses = ("plain", "dependent", "wide")
    audit = lv.audit(fails_rarely, stresses=stresses, examples=300)
    assert audit.failed_stresses == ("wide",) and audit.envelope["full_rank_only"]


def test_a_rare_failure_is_followed_to_where_it_sets_in():
    def overflows_rarely(X, y):
        chosen = round(1000 * abs(y[0]) / abs(y).max()) % 30 == 0  # The same in any unit.
        return zoo.sound(X, y) * (np.nan if chosen and abs(y).max() > 1e154 else 1)

    audit = lv.audit(overflows_rarely, stresses="extreme-magnitudes")
    assert not audit and 1e152 <= audit.envelope["magnitudes"][1] < 1e154


def test_a_solver_that_needs_two_columns_gets_that_as_its_envelope():
    def not_one_column(X, y):
        return zoo.sound(X, y) * (np.nan if X.shape[1] == 1 else 1)

    audit = lv.audit(not_one_column, stresses=("plain", "single"), examples=100)
    assert audit.envelope["columns"][0] == 2


def test_a_domain_too_narrow_for_a_stress_says_so():
    audit = lv.audit("recommended", stresses=("plain", "single"), examples=50, magnitudes=(2, 2.1))
    assert "too narrow to try plain" in audit.conclusion


def test_an_envelope_holds_where_its_limits_on_condition_and_units_meet():
    def cuts_unscaled(X, y):
        return zoo.sound(X, y) * (np.nan if np.linalg.cond(X) > 1e12 else 1)

    stresses = ("conditioning", "column-units", "condition-and-units")
    envelope = lv.audit(cuts_unscaled, stresses=stresses, examples=400).envelope
    assert 1e8 < envelope["max_condition"] * envelope["max_unit_ratio"] < 1e13
