"""A formula on a user's data: exactly, and in each usual floating-point way."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from lsqverify.arguments import whole_number
from lsqverify.display import spelled_out
from lsqverify.errors import InputError
from lsqverify.exact.numbers import decimal_string, fraction
from lsqverify.limits import DERIVED_COLUMNS, DERIVED_ENTRIES, DIGITS, require_at_most
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.references.reference import reference
from lsqverify.symbolic.derivation import ClosedForm, OnData, Way
from lsqverify.symbolic.evaluating.binding import world_of
from lsqverify.symbolic.evaluating.floats import (
    Array,
    Solver,
    full,
    in_floats,
    nearest,
    rounded,
    rounded_letters,
)
from lsqverify.symbolic.evaluating.problems import own_values
from lsqverify.symbolic.forms import inverses_last, inverted_in
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.minimising.active_set import equations_of, programme, solve
from lsqverify.symbolic.minimising.minimisation import Minimisation
from lsqverify.verdicts.verdict import check

_FLOAT_DIGITS = 53 * math.log10(2)
_SOLVERS: dict[str, Solver] = {
    "the explicit inverse": lambda a, b: np.linalg.inv(a) @ b,
    "an LU solve": np.linalg.solve,
}
_IF_DEFINITE: dict[str, Solver] = {
    "a Cholesky solve": lambda a, b: linalg.cho_solve(linalg.cho_factor(a), b),
}


class FloatWay(NamedTuple):
    name: str
    compute: Callable[[], Array]
    condition: float
    """Of the matrix that it factors."""


def ways_on(form: ClosedForm, problem: Problem, digits: int) -> OnData:
    problem, digits = as_problem(problem), whole_number(digits, "digits", 1, DIGITS)
    if not form.minimiser:
        raise InputError("This result is not a formula for the coefficients, so it takes no data.")
    if Ingredients.of(problem).several_outputs:
        raise InputError("The table is for one output. Choose one target.")
    remedy = "Try the formula on part of the data, or use lv.reference or `lsqverify solve`."
    require_at_most(problem.columns, DERIVED_COLUMNS, "The number of columns", remedy)
    require_at_most(problem.rows * problem.columns, DERIVED_ENTRIES, "Rows times columns", remedy)
    world, certified = world_of(form, problem, {}), reference(problem, digits)
    exact = world.value(inverses_last(form.term)).entries()
    piecewise = form.model if form.model and form.model.piecewise else None
    name = "The conditions, solved exactly" if piecewise else "The closed form, exactly"
    if not certified.contains(list(map(fraction, exact))):
        if certified.unique:
            raise Rejected("The formula's exact value is not the certified minimiser.")
        name += " (another minimiser)"
    ways = [
        Way(name, tuple(decimal_string(entry, digits) for entry in exact)),
        Way("The certified reference", tuple(certified.decimals())),
    ]
    kappa, fewest = np.float64(certified.conditioning.scaled), np.full(problem.columns, np.inf)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        own = (
            _on_active_set(piecewise, world)
            if piecewise
            else _as_written(form, world, problem, kappa)
        )
        try:
            attempts = [*own, *(_from_the_rows(problem, kappa) if problem.is_quadratic else ())]
        except (OverflowError, np.linalg.LinAlgError):
            raise InputError("These data do not fit float64, so there is no table.") from None
        for attempt in attempts:
            way, each = _judged(attempt, problem)
            ways.append(way)
            fewest = np.minimum(fewest, each)
    description = f"The problem has {problem.rows:,} rows: {spelled_out(problem.describe())}."
    return OnData(description, problem.names, int(fewest.argmin()), tuple(ways))


def _judged(attempt: FloatWay, problem: Problem) -> tuple[Way, Array]:
    """Its row of the table, and the correct digits of each coefficient if it gave any."""
    condition = float(min(attempt.condition, np.finfo(float).max))
    expected = max(0.0, _FLOAT_DIGITS - math.log10(condition))
    try:
        values = np.ravel(attempt.compute())
    except (np.linalg.LinAlgError, ValueError, OverflowError):
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        return Way(attempt.name, (), 0.0, condition, expected), np.inf
    verdict, shown = check(problem, values), tuple(f"{value:.17g}" for value in values)
    return Way(attempt.name, shown, verdict.correct_digits, condition, expected), verdict.digits


def _condition(matrix: Array) -> float:
    """Beyond about 1e16 this is only a sign that the matrix is singular in float64."""
    scales = np.sqrt(np.abs(matrix).max(axis=0, initial=0))
    scales[scales == 0] = 1
    return float(np.linalg.cond(matrix / scales / scales[:, None])) if matrix.size else 1.0


def _as_written(
    form: ClosedForm, world: World, problem: Problem, kappa: float
) -> Iterator[FloatWay]:
    inverted, letters = inverted_in(form.term), rounded_letters(world)
    matrices = [each for each in inverted if not each.scalar]
    if not matrices:  # Sums of squares, or a pseudoinverse.
        condition = kappa**2 if inverted else kappa
        yield FloatWay("The formula as written", partial(in_floats, form.term, letters), condition)
        return
    normal = problem.is_quadratic and world.size(matrices[-1].rows) == problem.columns
    condition = kappa**2 if normal else _condition(full(in_floats(matrices[-1], letters)))
    for name, solver in (_SOLVERS | _IF_DEFINITE if problem.is_quadratic else _SOLVERS).items():
        compute = partial(in_floats, form.term, letters, solver)
        yield FloatWay(f"The formula, with {name}", compute, condition)


def _on_active_set(model: Minimisation, world: World) -> Iterator[FloatWay]:
    """The exact solution tells which coefficients are zero and which constraints bind."""
    task = programme(model, world)
    pulls, _ = solve(task)
    hessian, right = (full(in_floats(term, rounded_letters(world))) for term in equations_of(model))
    slopes = np.array([list(map(nearest, row.slope)) for row in task.rows])
    levels = np.array([nearest(row.level) for row in task.rows])
    held = np.array([pull is None for pull in pulls])
    right = right[:, 0] - slopes.T @ [nearest(pull) if pull else 0 for pull in pulls]
    # A row that holds one coefficient fixes it, and both leave the system.
    fixing = held & (np.count_nonzero(slopes, axis=1) == 1)
    free, start = ~slopes[fixing].any(axis=0), np.zeros(len(hessian))
    start[np.abs(slopes[fixing]).argmax(axis=1)] = levels[fixing] / slopes[fixing].sum(axis=1)
    binding = held & ~fixing & slopes.any(axis=1)
    border, corner = slopes[np.ix_(binding, free)], np.zeros((binding.sum(), binding.sum()))
    matrix = np.block([[hessian[np.ix_(free, free)], border.T], [border, corner]])
    target = np.append((right - hessian @ start)[free], (levels - slopes @ start)[binding])

    def solved(solver: Solver) -> Array:
        coefficients = start.copy()
        if free.any():
            coefficients[free] = solver(matrix, target)[: free.sum()]
        return coefficients

    for name, solver in (_SOLVERS if binding.any() else _SOLVERS | _IF_DEFINITE).items():
        yield FloatWay(f"The conditions, with {name}", partial(solved, solver), _condition(matrix))


def _from_the_rows(problem: Problem, kappa: float) -> Iterator[FloatWay]:
    """Without forming X'X: the penalties become added rows."""
    own = {name: rounded(value) for name, value in own_values(problem).items()}
    rows = np.hstack([own["X"], own["y"]])
    if "V" in own:
        rows = linalg.solve_triangular(np.linalg.cholesky(own["V"]), rows, lower=True)
    else:
        rows *= np.sqrt(own["W"].diagonal())[:, None]
    ridge = np.sqrt([nearest(penalty) for penalty in problem.model.ridge])
    added = [np.column_stack([np.diag(ridge), np.zeros(len(ridge))])[ridge > 0]]
    if "L" in own:
        added.append(np.hstack([own["L"], own["L"] @ own["b0"]]))
    whole = np.vstack([rows, *added])
    a, b = whole[:, :-1], whole[:, -1]

    def by_qr() -> Array:
        q, r = np.linalg.qr(a)
        return linalg.solve_triangular(r, q.T @ b)

    yield FloatWay("QR of the rows", by_qr, kappa)
    yield FloatWay("SVD of the rows (lstsq)", lambda: np.linalg.lstsq(a, b)[0], kappa)
