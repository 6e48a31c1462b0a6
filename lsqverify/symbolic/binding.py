"""Give numbers to the letters of a closed form, and evaluate it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from lsqverify.arguments import whole_number
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.numbers import rational
from lsqverify.exact.rounding import bits_for, to_mpf
from lsqverify.limits import DIGITS
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.problem.values import exact_value
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.kernel.terms import Term
from lsqverify.symbolic.kernel.values import Diagonal, Matrix, World, column
from lsqverify.symbolic.printing import formula


def evaluate(
    form: ClosedForm, problem: Problem | None, digits: int, given: Mapping[str, Any]
) -> Any:
    bits = bits_for(whole_number(digits, "digits", 1, DIGITS))
    symbols = {s.label: s for s in symbols_in(form.term, *(h.gap for h in form.hypotheses))}
    values = {} if problem is None else _from_problem(form, as_problem(problem), set(symbols))
    for name, value in given.items():
        if name not in symbols:
            raise InputError(f"The formula has no letter {name}. It takes {', '.join(symbols)}.")
        values[name] = _matrix(value, symbols[name])
    if missing := [s.label for s in symbols_in(form.term) if s.label not in values]:
        raise InputError(f"No value for {', '.join(missing)}. Pass it as {missing[0]}=... .")
    world = World({symbol: values[name] for name, symbol in symbols.items() if name in values})
    # The hypotheses on the data come first, as they explain why a formula has no value.
    _check(form, world)
    result = world.value(form.term)
    if form.unknown and form.unknown not in world.values:
        _check(form, World(world.values | {form.unknown: result}))
    rows = tuple(tuple(to_mpf(entry, bits) for entry in row) for row in result.tolist())
    if form.term.cols != "1":
        return rows
    return rows[0][0] if form.term.scalar else tuple(row[0] for row in rows)


def _check(form: ClosedForm, world: World) -> None:
    for hypothesis in form.hypotheses:
        if world.values.keys() >= set(symbols_in(hypothesis.gap)) and not world.holds(hypothesis):
            remedy = " For dependent columns, lv.reference gives a minimiser at any rank."
            raise UndefinedError(
                f"The closed form needs the hypothesis '{formula(hypothesis)}', which these values "
                "break." + remedy * (hypothesis.relation == "invertible")
            )


def _matrix(value: Any, symbol: Term) -> Matrix | Diagonal:
    array = np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
    if array.ndim > 2 or not array.size:
        raise InputError(f"{symbol.label} must be a number, a vector or a matrix, and not empty.")
    entries = [exact_value(entry, symbol.label) for entry in array.flat]
    if array.ndim == 1 and symbol.kind == "symmetric":
        return Diagonal(entries)
    rows = len(array) if array.ndim == 2 or (array.ndim and symbol.rows != "1") else 1
    return fmpq_mat(rows, array.size // rows, entries)


def _require_match(form: ClosedForm, problem: Problem, letters: set[str]) -> None:
    """Refuse a problem that is not the formula's: the answer would be to another question."""
    restricted = problem.ridge or form.lasso or form.nonnegative
    powers = problem.columns == form.degree + 1 and (problem.degree or 1) == form.degree
    gaps = {
        "has no weights": problem.weighted and not letters & {"W", "V", "w"},
        "has no ridge penalty": problem.ridge and form.ridge not in letters,
        "has no lasso penalty": problem.lasso and not form.lasso,
        "differs over non-negativity": problem.nonnegative != form.nonnegative,
        "would penalise the intercept": restricted and problem.intercept > form.free_intercept,
        "needs an intercept": not problem.intercept
        and (form.free_intercept or form.layout != "design"),
        f"is for one feature and degree {form.degree}": form.layout == "powers" and not powers,
    }
    for complaint, found in gaps.items():
        if found:
            raise InputError(
                f"This formula {complaint}, and the problem is {problem.describe()}. "
                "Use lv.derive(problem) for the derivation of its own model."
            )


def _from_problem(form: ClosedForm, problem: Problem, letters: set[str]) -> dict[str, Any]:
    _require_match(form, problem, letters)
    design, targets, row_weights = problem.exact_rows()
    columns = {"design": slice(None), "features": slice(1, None), "powers": slice(1, 2)}[
        form.layout
    ]
    weights = list(map(rational, row_weights))
    values = {
        "x" if form.layout == "powers" else "X": fmpq_mat(
            [list(map(rational, row[columns])) for row in design]
        ),
        "y": column(map(rational, targets)),
        "W": Diagonal(weights),
        "w": column(weights),
    }
    if "V" in letters:
        if not all(weights):
            raise InputError("V holds the variances 1/w, so drop the rows whose weight is zero.")
        values["V"] = Diagonal([1 / weight for weight in weights])
    for letter, penalty in ((form.ridge, problem.ridge), (form.lasso, problem.lasso)):
        if letter:
            values[letter] = column([rational(penalty)])
    if form.free_intercept:
        values["D"] = _selection(problem.columns, range(1, problem.columns)).transpose()
    return values | (_signed_support(problem, values) if form.unknown else {})


def _selection(order: int, chosen: range | list[int]) -> Matrix:
    return fmpq_mat(order, len(chosen), [int(i == j) for i in range(order) for j in chosen])


def _signed_support(problem: Problem, values: dict[str, Any]) -> dict[str, Any]:
    """The reference proposes the support; the KKT hypotheses then test the formula's result."""
    from lsqverify.references.reference import reference

    b = column(map(rational, reference(problem).exact()))
    X, first = values["X"], int(problem.intercept)
    residual = zip(values["W"].entries, (values["y"] - X * b).entries(), strict=True)
    pull = 2 * (X.transpose() * column(w * r for w, r in residual) - rational(problem.ridge) * b)
    slopes, lasso = pull.entries()[first:], rational(problem.lasso)
    support = [j for j in range(problem.columns) if b[j, 0] or j < first]
    signs = [fmpq(1) if problem.nonnegative or not lasso else slope / lasso for slope in slopes]
    return {
        "S": _selection(problem.columns, support),
        "s": column(signs),
        "mu": column(lasso - slope for slope in slopes),
    }
