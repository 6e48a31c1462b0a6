"""The rules of inference: the only source of a `Fact`.

A fact is true for all sizes and all real values that satisfy its hypotheses. Nothing is known
about inv(M) until M is shown invertible; for a singular M, read it as the pseudoinverse.
"""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from fractions import Fraction
from typing import NamedTuple

from lsqverify.errors import LsqverifyError
from lsqverify.symbolic.kernel.algebra import normal, plus, same
from lsqverify.symbolic.kernel.terms import (
    Expr,
    Statement,
    identity,
    number,
    penrose_conditions,
    places_of,
    size,
    that,
)

_SEAL = object()
_ENTRYWISE = (">=", ">")
_DEFINITE = ("semidefinite", "definite")
_STRICT = (">", "definite")
_WEAKER = {">": (">=",), "definite": ("semidefinite",), "=": (">=", "semidefinite")}


class Rejected(LsqverifyError):
    """The kernel did not accept a step. That does not show the statement to be false."""


@dataclass(frozen=True)
class Fact:
    statement: Statement
    hypotheses: frozenset[Statement]
    rules: frozenset[str]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        _require(seal is _SEAL, "only a rule can issue a fact")

    @property
    def relation(self) -> str:
        return self.statement.relation

    @property
    def gap(self) -> Expr:
        return self.statement.gap


class Use(NamedTuple):
    """The zero `outer · left · gap · right` of an equation, with a transpose or trace if asked."""

    fact: Fact
    outer: Expr = number(1)
    left: Expr = number(1)
    right: Expr = number(1)
    transposed: bool = False
    traced: bool = False

    @property
    def term(self) -> Expr:
        inner = self.left * (self.fact.gap.T if self.transposed else self.fact.gap) * self.right
        return self.outer * (Expr("tr", inner) if self.traced else inner)


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Rejected(f"The kernel rejected a step: {complaint}.")


def _issue(rule: str, statement: Statement, *premises: Fact) -> Fact:
    _require(all(type(fact) is Fact for fact in premises), "a premise is not a fact")
    hypotheses = frozenset(each for fact in premises for each in fact.hypotheses)
    return Fact(statement, hypotheses, frozenset({rule}).union(*(f.rules for f in premises)), _SEAL)


def _equation(rule: str, left: Expr, right: Expr, *premises: Fact) -> Fact:
    return _issue(rule, Statement("=", left, right), *premises)


def _signed(term: Expr, family: tuple[str, str], strict: bool) -> Statement:
    return that(term, family[1] if strict else family[0])


def _is_definite(fact: Fact) -> bool:
    return fact.relation in (_ENTRYWISE if fact.gap.scalar else _DEFINITE)


def assume(statement: Statement) -> Fact:
    return Fact(statement, frozenset({statement}), frozenset(), _SEAL)


def algebra(statement: Statement, uses: Sequence[Use] = (), base: Fact | None = None) -> Fact:
    """Accept a statement whose gap is that of `base` (or zero) plus the zeros in `uses`."""
    known = base.statement if base else Statement("=", statement.left, statement.left)
    allowed = (known.relation, *_WEAKER.get(known.relation, ()))
    _require(statement.relation in allowed, f"{known.relation} does not give {statement.relation}")
    parts = [known.gap, -statement.gap]
    for use in uses:
        _require(use.fact.relation == "=", "only an equation can be substituted")
        parts.append(use.term)
    _require(all(part.shape == statement.gap.shape for part in parts), "the shapes differ")
    _require(not plus(*map(normal, parts)), "the two sides differ")
    return _issue("algebra", statement, *(use.fact for use in uses), *([base] if base else []))


def positive(term: Expr) -> Fact:
    """A positive number, a size and an identity matrix are positive."""
    plain = term.op in ("size", "identity") or (term.op == "number" and Fraction(term.label) > 0)
    _require(plain, "not a positive constant")
    return _issue("positive", that(term, "definite"))


def add(first: Fact, second: Fact) -> Fact:
    relations = {first.relation, second.relation}
    family = _ENTRYWISE if first.relation in _ENTRYWISE else _DEFINITE
    _require(relations <= set(family), "not two inequalities of one kind")
    total = _signed(first.gap + second.gap, family, family[1] in relations)
    return _issue("add", total, first, second)


