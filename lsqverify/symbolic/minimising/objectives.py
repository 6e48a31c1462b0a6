"""From an objective to a finished derivation: the closed form, its uniqueness, and an example."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from lsqverify.errors import InputError, UndefinedError
from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.examples import Values
from lsqverify.symbolic.forms import (
    parts_of,
    stacked,
    substituted,
    symbols_in,
    transpose_of,
)
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.rules import Fact, Rejected, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, number, places_of, that, zero
from lsqverify.symbolic.kernel.values import World, column
from lsqverify.symbolic.minimising.active_set import with_minimiser
from lsqverify.symbolic.minimising.conditions import MinimumProof
from lsqverify.symbolic.minimising.elimination import Eliminator, Solved
from lsqverify.symbolic.minimising.minimisation import Minimisation
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving.derived import MINUS
from lsqverify.symbolic.proving.sampling import (
    changed,
    dullness,
    example_worlds,
    narrowness,
    solve_for,
)

_ALLOWED = " among the points that meet the constraints"
_NECESSARY = (
    "The conditions are necessary as well{}. Which constraints bind, and which entries are zero, "
    "depends on the data, and has to be found by a search."
)


def minimise(proof: Proof, example: Values | None = None) -> Derivation:
    minimum = MinimumProof(proof)
    model = minimum.model
    if model.piecewise:
        return finish_by_conditions(minimum, example_for(minimum, example))
    proof.part("The closed form")
    variables = [*model.candidates, *model.multipliers]
    solved = Eliminator(proof, shown=True).solve(minimum.equations, variables, len(model.unknowns))
    formulas = {fact.statement.left: fact.statement.right for fact in solved.values}
    _put_back(minimum, solved, formulas)
    conclusion = "Under the hypotheses this formula gives a global minimum"
    with suppress(Rejected):  # Then the conclusion does not say that it is the only one.
        _prove_unique(minimum, solved)
        conclusion = "Under the hypotheses the objective has exactly one global minimiser"
    world = example_for(minimum, example, formulas)
    closed = stacked([formulas[candidate] for candidate in model.candidates])
    narrow = "" if example else narrowness(proof.scope.hypotheses, [closed])
    return proof.finish(
        f"{conclusion}{_ALLOWED if model.constraints else ''}.{narrow}",
        solved.shown if model.constraints else [*solved.shown, minimum.least],
        world,
        [*(matrix for matrix in solved.matrices if matrix.args), *variables, minimum.best],
        ClosedForm(closed, model, minimiser=True),
    )


def finish_by_conditions(
    minimum: MinimumProof, world: World, solved: Fact | None = None, further: int = 0
) -> Derivation:
    """`solved` gives the candidate under so many `further` conditions, which are the last."""
    model, proof = minimum.model, minimum.proof
    count = len(proof.conditions) - further
    conclusion = f"A point that meets the conditions C1 to C{count} is a global minimum"
    conclusion += f"{_ALLOWED}." if model.constraints else "."
    if solved:
        conclusion += " If it meets the further conditions too, the last formula gives it."
    curved = any(force.curved for force in model.forces)
    proviso = ", if the constraints can be met with room to spare" if curved else ""
    derivation = proof.finish(
        conclusion,
        [solved] if solved else [],
        world,
        [*model.candidates, *model.multipliers, minimum.best],
        ClosedForm(stacked(model.candidates), model, minimiser=True),
        [_NECESSARY.format(proviso)],
    )
    enough = (each.statement for each in derivation.conditions[:count])
    return replace(derivation, results=(*enough, *derivation.results))


def _put_back(minimum: MinimumProof, solved: Solved, formulas: Mapping[Expr, Expr]) -> None:
    """The formulas do meet the conditions, so a minimum exists."""
    proof, pairs = minimum.proof, zip(minimum.equations, solved.laws, strict=True)
    checks = [proof.follows(substituted(each.statement, formulas), [law]) for each, law in pairs]
    first = checks[0].statement
    if len(checks) == 1 and formula(first.left) != formula(first.right):
        proof.step(checks[0], "Put the formula back: it does solve the equations.")
    else:
        proof.rely_on(checks)


def _prove_unique(minimum: MinimumProof, solved: Solved) -> None:
    """A point that ties with the candidate meets the same equations, so it is the same point."""
    model, proof, hessian = minimum.model, minimum.proof, minimum.convexity.hessian
    if not hessian:
        raise Rejected("The Hessian is not known to be semidefinite as a matrix.")
    tie = Statement("=", minimum.cost, minimum.best)
    move = minimum.convexity.one_move(minimum.differences)
    flat = that(Expr("tr", transpose_of(move) * hessian.gap * move), "=")
    no_excess = proof.follows(flat, [Use(rules.assume(tie)), Use(minimum.excess, MINUS)])
    level = rules.vanish(hessian, move, no_excess)
    places = places_of(move) if len(model.unknowns) > 1 else [number(1)]
    back = dict(zip(model.candidates, model.unknowns, strict=True))
    equations = []
    for equation, factor, place in zip(minimum.equations, minimum.factors, places, strict=False):
        change = Use(level, number(2) * factor, place.T, transposed=move.op == "transpose")
        moved = that(equation.gap.replace(back), "=")
        equations.append(proof.follows(moved, [Use(equation), change]))
    equations += map(rules.assume, model.constraints)
    variables = [*model.unknowns, *model.multipliers]
    again = Eliminator(proof, shown=False).solve(equations, variables, len(model.unknowns))
    uses = []
    for place, new, old in zip(places, again.values, solved.values, strict=False):
        uses += [Use(new, left=place), Use(old, MINUS, place)]
    proof.step(
        proof.follows(Statement("=", stacked(model.unknowns), stacked(model.candidates)), uses),
        "For a point that does as well, the squares in the expansion are zero. It then solves the "
        "same equations, so it is the same point.",
        [*model.constraints, tie],
        case=model.to_candidates,
    )


def _with_free_bounds(model: Minimisation, world: World) -> World:
    """A bound such as ‖b‖² ≤ t is met by giving its multiplier a value, and then choosing t."""
    bounds: dict[Expr, Expr] = {}
    for force in (force for force in model.forces if force.curved):
        letters = [s for s in symbols_in(force.term) if s.scalar and s in model.data]
        world = changed(world, {force.multiplier: column([1 if letters else 0])})
        bounds |= dict.fromkeys(letters[:1], force.term.replace(model.to_candidates))
    world = with_minimiser(model, world)
    for letter, room in bounds.items():
        world = solve_for(world, letter, {room: None})
    return world


def _solved_worlds(
    minimum: MinimumProof, values: Values | None, formulas: Mapping[Expr, Expr]
) -> Iterator[World]:
    model, proof = minimum.model, minimum.proof
    sized = [zero(each.shape) for each in (*model.unknowns, *model.multipliers)]
    sized += [part for part in parts_of(model.lagrangian) if part.op in ("size", "ones")]
    terms, hypotheses = [*model.data, *sized, *formulas.values()], proof.scope.hypotheses
    for world in [proof.world(values)] if values else example_worlds(hypotheses, terms):
        with suppress(UndefinedError):
            if formulas:
                world = changed(world, {each: world.value(f) for each, f in formulas.items()})
            else:
                world = _with_free_bounds(model, world)
            if all(map(world.holds, [*hypotheses, *proof.conditions])):
                yield world


def example_for(
    minimum: MinimumProof, values: Values | None, formulas: Mapping[Expr, Expr] | None = None
) -> World:
    """Data, given or found, with the candidates and the multipliers that go with them."""
    model = minimum.model

    def cost(world: World) -> tuple[int, ...]:
        # Equations that fix the unknown by themselves leave nothing to minimise.
        equations = sum(world.size(f.term.rows) for f in model.forces if f.kind == "equality")
        fixed = equations >= sum(world.size(unknown.rows) for unknown in model.unknowns)
        return fixed, *dullness(world, [minimum.best])

    if best := min(_solved_worlds(minimum, values, formulas or {}), key=cost, default=None):
        return best
    raise InputError(
        "No example was found that satisfies the hypotheses and has a minimum, so none is "
        "reported. The hypotheses or the constraints may contradict each other, or the minimum "
        "may never be unique."
    )
