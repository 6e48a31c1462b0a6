"""Derive the conditions for a minimum, and prove that a point which meets them is a global one."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

from lsqverify.errors import InputError
from lsqverify.symbolic.derivation import Goal
from lsqverify.symbolic.forms import inner_product, substituted, sum_of, to_term, transpose_of
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import Monomial, normal
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Statement, number, that
from lsqverify.symbolic.minimising.calculus import degree
from lsqverify.symbolic.minimising.convexity import Convexity
from lsqverify.symbolic.minimising.equations import arranged, collected
from lsqverify.symbolic.minimising.minimisation import Force, minimisation
from lsqverify.symbolic.notation.printing import GRADIENT, formula
from lsqverify.symbolic.proof import Proof, definition
from lsqverify.symbolic.proving.derived import MINUS

_LONGEST = 12
"""An expansion with more terms than this is left off the page."""
_DROPPED = "By the conditions, the part that is linear in the move drops out."
_LEFT = "By the conditions, the part that is linear in the move becomes the last terms here."
_METHODS = {
    "equality": "Add each equation to the objective, with a multiplier.",
    "inequality": "Subtract the room that each inequality leaves, with a multiplier.",
    "absolute": "Write each sum of absolute values as a product with a vector of signs.",
}


class MinimumProof:
    """Making one adds its steps to the proof, whose scope must have an objective."""

    def __init__(self, proof: Proof) -> None:
        self.proof, scope = proof, proof.scope
        self.model = model = minimisation(scope)
        for term in (model.objective, *(each.gap for each in model.constraints)):
            proof.assume_defined(term)
        self.convexity = Convexity(proof, model)
        self.cost = scope.define(scope.fresh("J", "F"), model.objective, *model.unknowns)
        self.best = self.cost.replace(model.to_candidates)
        self.differences = [unknown - best for unknown, best in model.to_candidates.items()]
        self.equations: list[Fact] = []
        """The linear conditions on the candidates: one for each unknown, then the equalities."""
        self.factors: list[Expr] = []
        """What each gradient was multiplied by, to make its equation."""
        self._differentiate(self._lagrangian())
        self.excess, self.least = self._compare()
        """J(b) − J(b̂) as a sum of terms that are not negative, and J(b) ≥ J(b̂)."""

    def _lagrangian(self) -> Expr:
        """States the goal. With no constraint or ‖·‖₁, the Lagrangian is the objective itself."""
        model, scope, named = self.model, self.proof.scope, self.cost
        if model.forces:
            named = scope.define(scope.fresh("L", "F", "G"), model.lagrangian, *model.unknowns)
        kinds = {force.kind for force in model.forces}
        self.proof.goal = Goal(
            unknowns=tuple(map(formula, model.unknowns)),
            objective=definition(self.cost),
            constraints=tuple(map(formula, model.constraints)),
            lagrangian=definition(named) if model.forces else None,
            method=" ".join(words for kind, words in _METHODS.items() if kind in kinds),
        )
        return named

    def _curvature(self, moves: list[Expr]) -> list[Expr]:
        """The terms of second degree."""
        if self.convexity.flat:
            return []
        form = self.convexity.form(moves)
        return list(form.args) if form.op == "add" else [form]

    def _multiply_out(self, function: Expr) -> None:
        def by_degree(item: tuple[Monomial, Fraction]) -> Any:
            monomial, value = item
            term = to_term({monomial: value}, SCALAR)
            return degree(term, self.model.unknowns), value < 0, len(monomial[0]), monomial

        if len(poly := normal(function)) <= _LONGEST:
            with suppress(InputError):  # One term of a sum over the rows may have no degree.
                written = to_term(poly, SCALAR, by_degree)
                if formula(written) != formula(self.model.lagrangian):
                    self.proof.step(Statement("=", function, written), "Multiply out.")

    def _differentiate(self, function: Expr) -> None:
        model, proof, several = self.model, self.proof, len(self.model.unknowns) > 1
        proof.part("The gradient")
        self._multiply_out(function)
        moves, points, parts = [], [], [function]
        for k, (unknown, gradient) in enumerate(zip(model.unknowns, model.gradients, strict=True)):
            names = "dhe" if unknown.cols == "1" else "DHE"
            moves.append(proof.scope.introduce(unknown, *([f"d{k + 1}"] if several else names)))
            points.append(unknown + moves[-1])
            parts.append(inner_product(moves[-1], gradient))
        parts += self._curvature(moves)
        proof.step(
            Statement("=", model.at(function, points), sum_of(parts)),
            "SymPy differentiates. To check its result, move the unknown and multiply out.",
        )
        for unknown, gradient in zip(model.unknowns, model.gradients, strict=True):
            name = GRADIENT + function.label + (f"_{unknown.label}" if several else "")
            named = Expr("named", gradient, *model.unknowns, label=name)
            reason = "The gradient is what multiplies the move in the part that is linear in it."
            proof.step(Statement("=", named, gradient), reason)
            self._set_to_zero(named, unknown)

    def _set_to_zero(self, gradient: Expr, unknown: Expr) -> None:
        model, proof, flat = self.model, self.proof, that(gradient, "=")
        variables = [*model.unknowns, *(f.multiplier for f in model.forces if not f.curved)]
        tidy, factor = arranged(proof, gradient, unknown, variables)
        equation = collected(tidy, variables)
        reason = "Set it to zero." if model.forces else "Set it to zero: the normal equations."
        fact = proof.follows(equation, [Use(rules.assume(flat), factor)])
        proof.step(fact, reason, [flat], case=model.to_candidates)
        self.equations.append(rules.assume(substituted(equation, model.to_candidates)))
        self.factors.append(factor)

    def _compare(self) -> tuple[Fact, Fact]:
        model, proof, here = self.model, self.proof, self.model.to_candidates
        kind = "the Lagrange conditions" if model.forces else "the normal equations"
        if model.piecewise:
            kind = "the Karush-Kuhn-Tucker (KKT) conditions"
        proof.part(f"Any solution of {kind} is a global minimum")
        uses = []
        for equation, factor, move in zip(
            self.equations, self.factors, self.differences, strict=True
        ):
            proof.condition(equation.statement)
            undo, row = Expr("inv", factor), transpose_of(move)
            uses.append(Use(equation, undo, row, traced=move.cols != "1"))
        parts = self._curvature(self.differences)
        for force in model.forces:
            zeros, slacks = (
                self._absolute(force) if force.kind == "absolute" else self._bound(force)
            )
            uses, parts = uses + zeros, parts + slacks
        form = Expr("add", *parts) if len(parts) > 1 else parts[0]
        known = [self._holder(force) for force in model.forces if force.kind == "absolute"]
        bounds = [each for each in model.constraints if each.relation == ">="]
        for pull, bound in zip(self.convexity.signs, bounds, strict=True):
            known.append(rules.multiply(rules.assume(pull), rules.assume(bound), transposed=True))
        known += [self.convexity.hessian] if self.convexity.hessian else []
        excess = proof.step(
            proof.follows(Statement("=", self.cost - self.best, form), uses),
            f"Expand about that point. {_LEFT if model.piecewise else _DROPPED}",
            [each for each in model.constraints if each.relation == "="],
            case=here,
        )
        allowed = [*model.constraints, *self.convexity.signs]
        sign = proof.fact(that(form, ">="), allowed, known)
        least = rules.algebra(Statement(">=", self.cost, self.best), [Use(excess)], sign)
        reason = "No term on the right is negative, so no other point does better."
        return excess, proof.step(least, reason, model.constraints, case=here)

    def _absolute(self, force: Force) -> tuple[list[Use], list[Expr]]:
        """States the conditions on s. Gives the zeros that they supply, and the term ≥ 0 left."""
        s, v, there = force.multiplier, force.term, force.term.replace(self.model.to_candidates)
        largest = Expr("norm1" if s.scalar else "norminf", s)
        self.proof.condition(Statement(">=", number(1), largest, backwards=True))
        tight = self.proof.condition(Statement("=", inner_product(s, there), Expr("norm1", there)))
        slack = Expr("norm1", v) - inner_product(s, v)
        weighted = slack if force.weight == number(1) else force.weight * slack
        return [Use(tight, force.weight)], [weighted]

    def _bound(self, force: Force) -> tuple[list[Use], list[Expr]]:
        """Likewise for a constraint."""
        proof, here, row = self.proof, self.model.to_candidates, transpose_of(force.multiplier)
        relation = "=" if force.kind == "equality" else ">="
        constraint = next(
            c for c in self.model.constraints if (c.gap, c.relation) == (force.term, relation)
        )
        allowed = proof.condition(substituted(constraint, here))
        if force.kind == "equality":
            self.equations.append(allowed)
            return [Use(allowed, left=row), Use(rules.assume(constraint), left=-row)], []
        proof.condition(that(force.multiplier, ">="))
        idle = proof.condition(that(row * force.term.replace(here), "="))
        return [Use(idle, MINUS)], [row * force.term]

    def _holder(self, force: Force) -> Fact:
        holder, size = rules.holder(force.multiplier, force.term), Expr("norm1", force.term)
        at_most_one = Statement(">=", number(1), holder.statement.left.args[0])
        spare = rules.multiply(rules.assume(at_most_one), rules.norm(size))
        claim = Statement(">=", size, inner_product(force.multiplier, force.term), backwards=True)
        reason = "No entry of the vector of signs exceeds 1 in size (Hölder's inequality)."
        return self.proof.step(rules.algebra(claim, base=rules.add(holder, spare)), reason)
