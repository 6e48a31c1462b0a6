"""Answers that carry more than numbers: fitted models, and coefficients under their names.

Everything is recognised by its attributes, so that none of those libraries is imported.
"""

import copy
import math
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_poly

from lsqverify.errors import InputError
from lsqverify.exact.numbers import objects, rational, to_float
from lsqverify.names import Names, coefficient_order
from lsqverify.problem.formats import FORMATS
from lsqverify.problem.inputs import as_array
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.problem.settings import Penalty
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.solution import solution_of
from lsqverify.verdicts.claims import Claims
from lsqverify.verdicts.results import is_result, require_least_squares, with_figures

_RIDGES = {"Ridge", "RidgeCV"}
_ELASTIC_NETS = {"ElasticNet", "ElasticNetCV", "LassoCV", "LassoLars", "LassoLarsCV"}
_TRANSFORMS = {
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "PolynomialFeatures",
}
_SAME_PENALTY = 1e-12
"""A penalty converted by hand between two scales differs from ours by a few roundings."""


def unpack(problem: Problem, answer: Any) -> Claims:
    """Return the problem that `answer` claims to solve, and its figures.

    A scikit-learn estimator brings its penalty, intercept and sign constraint; a statsmodels
    result its intercept, weights and standard errors. Other answers come back unchanged.
    """
    if "MultiOutputRegressor" in _kinds(answer) and hasattr(answer, "estimators_"):
        return _estimator_for_each_output(problem, answer.estimators_)
    if "Pipeline" in _kinds(answer):
        return _pipeline(problem, answer)
    if hasattr(answer, "get_params") and hasattr(answer, "fit"):
        return _estimator(problem, answer)
    if is_result(answer):
        return _statsmodels_result(problem, answer)
    if "OptimizeResult" in _kinds(answer):
        return unpack(problem, answer.x)
    if "ABCPolyBase" in _kinds(answer):
        return _polynomial(problem, _powers(answer))
    # Against a matrix with no intercept it is an array, whose order is that of numpy.vander.
    if isinstance(answer, np.poly1d) and (problem.intercept or problem.degree is not None):
        return _polynomial(problem, list(answer.coeffs[::-1]))
    if "LinregressResult" in _kinds(answer):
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


def in_model_order(problem: Problem, values: Any) -> Any:
    """The values of a dict, a Series or one line of a frame, by name. Others come back as given."""
    if problem.outputs and (isinstance(values, Mapping) or hasattr(values, "columns")):
        return _by_output(problem, values)
    return _by_name(problem.names, values)


def _by_name(names: Sequence[str], values: Any) -> Any:
    if isinstance(values, Mapping):
        ordered = list(values.values())
        return [ordered[place] for place in _order(list(values), names)]
    if hasattr(values, "iloc") and values.ndim == 2 and min(values.shape) == 1 < values.size:
        values = values.squeeze()
    if hasattr(values, "iloc") and values.ndim == 1 and values.index.dtype.kind not in "iu":
        return values.to_numpy()[_order(values.index, names)]
    return values


def _by_output(problem: Problem, table: Any) -> Any:
    """A mapping or a frame. Its names say which way round it is."""
    outputs = problem.outputs or ()
    if hasattr(table, "iloc") and sorted(map(str, table.index)) == sorted(outputs) != sorted(
        map(str, table.columns)
    ):
        table = table.T
    keys = list(table if isinstance(table, Mapping) else table.columns)
    by_name = {str(key): key for key in keys}
    if sorted(by_name) == sorted(outputs):
        keys = [by_name[output] for output in outputs]
    elif isinstance(table, Mapping):
        return [table[keys[place]] for place in _order(keys, problem.names)]
    columns = [as_array(_by_name(problem.names, table[key]), "coef").ravel() for key in keys]
    if len(set(map(len, columns))) != 1:
        raise InputError("The outputs have different numbers of coefficients.")
    return np.column_stack(columns)


def _order(labels: Any, names: Sequence[str]) -> list[int]:
    return coefficient_order([str(label) for label in labels], names)


