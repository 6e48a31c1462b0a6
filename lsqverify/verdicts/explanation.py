"""A verdict in plain words, for an engineer who is no numerical analyst."""

import math

from lsqverify.grading import grades
from lsqverify.names import listed
from lsqverify.verdicts.headline import breach_of
from lsqverify.verdicts.tally import mistakes
from lsqverify.verdicts.verdict import Verdict

_FEW_DIGITS = 6
"""A pass with fewer attainable digits would surprise, and so is explained."""
_MEANINGS = {
    grades.EXACT: "Every coefficient is right to its last place in {precision}.",
    grades.MATCHES_AS_PRINTED: "Every coefficient is right to the last place that it shows.",
    grades.BACKWARD_STABLE: (
        "This is the exact answer for data that differ from yours only by rounding, which is as "
        "much as a {precision} solver can promise."
    ),
    grades.FORWARD_STABLE: "The error is no larger than a stable {precision} solver's may be.",
    grades.NORMAL_EQUATIONS: (
        "The answer loses more digits than a stable solver would, though no more than solving "
        "the normal equations may."
    ),
    grades.INACCURATE: "The error is larger than rounding in {precision} can explain.",
    grades.WRONG: "The answer solves another problem than the one stated.",
}


def advice(verdict: Verdict) -> list[str]:
    """What the grade means, its caveats, and what to do: a paragraph each."""
    notes = []
    is_said = verdict.grade == grades.MATCHES_AS_PRINTED and (verdict.passed or verdict.is_table)
    if not (verdict.defect or is_said or (verdict.is_table and verdict.causes)):
        notes.append(_meaning(verdict))
    if verdict.coefficients_passed:
        notes += _caveats(verdict)
    else:
        notes += [f"{c.label}, {c.name}: {c.detail} {c.fix}" for c in verdict.causes] or [
            _remedy(verdict)
        ]
    if not verdict.unique and not verdict.defect:
        note = "The minimiser is not unique, and any one passes."
        if verdict.coefficients_passed and verdict.minimum_norm is not None:
            note += (
                f" This answer is {'' if verdict.minimum_norm else 'not '}the one of minimum norm"
            )
            note += ", the intercept left out." if verdict.problem.intercept else "."
        notes.append(note)
    names = verdict.names
    for label, chosen in (("zero", verdict.wrongly_zero), ("nonzero", verdict.wrongly_nonzero)):
        if chosen:
            notes.append(f"Wrongly {label}: {listed(names[j] for j in chosen)}.")
    return [*notes, *verdict.table.notes, *([] if verdict.is_table else mistakes(verdict.cells))]


def _meaning(verdict: Verdict) -> str:
    stable = verdict.grade in (grades.BACKWARD_STABLE, grades.FORWARD_STABLE)
    if stable and verdict.printed_digits is not None:
        return (
            f"A stable {verdict.precision} solver's answer could print as these values do. The "
            "grade is that of the best such answer, and the digits are those of the typed values."
        )
    failed = not verdict.coefficients_passed
    if failed and (breach := breach_of(verdict)) and verdict.grade != grades.WRONG:
        return f"A sound solver keeps the constraints to rounding, and here {breach}."
    if failed and verdict.measurement.inexcusable:
        names = listed(verdict.names[j] for j in verdict.measurement.inexcusable)
        if verdict.grade != grades.WRONG:
            return (
                f"The error in {names} matters, and is more than rounding in {verdict.precision} "
                f"can excuse. The fit is off by {_share(verdict.fit_error)}."
            )
    enough = verdict.correct_digits >= max(verdict.promised_digits or verdict.attainable_digits, 1)
    if enough and verdict.grade in (grades.NORMAL_EQUATIONS, grades.INACCURATE) and failed:
        measure = "fit the data" if verdict.kkt_residual is None else "meet the KKT conditions"
        return (
            f"Each coefficient has enough digits by itself, but together they {measure} less "
            f"well than rounding in {verdict.precision} can explain."
        )
    return _MEANINGS[verdict.grade].format(precision=verdict.precision)


