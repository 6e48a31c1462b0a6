import csv
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lsqverify as lv
from lsqverify.audits import export, grade, replay
from lsqverify.solvers.quadratic import cholesky
from lsqverify.solvers.specimens import SPECIMENS
from lsqverify.solvers.task import Task

OPTIONS = {
    "full_rank_only": True,
    "stresses": ["plain", "conditioning"],
    "examples": 300,
    "envelope": False,
}


@pytest.fixture(scope="module")
def known():
    return lv.audit(cholesky, **OPTIONS)


def test_a_counterexample_replays_bit_for_bit(known, tmp_path):
    finding, path = known.findings[0], tmp_path / "case.json"
    finding.save(path)
    again = replay(cholesky, path)
    assert not again and again.findings[0].reproducer == finding.reproducer
    assert replay("householder-qr", path)


def test_a_baseline_fails_only_on_a_regression(known, tmp_path):
    path = tmp_path / "baseline.json"
    known.save(path)
    same = replay(cholesky, path)
    assert same and [stress.status for stress in same.stresses] == ["passed", "expected"]
    assert replay("householder-qr", path)
    # Another order of summation, as on another machine, fails other problems.
    assert replay(lambda X, y: cholesky(X[::-1].copy(), y[::-1].copy()), path)
    worse = replay(lambda X, y: cholesky(X, y).astype(np.float32), path)
    assert worse.failed_stresses == ("plain", "conditioning")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "case.json"
    options = {"weights": True, "precision": "float32", "stresses": "plain", "examples": 1}
    lv.audit("recommended", "ridge", **options).save(path)
    return path, path.read_text()


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(2, len(value))):
            yield from places(value[key], (*path, key))


ODD = [None, True, -1, 0, 10**400, 1e300, 0.5, float("nan"), "", "integer", "polynomial", "1"]
ODD += [[], [[]], [1], [[1], [1, 2]], [None], [{}], {}, {"failure": 1}]


@settings(max_examples=500)
@given(st.data())
def test_a_damaged_file_is_refused_clearly_or_is_still_valid(saved, data):
    path, text = saved
    body = parent = json.loads(text)
    *route, last = data.draw(st.sampled_from(list(places(body))[1:]))
    for key in route:
        parent = parent[key]
    parent[last] = data.draw(st.sampled_from(ODD))
    if data.draw(st.integers(0, 9)) == 9:
        del parent[last]
    path.write_text(json.dumps(body))
    try:
        assert len(replay("recommended", path).trials) == 1
    except lv.InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda text: text[:-9], "not valid JSON"),
        (lambda text: "[" * 10**5, "not valid JSON"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3"),
        (lambda text: text.replace('"y": [', '"y": [1, '), "in problem 1"),
        (
            lambda text: text.replace('"y": [', '"y": ["one", '),
            '"y" has a value that is not a number',
        ),
        (lambda text: text.replace('"y": [', '"y": [1e39, '), "not a finite float32"),
    ],
)
def test_the_error_names_the_damage(saved, damage, message):
    path, text = saved
    path.write_text(damage(text))
    with pytest.raises(lv.InputError, match=message):
        replay("recommended", path)


def answer_folder(folder, solver, style="{!r}"):
    for row in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        table = np.loadtxt(folder / row["file"], delimiter=",", skiprows=1, ndmin=2)
        text = "refused"
        with suppress(np.linalg.LinAlgError):
            coef = solver(table[:, :-2], table[:, -2], table[:, -1], float(row["lam"]))
            text = ", ".join(map(style.format, coef.tolist()))
        (folder / "answers" / row["file"]).with_suffix(".txt").write_text(text)


def test_exported_problems_are_solved_elsewhere_and_graded(tmp_path):
    paths = export(tmp_path, "ridge", weights=True, intercept=True)
    assert 40 <= len(paths) <= 70
    assert {finding.kind for finding in grade(tmp_path).findings} == {"unanswered"}
    solve = SPECIMENS["recommended"].build(Task("ridge", True, True))
    answer_folder(tmp_path, solve)
    assert len(lv.testing.assert_replays("recommended", tmp_path / "problems.json").trials) >= 40
    assert grade(tmp_path)
    (tmp_path / "answers" / "0001.txt").write_text("1, two")
    with pytest.raises(lv.InputError, match=r"0001\.txt"):
        grade(tmp_path)
    with pytest.raises(lv.InputError, match="not empty"):
        export(tmp_path)


def test_short_answers_are_judged_to_their_last_place(tmp_path):
    export(tmp_path, "ridge", weights=True, stresses="plain", examples=150)
    solve = SPECIMENS["recommended"].build(Task("ridge", True))
    answer_folder(tmp_path, solve, "{:.5e}")
    assert {trial.grade for trial in grade(tmp_path).trials} == {"matches-as-printed"}
    answer_folder(tmp_path, lambda X, y, w, lam: solve(X, y, w**2, lam))
    wrong = grade(tmp_path)
    assert not wrong and wrong.diagnosis[0] == "weights-squared"


@pytest.mark.parametrize("error", ["#NUM!", "#DIV/0!\t#DIV/0!", "#N/A", "Refused"])
def test_a_spreadsheet_error_is_a_finding_and_the_grading_goes_on(tmp_path, error):
    export(tmp_path, "ridge", weights=True, stresses="plain")
    answer_folder(tmp_path, SPECIMENS["recommended"].build(Task("ridge", True)))
    (tmp_path / "answers" / "0001.txt").write_text(error)
    (finding,) = grade(tmp_path).findings
    assert (finding.kind, finding.count) == ("raised", 1) and error in finding.message