def _pipeline(problem: Problem, pipeline: Any) -> Claims:
    """Its last step, on the columns that the steps before it make. A penalty is on those."""
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    for step in steps[:-1]:
        if not _kinds(step) & _TRANSFORMS:
            raise InputError(
                f"A Pipeline with a {type(step).__name__} is not supported, only scalers and "
                "PolynomialFeatures. Pass its last step, with the transformed X in the Problem."
            )
        if not hasattr(step, "n_features_in_"):
            raise InputError("The Pipeline has not been fitted. Call its fit method first.")
    if len(steps) == 1:
        return unpack(problem, steps[0])
    for keyword in ("bounds", "equalities", "tikhonov", "standardize", "nonnegative"):
        if getattr(problem.settings, keyword):
            raise InputError(
                f"The Problem's {keyword}= is about its own columns, and the Pipeline makes "
                "others. Leave it out: the Pipeline's last step states the model."
            )
    X, names = problem.X.reshape(problem.rows, -1), list(problem.observations.names)
    if (fitted := getattr(steps[0], "feature_names_in_", None)) is not None:
        X, names = X[:, _order(names, list(fitted))], list(fitted)
    if X.shape[1] != steps[0].n_features_in_:
        raise InputError(
            f"The Pipeline takes {steps[0].n_features_in_} columns, and the Problem has "
            f"{X.shape[1]}. Give the Problem the X that the Pipeline was fitted on."
        )
    X = FORMATS[problem.precision].round(X)
    for step in steps[:-1]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            X = step.transform(X.copy())
        if "PolynomialFeatures" in _kinds(step):
            names = [_product(names, powers) for powers in step.powers_]
        else:
            names = [f"{type(step).__name__}({name})" for name in names]
    last = copy.copy(steps[-1])
    vars(last).pop("feature_names_in_", None)  # the columns are in its order already
    rows = problem.observations
    made = Problem(X, rows.given_y, rows.weights, names=names)
    return _estimator(made.replace(ridge=problem.ridge, lasso=problem.lasso), last)


def _product(names: Sequence[str], powers: Sequence[int]) -> str:
    pairs = zip(names, powers, strict=True)
    return ":".join(name if k == 1 else f"{name}^{k}" for name, k in pairs if k) or "ones"


def _features(problem: Problem) -> list[str]:
    return [problem.names[j] for j in problem.slopes]


def _kinds(model: object) -> set[str]:
    return {kind.__name__ for kind in type(model).__mro__}


def _estimator(problem: Problem, estimator: Any) -> Claims:
    name, kinds = type(estimator).__name__, _kinds(estimator)
    if problem.is_complex:
        raise InputError(f"A {name} fits real data, and the Problem's are complex.")
    if not kinds & {"LinearRegression", *_RIDGES, *_ELASTIC_NETS}:
        raise InputError(
            f"The objective of a {name} is not known. Pass a LinearRegression, Ridge, Lasso, "
            "LassoLars or ElasticNet, a Pipeline that ends in one, or the coefficients themselves."
        )
    if not hasattr(estimator, "coef_"):
        raise InputError(f"The {name} has not been fitted. Call its fit method first.")
    coef = np.atleast_2d(estimator.coef_).T
    targets, wanted = coef.shape[1], len(problem.outputs or ["y"])
    if targets != wanted:
        raise InputError(
            f"The {name} has {targets} targets, and the Problem has {wanted}. Give the Problem the "
            "same y."
        )
    if targets > 1 and any(kind.startswith("MultiTask") for kind in kinds):
        raise InputError(
            f"A {name} has a group penalty across its targets, which is not supported."
        )
    ridge, lasso = _penalties(problem, estimator, kinds)
    positive = bool(getattr(estimator, "positive", False))
    # A column of ones that the caller added is the intercept, unless the estimator penalised it.
    ones_column = problem.intercept and len(coef) == problem.columns
    if ones_column and (ridge or lasso or positive):
        raise InputError(
            f"The {name} treats its constant column like any other, and a Problem's intercept is "
            "free. Give the Problem the same X as the estimator, with intercept=False."
        )
    if problem.intercept and not (estimator.fit_intercept or ones_column):
        raise _no_intercept(name)
    problem = problem.replace(
        intercept=bool(estimator.fit_intercept or ones_column),
        ridge=_agreed("ridge", problem.ridge, ridge, name),
        lasso=_agreed("lasso", problem.lasso, lasso, name),
        nonnegative=positive or problem.nonnegative,
    )
    labels = getattr(estimator, "feature_names_in_", None)
    intercept = np.broadcast_to(estimator.intercept_, (1, targets)).astype(coef.dtype)
    if ones_column:
        place = _place_of_ones(problem.parts[0], coef[:, 0], intercept[0, 0], labels)
        intercept, coef = intercept + coef[place], np.delete(coef, place, axis=0)
        labels = None if labels is None else np.delete(labels, place)
    if labels is not None:
        coef = coef[_order(labels, _features(problem))]
    coef = np.concatenate([intercept, coef]) if problem.intercept else coef
    return Claims(problem, coef if problem.outputs else coef[:, 0])


def _estimator_for_each_output(problem: Problem, estimators: Sequence[Any]) -> Claims:
    if len(estimators) != len(problem.parts):
        raise InputError(
            f"The MultiOutputRegressor has {len(estimators)} targets, and the Problem has "
            f"{len(problem.parts)}. Give the Problem the same y."
        )
    claims = [unpack(*pair) for pair in zip(problem.parts, estimators, strict=True)]
    first = claims[0].problem
    if len({(each.problem.ridge, each.problem.lasso) for each in claims}) > 1:
        raise _penalty_for_each_target("MultiOutputRegressor")
    return Claims(
        problem.replace(**vars(first.settings)), np.column_stack([c.coef for c in claims])
    )


