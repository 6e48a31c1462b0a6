"""A verdict in plain words, for an engineer who is no numerical analyst."""

import textwrap
from typing import TYPE_CHECKING

from lsqverify.grading import grades

if TYPE_CHECKING:
    from lsqverify.verdicts.verdict import Verdict

_LISTED = 12
_MEANINGS = {
    grades.EXACT: "Every coefficient is right to its last place in {precision}.",
    grades.MATCHES_AS_PRINTED: "Every value is right to the last place that it shows.",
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


def headline(verdict: "Verdict") -> str:
    opening = f"{'Passed' if verdict.passed else 'Failed'} ({verdict.grade})"
    if verdict.defect:
        return f"{opening}: the answer cannot be graded, because {verdict.defect}."
    if verdict.coefficients_passed and not verdict.passed:
        return f"Failed: the coefficients pass ({verdict.grade}), but the standard errors do not."
    if verdict.grade == grades.MATCHES_AS_PRINTED and verdict.passed:
        return (
            f"{opening}: every value is right to the last place that it shows, which checks "
            f"only {verdict.printed_digits:.1f} digits of the shortest."
        )
    promise = f" of {verdict.promised_digits:g} promised" if verdict.promised_digits else ""
    return (
        f"{opening}: the worst coefficient has {verdict.correct_digits:.1f} correct digits"
        f"{promise}; a stable {verdict.precision} solver can count on "
        f"{verdict.attainable_digits:.1f} here."
    )


def advice(verdict: "Verdict") -> list[str]:
    """What the grade means, its caveats, and what to do: a paragraph each."""
    notes = []
    if not verdict.defect and not (verdict.grade == grades.MATCHES_AS_PRINTED and verdict.passed):
        notes.append(_meaning(verdict))
    if verdict.coefficients_passed:
        notes += _caveats(verdict)
    else:
        notes += [f"Cause, {c.name}: {c.detail} {c.fix}" for c in verdict.causes] or [
            _remedy(verdict)
        ]
    if not verdict.unique and not verdict.defect:
        note = "The minimiser is not unique, and any one passes."
        if verdict.coefficients_passed and verdict.minimum_norm is not None:
            note += (
                f" This answer is {'' if verdict.minimum_norm else 'not '}the one of minimum norm."
            )
        notes.append(note)
    names = verdict.problem.names
    for label, chosen in (("zero", verdict.wrongly_zero), ("nonzero", verdict.wrongly_nonzero)):
        if chosen:
            notes.append(f"Wrongly {label}: {_listed([names[j] for j in chosen])}.")
    errors = verdict.std_errors
    if errors and errors.failing:
        notes.append(
            f"The standard errors of {_listed([names[j] for j in errors.failing])} are wrong: the "
            f"worst has {errors.correct_digits:.1f} correct digits. Check the degrees of freedom, "
            "the weights, and whether they are robust or classical errors; these are classical."
        )
    elif errors and errors.correct_digits is not None:
        notes.append(f"The standard errors pass, with {errors.correct_digits:.1f} correct digits.")
    return notes


def _meaning(verdict: "Verdict") -> str:
    stable = verdict.grade in (grades.BACKWARD_STABLE, grades.FORWARD_STABLE)
    if stable and verdict.printed_digits is not None:
        return (
            f"A stable {verdict.precision} solver's answer could print as these values do. The "
            "grade is that of the best such answer, and the digits are those of the typed values."
        )
    failed = not verdict.coefficients_passed
    enough = verdict.correct_digits >= max(verdict.promised_digits or verdict.attainable_digits, 1)
    if enough and verdict.grade in (grades.NORMAL_EQUATIONS, grades.INACCURATE) and failed:
        measure = "fit the data" if verdict.problem.is_quadratic else "meet the KKT conditions"
        return (
            f"Each coefficient has enough digits by itself, but together they {measure} less "
            f"well than rounding in {verdict.precision} can explain."
        )
    return _MEANINGS[verdict.grade].format(precision=verdict.precision)


def _caveats(verdict: "Verdict") -> list[str]:
    if verdict.weak:
        return [
            "This pass is weak: a stable solver may get no digit here, so do not rely on the "
            "coefficients. Centre the columns, drop a nearly dependent one, or add a ridge penalty."
            if verdict.grade != grades.MATCHES_AS_PRINTED
            else "This pass is weak: the values show no significant digit. Print more."
        ]
    if verdict.grade != grades.EXACT and verdict.printed_digits is not None:
        return ["Print more digits, 17 if you can, for a sharper check."]
    if not grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        return ["It passes because that is all that was expected of it."]
    if verdict.grade != grades.EXACT and verdict.attainable_digits < 6:
        return ["The problem itself is sensitive: the lost digits are not the solver's fault."]
    return []


def _remedy(verdict: "Verdict") -> str:
    if verdict.defect:
        order = ", the intercept first" * verdict.problem.intercept
        return f"Give {verdict.problem.columns} finite coefficients{order}."
    if grades.at_least(verdict.grade, grades.FORWARD_STABLE):
        wanted = (
            f"{verdict.promised_digits:g} digits" if verdict.promised_digits else verdict.expect
        )
        return f"It fails only because more was expected: {wanted}."
    if verdict.problem.nonnegative and (verdict.coef[verdict.problem.intercept :] < 0).any():
        return "A coefficient is negative, which this model forbids. Check the solver's bounds."
    if not verdict.problem.is_quadratic:
        return (
            "Tighten the solver's tolerance, and check how it scales the penalty. If it is meant "
            "to stop early, state its promise with promised_digits."
        )
    return (
        f"Check that the solver fitted this model: {verdict.problem.describe()}. If so, scale the "
        "columns and solve by QR or SVD, without forming XᵀX."
    )


def _listed(names: list[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + f" and {more} more" * (more > 0)


def figures(verdict: "Verdict") -> list[tuple[str, str]]:
    """The measured evidence, as labels and values."""
    rows = []
    if not verdict.defect:
        allowed = verdict.limit * verdict.unit_roundoff
        rows += [
            ("Backward error", f"{verdict.backward_error:.1e} (rounding explains {allowed:.1e})"),
            ("Forward error", f"{verdict.forward_error:.1e}"),
            ("Excess objective", f"{verdict.excess_objective:.1e}"),
        ]
        if verdict.backward_error <= allowed < verdict.score * verdict.unit_roundoff:
            label = "Error of the fit" if verdict.problem.is_quadratic else "Support's error"
            rows.append(
                (label, f"{verdict.score / verdict.limit:.1e} times what rounding explains")
            )
    if verdict.kkt_residual is not None:
        rows.append(("KKT residual", f"{verdict.kkt_residual:.1e}"))
        rows.append(("Duality gap", f"{verdict.duality_gap:.1e}"))
    support = " on the support" * (not verdict.problem.is_quadratic)
    condition = (
        f"{verdict.condition_raw:.1e} raw, {verdict.condition_scaled:.1e} scaled{support}, "
        f"{verdict.condition_problem:.1e} with the residual"
    )
    if not verdict.unique:
        condition += "; zero singular values left out"
    return [*rows, ("Condition number", condition)]


def _table(verdict: "Verdict") -> list[str]:
    if verdict.coef is None:
        return []
    names = verdict.problem.names
    shown = sorted(sorted(range(len(names)), key=lambda j: verdict.digits[j])[:_LISTED])
    width = max(len(names[j]) for j in shown)
    lines = [f"  {'':<{width}}  {'given':>24}  {'reference':>24}  digits  attainable"]
    lines += [
        f"  {names[j]:<{width}}  {float(verdict.coef[j])!r:>24}  {float(verdict.exact[j])!r:>24}"
        f"  {verdict.digits[j]:6.1f}  {verdict.attainable[j]:10.1f}"
        for j in shown
    ]
    more = len(names) - len(shown)
    return [*lines, *[f"  and {more} more, none worse"] * (more > 0), ""]


def explain(verdict: "Verdict") -> str:
    paragraphs = [textwrap.fill(text, 100) for text in (headline(verdict), *advice(verdict))]
    evidence = [f"  {label + ':':<18}{value}" for label, value in figures(verdict)]
    return "\n".join([*paragraphs, "", *_table(verdict), *evidence])
