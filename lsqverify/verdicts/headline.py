"""A verdict's conclusion, in a sentence or two."""

import math
from typing import TYPE_CHECKING

from lsqverify.grading import grades
from lsqverify.names import listed
from lsqverify.phrases import joined
from lsqverify.problem.formats import FLOAT64

if TYPE_CHECKING:
    from lsqverify.verdicts.verdict import Verdict

_LOOKS_RIGHT = 2
"""With so many correct digits, a failure needs another reason than the digits."""


def headline(verdict: "Verdict") -> str:
    opening = f"{'Passed' if verdict.passed else 'Failed'} ({verdict.grade})"
    failing = [name for name, verdict in verdict.outputs.items() if not verdict.passed]
    if 0 < len(failing) < len(verdict.outputs):
        opening += f" for {listed(failing)}"
    if verdict.defect:
        return f"{opening}: the answer cannot be graded, because {verdict.defect}."
    if verdict.coefficients_passed and not verdict.passed:
        wrong = joined([figure.name for figure in verdict.figures if figure.outcome == "wrong"])
        if verdict.is_table:
            return f"Failed: {_tally(verdict)}. The coefficients pass, but look at the {wrong}."
        return f"Failed: the coefficients pass ({verdict.grade}), but not the {wrong}."
    if verdict.weak and not verdict.unreliable:
        return f"Weak pass, as the check is incomplete: the coefficients pass ({verdict.grade})."
    if verdict.is_table and not verdict.weak and (tally := _tally(verdict)):
        return f"{opening}: {tally}."
    if verdict.weak:
        names = listed(verdict.unreliable)
        return f"Weak pass ({verdict.grade}): {names} cannot be relied on. {_help(verdict)}"
    if verdict.grade == grades.MATCHES_AS_PRINTED and verdict.passed:
        return (
            f"{opening}: every coefficient is right to the last place that it shows, which "
            f"checks only {verdict.printed_digits:.1f} digits of the shortest."
        )
    return _of_digits(verdict, opening)


def _of_digits(verdict: "Verdict", opening: str) -> str:
    breach = breach_of(verdict)
    promise = f" of {verdict.promised_digits:g} promised" if verdict.promised_digits else ""
    looks_right = verdict.correct_digits >= _LOOKS_RIGHT
    if not verdict.passed and breach and looks_right:
        return (
            f"{opening}: {breach} by more than rounding can excuse, though the worst "
            f"coefficient has {verdict.correct_digits:.1f} correct digits{promise}."
        )
    if not verdict.passed and verdict.measurement.inexcusable and looks_right:
        return (
            f"{opening}: the fit is off by {verdict.fit_error:.2g} times the spread of y, though "
            f"the worst coefficient has {verdict.correct_digits:.1f} correct digits{promise}."
        )
    return (
        f"{opening}: the worst coefficient has {verdict.correct_digits:.1f} correct digits"
        f"{promise}; a stable {verdict.precision} solver can count on "
        f"{verdict.attainable_digits:.1f} here."
    )


def breach_of(verdict: "Verdict") -> str | None:
    """In words, the constraints that are broken beyond the strict limit."""
    if rows := verdict.broken_equalities:
        others = f" and {len(rows) - 1:,} more are" if len(rows) > 1 else " is"
        return f"equality {rows[0] + 1}{others} missed"
    if verdict.measurement.broken_bounds:
        names = listed(verdict.names[j] for j in verdict.measurement.broken_bounds)
        return f"the bound on {names} is broken"
    return None


def _tally(verdict: "Verdict") -> str | None:
    checked = [cell for cell in verdict.cells if cell.outcome != "not checked"]
    wrong = sum(cell.outcome == "wrong" for cell in checked)
    if not verdict.passed:
        verb = "is" if wrong == 1 else "are"
        return f"{wrong:,} of the {len(checked):,} figures checked {verb} wrong" if wrong else None
    is_to_the_last = verdict.grade in (grades.EXACT, grades.MATCHES_AS_PRINTED)
    if is_to_the_last and not any(cell.note for cell in checked):
        return f"the {len(checked):,} figures checked are right to the last place that each shows"
    if grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        return f"the {len(checked):,} figures checked are as right as a sound program's"
    return None


def _help(verdict: "Verdict") -> str:
    """What would make a weak pass a sound one."""
    unreliable, typed = verdict.measurement.unreliable, verdict.printed_digits is not None
    if typed and (verdict.grade == grades.MATCHES_AS_PRINTED or not unreliable):
        return "Too few digits are shown. Print more, 17 if you can."
    if verdict.measurement.inexcusable or not grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        return "Little was expected of the solver. Use a stable one, or a tighter tolerance."
    wider = "" if verdict.format.bits >= FLOAT64.bits else "compute in float64, "
    remedy = "centre and scale y and the columns, or drop a column that nearly depends on others"
    half_the_digits = verdict.unit_roundoff**-0.5
    if half_the_digits < (verdict.condition_equalities or 0) < math.inf:
        remedy = "drop an equality that nearly follows from the others"
    elif half_the_digits < (verdict.condition_covariance or 0):
        remedy = f"add a small variance to the covariance's diagonal, {remedy}"
    return (
        f"Rounding in {verdict.precision} allows that much error here. To do better, "
        f"{wider}{remedy}."
    )