def _penalty_for_each_target(name: str) -> InputError:
    return InputError(
        f"The {name} has a penalty for each target, and a Problem has the same for all. Check each "
        "target against a Problem of its own."
    )


def _place_of_ones(problem: Problem, coef: Any, intercept: Any, labels: Any) -> int:
    """An estimator does not keep its X, so without names take the place that fits best."""
    if labels is not None:
        features = Names(_features(problem), "coefficient", "The model")
        unknown = [place for place, label in enumerate(labels) if not features.matches(label)]
        if len(unknown) == 1:
            return unknown[0]
    if not np.isfinite([*coef, intercept]).all():
        return 0
    objective = objective_of(problem)

    def misfit(place: int) -> Any:
        values = objects([rational(v) for v in (intercept + coef[place], *np.delete(coef, place))])
        return objective.value(values, objective.gradient(values))

    nearest = int(np.argmin(abs(intercept + coef - scaled_solution_of(problem).rounded[0])))
    return min((0, len(coef) - 1, nearest), key=misfit)


def _no_intercept(name: str) -> InputError:
    return InputError(
        f"The Problem has an intercept, and the {name} was fitted without one. Fit it with one, "
        "or give the Problem intercept=False."
    )


def _penalties(problem: Problem, estimator: Any, kinds: set[str]) -> tuple[Fraction, Fraction]:
    """The estimator's ridge and lasso penalties on our scale."""
    if "LinearRegression" in kinds:
        return Fraction(0), Fraction(0)
    alpha = _chosen(estimator, "alpha")
    if kinds & _RIDGES:
        return alpha, Fraction(0)
    # These minimise RSS/(2Σw) + α·ρ·‖β‖₁ + α·(1 − ρ)·‖β‖²/2.
    ratio = _chosen(estimator, "l1_ratio")
    total = problem.total_weight
    return total * alpha * (1 - ratio), 2 * total * alpha * ratio


def _chosen(estimator: Any, parameter: str) -> Fraction:
    """The value that cross-validation chose, or else the one set."""
    value = getattr(estimator, f"{parameter}_", getattr(estimator, parameter, 1))
    if len(values := np.unique(value)) > 1:
        raise _penalty_for_each_target(type(estimator).__name__)
    return Fraction(values.item())


def _agreed(penalty: str, stated: Penalty, fitted: Fraction, name: str) -> Fraction:
    if isinstance(stated, tuple):
        raise InputError(
            f"The Problem has a {penalty} penalty for each slope, and a {name} has one for all. "
            "Pass the coefficients to check them against yours."
        )
    if stated and not math.isclose(stated, fitted, rel_tol=_SAME_PENALTY):
        raise InputError(
            f"The Problem has {penalty}={float(stated):g}, and the {name} was fitted with what is "
            f"{penalty}={float(fitted):g} on that scale. Leave the penalty out of the Problem to "
            "check the estimator's own, or pass the coefficients to check them against yours."
        )
    return fitted


def _statsmodels_result(problem: Problem, result: Any) -> Claims:
    model = result.model
    require_least_squares(result)
    if "Regularized" in type(result).__name__ and problem.model.is_plain:
        raise InputError(
            "The result of fit_regularized does not keep its penalty. State it in the Problem, as "
            "ridge= or lasso=."
        )
    labels, coef = list(model.exog_names), np.asarray(result.params)
    # Not k_constant, which is whatever the caller said in hasconst.
    ones = np.flatnonzero((model.exog == 1).all(axis=0))
    without = problem.replace(intercept=False) if len(problem.slopes) else None
    # The constant is the intercept unless the Problem's own columns hold or span it.
    if without and len(coef) == without.columns and _same_span(problem, without):
        problem = without
    elif len(ones):
        problem = problem.replace(intercept=True)
        labels[ones[0]] = "intercept"
    elif problem.intercept:
        raise _no_intercept(type(model).__name__)
    if problem.schema.weighting is None and np.any(model.weights != 1):
        problem = problem.replace(weights=model.weights)
    as_given = not problem.intercept and len(ones) and len(coef) == problem.columns
    named = not as_given or set(labels) == set(problem.names)
    order = _order(labels, problem.names) if named else list(range(len(coef)))
    return with_figures(Claims(problem, coef[order]), result, order)


def _same_span(problem: Problem, without: Problem) -> bool:
    return not problem.intercept or solution_of(problem).rank == solution_of(without).rank
