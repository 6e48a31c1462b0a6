"""The problem that a scikit-learn estimator solved, and its answer, read from its attributes."""

import copy
import math
import warnings
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import objects, rational
from lsqverify.names import Names
from lsqverify.problem.formats import FORMATS
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.problem.settings import Penalty
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.verdicts.claims import Claims
from lsqverify.verdicts.ordering import order_of
from lsqverify.verdicts.results import kinds_of, no_intercept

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


def from_estimator(problem: Problem, estimator: Any) -> Claims:
    name, kinds = type(estimator).__name__, kinds_of(estimator)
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
        raise no_intercept(name)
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
        coef = coef[order_of(labels, _features(problem))]
    coef = np.concatenate([intercept, coef]) if problem.intercept else coef
    return Claims(problem, coef if problem.outputs else coef[:, 0])


def steps_of(pipeline: Any) -> list[Any]:
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    for step in steps[:-1]:
        if not kinds_of(step) & _TRANSFORMS:
            raise InputError(
                f"A Pipeline with a {type(step).__name__} is not supported, only scalers and "
                "PolynomialFeatures. Pass its last step, with the transformed X in the Problem."
            )
        if not hasattr(step, "n_features_in_"):
            raise InputError("The Pipeline has not been fitted. Call its fit method first.")
    return steps


def from_steps(problem: Problem, steps: Sequence[Any]) -> Claims:
    """A Pipeline's last step, on the columns that those before it make. A penalty is on those."""
    for keyword in ("bounds", "equalities", "tikhonov", "standardize", "nonnegative"):
        if getattr(problem.settings, keyword):
            raise InputError(
                f"The Problem's {keyword}= is about its own columns, and the Pipeline makes "
                "others. Leave it out: the Pipeline's last step states the model."
            )
    X, names = problem.X.reshape(problem.rows, -1), list(problem.observations.names)
    if (fitted := getattr(steps[0], "feature_names_in_", None)) is not None:
        X, names = X[:, order_of(names, list(fitted))], list(fitted)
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
        if "PolynomialFeatures" in kinds_of(step):
            names = [_product(names, powers) for powers in step.powers_]
        else:
            names = [f"{type(step).__name__}({name})" for name in names]
    last = copy.copy(steps[-1])
    vars(last).pop("feature_names_in_", None)  # the columns are in its order already
    rows = problem.observations
    made = Problem(X, rows.given_y, rows.weights, names=names)
    return from_estimator(made.replace(ridge=problem.ridge, lasso=problem.lasso), last)


def _product(names: Sequence[str], powers: Sequence[int]) -> str:
    pairs = zip(names, powers, strict=True)
    return ":".join(name if k == 1 else f"{name}^{k}" for name, k in pairs if k) or "ones"


def _features(problem: Problem) -> list[str]:
    return [problem.names[j] for j in problem.slopes]


def penalty_for_each_target(name: str) -> InputError:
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
        return objective.evaluate(values)[0]

    nearest = int(np.argmin(abs(intercept + coef - scaled_solution_of(problem).rounded[0])))
    return min((0, len(coef) - 1, nearest), key=misfit)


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
        raise penalty_for_each_target(type(estimator).__name__)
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
