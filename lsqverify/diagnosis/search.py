"""Try the hypotheses on one failed answer, from the most telling kind of evidence to the least."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from lsqverify.diagnosis import arithmetic, iteration, objective, output, penalties, rank
from lsqverify.diagnosis.case import EVIDENCE, Case, Guess
from lsqverify.diagnosis.causes import Cause
from lsqverify.errors import LsqverifyError
from lsqverify.grading.measure import Measurement

T = TypeVar("T")

# Each predicts an answer. Where two predict equally well, the earlier is named first.
_PREDICTIONS = (
    objective.other_weights,
    objective.other_intercept,
    objective.other_constraints,
    output.other_order,
    penalties.other_penalties,
    rank.truncations,
    rank.dropped_columns,
    penalties.hidden_ridge,
    output.other_units,
    objective.fewer_rows,
    arithmetic.wrapped_integers,
    arithmetic.single_precision_data,
    output.fewer_digits,
    iteration.krylov_iterates,
)
# Each recognises a shape of error that chance does not produce.
_SIGNATURES = (
    rank.missed_rank,
    arithmetic.single_precision_answer,
    arithmetic.normal_equations,
)
# Causes that can always imitate a simpler one, given a size to fit. Only an audit tells them apart.
_LOOKALIKES = {
    "rank-cutoff": ("hidden-ridge", "scaling-not-undone", "stopped-early"),
    "absolute-tolerance": ("hidden-ridge", "stopped-early"),
    "penalty-ignored": ("penalty-scaled", "penalty-standardised"),
    "penalties-swapped": ("penalty-scaled",),
}


def diagnose(measurement: Measurement) -> tuple[Cause, ...]:
    """The causes that fit a failed answer, best first. There may be none."""
    return simplest(explanations(measurement))


def simplest(causes: list[Cause]) -> tuple[Cause, ...]:
    by_name: dict[str, Cause] = {}
    for found in causes:
        if not any(found.name in _LOOKALIKES.get(name, ()) for name in by_name):
            by_name.setdefault(found.name, found)
    return tuple(by_name.values())


def has_no_slopes(measurement: Measurement) -> bool:
    x = measurement.coef
    return x is not None and not x[measurement.problem.intercept and len(x) > 1 :].any()


def explanations(measurement: Measurement) -> list[Cause]:
    """Every cause that fits as well as the best does, and then those that imitate it."""
    if measurement.answer is None:
        return []
    case = Case(measurement, np.asarray(measurement.answer, np.float64))
    x, problem = case.answer, case.problem
    # Data and wrong answers come at any magnitude. A hypothesis that overflows fails its test.
    with np.errstate(all="ignore"):
        if len(x) != problem.columns:
            return _run(case, objective.intercept_by_length)
        if not np.isfinite(x).all():
            return _run(case, arithmetic.out_of_range)
        if has_no_slopes(measurement):
            # Zeros agree with too many hypotheses to count as a match.
            return _run(case, arithmetic.out_of_range, iteration.never_started)
        return (
            _best(case, *_PREDICTIONS)
            or _run(case, *_SIGNATURES)[:1]
            or _best(case, arithmetic.familiar_formulas, iteration.fixed_step_descent)
            or _best(case, iteration.descent_iterates)
            or _best(case, iteration.rounded_krylov_iterates)
            or _run(case, iteration.slowest_mode)
        )


def _run(case: Case, *hypotheses: Callable[[Case], Iterator[T]]) -> list[T]:
    results = []
    for hypothesis in hypotheses:
        # The other problem may be singular or out of range, and then it is no explanation.
        with suppress(LsqverifyError, np.linalg.LinAlgError):
            for result in hypothesis(case):
                results.append(result)
    return results


def _weighed(
    hypothesis: Callable[[Case], Iterator[Guess]], case: Case
) -> Iterator[tuple[float, Cause]]:
    return ((case.evidence(guess), guess.cause) for guess in hypothesis(case))


def _best(case: Case, *hypotheses: Callable[[Case], Iterator[Guess]]) -> list[Cause]:
    weighed = _run(case, *(partial(_weighed, hypothesis) for hypothesis in hypotheses))
    fitting = [(digits, found) for digits, found in weighed if digits >= EVIDENCE]
    level = 0.9 * max((digits for digits, _ in fitting), default=0) - 1
    leaders = [found for digits, found in fitting if digits >= level]
    if leaders and leaders[0].name == "stopped-early":
        # On columns in unequal units, our SVD has fewer digits than a cut by pivoted QR.
        leaders[:0] = [found for digits, found in fitting if found.cutoff and digits >= level / 2]
    # A fitted size costs an imitation some evidence, so keep it for the audit to judge.
    imitations = _LOOKALIKES.get(leaders[0].name, ()) if leaders else ()
    return leaders + [f for digits, f in fitting if digits < level and f.name in imitations]
