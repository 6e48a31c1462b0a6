"""The rules of inference: the only source of a `Fact`.

A fact is true for all sizes and all real values that satisfy its hypotheses. Nothing is known
about inv(M) until M is shown invertible; for a singular M, read it as the pseudoinverse.
"""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from fractions import Fraction
from typing import NamedTuple

from lsqverify.errors import LsqverifyError
from lsqverify.symbolic.kernel.algebra import normal, plus
from lsqverify.symbolic.kernel.terms import Statement, Term, identity, number, size, that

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
    def gap(self) -> Term:
        return self.statement.gap


class Use(NamedTuple):
    """The zero `outer · left · gap · right` of an equation, with a transpose or trace if asked."""

    fact: Fact
    outer: Term = number(1)
    left: Term = number(1)
    right: Term = number(1)
    transposed: bool = False
    traced: bool = False


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Rejected(f"The kernel rejected a step: {complaint}.")


def _issue(rule: str, statement: Statement, *premises: Fact) -> Fact:
    _require(all(type(fact) is Fact for fact in premises), "a premise is not a fact")
    hypotheses = frozenset(each for fact in premises for each in fact.hypotheses)
    return Fact(statement, hypotheses, frozenset({rule}).union(*(f.rules for f in premises)), _SEAL)


def _equation(rule: str, left: Term, right: Term, *premises: Fact) -> Fact:
    return _issue(rule, Statement("=", left, right), *premises)


def _same(left: Term, right: Term) -> bool:
    return left.shape == right.shape and normal(left) == normal(right)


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
        inner = use.left * (use.fact.gap.T if use.transposed else use.fact.gap) * use.right
        parts.append(use.outer * (Term("tr", inner) if use.traced else inner))
    _require(all(part.shape == statement.gap.shape for part in parts), "the shapes differ")
    _require(not plus(*map(normal, parts)), "the two sides differ")
    return _issue("algebra", statement, *(use.fact for use in uses), *([base] if base else []))


def positive(term: Term) -> Fact:
    """A positive number, a size and an identity matrix are positive."""
    plain = term.op in ("size", "identity") or (term.op == "number" and Fraction(term.label) > 0)
    _require(plain, "not a positive constant")
    return _issue("positive", that(term, "definite"))


def add(first: Fact, second: Fact) -> Fact:
    relations = {first.relation, second.relation}
    family = _ENTRYWISE if first.relation in _ENTRYWISE else _DEFINITE
    _require(relations <= set(family), "not two inequalities of one kind")
    total = that(first.gap + second.gap, family[family[1] in relations])
    return _issue("add", total, first, second)


def multiply(first: Fact, second: Fact, transposed: bool = False) -> Fact:
    """Products of nonnegative entries are nonnegative; a nonnegative scalar keeps definiteness."""
    family = _DEFINITE if first.gap.scalar and second.relation in _DEFINITE else _ENTRYWISE
    _require(first.relation in _ENTRYWISE and second.relation in family, "a factor has no sign")
    strict = first.relation in _STRICT and second.relation in _STRICT
    product = (first.gap.T if transposed else first.gap) * second.gap
    return _issue("multiply", that(product, family[strict]), first, second)


def square(middle: Fact, outer: Term) -> Fact:
    """If A is semidefinite then so is M'AM. With A = I this is the sum of squares M'M."""
    _require(_is_definite(middle) and middle.gap.cols == outer.rows, "not a form M'AM")
    return _issue("square", that(outer.T * middle.gap * outer, "semidefinite"), middle)


def vanish(middle: Fact, outer: Term, equation: Fact) -> Fact:
    """If A is definite and M'AM = 0 then M = 0."""
    form = square(middle, outer).gap
    _require(middle.relation in _STRICT and equation.relation == "=", "not definite, or not zero")
    _require(_same(form, equation.gap), "the equation is not M'AM = 0")
    return _issue("vanish", that(outer, "="), middle, equation)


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
    _require(_same(semidefinite.gap, regular.gap), "the premises are about different matrices")
    return _issue("definite", that(regular.gap, "definite"), semidefinite, regular)


