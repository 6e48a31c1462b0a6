"""Propose proofs from a stock of facts. Untrusted: every result is built by kernel rules."""

from collections.abc import Iterable
from functools import reduce

from lsqverify.symbolic.forms import (
    expanded,
    factors_of,
    inverted_in,
    parts_of,
    product_of,
    to_term,
)
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal, same
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import (
    Expr,
    ShapeError,
    Statement,
    identity,
    number,
    size,
    that,
)
from lsqverify.symbolic.proving import derived
from lsqverify.symbolic.proving.axioms import axioms_for, by_blocks, holder_bounds, with_matrices
from lsqverify.symbolic.proving.rewriting import Completion
from lsqverify.symbolic.proving.search import Certificate, prove_zero

STRICT = (">", "definite")
_QUICK, _THOROUGH = 8_000, 150_000
"""Budgets in monomials handled: about a hundredth of a second, and a few tenths."""


class Prover:
    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = list(facts)
        self._signs: dict[Expr, Fact | None] = {}

    def prove(self, statement: Statement, form: Expr | None = None) -> Fact | None:
        """`form` is an expression for the gap of an inequality whose sign is plain to see."""
        gap, relation = statement.gap, statement.relation
        if relation == "=":
            return self.restate(statement, None)
        self.facts += holder_bounds(gap if form is None else form)
        if relation == "invertible":
            base = self.invertible(gap)
            return base and rules.algebra(statement, base=base)
        if relation in (">=", ">") and not gap.scalar:
            base = self._known(gap, (">=", ">"))
        else:
            base = self.sign(form or gap) or self.sign(expanded(gap))
        if base and (relation not in STRICT or base.relation in STRICT):
            return self.restate(statement, base)
        return None

    def invertible(self, term: Expr) -> Fact | None:
        if regular := self._plainly_invertible(term):
            return regular
        sign = self.sign(term)
        regular = rules.invertible(sign) if sign and sign.relation in STRICT else None
        return regular and rules.algebra(that(term, "invertible"), base=regular)

    def _plainly_invertible(self, term: Expr) -> Fact | None:
        """From what is known of this term or of its factors, and not from its own sign."""
        if known := self._known(term, ("invertible",)):
            return rules.algebra(that(term, "invertible"), base=known)
        mine = normal(term)
        for known in (f for f in self.facts if f.relation == "invertible" and mine):
            before, after = rules.inverse(known)
            for gap, use in ((known.gap, Use(after)), (known.gap.T, Use(before, transposed=True))):
                key, theirs = min(mine), normal(gap)
                ratio = number(theirs.get(key, 0) / mine[key])
                if key in theirs and same(ratio * term, gap):
                    return derived.with_inverse(term, ratio * Expr("inv", gap), [use])
        for law in (f for f in self.facts if f.relation == "=" and term.op == "symbol"):
            if same(law.gap, term * term.T - identity(term.rows)) and term.rows == term.cols:
                return derived.with_inverse(term, term.T, [Use(law)])
        if term.op in ("named", "transpose") and (inner := self.invertible(term.args[0])):
            return Prover([inner])._plainly_invertible(term)
        if term.op == "inv" and (inner := self.invertible(term.args[0])):
            return derived.with_inverse(term, term.args[0], [Use(rules.inverse(inner)[0])])
        if term.op in ("mul", "power"):
            factors = factors_of(term) if term.op == "mul" else [term.args[0]] * int(term.label)
            return self._invertible_product(term, factors)
        return None

    def _invertible_product(self, term: Expr, factors: list[Expr]) -> Fact | None:
        parts, run = [], []
        for factor in factors:  # Neighbours are grouped until they are square.
            run.append(factor)
            if run[0].rows == factor.cols:
                if len(run) == len(factors) or not (part := self.invertible(product_of(run))):
                    return None
                parts.append(part)
                run = []
        if run or not parts:
            return None
        return rules.algebra(that(term, "invertible"), base=reduce(derived.product, parts))

    def sign(self, term: Expr) -> Fact | None:
        """Show that a scalar is nonnegative or a matrix semidefinite, strictly if possible."""
        if term.rows != term.cols:
            return None
        if term not in self._signs:
            self._signs[term] = None
            relations = (">", ">=") if term.scalar else ("definite", "semidefinite")
            fact = self._known(term, relations)
            if not fact or fact.relation not in STRICT:
                built = self._sign_of_parts(term)
                fact = built if not fact or (built and built.relation in STRICT) else fact
            if fact and fact.relation not in STRICT and (regular := self._plainly_invertible(term)):
                fact = rules.definite(fact, regular)
            self._signs[term] = fact
        return self._signs[term]

    def _known(self, term: Expr, relations: tuple[str, ...]) -> Fact | None:
        found = (f for r in relations for f in self.facts if f.relation == r and same(f.gap, term))
        return next(found, None)

    def restate(self, statement: Statement, base: Fact | None) -> Fact | None:
        difference = statement.gap - base.gap if base else statement.gap
        if not normal(difference):
            return rules.algebra(statement, base=base)
        found = self.certificate(difference)
        return found and rules.algebra(statement, [Use(found.fact)], base)

    def certificate(self, difference: Expr) -> Certificate | None:
        """Show that a term is zero."""
        equations = [fact for fact in self.facts if fact.relation == "=" and normal(fact.gap)]
        gaps = [fact.gap for fact in equations]
        laws, own = axioms_for(difference), inverted_in(difference)
        every = own + inverted_in(*gaps) + [f.gap for f in self.facts if f.relation == "invertible"]
        # Fewer premises make a quicker search, and a result with fewer hypotheses.
        stages = [([], own, _QUICK), (laws, own, _QUICK), (laws + equations[-1:], own, _QUICK)]
        stages.append((equations + axioms_for(difference, *gaps), every, _THOROUGH))
        cancelling = [law for fact in self._regular(own) for law in rules.inverse(fact)]
        if blockwise := list(by_blocks(cancelling, [difference])):
            stages.append((blockwise + stages[-1][0], every, _THOROUGH))
        for k, (premises, inverted, budget) in enumerate(stages):
            if stages[k] not in stages[:k]:
                found = prove_zero(difference, premises, self._regular(inverted), budget)
                if found:
                    return found
        return None

    def simplified(self, term: Expr) -> Expr:
        """Multiplied out, and shortened by the known equations where that leaves no more terms."""
        laws = [law for fact in self._regular(inverted_in(term)) for law in rules.inverse(fact)]
        laws += [rules.count(part.rows) for part in parts_of(term) if part.op == "ones"]
        completion = Completion([f for f in self.facts if f.relation == "="] + laws, _QUICK)
        for _ in range(2 * len(completion.queue)):  # Each equation and its transpose.
            completion.advance()
        poly = normal(term)
        for rule in completion.rules:
            shorter, _ = completion.reduce(poly, only=rule)
            poly = shorter if len(shorter) <= len(poly) else poly
        return to_term(poly, term.shape)

    def _regular(self, terms: list[Expr]) -> list[Fact]:
        distinct = {(term.shape, frozenset(normal(term).items())): term for term in terms}
        varying = [term for term in distinct.values() if any(map(any, normal(term)))]
        return [fact for fact in map(self.invertible, varying) if fact]

    def _sign_of_parts(self, term: Expr) -> Fact | None:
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
            case "named" if term.label == "cov" and len(args) == 2:
                centred = args[1] - Expr("E", args[1])
                spread = rules.mean(rules.square(rules.positive(identity("1")), centred.T))
                return self.restate(that(term, "semidefinite"), spread)
            case "E" | "tr":
                inner = self.sign(args[0])
                return inner and (rules.mean if term.op == "E" else rules.trace)(inner)
            case "named":
                return self.sign(args[0])
            case "add":
                parts = [fact for fact in map(self.sign, args) if fact]
                return reduce(rules.add, parts) if len(parts) == len(args) else None
            case "sq":
                gram = self._sign_of_product([args[0].T, args[0]])
                return gram and rules.trace(gram)
            case "power" if term.label != "0":
                return self._sign_of_product([args[0]] * int(term.label))
            case "div":
                return self.sign(args[0] * Expr("inv", args[1]))
            case "transpose":
                inner = self.sign(args[0])
                return inner if inner and same(inner.gap, term) else None
            case "inv":
                return self._sign_of_inverse(args[0])
            case "row":
                entries = self._known(args[0], (">", ">="))
                return entries and rules.entry(entries)
            case "diag":
                entries = self._known(args[0], (">", ">="))
                return entries and rules.diagonal(entries)
            case "sum":
                each = self.sign(args[0])
                if each and each.gap.indices:
                    return rules.total(each)
                base = self.sign(form) if (form := with_matrices(term)) != term else None
                return base and self.restate(that(term, base.relation), base)
            case "mul":
                first, second = sorted(args, key=lambda arg: not arg.scalar)
                if first.scalar and (a := self.sign(first)) and (b := self.sign(second)):
                    return rules.multiply(a, b)
                return self._sign_of_product(factors_of(term))
        return None

    def _sign_of_inverse(self, term: Expr) -> Fact | None:
        sign, undo = self.sign(term), Expr("inv", term)
        if not sign or sign.relation not in STRICT:
            return None
        regular = rules.algebra(that(term, "invertible"), base=rules.invertible(sign))
        # inv(A) = inv(A)'·A·inv(A)
        weak = Prover([regular]).restate(that(undo, "semidefinite"), rules.square(sign, undo))
        return weak and rules.definite(weak, rules.invertible(rules.inverse(regular)[0]))

    def _sign_of_product(self, factors: list[Expr]) -> Fact | None:
        scalars = [factor for factor in factors if factor.scalar]
        matrices = [factor for factor in factors if not factor.scalar]
        parts = []
        while scalars:
            factor = scalars.pop()
            twin = next((other for other in scalars if same(other, factor)), None)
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

    def _sign_of_chain(self, factors: list[Expr]) -> Fact | None:
        first, last = factors[0], factors[-1]
        if len(factors) == 1:
            return self.sign(first)
        try:
            rest = product_of(factors[1:])
            middle = product_of(factors[1:-1] or [identity(last.rows)])
        except ShapeError:
            return None
        if last.op == "ones" and factors == [last.T, last]:
            return self.restate(that(first * last, ">"), self.sign(size(last.rows)))
        if same(first.T, last) and middle.cols == last.rows and (inner := self.sign(middle)):
            has_middle = inner.relation in STRICT and len(factors) > 2
            if has_middle and (gram := self.invertible(last.T * last)):
                return derived.definite_form(inner, last, gram)
            return rules.square(inner, last)
        left, right = (self._known(vector, (">", ">=")) for vector in (first.T, rest))
        if left and right and first.T.shape == rest.shape and rest.cols == "1":
            return rules.multiply(left, right, transposed=True)
        if right and rest.cols == "1" and same(first.T, ones := Expr("ones", shape=rest.shape)):
            total = rules.total(rules.entry(right))  # 1'w = Σ wᵢ
            return rules.algebra(
                that(first * rest, total.relation), [Use(rules.dot(ones, rest), number(-1))], total
            )
        return None
