"""A user's program, for mypy alone: `--strict` fails if a line that is ignored has no error."""

import lsqverify as lv


def program(problem: lv.Problem) -> None:
    verdict = lv.check(problem, [2.0])
    print(verdict.correct_digits + 1, lv.reference(problem).rank)
    print(verdict.corect_digits)  # type: ignore[attr-defined]
    lv.referense(problem)  # type: ignore[attr-defined]

    lv.Problem([1, 2], [2, 4], bounds=(0, 1))
    lv.Problem([1, 2], [2, 4], bound=(0, 1))  # type: ignore[call-arg]
    lv.audit("numpy.lstsq", intercept=True)
    lv.audit("numpy.lstsq", intercep=True)  # type: ignore[call-arg]
