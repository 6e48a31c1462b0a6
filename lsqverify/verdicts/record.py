"""A verdict as plain values, for JSON."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsqverify.verdicts.verdict import Verdict

_REPORTED = [
    "passed",
    "grade",
    "weak",
    "precision",
    "correct_digits",
    "attainable_digits",
    "printed_digits",
    "backward_error",
    "forward_error",
    "fit_error",
    "excess_objective",
    "kkt_residual",
    "duality_gap",
    "score",
    "limit",
    "condition_raw",
    "condition_scaled",
    "condition_problem",
    "condition_equalities",
    "condition_covariance",
    "unique",
    "minimum_norm",
    "defect",
    "expect",
    "promised_digits",
]
_REPORTED_BY_OUTPUT = "passed", "weak", "grade", "correct_digits", "attainable_digits"


def record_of(verdict: "Verdict") -> dict[str, Any]:
    measured, names = verdict.measurement, verdict.names
    answer = [None] * len(names) if measured.coef is None else measured.coef.ravel().tolist()
    rows = zip(
        names,
        answer,
        measured.exact.ravel().tolist(),
        measured.digits,
        measured.attainable,
        strict=True,
    )
    keys = ("name", "given", "reference", "correct_digits", "attainable_digits")
    errors = verdict.std_errors
    return {
        **{name: _finite(getattr(verdict, name)) for name in _REPORTED},
        "rank": verdict.reported_rank,
        "summary": verdict.summary(),
        "checked": list(verdict.checked),
        "not_checked": list(verdict.not_checked),
        "unreliable": list(verdict.unreliable),
        "model": measured.problem.describe(),
        "coefficients": [dict(zip(keys, map(_finite, row), strict=True)) for row in rows],
        "outputs": [
            {"name": name, **{key: getattr(each, key) for key in _REPORTED_BY_OUTPUT}}
            for name, each in verdict.outputs.items()
        ],
        "out_of_bounds": [names[j] for j in measured.out_of_bounds],
        "broken_equalities": list(measured.broken_equalities),
        "wrongly_zero": [names[j] for j in measured.wrongly_zero],
        "wrongly_nonzero": [names[j] for j in measured.wrongly_nonzero],
        "convention": verdict.convention,
        "cells": [cell.to_dict() for cell in verdict.cells],
        "std_errors": errors and {"passed": errors.passed, "correct_digits": list(errors.digits)},
        "diagnosis": list(verdict.diagnosis),
        "causes": [
            {"name": c.name, "detail": c.detail, "fix": c.fix, "reproduced": c.reproduced}
            for c in verdict.causes
        ],
    }


def _finite(value: Any) -> Any:
    """JSON has no infinity, and no complex numbers."""
    if isinstance(value, complex):
        return f"{value.real}{value.imag:+}j"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
