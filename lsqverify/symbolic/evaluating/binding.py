"""Give numbers to the letters of a closed form, and evaluate it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from flint import fmpq_mat

from lsqverify.arguments import whole_number
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.rounding import bits_for, to_mpf
from lsqverify.limits import DIGITS
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.problem.values import exact_value
from lsqverify.symbolic.derivation import ClosedForm
from lsqverify.symbolic.evaluating.problems import Value, refuse_missing, values_from
from lsqverify.symbolic.forms import inverses_last, symbols_in
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.kernel.terms import Expr, Statement
from lsqverify.symbolic.kernel.values import Diagonal, World
from lsqverify.symbolic.minimising.active_set import with_minimiser
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.tokens import spelling


def evaluate(
    form: ClosedForm, problem: Problem | None, digits: int, given: Mapping[str, Any]
) -> Any:
    bits = bits_for(whole_number(digits, "digits", 1, DIGITS))

    def rounded(part: Problem | None) -> Any:
        result = world_of(form, part, given).value(inverses_last(form.term))
        rows = tuple(tuple(to_mpf(entry, bits) for entry in row) for row in result.tolist())
        if form.term.cols != "1":
            return rows
        return rows[0][0] if form.term.scalar else tuple(row[0] for row in rows)

    if problem is None:
        return rounded(None)
    problem = as_problem(problem)
    if not Ingredients.of(problem).several_outputs:
        return rounded(problem)
    if form.term.cols != "1" or form.term.scalar:
        raise InputError("This formula is for one output. Evaluate it on each of problem.parts.")
    return tuple(zip(*map(rounded, problem.parts), strict=True))


def world_of(form: ClosedForm, problem: Problem | None, given: Mapping[str, Any]) -> World:
    """Values for all the formula's letters, which are tested against its hypotheses."""
    model = form.model if form.conditions else None
    by_conditions = model is not None and model.piecewise
    needed = symbols_in(form.term)
    if model and by_conditions:
        needed = [*model.data, *(force.multiplier for force in model.forces if force.curved)]
    spare = [*(h.gap for h in form.hypotheses), *(model.data if model else ())]
    letters = {letter.label: letter for letter in symbols_in(*needed, *spare)}
    counts = {part.label for part in form.term.walk() if part.op == "size"} & given.keys()
    sizes, values = {name: whole_number(given[name], name, 1) for name in counts}, {}
    for name, value in given.items():
        if name in sizes:
            continue
        if not (letter := letters.get(spelling(name))):
            raise InputError(f"The formula has no letter {name}. It takes {', '.join(letters)}.")
        values[letter] = _matrix(value, letter)
    if problem is not None:
        found = values_from(form, problem, list(letters.values()), values)
        values = {s: value for s, value in found.items() if s in letters.values()} | values
    refuse_missing([letter.label for letter in needed if letter not in values])
    world = World(
        {letter: values[letter] for letter in letters.values() if letter in values}, sizes
    )
    _check(form.hypotheses, world)
    if model and by_conditions:
        world = with_minimiser(model, world)
        _check(form.conditions, world)
    return world


def _check(statements: tuple[Statement, ...], world: World) -> None:
    for each in statements:
        if world.values.keys() >= set(symbols_in(each.gap)) and not world.holds(each):
            remedy = " For dependent columns, lv.reference gives a minimiser at any rank."
            raise UndefinedError(
                f"The closed form needs the hypothesis '{formula(each)}', which these values "
                f"break.{remedy if each.relation == 'invertible' and not each.gap.scalar else ''}"
            )


def _matrix(value: Any, symbol: Expr) -> Value:
    array = np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
    if array.ndim > 2 or not array.size:
        raise InputError(f"{symbol.label} must be a number, a vector or a matrix, and not empty.")
    entries = [exact_value(entry, symbol.label) for entry in array.flat]
    if array.ndim == 1 and symbol.kind == "symmetric":
        return Diagonal(entries)
    rows = len(array) if array.ndim == 2 or (array.ndim and symbol.rows != "1") else 1
    return fmpq_mat(rows, array.size // rows, entries)
