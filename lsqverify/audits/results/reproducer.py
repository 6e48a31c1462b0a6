"""A failing problem as a Python script that calls the solver and asserts what it should return."""

from collections.abc import Mapping
from dataclasses import asdict
from textwrap import indent
from typing import Any

import numpy as np

from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import Attempt
from lsqverify.audits.trials.calling import arguments
from lsqverify.grading.grades import FORWARD_STABLE
from lsqverify.grading.measurement import Measurement
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task

_AS_PASSED = {
    "c": "",
    "fortran": "X = np.asfortranarray(X)",
    "strided": "{0} = np.stack([{0}, np.nan * {0}], axis=-1)[..., 0]  # a view with gaps",
    "integer": "{0}, y = {0}.astype(np.int64), y.astype(np.int64)",
    "sparse": "import scipy.sparse\n\nX = scipy.sparse.csr_array(X)",
}
_LINE = 100


def _number(value: Any) -> str:
    if isinstance(value, np.longdouble):
        return f'"{value!s}"'  # Python would read a bare number as a float64.
    if np.iscomplexobj(value):
        parts = _number(value.real), _number(value.imag)
        return str(value).strip("()") if np.isfinite(value) else f"complex({', '.join(parts)})"
    if not np.isfinite(value):
        return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return str(value)  # The shortest decimal that reads back as the same float.


def _literal(values: Any) -> str:
    if not isinstance(values, np.ndarray):
        return repr(values)
    dtype = "" if values.dtype.type is np.float64 else f", dtype=np.{values.dtype.type.__name__}"
    rows = [f"[{', '.join(map(_number, row))}]" for row in np.atleast_2d(values)]
    if values.ndim == 1:
        return f"np.array({rows[0]}{dtype})"
    if len(line := f"np.array([{', '.join(rows)}]{dtype})") < _LINE - len("X = "):
        return line
    return "np.array([\n" + "".join(f"    {row},\n" for row in rows) + f"]{dtype})"


def data_script(given: Mapping[str, Any], measurement: Measurement, layout: str = "c") -> str:
    """The solver's arguments, the exact answer and the one that was returned."""
    lines = ["import numpy as np", *(f"{name} = {_literal(v)}" for name, v in given.items())]
    if _AS_PASSED[layout]:
        lines += [_AS_PASSED[layout].format(name) for name in ("X", "x") if name in given]
    if layout == "strided":
        lines += [_AS_PASSED[layout].format(name) for name in ("y", "w") if name in given]
    which = "correctly rounded" if measurement.unique else "one minimiser of many"
    lines.append(f"exact = {_literal(measurement.exact)}  # {which}")
    if measurement.coef is not None:
        lines.append(f"answer = {_literal(measurement.coef)}  # what the solver returned")
    return "\n".join(lines) + "\n"


def reproducer(attempt: Attempt, kind: str, subject: Subject) -> str:
    """It fails when run, or under pytest, until the solver is mended."""
    case, options = attempt.case, subject.options
    given = arguments(case, options.penalty_scale)
    imports, call = _call(subject)
    result = "got, std_errors" if options.std_errors else "got"
    if kind == "changed-input":
        name = attempt.reply.changed[0]
        body = [f"before = {name}.copy()", call, f"assert ({name} != before).sum() == 0"]
    else:
        body = [f"{result} = {call}", *_assertion(attempt, kind, subject)]
    test = indent("\n".join(dict.fromkeys([*imports, *body])), "    ")
    data = data_script(given, attempt.measurement, case.layout)
    return f'{data}def test_solver():\n{test}\nif __name__ == "__main__":\n    test_solver()\n'


def _call(subject: Subject) -> tuple[list[str], str]:
    naming, task = subject.naming, subject.options.task
    passed = ", ".join(task.parameter_names)
    if naming.is_callable:
        return [*naming.imports], f"{naming.python}({passed})"
    if (
        naming.plain_call
        and not task.intercept
        and task.is_within(("nonnegative", "complex", "outputs"))
    ):
        return [*naming.imports], naming.plain_call
    words = naming.python, repr(task.model), _keywords(asdict(task), asdict(Task(task.model)))
    imports = ["import lsqverify as lv", *(() if naming.plain_call else naming.imports)]
    return imports, f"lv.solvers.as_function({', '.join(filter(None, words))})({passed})"


def _keywords(values: Mapping[str, Any], usual: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={v!r}" for name, v in values.items() if v != usual.get(name))


def _assertion(attempt: Attempt, kind: str, subject: Subject) -> list[str]:
    facts, options = attempt.measurement, subject.options
    if kind == "not-minimum-norm":
        return ["assert np.linalg.norm(got) <= np.linalg.norm(exact) * (1 + 1e-6)"]
    if kind not in ("wrong-answer", "wrong-std-errors"):
        return ["assert np.size(got) == exact.size and np.isfinite(got).all()"]
    # `exact` is held in float64, which is too coarse to judge a long double by.
    if (
        kind == "wrong-answer"
        and options.expect == FORWARD_STABLE
        and options.precision != "longdouble"
    ):
        allowed = _allowed_errors(facts, options.promised_digits)
        # NumPy alone is enough if some coefficient is off by more than any pass allows.
        if facts.coef is not None and np.any(np.abs(facts.coef - facts.exact).ravel() > allowed):
            limits = ", ".join(f"{value:.1e}".replace("inf", "np.inf") for value in allowed)
            exact = "exact" if facts.exact.ndim == 1 else "exact.ravel()"
            return [f"assert np.all(abs(np.ravel(got) - {exact}) <= [{limits}]), got"]
    standard = {"precision": options.task.format.name, "expect": options.expect}
    standard_text = _keywords(
        {**standard, "promised_digits": options.promised_digits}, {"expect": FORWARD_STABLE}
    )
    errors = ", std_errors=std_errors" if kind == "wrong-std-errors" else ""
    return [
        "import lsqverify as lv",
        f"problem = {_problem_text(attempt)}",
        f"lv.testing.assert_solves(problem, got, {standard_text}{errors})",
    ]


def _allowed_errors(facts: Measurement, promised_digits: float | None) -> Array:
    """Twice what the standard allows each coefficient, or infinity where that is not known."""
    digits = np.array(facts.attainable)
    relative = np.maximum(facts.limit * 10.0**-digits, 10.0 ** -(promised_digits or np.inf))
    known = (digits > 0) & (facts.exact.ravel() != 0) & facts.unique
    with np.errstate(over="ignore"):
        return np.where(known, 2 * relative * np.abs(facts.exact.ravel()), np.inf)


def _problem_text(attempt: Attempt) -> str:
    """Penalties are written out, since the script's own may have been divided."""
    case, task = attempt.case, attempt.case.task
    words = ["x" if task.polynomial else "X", "y"]
    for part in task.parts:
        texts = [
            _literal(case.values[a.name]) if a.kind in ("penalty", "count") else a.name
            for a in part.arguments
        ]
        words.append(f"{part.keyword}={texts[0] if len(texts) == 1 else _tuple_or_true(texts)}")
    make = "lv.Problem.polynomial" if task.polynomial else "lv.Problem"
    return f"{make}({', '.join(words)}, intercept={task.intercept})"


def _tuple_or_true(texts: list[str]) -> str:
    return f"({', '.join(texts)})" if texts else "True"
