"""Solve the linear conditions for a minimum. SymPy proposes each result; the kernel checks it."""

from collections.abc import Sequence
from typing import NamedTuple

from lsqverify.symbolic.forms import block_matrix, expanded, is_multiple_of_identity, to_term
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import UNIT, normal, same
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Statement, number, places_of, that, zero
from lsqverify.symbolic.minimising.calculus import Linear, linear, solution
from lsqverify.symbolic.minimising.equations import arranged, collected
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving.derived import MINUS, cancel
from lsqverify.symbolic.proving.prover import STRICT


class Solved(NamedTuple):
    shown: list[Fact]
    """The results as the page gives them. One formula may hold a later variable."""
    values: list[Fact]
    """For each variable, that it equals a formula in the data's letters alone."""
    laws: list[Use]
    """For each equation, the cancellation by which those formulas satisfy it."""
    matrices: list[Expr]
    """What was inverted."""


class Eliminator:
    """What it must invert becomes a hypothesis. With `shown`, its steps go on the page."""

    def __init__(self, proof: Proof, shown: bool) -> None:
        self.proof, self.shown = proof, shown

    def solve(self, equations: Sequence[Fact], variables: Sequence[Expr], unknowns: int) -> Solved:
        """So many variables are unknowns, and the rest are multipliers."""
        if len(variables) == 1:
            return self._single(equations[0], variables[0])
        pivot = linear(equations[0].gap, variables[0]).matrix
        if len(variables) == 2 and (unknowns == 2 or self.proof.prover().invertible(pivot)):
            return self._pair(equations, variables)
        return self._together(equations, variables)

    def _step(self, fact: Fact, reason: str) -> Fact:
        return self.proof.step(fact, reason) if self.shown else fact

    def _regular(self, matrix: Expr) -> Fact:
        prover, statement = self.proof.prover(), that(matrix, "invertible")
        if not (fact := prover.invertible(matrix)):
            self.proof.scope.assume(statement)
            return rules.assume(statement)
        if matrix.args and statement not in self.proof.scope.hypotheses:
            sign = prover.sign(matrix)
            if sign and sign.relation in STRICT:
                reason = "The hypotheses make this positive definite, and so it has an inverse."
                self._step(rules.algebra(that(matrix, "definite"), base=sign), reason)
            else:
                self._step(fact, "This follows from the hypotheses, factor by factor.")
        return fact

    def _single(self, equation: Fact, variable: Expr, reason: str = "") -> Solved:
        equation, parts, taken_out = self._without_common_factor(equation, variable)
        poly = normal(parts.matrix)
        scalar = is_multiple_of_identity(poly)
        matrix = to_term(poly, SCALAR) if scalar else parts.matrix
        undo, (before, after) = Expr("inv", matrix), rules.inverse(self._regular(matrix))
        if parts.on_left:
            uses = [Use(equation, left=undo), Use(before, right=-variable)]
            law = Use(after, left=taken_out, right=parts.right)
        else:
            uses = [Use(equation, right=undo), Use(after, left=-variable)]
            law = Use(before, taken_out, left=parts.right)
        fact = rules.algebra(Statement("=", variable, solution(parts)), uses)
        self._step(fact, reason or ("Divide." if scalar else "Multiply by the inverse."))
        return Solved([fact], [fact], [law], [matrix])

    def _without_common_factor(self, equation: Fact, variable: Expr) -> tuple[Fact, Linear, Expr]:
        """(K² + λK)a = Ky is (K + λI)a = y, and 2X'Xb = c is X'Xb = c/2. Also gives K or 2."""
        parts = linear(equation.gap, variable)
        matrix, right = normal(parts.matrix), normal(parts.right)
        first, *others = {word[:1] for _, word in (*matrix, *right)} or {()}
        square = first and not others and parts.on_left and first[0].term.rows == first[0].term.cols
        if square and (regular := self.proof.prover().invertible(first[0].term)):
            shorter, rest = ({(b, w[1:]): v for (b, w), v in p.items()} for p in (matrix, right))
            parts = Linear(to_term(shorter, parts.matrix.shape), to_term(rest, parts.right.shape))
            statement = Statement("=", parts.times(variable), parts.right)
            equation = rules.algebra(statement, [Use(cancel(regular, equation, statement.gap))])
            self._step(equation, "Both sides start with the same invertible factor, which cancels.")
            return equation, parts, regular.gap
        if len(numbers := set(matrix.values())) == 1 and set(matrix) != {UNIT}:
            scale = number(1 / min(numbers))
            parts = Linear(
                expanded(scale * parts.matrix), expanded(scale * parts.right), parts.on_left
            )
            statement = Statement("=", parts.times(variable), parts.right)
            return rules.algebra(statement, [Use(equation, scale)]), parts, number(min(numbers))
        return equation, parts, number(1)

    def _pair(self, equations: Sequence[Fact], variables: Sequence[Expr]) -> Solved:
        (u, v), proof = variables, self.proof
        first = self._single(equations[0], u, "Solve the first equation for its own unknown.")
        (u_is,), coupling = first.values, linear(equations[1].gap, u).matrix
        tidy, factor = arranged(proof, equations[1].gap - coupling * u_is.gap, v, [v])
        uses = [Use(equations[1], factor), Use(u_is, -factor, coupling)]
        reduced = proof.follows(collected(tidy, [v]), uses)
        second = self._single(self._step(reduced, "Put that into the second equation."), v)
        (v_is,), partial = second.values, u_is.statement.right
        later = {v: v_is.statement.right}
        whole = partial.replace(later)
        short = len(normal(whole)) == 1
        uses = [Use(u_is), Use(v_is, left=linear(partial, v).matrix)]
        back = proof.follows(Statement("=", u, expanded(whole) if short else whole), uses)
        shown = [self._step(back, "Substitute back.") if short else self._shortened(u_is), v_is]
        (u_law,), (v_law,) = first.laws, second.laws
        laws = [
            u_law._replace(right=u_law.right.replace(later)),
            v_law._replace(outer=v_law.outer * Expr("inv", factor)),
        ]
        return Solved(shown, [back, v_is], laws, first.matrices + second.matrices)

    def _shortened(self, fact: Fact) -> Fact:
        """P⁻¹(Px − r) is x − P⁻¹r."""
        variable, value = fact.statement.left, fact.statement.right
        shorter = self.proof.prover().simplified(value)
        if same(shorter, value) or not any(len(word) == 1 for _, word in normal(shorter)):
            return fact
        result = self.proof.follows(Statement("=", variable, shorter), [Use(fact)])
        return self._step(result, "Multiply the first result out, and cancel.")

    def _together(self, equations: Sequence[Fact], variables: Sequence[Expr]) -> Solved:
        origin = {variable: zero(variable.shape) for variable in variables}
        matrix = block_matrix([[linear(e.gap, v).matrix for v in variables] for e in equations])
        right = Expr("stack", *(expanded(-each.gap.replace(origin)) for each in equations))
        whole = Expr("stack", *variables)
        places = places_of(whole)
        uses = [Use(each, left=place) for each, place in zip(equations, places, strict=True)]
        system = self.proof.follows(Statement("=", matrix * whole, right), uses)
        self._step(system, "Write the equations as one system.")
        undo, (before, after) = Expr("inv", matrix), rules.inverse(self._regular(matrix))
        uses = [Use(system, left=undo), Use(before, MINUS, right=whole)]
        fact = rules.algebra(Statement("=", whole, undo * right), uses)
        self._step(fact, "Multiply by the inverse.")
        values = [
            rules.algebra(Statement("=", each, place.T * (undo * right)), [Use(fact, left=place.T)])
            for each, place in zip(variables, places, strict=True)
        ]
        laws = [Use(after, left=place.T, right=right) for place in places]
        return Solved([fact], values, laws, [matrix])
