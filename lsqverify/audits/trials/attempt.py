"""What a reply amounts to: a pass, an honest refusal, or faults."""

from dataclasses import dataclass, field

from lsqverify.audits.options import Options
from lsqverify.audits.trials.calling import Reply
from lsqverify.grading.measure import Measurement, measure
from lsqverify.strategies.case import Case

FAILURES = ("wrong-answer", "unusable", "raised", "hung", "died", "unanswered", "changed-input")
NOTES = ("varies", "warned", "printed")
"""Worth knowing, but no reason to fail a solver whose answers are right."""
FATAL = ("hung", "died")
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
    shrunk_for: str | None = None
    """Set on a counterexample, which is not one of the audit's trials: the kind that it shows."""

    @property
    def failure(self) -> str | None:
        return next((kind for kind in FAILURES if kind in self.faults), None)


def judge(case: Case, reply: Reply, options: Options) -> Attempt:
    measurement = measure(case.problem, reply.coef, options.precision)
    faults, refused = {}, False
    if reply.failure == "raised" and (measurement.may_refuse or case.layout in _OPTIONAL_LAYOUTS):
        refused = True
    elif reply.failure == "raised":
        faults["raised"] = f"The solver raised on a problem that it should solve: {reply.detail}"
    elif reply.failure:
        faults[reply.failure] = reply.detail
    elif measurement.defect:
        faults["unusable"] = f"The answer is unusable: {measurement.defect}."
    elif not measurement.meets(options.expect, options.promised_digits):
        faults["wrong-answer"] = "The answer is less accurate than it should be."
    elif reply.warning:
        faults["warned"] = f"The answer passes, but the solver warned: {reply.warning}"
    if reply.changed:
        faults["changed-input"] = f"The solver overwrote its input {' and '.join(reply.changed)}."
    if reply.printed:
        faults["printed"] = f"The solver printed {reply.printed!r}."
    return Attempt(case, reply, measurement, faults, refused)