def multiply(first: Fact, second: Fact, transposed: bool = False) -> Fact:
    """Products of nonnegative entries are nonnegative; a nonnegative scalar keeps definiteness."""
    family = _DEFINITE if first.gap.scalar and second.relation in _DEFINITE else _ENTRYWISE
    _require(first.relation in _ENTRYWISE and second.relation in family, "a factor has no sign")
    strict = first.relation in _STRICT and second.relation in _STRICT
    product = (first.gap.T if transposed else first.gap) * second.gap
    return _issue("multiply", _signed(product, family, strict), first, second)


def square(middle: Fact, outer: Expr) -> Fact:
    """If A is semidefinite then so is M'AM. With A = I this is the sum of squares M'M."""
    _require(_is_definite(middle) and middle.gap.cols == outer.rows, "not a form M'AM")
    return _issue("square", that(outer.T * middle.gap * outer, "semidefinite"), middle)


def vanish(middle: Fact, outer: Expr, equation: Fact) -> Fact:
    """If A is semidefinite and tr(M'AM) = 0 then AM = 0."""
    form = Expr("tr", square(middle, outer).gap)
    _require(equation.relation == "=" and same(form, equation.gap), "not tr(M'AM) = 0")
    return _issue("vanish", that(middle.gap * outer, "="), middle, equation)


def invertible(fact: Fact) -> Fact:
    """A definite matrix is invertible, and so is A in an equation AB = I of square matrices."""
    if _is_definite(fact) and fact.relation in _STRICT:
        return _issue("invertible", that(fact.gap, "invertible"), fact)
    left, right = fact.statement.left, fact.statement.right
    _require(fact.relation == "=" and left.op == "mul" and right.op == "identity", "not AB = I")
    return _issue("invertible", that(left.args[0], "invertible"), fact)


def definite(semidefinite: Fact, regular: Fact) -> Fact:
    """A semidefinite matrix that is invertible is definite."""
    _require(_is_definite(semidefinite) and regular.relation == "invertible", "wrong premises")
    _require(same(semidefinite.gap, regular.gap), "the premises are about different matrices")
    return _issue("definite", that(regular.gap, "definite"), semidefinite, regular)


def inverse(regular: Fact) -> tuple[Fact, Fact]:
    """inv(A)·A = I and A·inv(A) = I."""
    _require(regular.relation == "invertible", "not known to be invertible")
    a, undo, unit = regular.gap, Expr("inv", regular.gap), identity(regular.gap.rows)
    before = _equation("inverse", undo * a, unit, regular)
    return before, _equation("inverse", a * undo, unit, regular)


def penrose(a: Expr) -> tuple[Fact, ...]:
    return tuple(_issue("penrose", each) for each in penrose_conditions(a, Expr("pinv", a)))


def count(rows: str) -> Fact:
    ones = Expr("ones", shape=(rows, "1"))
    return _equation("count", ones.T * ones, size(rows))


def unit(rows: str) -> Fact:
    """Row i of an identity matrix has length 1."""
    row = Expr("row", identity(rows))
    return _equation("unit", row * row.T, number(1))


def partition(stack: Expr) -> Fact:
    """The blocks of a stack fill it: Σ PₖPₖ' = I for the matrices Pₖ that place them."""
    _require(stack.op == "stack", "not a stack")
    places = places_of(stack)
    return _equation("partition", Expr("add", *(p * p.T for p in places)), identity(stack.rows))


def diagonal_sum(a: Expr) -> Fact:
    """Σ Aᵢᵢ = tr(A): the definition of the trace."""
    _require(a.rows == a.cols and not a.indices, "not one square matrix")
    entry = Expr("row", a) * Expr("row", identity(a.rows)).T
    return _equation("diagonal_sum", Expr("sum", entry), Expr("tr", a))


def trace(fact: Fact) -> Fact:
    """A semidefinite matrix has a nonnegative trace, and a definite one a positive trace."""
    _require(_is_definite(fact), "not semidefinite")
    signed = _signed(Expr("tr", fact.gap), _ENTRYWISE, fact.relation in _STRICT)
    return _issue("trace", signed, fact)


