"""Score a solver on NIST's linear regression sets, beside the ceiling that input rounding sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log10

import numpy as np

from lsqverify.audits.trials.attempt import Attempt
from lsqverify.errors import InputError
from lsqverify.files.nist.sets import NistSet
from lsqverify.files.nist.suite import CERTIFIED_DIGITS, download, read_suite
from lsqverify.references.reference import reference
from lsqverify.saving import PathLike
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case

EXPLANATION = (
    f"Correct digits of the worst coefficient, out of the {CERTIFIED_DIGITS} that NIST certifies. "
    "The ceiling is the score of the exact solution once the input is rounded as the solver "
    "receives it; only luck beats it. A grade is for that rounded input. These scores do not "
    "decide whether the audit passes."
)


@dataclass(frozen=True)
class NistScore:
    name: str
    outcome: str
    """The answer's grade, or why there is none."""
    digits: float | None = None
    ceiling: float | None = None

    @property
    def cells(self) -> tuple[str, str, str, str]:
        digits, ceiling = ("" if n is None else f"{n:.1f}" for n in (self.digits, self.ceiling))
        return self.name, self.outcome, digits, ceiling


@dataclass(frozen=True)
class NistTest:
    """A set as a solver receives it. There is no case if its form cannot state the model."""

    data: NistSet
    cases: tuple[Case, ...]

    def score(self, attempts: Sequence[Attempt]) -> NistScore:
        if not self.cases:
            return NistScore(self.data.name, "not applicable")
        reply, facts = attempts[0].reply, attempts[0].measurement
        truth = reference(self.data.problem())

        def digits(coef: Array) -> float:
            pairs = zip(truth.error(coef), truth.coef, strict=True)
            worst = max(float(error / (abs(value) or 1)) for error, value in pairs)
            return 0.0 - log10(min(max(worst, 10.0**-CERTIFIED_DIGITS), 1.0))

        return NistScore(
            self.data.name,
            reply.failure or facts.grade,
            None if facts.coef is None else digits(facts.coef),
            digits(facts.format.round(facts.exact)),
        )


def nist_tests(nist: PathLike | bool, task: Task) -> list[NistTest]:
    """`nist` is a folder that holds the sets, True for those in the user's cache, or False."""
    if nist is False:
        return []
    if not task.is_within(("weights", "polynomial", "ridge")):
        raise InputError(
            f"NIST certifies plain least squares, not {task}. Leave out nist, or audit the "
            "model ols, wls, ridge or polynomial."
        )
    tests = []
    for data in read_suite(download() if nist is True else nist):
        case = _case(data, task)
        tests.append(NistTest(data, (case,) if case else ()))
    return tests


def _case(data: NistSet, task: Task) -> Case | None:
    problem, polynomial = data.problem(), task.polynomial
    if (task.intercept and not data.intercept) or (polynomial and len(data.columns) > 2):
        return None
    if polynomial and data.intercept and not task.intercept:
        return None
    design = problem.design()
    X = problem.X if polynomial else design[:, 1:] if task.intercept else design
    neutral = {"w": np.ones(problem.rows), "ridge": 0}
    return Case.of(task, {"X": X, "y": problem.y, "degree": data.degree or 1, **neutral})
