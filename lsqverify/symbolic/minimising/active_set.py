"""Find the point that meets a minimisation's conditions, for given data, in exact arithmetic.

Untrusted: the conditions are tested on whatever it finds.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from lsqverify.errors import UndefinedError
from lsqverify.symbolic.forms import block_matrix, expanded
from lsqverify.symbolic.kernel.terms import Expr, zero
from lsqverify.symbolic.kernel.values import Matrix, World, column, pseudoinverse
from lsqverify.symbolic.minimising.calculus import linear
from lsqverify.symbolic.minimising.minimisation import Minimisation
from lsqverify.symbolic.proving.draws import eye
from lsqverify.symbolic.proving.sampling import changed

_SHIFTS = (0, fmpq(1, 2**64), fmpq(1, 2**512), fmpq(1, 2**4096))
"""A shift makes a singular system regular. The last is below the square of any float's range."""
_PATIENCE = 3
"""Rounds without progress before changing one row at a time, which cannot cycle."""


class ForceEntry(NamedTuple):
    """One entry of a constraint or of ‖·‖₁, as slope·x − level, and the range of its pull.

    The pull is `high` where the entry is positive, and `low` where it is negative. None: no limit.
    """

    slope: tuple[Any, ...]
    level: Any
    low: Any
    high: Any


class Programme(NamedTuple):
    """A minimisation on numbers: hessian·x + Σ pull·slope = right."""

    hessian: Matrix
    right: Matrix
    rows: list[ForceEntry]


@lru_cache(maxsize=256)
def _affine(terms: tuple[Expr, ...], unknowns: tuple[Expr, ...]) -> tuple[Expr, Expr]:
    """A matrix M and a vector c for which the terms, stacked, are M·x − c."""
    origin = {unknown: zero(unknown.shape) for unknown in unknowns}
    matrix = block_matrix(
        [[linear(term, unknown).matrix for unknown in unknowns] for term in terms]
    )
    return matrix, block_matrix([[expanded(-term.replace(origin))] for term in terms])


def equations_of(model: Minimisation) -> tuple[Expr, Expr]:
    """The Hessian and the right side, leaving out the forces that are linear."""
    idle = {f.multiplier: zero(f.multiplier.shape) for f in model.forces if not f.curved}
    return _affine(tuple(gradient.replace(idle) for gradient in model.gradients), model.unknowns)


def programme(model: Minimisation, world: World) -> Programme:
    rows = []
    for force in (force for force in model.forces if not force.curved):
        slopes, levels = map(world.value, _affine((force.term,), model.unknowns))
        weight = world.value(force.weight)[0, 0]
        limits = {"equality": (None, None), "inequality": (None, 0), "absolute": (-weight, weight)}
        pairs = zip(slopes.tolist(), levels.entries(), strict=True)
        rows += [ForceEntry(tuple(slope), level, *limits[force.kind]) for slope, level in pairs]
    hessian, right = map(world.value, equations_of(model))
    return Programme(hessian, right, rows)


def system(task: Programme, pulls: Sequence[Any]) -> tuple[Matrix, Matrix]:
    """The linear system for x and the pulls that are None, whose rows are held at zero."""
    held = [row for row, pull in zip(task.rows, pulls, strict=True) if pull is None]
    right = task.right
    for row, pull in zip(task.rows, pulls, strict=True):
        right = right - pull * column(row.slope) if pull else right
    top = [line + [row.slope[j] for row in held] for j, line in enumerate(task.hessian.tolist())]
    bottom = [[*row.slope, *[0] * len(held)] for row in held]
    return fmpq_mat(top + bottom), column([*right.entries(), *(row.level for row in held)])


def _corrected(task: Programme, pulls: Sequence[Any], found: Matrix) -> list[Any]:
    """What each pull should become, in view of a solution of their system."""
    count = task.hessian.nrows()
    x, free, better = found.entries()[:count], iter(found.entries()[count:]), []
    for row, pull in zip(task.rows, pulls, strict=True):
        if pull is None:
            value = next(free)
            too_low, too_high = (
                (row.low is not None and value < row.low),
                (row.high is not None and value > row.high),
            )
            better.append(row.low if too_low else row.high if too_high else None)
        else:
            entry = sum(a * b for a, b in zip(row.slope, x, strict=True)) - row.level
            fits = not entry or pull == (row.high if entry > 0 else row.low)
            better.append(pull if fits else None)
    return better


def _pivot(task: Programme, pulls: list[Any], shift: Any) -> list[Any]:
    """Block principal pivoting (Júdice and Pires), with Murty's rule to fall back on."""
    count, fewest, patience = task.hessian.nrows(), len(pulls) + 1, _PATIENCE
    for _ in range(20 * len(pulls) + 1):
        matrix, right = system(task, pulls)
        signs = eye(matrix.nrows())
        for k in range(count, matrix.nrows()):
            signs[k, k] = -1
        better = _corrected(task, pulls, (matrix + shift * signs).solve(right))
        wrong = [k for k, pair in enumerate(zip(pulls, better, strict=True)) if pair[0] != pair[1]]
        if not wrong:
            break
        patience = _PATIENCE if len(wrong) < fewest else patience - 1
        fewest = min(fewest, len(wrong))
        for k in wrong if patience > 0 else wrong[:1]:
            pulls[k] = better[k]
    return pulls


def solve(task: Programme) -> tuple[list[Any], list[Any]]:
    """The pulls, with None for each row that is held at zero; and the solution of their system."""
    pulls = [0 if row.high == 0 else None for row in task.rows]
    for shift in _SHIFTS:
        try:
            pulls = _pivot(task, pulls, shift)
        except ZeroDivisionError:
            continue
        matrix, right = system(task, pulls)
        # As the shift goes to zero, the shifted solution tends to the shortest exact one.
        found = matrix.solve(right) if not shift else pseudoinverse(matrix) * right
        if matrix * found == right and _corrected(task, pulls, found) == pulls:
            return pulls, found.entries()
    raise UndefinedError(
        "No point meets the conditions for these values: the constraints contradict each other, or "
        "the objective falls without limit."
    )


def with_minimiser(model: Minimisation, world: World) -> World:
    """Adds the candidates and the multipliers. That of a curved constraint must have a value."""
    pulls, found = solve(programme(model, world))
    entries, values = iter(found), {}
    for candidate in model.candidates:
        values[candidate] = column([next(entries) for _ in range(world.size(candidate.rows))])
    strengths = iter([next(entries) if pull is None else pull for pull in pulls])
    world = changed(world, values)
    for force in (force for force in model.forces if not force.curved):
        there = world.value(force.term.replace(model.to_candidates)).entries()
        pull, weight = column([next(strengths) for _ in there]), world.value(force.weight)[0, 0]
        if not weight:
            values[force.multiplier] = column(entry / abs(entry) if entry else 0 for entry in there)
        else:
            values[force.multiplier] = -pull if force.kind == "inequality" else pull / weight
    return changed(world, values)
