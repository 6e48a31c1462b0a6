"""Linear and quadratic forms by row, against Fractions."""

from fractions import Fraction

import hostile
import numpy as np
import pytest
from flint import fmpq
from hostile import FAMILIES, name_of
from oracle import Oracle, exact, nearest_float

import lsqverify as lv
from lsqverify.exact import forms
from lsqverify.exact.enclosures import Balls


@pytest.fixture(autouse=True)
def always_in_digits(monkeypatch):
    monkeypatch.setattr(forms, "_FEW_ENTRIES", 0)


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
@pytest.mark.parametrize("dimensions", [1, 2])
@pytest.mark.parametrize("degree", [1, 2])
def test_forms_enclose_every_corner_of_their_factors(family, dimensions, degree):
    rng = np.random.default_rng(FAMILIES.index(family))
    design = lv.Problem.polynomial(*family(rng, 12, 2), degree).observations.design(True)
    shape = (design.columns,) * dimensions
    mid = rng.integers(-(2**62), 2**62, shape).astype(object) ** 2 * rng.choice(
        [-1, 1], shape
    ).astype(object)
    for radius, bits in ((0, 5), (0, 150), (2**70, 90)):
        balls = forms.forms(design, Balls(mid, np.full(shape, radius, object), fmpq(1, 3)), bits)
        for row, interval in zip(design.rationals(), balls.intervals(), strict=True):
            terms = row if dimensions == 1 else np.outer(row, row)
            centre, spread = (terms * mid).sum() / 3, abs(terms).sum() * radius / 3
            assert interval.low <= centre - spread and centre + spread <= interval.high


@pytest.mark.parametrize(
    "family", [hostile.gaussian, hostile.graded_rows, hostile.planted_zeros], ids=name_of
)
def test_results_by_row_are_correctly_rounded(family):
    X, y = family(np.random.default_rng(0), 14, 3)
    X[5] = 0
    ref, oracle = lv.reference(lv.Problem(X, y), 17), Oracle(X, y)
    fitted = oracle.design @ oracle.solve()[0]
    truths = fitted, oracle.y - fitted, oracle.hat_matrix().diagonal()
    for values, truth in zip((ref.fitted, ref.residuals, ref.leverages), truths, strict=True):
        assert values.to_numpy().tolist() == list(map(nearest_float, truth))
        assert values[-3:] == tuple(values)[-3:] and values[-1] == values[13]
        for entry, true in zip(values, truth, strict=True):
            assert (
                abs(exact(entry.value) - true)
                <= exact(entry.radius)
                <= abs(true) * Fraction(1, 10**17)
            )
