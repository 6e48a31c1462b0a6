import json

import numpy as np
import pytest

import lsqverify as lv

rng = np.random.default_rng(0)
X = rng.normal(size=(900, 3)) * 10.0 ** rng.integers(-8, 8, (900, 1))
Y, W = rng.normal(size=900), rng.random(900) * (np.arange(900) >= 5)


def part(rows):
    return lv.Moments.from_arrays(X[rows], Y[rows], W[rows], intercept=True, degree=2)


@pytest.fixture
def saved(tmp_path):
    part(slice(None)).save(tmp_path / "whole.json")
    return tmp_path / "whole.json"


def test_any_split_and_order_gives_the_same_bits(saved, tmp_path):
    shuffled = 5 + np.random.default_rng(1).permutation(895)
    total = sum(map(part, [np.arange(5), *np.split(shuffled, [1, 40, 500])]))
    total.save(tmp_path / "sum.json")
    assert (tmp_path / "sum.json").read_bytes() == saved.read_bytes()
    assert total != part(slice(1, None))
    direct = lv.reference(lv.Problem.polynomial(X, Y, 2, weights=W))
    for moments in (total, lv.Moments.load(saved)):
        reference = lv.reference(moments)
        assert (reference.coef, reference.radius) == (direct.coef, direct.radius)
        assert reference.std_errors == direct.std_errors
        assert lv.check(moments, direct.to_numpy()).grade == "exact"


def test_penalties_and_selection():
    moments = lv.Moments.from_arrays(X, Y, intercept=True)
    from_moments = lv.Problem.from_moments(moments.select([0, 1, 3]), ridge=2, lasso=3)
    from_rows = lv.Problem(X[:, [0, 2]], Y, ridge=2, lasso=3, intercept=True)
    assert lv.reference(from_moments).exact() == lv.reference(from_rows).exact()


def test_results_that_need_rows_say_so():
    with pytest.raises(lv.UndefinedError, match="needs the rows"):
        _ = lv.reference(part(slice(None))).residuals


def test_different_columns_do_not_add():
    with pytest.raises(lv.InputError, match="different columns"):
        lv.Moments.from_arrays(X, Y) + lv.Moments.from_arrays(X, Y, names=list("abc"))


def test_format_version_1_stays_readable(tmp_path):
    (tmp_path / "old.json").write_text(
        '{"format": "lsqverify-moments", "version": 1, "rows": 2, "counted_rows": 2, '
        '"features": ["x1"], "intercept": true, "degree": null, "weighting": null, '
        '"precision": "float64", "lower_triangle": [["2"], ["3/2", "5/4"], ["5", "4", "13"]], '
        '"sha256": "813a0c4d0465477c9b212380f94bfddcec1a5de07d833a4761ca56cfe565da9a"}'
    )
    assert lv.reference(lv.Moments.load(tmp_path / "old.json")).exact() == (1, 2)


def test_a_damaged_file_is_refused_or_unchanged(saved):
    original, text = lv.Moments.load(saved), saved.read_bytes()
    generator, damaged = np.random.default_rng(2), []
    for place in generator.integers(len(text), size=150):
        damaged += [text[:place], text[:place] + generator.bytes(1) + text[place + 1 :]]
    body = json.loads(text)
    for key in body:
        damaged += [json.dumps({**body, key: v}).encode() for v in (None, [], 10**30, "x", {})]
    for content in [*damaged, b"[" * 10**5, b"9" * 10**5]:
        saved.write_bytes(content)
        try:
            assert lv.Moments.load(saved) == original
        except lv.InputError as error:
            assert saved.name in str(error)
