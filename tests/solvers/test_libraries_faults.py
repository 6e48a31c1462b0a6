"""With no hints, audits find the kinds of fault in tests/faults in the real libraries."""

import numpy as np
import pytest

import lsqverify as lv

IN_ANY_UNITS = {"stresses": ["plain", "magnitudes"], "examples": 600, "intercept": False}


@pytest.mark.parametrize(
    ("name", "model", "options", "cause"),
    [
        ("sklearn.LinearRegression", "ols", {}, "rank-cutoff"),
        ("sklearn.LassoLars", "lasso", IN_ANY_UNITS, "absolute-tolerance"),
        ("sklearn.Ridge", "ridge", {"precision": "float32"}, "squared-condition"),
        ("statsmodels.OLS.qr", "ols", {}, "missed-rank"),
    ],
)
def test_a_library_fault_is_named_first(name, model, options, cause):
    pytest.importorskip(name.partition(".")[0])
    audit = lv.audit(name, model, envelope=False, **{"examples": 250, **options})
    assert not audit.passed
    assert audit.diagnosis[0] == cause


def test_frozen_zeros_are_found_behind_a_commoner_fault():
    pytest.importorskip("statsmodels")
    audit = lv.audit("statsmodels.fit_regularized", "lasso", examples=250, envelope=False)
    assert {"stopped-early", "stuck-at-zero"} <= set(audit.diagnosis)


def test_polyfit_squares_its_weights_unless_it_is_translated():
    def polyfit(x, y, w, degree):
        return np.polyfit(x, y, degree, w=w)[::-1]

    options = {"weights": True, "examples": 400, "stresses": "plain"}
    assert lv.audit(polyfit, "polynomial", **options).diagnosis[0] == "weights-squared"
    assert "weights-squared" not in lv.audit("numpy.polyfit", "polynomial", **options).diagnosis


@pytest.mark.parametrize(
    ("name", "cause", "lookalike"),
    [
        ("scipy.lstsq.gelsy", "rank-cutoff", "stopped-early"),
        ("scipy.lsqr", "stopped-early", "rank-cutoff"),
    ],
)
def test_a_cut_and_an_iteration_are_told_apart(name, cause, lookalike):
    diagnosis = lv.audit(name, "ols", examples=300, envelope=False).diagnosis
    assert cause in diagnosis
    assert lookalike not in diagnosis


def test_polyfit_is_spared_the_data_on_which_it_never_returns():
    audit = lv.audit(
        "numpy.polyfit", "polynomial", stresses="extreme-magnitudes", examples=400, envelope=False
    )
    assert any("never returns" in finding.message for finding in audit.findings)