def inverse(regular: Fact) -> tuple[Fact, Fact]:
    """inv(A)·A = I and A·inv(A) = I."""
    _require(regular.relation == "invertible", "not known to be invertible")
    a, undo, unit = regular.gap, Term("inv", regular.gap), identity(regular.gap.rows)
    return _equation("inverse", undo * a, unit, regular), _equation(
        "inverse", a * undo, unit, regular
    )


def penrose(a: Term) -> tuple[Fact, ...]:
    """The four equations that define the pseudoinverse."""
    g = Term("pinv", a)
    pairs = [(a * g * a, a), (g * a * g, g), ((a * g).T, a * g), ((g * a).T, g * a)]
    return tuple(_equation("penrose", left, right) for left, right in pairs)


def count(rows: str) -> Fact:
    ones = Term("ones", shape=(rows, "1"))
    return _equation("count", ones.T * ones, size(rows))


def dot(u: Term, v: Term, weights: Term | None = None) -> Fact:
    """Σ uᵢvᵢ = u'v and Σ wᵢuᵢvᵢ = u'diag(w)v: the definition of the matrix product."""
    vectors = [u, v] if weights is None else [u, v, weights]
    _require(all(t.shape == (u.rows, "1") and not t.indices for t in vectors), "not like vectors")
    body, row = Term("row", v) if u.op == "ones" else Term("row", u) * Term("row", v), u.T
    if weights is not None:
        body, row = Term("row", weights) * body, row * Term("diag", weights)
    return _equation("dot", Term("sum", body), row * v)


def total(fact: Fact) -> Fact:
    """A sum over the rows keeps a sign that holds in every row."""
    _require(fact.relation in _ENTRYWISE, "the terms have no sign")
    return _issue("total", that(Term("sum", fact.gap), fact.relation), fact)


def diagonal(fact: Fact) -> Fact:
    """diag(w) is semidefinite if w ≥ 0, and definite if w > 0."""
    _require(fact.relation in _ENTRYWISE, "the entries have no sign")
    relation = _DEFINITE[fact.relation in _STRICT]
    return _issue("diagonal", that(Term("diag", fact.gap), relation), fact)


def norm(term: Term) -> Fact:
    _require(term.op in ("norm1", "norminf"), "not a norm")
    return _issue("norm", that(term, ">="))


def holder(s: Term, v: Term) -> Fact:
    """s'v ≤ ‖s‖∞‖v‖₁. For scalars both norms are the absolute value."""
    _require(s.shape == v.shape, "not like vectors")
    bound = Term("norm1" if s.scalar else "norminf", s) * Term("norm1", v)
    return _issue("holder", Statement(">=", bound, s.T * v))


def peak(v: Term) -> tuple[Fact, Fact]:
    """peak(v) is ± the unit vector at a largest |vⱼ|, where Hölder's bound is attained."""
    e = Term("peak", v)
    unit = _equation("peak", Term("norm1", e), number(1))
    return unit, _equation("peak", e.T * v, Term("norminf", v))


def scale(factor: Fact, v: Term) -> Fact:
    """‖tv‖₁ = t‖v‖₁ for t ≥ 0."""
    _require(factor.gap.scalar and factor.relation in _ENTRYWISE, "not a nonnegative scalar")
    return _equation("scale", Term("norm1", factor.gap * v), factor.gap * Term("norm1", v), factor)


def moments(a: Term, y: Term) -> tuple[Fact, Fact]:
    """E(Ay) = A·E(y) and cov(Ay) = A·cov(y)·A' when A is not random."""
    _require(a.cols == y.rows and all(t.kind != "random" for t in a.walk()), "A must be fixed")
    mean = _equation("moments", Term("E", a * y), a * Term("E", y))
    return mean, _equation("moments", Term("cov", a * y), a * Term("cov", y) * a.T)


def cases(split: Statement, first: Fact, second: Fact) -> Fact:
    """What follows from s ≥ t and also from t ≥ s, for fixed scalars, needs neither."""
    fixed = not split.gap.indices and all(t.kind != "random" for t in split.gap.walk())
    _require(split.relation == ">=" and split.gap.scalar and fixed, "the cases are not exhaustive")
    _require(first.statement == second.statement, "the cases end differently")
    other = Statement(">=", split.right, split.left)
    remaining = (first.hypotheses - {split}) | (second.hypotheses - {other})
    joined = _issue("cases", first.statement, first, second)
    return Fact(joined.statement, remaining, joined.rules, _SEAL)