def _caveats(verdict: Verdict) -> list[str]:
    if verdict.passed and verdict.unreliable:
        return [
            "A weak pass says only that the solver is not to blame. The fit is off by "
            f"{_share(verdict.fit_error)}."
        ]
    if verdict.measurement.too_short:
        return [
            f"Print more digits before predicting with these values: as they are rounded, the fit "
            f"is off by {_share(verdict.fit_error)}."
        ]
    if (
        verdict.grade != grades.EXACT
        and verdict.printed_digits is not None
        and not verdict.is_table
    ):
        return ["Print more digits, 17 if you can, for a sharper check."]
    if not grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        return ["It passes because that is all that was expected of it."]
    if verdict.grade != grades.EXACT and verdict.attainable_digits < _FEW_DIGITS:
        return ["The problem itself is sensitive: the lost digits are not the solver's fault."]
    return []


def _share(value: float) -> str:
    return f"{100 * value:.3g}% of y's spread" if value < 2 else f"{value:.2g} times y's spread"


def _remedy(verdict: Verdict) -> str:
    if verdict.defect:
        order = ", the intercept first" if verdict.problem.intercept else ""
        each = " in a column for each output" if verdict.outputs else ""
        return f"Give {verdict.problem.columns} finite coefficients{each}{order}."
    if grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        wanted = (
            f"{verdict.promised_digits:g} digits" if verdict.promised_digits else verdict.expect
        )
        return f"It fails only because more was expected: {wanted}."
    if verdict.out_of_bounds:
        names = listed(verdict.names[j] for j in verdict.out_of_bounds)
        breach = "is out of bounds" if verdict.problem.settings.bounds else "is negative"
        return f"A coefficient {breach}, which this model forbids: {names}. Check the constraints."
    if verdict.broken_equalities:
        return (
            "Impose the equalities exactly, by elimination or with LAPACK's gglse, and not through "
            "a penalty or a tolerance. An iterative answer can be projected onto them afterwards."
        )
    if verdict.kkt_residual is not None:
        return (
            "Tighten the solver's tolerance, and check how it scales the penalty. If it is meant "
            "to stop early, state its promise with promised_digits."
        )
    if verdict.grade == grades.NORMAL_EQUATIONS:
        return "Scale the columns and solve by QR or SVD, without forming X'X."
    return (
        "Check that the solver was given these data, and that it fitted this model: "
        f"{verdict.problem.describe()}."
    )


def is_printed(verdict: Verdict) -> bool:
    """Whether printing hides the solver's own error, so that measures of it would say nothing."""
    digits = verdict.printed_digits
    return verdict.is_table or (digits is not None and digits < verdict.format.digits / 2)


def evidence_rows(verdict: Verdict) -> list[tuple[str, str]]:
    """The measured evidence, as labels and values."""
    rows = [("Checked", ", ".join(verdict.checked))]
    if verdict.not_checked:
        rows.append(("Not checked", ", ".join(verdict.not_checked)))
    if verdict.convention:
        rows.append(("Convention", verdict.convention))
    if not verdict.defect and not is_printed(verdict):
        allowed = verdict.limit * verdict.unit_roundoff
        rows += [
            ("Backward error", f"{verdict.backward_error:.1e} (rounding explains {allowed:.1e})"),
            ("Forward error", f"{verdict.forward_error:.1e}"),
            ("Excess objective", f"{verdict.excess_objective:.1e}"),
        ]
        if verdict.backward_error <= allowed < verdict.score * verdict.unit_roundoff:
            label = "Error of the fit" if verdict.kkt_residual is None else "Support's error"
            rows.append(
                (label, f"{verdict.score / verdict.limit:.1e} times what rounding explains")
            )
    if verdict.kkt_residual is not None:
        rows.append(("KKT residual", f"{verdict.kkt_residual:.1e}"))
        rows.append(("Duality gap", f"{verdict.duality_gap:.1e}"))
    support = "" if verdict.problem.is_quadratic else " where the coefficients can move"
    condition = (
        f"{verdict.condition_raw:.1e} raw, {verdict.condition_scaled:.1e} scaled{support}, "
        f"{verdict.condition_problem:.1e} with the residual"
    )
    if not verdict.unique:
        condition += "; zero singular values left out"
    rows.append(("Condition number", condition))
    if (equalities := verdict.condition_equalities) is not None:
        shown = f"{equalities:.1e}" if math.isfinite(equalities) else "a row is redundant"
        rows.append(("Condition of the equalities", shown))
    if verdict.condition_covariance is not None:
        rows.append(("Condition of the correlations", f"about {verdict.condition_covariance:.0e}"))
    return rows