def dot(u: Expr, v: Expr, weights: Expr | None = None) -> Fact:
    """Σ uᵢvᵢ = u'v and Σ wᵢuᵢvᵢ = u'diag(w)v: the definition of the matrix product."""
    vectors = [u, v] if weights is None else [u, v, weights]
    _require(all(t.shape == (u.rows, "1") and not t.indices for t in vectors), "not like vectors")
    body, row = Expr("row", v) if u.op == "ones" else Expr("row", u) * Expr("row", v), u.T
    if weights is not None:
        body, row = Expr("row", weights) * body, row * Expr("diag", weights)
    return _equation("dot", Expr("sum", body), row * v)


def entry(fact: Fact) -> Fact:
    """A sign that every entry has, row i has."""
    _require(fact.relation in _ENTRYWISE and not fact.gap.indices, "the entries have no sign")
    return _issue("entry", that(Expr("row", fact.gap), fact.relation), fact)


def total(fact: Fact) -> Fact:
    """A sum over the rows keeps a sign that holds in every row."""
    _require(fact.relation in _ENTRYWISE, "the terms have no sign")
    return _issue("total", that(Expr("sum", fact.gap), fact.relation), fact)


def diagonal(fact: Fact) -> Fact:
    """diag(w) is semidefinite if w ≥ 0, and definite if w > 0."""
    _require(fact.relation in _ENTRYWISE, "the entries have no sign")
    signed = _signed(Expr("diag", fact.gap), _DEFINITE, fact.relation in _STRICT)
    return _issue("diagonal", signed, fact)


def norm(term: Expr) -> Fact:
    _require(term.op in ("norm1", "norminf"), "not a norm")
    return _issue("norm", that(term, ">="))


def holder(s: Expr, v: Expr) -> Fact:
    """s'v ≤ ‖s‖∞‖v‖₁. For scalars both norms are the absolute value."""
    _require(s.shape == v.shape, "not like vectors")
    bound = Expr("norm1" if s.scalar else "norminf", s) * Expr("norm1", v)
    return _issue("holder", Statement(">=", bound, s.T * v))


def peak(v: Expr) -> tuple[Fact, Fact]:
    """peak(v) is ± the unit vector at a largest |vⱼ|, where Hölder's bound is attained."""
    e = Expr("peak", v)
    unit = _equation("peak", Expr("norm1", e), number(1))
    return unit, _equation("peak", e.T * v, Expr("norminf", v))


def scale(factor: Fact, v: Expr) -> Fact:
    """‖tv‖₁ = t‖v‖₁ for t ≥ 0."""
    _require(factor.gap.scalar and factor.relation in _ENTRYWISE, "not a nonnegative scalar")
    return _equation("scale", Expr("norm1", factor.gap * v), factor.gap * Expr("norm1", v), factor)


def expectation(left: Expr, z: Expr, right: Expr, traced: bool = False) -> Fact:
    """E(AZB) = A·E(Z)·B when A and B are not random, and likewise under a trace."""
    _require(not left.random and not right.random, "the factors must be fixed")
    inside, outside = left * z * right, left * Expr("E", z) * right
    if traced:
        inside, outside = Expr("tr", inside), Expr("tr", outside)
    return _equation("expectation", Expr("E", inside), outside)


def mean(fact: Fact) -> Fact:
    """An equation or a sign that holds in every outcome holds for the expectation."""
    _require(fact.relation != "invertible", "a mean of invertible matrices can be singular")
    return _issue("mean", that(Expr("E", fact.gap), fact.relation), fact)


def cases(split: Statement, first: Fact, second: Fact) -> Fact:
    """What follows from s ≥ t and also from t ≥ s, for fixed scalars, needs neither."""
    fixed = not split.gap.indices and not split.gap.random
    _require(split.relation == ">=" and split.gap.scalar and fixed, "the cases are not exhaustive")
    _require(first.statement == second.statement, "the cases end differently")
    other = Statement(">=", split.right, split.left)
    remaining = (first.hypotheses - {split}) | (second.hypotheses - {other})
    joined = _issue("cases", first.statement, first, second)
    return Fact(joined.statement, remaining, joined.rules, _SEAL)
