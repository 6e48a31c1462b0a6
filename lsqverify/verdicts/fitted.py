"""Answers that carry more than numbers: fitted models, and coefficients under their names.

Everything is recognised by its attributes, so that none of those libraries is imported.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq_poly

from lsqverify.errors import InputError
from lsqverify.exact.numbers import rational, to_float
from lsqverify.problem.problem import Problem
from lsqverify.verdicts.claims import Claims
from lsqverify.verdicts.ordering import in_model_order
from lsqverify.verdicts.results import from_result, is_result, kinds_of
from lsqverify.verdicts.scikit_learn import (
    from_estimator,
    from_steps,
    penalty_for_each_target,
    steps_of,
)


def unpack(problem: Problem, answer: Any) -> Claims:
    """Return the problem that `answer` claims to solve, and its figures.

    A scikit-learn estimator brings its penalty, intercept and sign constraint; a statsmodels
    result its intercept, weights and standard errors. Other answers come back unchanged.
    """
    if "MultiOutputRegressor" in kinds_of(answer) and hasattr(answer, "estimators_"):
        return _estimator_for_each_output(problem, answer.estimators_)
    if "Pipeline" in kinds_of(answer):
        steps = steps_of(answer)
        return unpack(problem, steps[0]) if len(steps) == 1 else from_steps(problem, steps)
    if hasattr(answer, "get_params") and hasattr(answer, "fit"):
        return from_estimator(problem, answer)
    if is_result(answer):
        return from_result(problem, answer)
    if "OptimizeResult" in kinds_of(answer):
        return unpack(problem, answer.x)
    if "ABCPolyBase" in kinds_of(answer):
        return _polynomial(problem, _powers(answer))
    # Against a matrix with no intercept it is an array, whose order is that of numpy.vander.
    if isinstance(answer, np.poly1d) and (problem.intercept or problem.degree is not None):
        return _polynomial(problem, list(answer.coeffs[::-1]))
    if "LinregressResult" in kinds_of(answer):
        coef, errors = [answer.intercept, answer.slope], [answer.intercept_stderr, answer.stderr]
        others = ("correlation", "p-values")
        return Claims(problem.replace(intercept=True), coef, errors, others=others)
    if (rows := problem.absorbed) and hasattr(answer, "__len__"):
        every_column = problem.columns + sum(len(effect.levels) for effect in rows.effects)
        problem = problem.with_effects() if len(answer) == every_column else problem
    return Claims(problem, in_model_order(problem, answer))


def _powers(series: Any) -> list[Any]:
    """The coefficients of 1, x, x², … in a NumPy series, with its map of x undone exactly."""
    mapped = type(series)(series.coef).convert(kind=np.polynomial.Polynomial).coef
    if not np.isfinite([*mapped, *series.mapparms()]).all():
        return list(mapped * np.nan)
    if np.iscomplex(series.mapparms()).any():
        raise InputError("A series on a complex domain is not read. Pass its convert().coef.")
    line = fmpq_poly([rational(value) for value in np.real(series.mapparms())])
    real, imaginary = (
        fmpq_poly(list(map(rational, part)))(line) for part in (mapped.real, mapped.imag)
    )
    if not np.iscomplexobj(mapped):
        return list(real.coeffs())
    return [complex(to_float(real[k]), to_float(imaginary[k])) for k in range(len(mapped))]


def _polynomial(problem: Problem, powers: list[Any]) -> Claims:
    if problem.degree is not None and not problem.intercept:
        if powers and powers[0]:
            problem = problem.replace(intercept=True)
        else:
            powers = powers[1:]
    # Zeros at the highest powers are not stored.
    return Claims(problem, powers + [0] * (problem.columns - len(powers)))


def _estimator_for_each_output(problem: Problem, estimators: Sequence[Any]) -> Claims:
    if len(estimators) != len(problem.parts):
        raise InputError(
            f"The MultiOutputRegressor has {len(estimators)} targets, and the Problem has "
            f"{len(problem.parts)}. Give the Problem the same y."
        )
    claims = [unpack(*pair) for pair in zip(problem.parts, estimators, strict=True)]
    first = claims[0].problem
    if len({(each.problem.ridge, each.problem.lasso) for each in claims}) > 1:
        raise penalty_for_each_target("MultiOutputRegressor")
    return Claims(
        problem.replace(**vars(first.settings)), np.column_stack([c.coef for c in claims])
    )
