"""A formula on a user's data: exactly, and in each usual floating-point way."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import linalg, sparse

from lsqverify.arguments import whole_number
from lsqverify.display import spelled_out
from lsqverify.errors import InputError
from lsqverify.exact.numbers import decimal_string, fraction
from lsqverify.limits import DIGITS
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.references.reference import reference
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import OnData, Way
from lsqverify.symbolic.evaluating.binding import world_of
from lsqverify.symbolic.evaluating.problems import Value, own_values
from lsqverify.symbolic.forms import inverted_in
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.kernel.terms import Expr
from lsqverify.symbolic.kernel.values import Diagonal, World
from lsqverify.symbolic.minimising.active_set import equations_of, programme, solve
from lsqverify.verdicts.verdict import check

Array = Any
Solver = Callable[[Array, Array], Array]
Attempt = tuple[str, Callable[[], Array], float]
"""A way's name, its computation, and the condition number of the matrix that it factors."""

_FLOAT_DIGITS = 53 * math.log10(2)
_SOLVERS: dict[str, Solver] = {
    "the explicit inverse": lambda a, b: np.linalg.inv(a) @ b,
    "an LU solve": np.linalg.solve,
    "a Cholesky solve": lambda a, b: linalg.cho_solve(linalg.cho_factor(a), b),
}


def _rounded(value: Value) -> Array:
    def nearest(entry: Any) -> float:
        return float(fraction(entry))

    if isinstance(value, Diagonal):
        return sparse.diags_array([nearest(entry) for entry in value.entries])
    return np.array([[nearest(entry) for entry in row] for row in value.tolist()])


def _dense(value: Array) -> Array:
    return value.toarray() if sparse.issparse(value) else value


def in_floats(term: Expr, world: World, solver: Solver) -> Array:
    """Inside a sum over the rows, a scalar is a column that holds its value for every row."""
    args = term.args

    def value(part: Expr) -> Array:
        return in_floats(part, world, solver)

    def applied(left: Expr, right: Array) -> Array:
        """Products go from the right, so that an inverse meets a vector and can be a solve."""
        if left.scalar:
            return value(left) * right
        if left.op == "mul" and not any(arg.scalar for arg in left.args):
            return applied(left.args[0], applied(left.args[1], right))
        if left.op == "inv" and not sparse.issparse(matrix := value(left.args[0])):
            return solver(matrix, _dense(right))
        return value(left) @ right

    match term.op:
        case "symbol":
            rounded = _rounded(world.values[term])
            return rounded.item() if term.scalar else rounded
        case "identity" if not term.scalar:
            return sparse.eye_array(world.size(term.rows))
        case _ if not args:
            rounded = _rounded(world.value(term))
            return rounded.item() if term.scalar else rounded
        case "mul":
            product = (
                value(args[0]) * value(args[1])
                if args[1].scalar
                else applied(args[0], value(args[1]))
            )
            return (
                _dense(product).item()
                if term.scalar and np.ndim(product) and not term.indices
                else product
            )
        case "stack":
            return np.vstack([np.atleast_2d(_dense(value(arg))) for arg in args])
        case "add":
            return reduce(lambda a, b: a + b, map(value, args))
        case "div":
            return value(args[0]) / value(args[1])
    return _function(term, value(args[0]), solver)


def _function(term: Expr, a: Array, solver: Solver) -> Array:
    scalar = term.args[0].scalar
    match term.op:
        case "named" | "row":
            return a
        case "neg":
            return -a
        case "transpose":
            return a if scalar else a.T
        case "power":
            return (
                a ** int(term.label)
                if scalar
                else np.linalg.matrix_power(_dense(a), int(term.label))
            )
        case "inv" if scalar or sparse.issparse(a):
            return 1 / np.float64(a) if scalar else sparse.diags_array(1 / a.diagonal())
        case "inv":
            return solver(a, np.eye(len(a)))
        case "pinv":
            return np.linalg.pinv(_dense(a))
        case "diag":
            return sparse.diags_array(np.ravel(a))
        case "sum":
            return np.sum(a)
    raise InputError(f"The formula's {term.op} has no usual floating-point form.")


def _condition(matrix: Array) -> float:
    """Beyond about 1e16 this is only a sign that the matrix is singular in float64."""
    matrix = np.atleast_2d(_dense(matrix))
    scales = np.sqrt(np.abs(matrix).max(axis=0))
    return float(np.linalg.cond(matrix / scales / scales[:, None]))


def _as_written(
    form: ClosedForm, world: World, problem: Problem, kappa: float
) -> Iterator[Attempt]:
    inverted = inverted_in(form.term)
    matrices = [each for each in inverted if not each.scalar]
    if not matrices:
        yield (
            "The formula as written",
            partial(in_floats, form.term, world, np.linalg.solve),
            kappa**2 if inverted else kappa,
        )
        return
    normal = problem.is_quadratic and world.size(matrices[-1].rows) == problem.columns
    condition = kappa**2 if normal else _condition(in_floats(matrices[-1], world, np.linalg.solve))
    for name, solver in _SOLVERS.items():
        if problem.is_quadratic or "Cholesky" not in name:  # A KKT matrix is indefinite.
            yield (
                f"The formula, with {name}",
                partial(in_floats, form.term, world, solver),
                condition,
            )


