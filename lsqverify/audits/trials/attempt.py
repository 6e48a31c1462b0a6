"""What a reply amounts to: a pass, an honest refusal, or faults."""

from dataclasses import dataclass, field, replace
from typing import Any

from lsqverify.audits.options import Options
from lsqverify.audits.trials.calling import Reply
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.grading.measure import measure
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.problem import Problem
from lsqverify.solvers.forms import design_of
from lsqverify.strategies.axes import CONDITION, severity_of
from lsqverify.strategies.case import Case
from lsqverify.strategies.traits import DataTraits
from lsqverify.verdicts.verdict import check

FAILURES = (
    "wrong-answer",
    "unusable",
    "raised",
    "hung",
    "died",
    "unanswered",
    "changed-input",
    "wrong-std-errors",
    "not-minimum-norm",
)
NOTES = ("varies", "warned", "printed")
"""Worth knowing, but no reason to fail a solver whose answers are right."""
FATAL = ("hung", "died")
_NO_ANSWER = ("unusable", "raised", "hung", "died", "unanswered")
_SURE_DIGITS = 2
"""Where a stable solver gets fewer, an answer with none is not so much worse."""
_OPTIONAL_LAYOUTS = ("integer", "sparse")


@dataclass(frozen=True, eq=False)
class Attempt:
    case: Case
    reply: Reply
    measurement: Measurement
    faults: dict[str, str] = field(default_factory=dict)
    """A sentence for each kind of failure or note."""
    refused: bool = False
    """The solver raised where it was entitled to."""

    def __getstate__(self) -> dict[str, Any]:
        """The measurement's problem is the case's, which is left out when a case is pickled."""
        return {**vars(self), "measurement": {**vars(self.measurement), "problem": None}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        measurement = Measurement(**state["measurement"] | {"problem": state["case"].problem})
        vars(self).update(state, measurement=measurement)

    @property
    def failure(self) -> str | None:
        return next((kind for kind in FAILURES if kind in self.faults), None)

    @property
    def is_outright(self) -> bool:
        """Whether it failed with no answer, or with one that is wrong in its first digit."""
        if self.failure == "wrong-answer":
            facts = self.measurement
            pairs = zip(facts.digits, facts.attainable, strict=True)
            lost = any(got < 1 and attainable >= _SURE_DIGITS for got, attainable in pairs)
            return lost or facts.forward_error >= 1
        return self.failure in _NO_ANSWER

    @cached_property
    def is_dependent(self) -> bool:
        """Whether the columns, or the equalities, are exactly dependent."""
        if self.case.has_redundant_equalities:
            return True
        traits = self.case.traits
        suspect = self.case.task.is_penalised or traits.condition > CONDITION.realistic
        return traits.wide or (suspect and self.measurement.rank < self.case.columns)

    @cached_property
    def traits(self) -> DataTraits:
        """For dependent columns, with the κ of the space that they span."""
        if self.is_dependent:
            return replace(self.case.traits, condition=self.measurement.condition_scaled)
        return self.case.traits

    @cached_property
    def severity(self) -> str:
        severity = severity_of(self.traits)
        return "realistic" if severity == "plain" and self.is_dependent else severity


def judge(case: Case, reply: Reply, options: Options) -> Attempt:
    measurement = measure(case.problem, reply.coef, options.task.format.name)
    faults, refused = {}, False
    no_errors_exist = options.std_errors and not _has_std_errors(case)
    if reply.failure == "raised" and (
        measurement.may_refuse
        or case.has_redundant_equalities
        or no_errors_exist
        or (case.has_unusual_layout and case.layout in _OPTIONAL_LAYOUTS)
    ):
        refused = True
    elif reply.failure == "raised":
        faults["raised"] = f"The solver raised on a problem that it should solve: {reply.detail}"
    elif reply.failure:
        faults[reply.failure] = reply.detail
    elif measurement.defect:
        faults["unusable"] = f"The answer is unusable: {measurement.defect}."
    elif not measurement.meets(options.expect, options.promised_digits):
        faults["wrong-answer"] = "The answer is less accurate than it should be."
    elif options.minimum_norm and _exceeds_least_norm(case, measurement):
        faults["not-minimum-norm"] = "The answer is a minimiser, but not the one of least norm."
    elif options.std_errors and (fault := _fault_in_std_errors(case, reply, measurement, options)):
        faults["wrong-std-errors"] = fault
    elif reply.warning:
        faults["warned"] = f"The answer passes, but the solver warned: {reply.warning}"
    if reply.changed:
        faults["changed-input"] = f"The solver overwrote its input {' and '.join(reply.changed)}."
    if reply.printed:
        faults["printed"] = f"The solver printed {reply.printed!r}."
    return Attempt(case, reply, measurement, faults, refused)


def _exceeds_least_norm(case: Case, facts: Measurement) -> bool:
    """The norm may count the intercept or not: libraries differ."""
    if facts.minimum_norm is not False:
        return False
    # The norm depends on the units, so a sound solver's error in it grows with the unscaled κ.
    # `minimum_norm` asks for half the digits, and past this κ they cannot be promised.
    if facts.limit * facts.condition_raw**2 > facts.unit_roundoff**-0.5:
        return False
    task = case.task
    if not task.intercept or task.is_penalised:
        return True
    weighting = {"covariance": case.values["V"]} if task.covariance else {}
    design = case.problem.design() if task.polynomial else design_of(task, case.values)
    flat = Problem(design, case.y, case.values.get("w"), **weighting)
    # Rounded powers are another problem, whose columns need not be dependent.
    again = measure(flat, facts.coef, facts.precision)
    return again.minimum_norm is False


def _has_std_errors(case: Case) -> bool:
    return case.problem.counted_rows > case.columns


def _fault_in_std_errors(case: Case, reply: Reply, facts: Measurement, options: Options) -> str:
    if facts.may_refuse or not _has_std_errors(case):
        return ""
    try:
        graded = check(
            case.problem,
            reply.coef,
            precision=options.task.format.name,
            expect=options.expect,
            promised_digits=options.promised_digits,
            std_errors=reply.std_errors,
        ).std_errors
    except InputError as error:
        return str(error)
    if graded is None or graded.passed:
        return ""
    return (
        "The coefficients pass, but their standard errors do not: the worst has "
        f"{graded.correct_digits or 0:.1f} correct digits."
    )
