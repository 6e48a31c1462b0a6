"""Try the hypotheses on one failed answer, from the most telling kind of evidence to the least."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np

from lsqverify.errors import LsqverifyError
from lsqverify.verdicts.diagnosis import arithmetic, iteration, objective, output, penalties, rank
from lsqverify.verdicts.diagnosis.case import EVIDENCE, Case, Guess
from lsqverify.verdicts.diagnosis.causes import Cause
from lsqverify.verdicts.measure import Measurement

T = TypeVar("T")

# Each predicts an answer. Where two predict equally well, the earlier is named first.
_PREDICTIONS = (
    objective.other_weights,
    objective.other_intercept,
    objective.other_constraints,
    output.other_order,
    output.other_units,
    penalties.other_penalties,
    rank.truncations,
    rank.dropped_columns,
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


def diagnose(measurement: Measurement) -> tuple[Cause, ...]:
    """The causes that fit a failed answer, best first. There may be none."""
    causes = explanations(measurement)
    # An iteration passes through the truncated solutions when the singular values lie far apart.
    # Only an audit can tell the two, and a cut-off is much the commoner.
    if any(found.cutoff for found in causes):
        causes = [found for found in causes if found.name != "stopped-early"]
    by_name: dict[str, Cause] = {}
    for found in causes:
        by_name.setdefault(found.name, found)
    return tuple(by_name.values())


def explanations(measurement: Measurement) -> list[Cause]:
    """Every cause that fits as well as the best does, each variant of a name apart."""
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
        if not x[problem.intercept and len(x) > 1 :].any():
            # Zeros agree with too many hypotheses to count as a match.
            return _run(case, arithmetic.out_of_range) or _run(case, iteration.never_started)
        return (
            _best(case, *_PREDICTIONS)
            or _run(case, *_SIGNATURES)[:1]
            or _best(case, arithmetic.familiar_formulas, iteration.fixed_step_descent)
            or _best(case, iteration.descent_iterates)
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


def _best(case: Case, *hypotheses: Callable[[Case], Iterator[Guess]]) -> list[Cause]:
    weighed = [(case.evidence(guess), guess.cause) for guess in _run(case, *hypotheses)]
    fitting = [(digits, found) for digits, found in weighed if digits >= EVIDENCE]
    most = max((digits for digits, _ in fitting), default=0)
    return [found for digits, found in fitting if digits >= 0.9 * most - 1]
