"""Propose proofs from a stock of facts. Untrusted: every result is built by kernel rules."""

from collections.abc import Iterable
from functools import reduce

from lsqverify.symbolic.forms import factors_of, inverted_in, product_of, to_term
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import ShapeError, Statement, Term, identity, number, that
from lsqverify.symbolic.search import prove_zero

_STRICT = (">", "definite")
_QUICK, _THOROUGH = 8_000, 150_000


def _same(left: Term, right: Term) -> bool:
    return left.shape == right.shape and normal(left) == normal(right)


class Prover:
    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = list(facts)
        self._signs: dict[Term, Fact | None] = {}

    def prove(self, statement: Statement, form: Term | None = None) -> Fact | None:
        """`form` is an expression for the gap of an inequality whose sign is plain to see."""
        gap, relation = statement.gap, statement.relation
        if relation == "=":
            return self._restate(statement, None)
        if relation == "invertible":
            base = self.invertible(gap)
            return base and rules.algebra(statement, base=base)
        if relation in (">=", ">") and not gap.scalar:
            base = self._known(gap, (">=", ">"))
        else:
            base = self.sign(form or gap) or self.sign(to_term(normal(gap), gap.shape))
        if base and (relation not in _STRICT or base.relation in _STRICT):
            return self._restate(statement, base)
        return None

    def invertible(self, term: Term) -> Fact | None:
        if known := self._known(term, ("invertible",)):
            return known
        mine = normal(term)
        for known in (f for f in self.facts if f.relation == "invertible" and mine):
            for flipped, gap in ((False, known.gap), (True, known.gap.T)):
                key, theirs = min(mine), normal(gap)
                ratio = number(theirs.get(key, 0) / mine[key])
                if key in theirs and _same(ratio * term, gap):
                    product = term * (ratio * Term("inv", gap))
                    use = Use(rules.inverse(known)[not flipped], transposed=flipped)
                    law = Statement("=", product, identity(term.rows))
                    return rules.invertible(rules.algebra(law, [use]))
        if term.op == "inv" and (inner := self.invertible(term.args[0])):
            law = Statement("=", term * term.args[0], identity(term.rows))
            return rules.invertible(rules.algebra(law, [Use(rules.inverse(inner)[0])]))
        sign = self.sign(term)
        return rules.invertible(sign) if sign and sign.relation in _STRICT else None

    def sign(self, term: Term) -> Fact | None:
        """Show that a scalar is nonnegative or a matrix semidefinite, strictly if possible."""
        if term not in self._signs:
            self._signs[term] = None
            relations = (">", ">=") if term.scalar else ("definite", "semidefinite")
            fact = self._known(term, relations)
            if not fact or fact.relation not in _STRICT:
                built = self._sign_of_parts(term)
                fact = built if not fact or (built and built.relation in _STRICT) else fact
            regular = self._known(term, ("invertible",))
            if fact and regular and fact.relation not in _STRICT:
                fact = rules.definite(fact, regular)
            self._signs[term] = fact
        return self._signs[term]

    def _known(self, term: Term, relations: tuple[str, ...]) -> Fact | None:
        found = (f for r in relations for f in self.facts if f.relation == r and _same(f.gap, term))
        return next(found, None)

    def _restate(self, statement: Statement, base: Fact | None) -> Fact | None:
        difference = statement.gap - base.gap if base else statement.gap
        if not normal(difference):
            return rules.algebra(statement, base=base)
        equations = [fact for fact in self.facts if fact.relation == "="]
        own = inverted_in(difference)
        every = inverted_in(*(fact.gap for fact in equations))
        every += [fact.gap for fact in self.facts if fact.relation == "invertible"]
        # Fewer premises make a quicker search, and a result with fewer hypotheses.
        for premises, inverted, budget in (
            ([], own, _QUICK),
            (equations[-1:], own, _QUICK),
            (equations, own + every, _THOROUGH),
        ):
            distinct = {(t.shape, frozenset(normal(t).items())): t for t in inverted}
            varying = [t for t in distinct.values() if any(map(any, normal(t)))]
            regular = [fact for fact in map(self.invertible, varying) if fact]
            if equal := prove_zero(difference, premises, regular, budget):
                return rules.algebra(statement, [Use(equal)], base)
        return None

    def _sign_of_parts(self, term: Term) -> Fact | None:
        args = term.args
        if not normal(term):
            return rules.algebra(that(term, "semidefinite"))
        match term.op:
            case "size" | "identity":
                return rules.positive(term)
            case "number":
                return None if term.label.startswith("-") else rules.positive(term)
            case "norm1" | "norminf":
                return rules.norm(term)
            case "named":
                return self.sign(args[0])
            case "add":
                parts = [fact for fact in map(self.sign, args) if fact]
                return reduce(rules.add, parts) if len(parts) == len(args) else None
            case "sq":
                return self._sign_of_product([args[0].T, args[0]])
            case "power" if term.label != "0":
                return self._sign_of_product([args[0]] * int(term.label))
            case "div":
                return self.sign(args[0] * Term("inv", args[1]))
            case "inv":
                return self._sign_of_inverse(args[0])
            case "diag":
                entries = self._known(args[0], (">", ">="))
                return entries and rules.diagonal(entries)
            case "sum":
                each = self.sign(args[0])
                return rules.total(each) if each and each.gap.indices else None
            case "mul":
                first, second = sorted(args, key=lambda arg: not arg.scalar)
                if first.scalar and (a := self.sign(first)) and (b := self.sign(second)):
                    return rules.multiply(a, b)
                return self._sign_of_product(factors_of(term))
        return None

    def _sign_of_inverse(self, term: Term) -> Fact | None:
        sign, undo = self.sign(term), Term("inv", term)
        if not sign or sign.relation not in _STRICT:
            return None
        regular = rules.algebra(that(term, "invertible"), base=rules.invertible(sign))
        # inv(A) = inv(A)'·A·inv(A)
        weak = Prover([regular])._restate(that(undo, "semidefinite"), rules.square(sign, undo))
        return weak and rules.definite(weak, rules.invertible(rules.inverse(regular)[0]))

    def _sign_of_product(self, factors: list[Term]) -> Fact | None:
        scalars = [factor for factor in factors if factor.scalar]
        matrices = [factor for factor in factors if not factor.scalar]
        parts = []
        while scalars:
            factor = scalars.pop()
            twin = next((other for other in scalars if _same(other, factor)), None)
            if twin and not self.sign(factor):
                scalars.remove(twin)
                parts.append(rules.square(rules.positive(identity("1")), factor))
            elif fact := self.sign(factor):
                parts.append(fact)
            else:
                return None
        if matrices:
            if not (fact := self._sign_of_chain(matrices)):
                return None
            parts.insert(0, fact)
        return reduce(lambda done, factor: rules.multiply(factor, done), parts)

    def _sign_of_chain(self, factors: list[Term]) -> Fact | None:
        first, last = factors[0], factors[-1]
        if len(factors) == 1:
            return self.sign(first)
        try:
            rest = product_of(factors[1:])
            middle = product_of(factors[1:-1] or [identity(last.rows)])
        except ShapeError:
            return None
        if _same(first.T, last) and middle.cols == last.rows and (inner := self.sign(middle)):
            return rules.square(inner, last)
        left, right = (self._known(vector, (">", ">=")) for vector in (first.T, rest))
        if left and right and first.T.shape == rest.shape and rest.cols == "1":
            return rules.multiply(left, right, transposed=True)
        ones = Term("ones", shape=(rest.rows, "1"))
        if right and rest.cols == "1" and _same(first.T, ones):
            # 1'w = 1'diag(w)1
            uses = [Use(rules.dot(ones, ones, rest)), Use(rules.dot(rest, ones), number(-1))]
            square = rules.square(rules.diagonal(right), ones)
            return rules.algebra(that(first * rest, "semidefinite"), uses, square)
        return None