def _on_active_set(form: ClosedForm, world: World) -> Iterator[Attempt]:
    """The exact solution tells which coefficients are zero and which constraints bind."""
    assert form.model
    task = programme(form.model, world)
    pulls, _ = solve(task)
    hessian, right = (
        np.atleast_2d(_dense(in_floats(t, world, np.linalg.solve)))
        for t in equations_of(form.model)
    )
    count = len(hessian)
    slopes = np.array([[float(fraction(x)) for x in row.slope] for row in task.rows])
    levels = np.array([float(fraction(row.level)) for row in task.rows])
    held = np.array([pull is None for pull in pulls])
    right = right[:, 0] - slopes.T @ [float(fraction(pull)) if pull else 0 for pull in pulls]
    # A row that holds one coefficient fixes it, and leaves the system.
    fixing = held & (np.count_nonzero(slopes, axis=1) == 1)
    fixed, start = slopes[fixing].any(axis=0), np.zeros(count)
    start[np.abs(slopes[fixing]).argmax(axis=1)] = levels[fixing] / slopes[fixing].sum(axis=1)
    rest = held & ~fixing & slopes.any(axis=1)
    border = slopes[rest][:, ~fixed]
    matrix = np.block(
        [[hessian[np.ix_(~fixed, ~fixed)], border.T], [border, np.zeros((len(border),) * 2)]]
    )
    target = np.concatenate(
        [(right - hessian @ start)[~fixed], levels[rest] - slopes[rest] @ start]
    )

    def solved(solver: Solver) -> Array:
        coefficients = start.copy()
        coefficients[~fixed] = (
            solver(matrix, target)[: np.count_nonzero(~fixed)] if len(matrix) else []
        )
        return coefficients

    for name, solver in _SOLVERS.items():
        if not len(border) or "Cholesky" not in name:
            yield (
                f"The conditions, with {name}",
                partial(solved, solver),
                _condition(matrix) if len(matrix) else 1,
            )


def _from_the_rows(problem: Problem, kappa: float) -> Iterator[Attempt]:
    """Without forming X'X: the penalties become added rows."""
    own = {name: _rounded(value) for name, value in own_values(problem).items()}
    rows = np.hstack([own["X"], own["y"]])
    if "V" in own:
        rows = linalg.solve_triangular(np.linalg.cholesky(own["V"]), rows, lower=True)
    else:
        rows *= np.sqrt(own["W"].diagonal())[:, None]
    ridge = np.sqrt([float(fraction(penalty)) for penalty in problem.model.ridge])
    added = [np.column_stack([np.diag(ridge), np.zeros(len(ridge))])[ridge > 0]]
    if "L" in own:
        added.append(np.hstack([own["L"], own["L"] @ own["b0"]]))
    whole = np.vstack([rows, *added])
    a, b = whole[:, :-1], whole[:, -1]

    def by_qr() -> Array:
        q, r = np.linalg.qr(a)
        return linalg.solve_triangular(r, q.T @ b)

    yield "QR of the rows", by_qr, kappa
    yield "SVD of the rows (lstsq)", lambda: np.linalg.lstsq(a, b)[0], kappa


def ways_on(form: ClosedForm, problem: Problem, digits: int) -> OnData:
    problem, digits = as_problem(problem), whole_number(digits, "digits", 1, DIGITS)
    if not form.minimiser:
        raise InputError("This result is not a formula for the coefficients, so it takes no data.")
    if Ingredients.of(problem).several_outputs:
        raise InputError("The table is for one output. Choose one target.")
    world, certified = world_of(form, problem, {}), reference(problem, digits)
    exact, name = world.value(form.term).entries(), "The closed form, exactly"
    if form.model and form.model.piecewise:
        name = "The conditions, solved exactly"
    if not certified.contains([fraction(entry) for entry in exact]):
        if certified.unique:
            raise Rejected("The formula's exact value is not the certified minimiser.")
        name += " (another minimiser)"
    ways = [
        Way(name, tuple(decimal_string(entry, digits) for entry in exact), None, None, None),
        Way("The certified reference", tuple(certified.decimals()), None, None, None),
    ]
    kappa, fewest = float(certified.conditioning.scaled), np.full(problem.columns, np.inf)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            piecewise = form.model and form.model.piecewise
            attempts = list(
                _on_active_set(form, world)
                if piecewise
                else _as_written(form, world, problem, kappa)
            )
            attempts += _from_the_rows(problem, kappa) if problem.is_quadratic else []
        except (OverflowError, np.linalg.LinAlgError):
            raise InputError(
                "These data do not fit float64, so there is no table to show."
            ) from None
        for name, compute, condition in attempts:
            try:
                values = np.ravel(compute())
            except (np.linalg.LinAlgError, ValueError):
                values = np.array([np.nan])
            shown, correct = tuple[str, ...](), 0.0
            if np.isfinite(values).all():
                verdict = check(problem, values)
                shown, correct = tuple(f"{value:.17g}" for value in values), verdict.correct_digits
                fewest = np.minimum(fewest, verdict.digits)
            condition = min(condition, np.finfo(float).max)
            ways.append(
                Way(
                    name, shown, correct, condition, max(0.0, _FLOAT_DIGITS - math.log10(condition))
                )
            )
    description = f"The problem has {problem.rows:,} rows: {spelled_out(problem.describe())}."
    return OnData(description, problem.names, int(fewest.argmin()), tuple(ways))
