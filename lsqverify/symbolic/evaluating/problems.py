"""Give a Problem's numbers to the letters of a formula, if the formula is about its model."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice, product
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.problem.problem import Problem
from lsqverify.symbolic.derivation import ClosedForm
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.kernel.terms import Expr
from lsqverify.symbolic.kernel.values import Diagonal, Matrix, World, column
from lsqverify.symbolic.minimising.active_set import Programme, programme
from lsqverify.symbolic.minimising.minimisation import Minimisation, minimisation
from lsqverify.symbolic.notation.inference import stem
from lsqverify.symbolic.proving.draws import eye, selection

Value = Matrix | Diagonal
_CHOICES = 64
"""How many ways of matching letters with a problem's parts are tried."""
_STANDARD = ("X", "y", "W", "w", "V", "lam")
_PENALTIES = ("lam", "alpha", "gamma", "mu", "delta")
_OTHER_NAMES = {"A": "X", "Phi": "X", "b": "y", "t": "y", "Sigma": "V", "Omega": "V", "Gamma": "L"}


@cache
def model_for(ingredients: Ingredients) -> Minimisation:
    return minimisation(ingredients.scope())


def _matrix(matrix: ExactMatrix) -> Matrix:
    return fmpq_mat(matrix.rationals().tolist())


def own_values(problem: Problem) -> dict[str, Value]:
    """For the letters of the problem's own objective. It must have one output."""
    ingredients, model = Ingredients.of(problem), problem.model
    rows = problem.observations
    values = {"X": _matrix(rows.design(problem.intercept)), "y": _matrix(rows.y)}
    if rows.covariance:
        values["V"] = _matrix(rows.covariance.matrix)
    else:
        weights = rows.weights or ExactMatrix.ones(problem.rows)
        values["W"] = Diagonal(_matrix(weights).entries())
    values["D"] = selection(problem.columns, problem.slopes)
    covered = model.is_slope if ingredients.free_intercept else np.ones(problem.columns, dtype=bool)
    penalties = (ingredients.ridge, model.ridge), (ingredients.lasso, model.lasso)
    for letter, (extent, penalty) in zip(ingredients.penalties, penalties, strict=True):
        if extent:
            values[letter] = column(penalty[covered] if extent == "some" else penalty[-1:])
    if model.tikhonov:
        values["L"], prior = _matrix(model.tikhonov.design), problem.settings.prior
        centre = list(prior.matrix.rationals()[:, 0]) if prior else []
        values["b0"] = column([0] * (problem.columns - len(centre)) + centre)
    if model.equalities:
        values["C"] = _matrix(model.equalities.design)
        values["d"] = _matrix(model.equalities.y)
    box = model.box
    for picker, letter, has, bound in (
        ("F", "l", box.has_lower, box.lower),
        ("G", "u", box.has_upper, box.upper),
    ):
        if has.any():
            values[picker], values[letter] = (
                selection(len(has), np.flatnonzero(has)),
                column(bound[has]),
            )
    return values


def _candidates(letter: Expr, own: Mapping[str, Any], problem: Problem) -> list[Value]:
    """What in the problem a letter could stand for, going by its name and shape."""
    name, count = _OTHER_NAMES.get(letter.label, letter.label), problem.columns
    found = [own[name]] if name in own else []
    weights = own["W"].entries if "W" in own else None
    match name:
        case _ if letter.scalar and stem(name) in _PENALTIES:
            penalties = [own[key] for key in own if stem(key) == "lam" and own[key].nrows() == 1]
            return [*found, *penalties, column([0]), column([1])]
        case _ if letter.scalar:
            return []
        case "X" if problem.intercept:
            return [*found, own["X"] * own["D"].transpose()]
        case "x":
            return [own["X"] * selection(count, problem.slopes[:1]).transpose()]
        case "w" if weights:
            return [column(weights)]
        case "V" if weights and all(weights):
            return [Diagonal([1 / weight for weight in weights])]
        case "W" if "V" in own:
            return [own["V"].inv()]
        case "L":
            return [*found, eye(count), own["D"], eye(count) * 0]
        case "b0":
            return [*found, fmpq_mat(count, 1)]
    return found


def _lead(row: tuple[Any, ...]) -> Any:
    return next((entry for entry in row if entry), fmpq(0))


def _canonical(task: Programme) -> tuple[Any, ...]:
    """The same for two programmes if one's objective is a positive multiple of the other's."""
    scale = abs(_lead((*task.hessian.entries(), *task.right.entries()))) or fmpq(1)
    absolutes: dict[tuple[Any, ...], Any] = {}
    bounds, equations = set(), []
    for row in task.rows:
        line = (*row.slope, row.level)
        if row.high is None:
            equations.append(list(line))
        elif row.low is None and (_lead(row.slope) or row.level > 0):
            bounds.add(tuple(entry / abs(_lead(line)) for entry in line))
        elif row.high and (lead := _lead(row.slope)):
            key = tuple(entry / lead for entry in line)
            absolutes[key] = absolutes.get(key, 0) + row.high * abs(lead) / scale
    reduced = (
        [line for line in fmpq_mat(equations).rref()[0].tolist() if any(line)] if equations else []
    )
    return task.hessian / scale, task.right / scale, absolutes, bounds, reduced


def _about(form: ClosedForm) -> Minimisation:
    """A formula that minimises nothing is about the model that its letters suggest."""
    names = {letter.label for letter in symbols_in(form.term)}
    weighted, ridge = bool(names & {"W", "w", "V"}), "lam" in names
    return form.model or model_for(Ingredients(weighted=weighted, ridge="all" if ridge else ""))


def _bindings(
    letters: list[Expr], options: Mapping[Expr, list[Value]]
) -> Iterator[dict[Expr, Value]]:
    choices = islice(product(*(options[letter] for letter in letters)), _CHOICES)
    return (dict(zip(letters, choice, strict=True)) for choice in choices)


def values_from(
    form: ClosedForm, problem: Problem, letters: list[Expr], given: Mapping[Expr, Value]
) -> dict[Expr, Value]:
    """Refuses a problem whose objective or constraints are not the formula's.

    Values given by name extend the model: it must be the problem's with them, or without them.
    """
    model, own = _about(form), own_values(problem)
    canonical = model_for(Ingredients.of(problem))
    theirs = {letter: own[letter.label] for letter in canonical.data}
    needed = model.data
    # Only the letters of the objective are tested, so any other must be a standard one.
    standard = [letter for letter in letters if letter.label in _STANDARD]
    options = {letter: _candidates(letter, own, problem) for letter in (*needed, *standard)}
    refuse_missing([s.label for s in needed if not options[s] and s not in given])
    likely = {letter: values[0] for letter, values in options.items() if values}
    if model == canonical:
        return likely | theirs
    if any(unknown.cols != "1" for unknown in model.unknowns) or any(
        f.curved for f in model.forces
    ):
        raise InputError("A Problem has no such model. Give the formula's letters values by name.")
    wanted = _canonical(programme(canonical, World(theirs)))
    for letter in given.keys() & options.keys():
        blank = [] if isinstance(given[letter], Diagonal) else [given[letter] * 0]
        options[letter] = [*options[letter], given[letter], *blank]
    for binding in _bindings(needed, options):
        with suppress(InputError, UndefinedError):  # The sizes do not fit.
            if _canonical(programme(model, World(binding))) == wanted:
                return likely | binding
    hint = (
        " Its intercept is not penalised or bounded."
        if Ingredients.of(problem).free_intercept
        else ""
    )
    raise InputError(
        f"This formula is for another objective, or other constraints, than the problem's: "
        f"{problem.describe()}.{hint} Use lv.derive(problem) for the derivation of its own model."
    )


def refuse_missing(missing: list[str]) -> None:
    if missing:
        raise InputError(f"No value for {', '.join(missing)}. Pass it as {missing[0]}=... .")
