"""What is to be minimised, over what and subject to what; and its Lagrangian."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from lsqverify.errors import InputError
from lsqverify.symbolic.forms import (
    as_vector,
    factors_of,
    inner_product,
    involves,
    parts_of,
    sum_of,
    symbols_in,
    to_term,
)
from lsqverify.symbolic.kernel.algebra import Monomial, normal, same
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Statement, number, that
from lsqverify.symbolic.minimising.calculus import degree, gradient
from lsqverify.symbolic.minimising.unknowns import unknowns_of
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.notation.tokens import LETTER


class Force(NamedTuple):
    """A constraint or an absolute value, and the multiplier through which it pulls on the fit."""

    kind: Literal["equality", "inequality", "absolute"]
    term: Expr
    """What is zero, what is not negative, or what stands inside ‖·‖₁."""
    multiplier: Expr
    weight: Expr = number(1)
    """Of an absolute value in the Lagrangian."""
    curved: bool = False
    """Whether it is a constraint such as ‖b‖² ≤ t, whose multiplier acts as a penalty."""


@dataclass(frozen=True)
class Minimisation:
    objective: Expr
    unknowns: tuple[Expr, ...]
    constraints: tuple[Statement, ...]
    candidates: tuple[Expr, ...]
    """A letter such as b̂ for each unknown."""
    forces: tuple[Force, ...]
    lagrangian: Expr
    """The objective with its forces, a quadratic: each ‖v‖₁ has become sᵀv."""
    gradients: tuple[Expr, ...]
    """Of the Lagrangian, by each unknown."""

    @property
    def piecewise(self) -> bool:
        """Whether the minimiser depends on which constraints bind and which entries are zero."""
        return any(force.kind != "equality" for force in self.forces)

    @property
    def multipliers(self) -> list[Expr]:
        return [force.multiplier for force in self.forces]

    @property
    def data(self) -> list[Expr]:
        """The letters that need values."""
        own = {*self.unknowns, *self.multipliers}
        return [letter for letter in symbols_in(self.lagrangian) if letter not in own]

    @property
    def to_candidates(self) -> dict[Expr, Expr]:
        return dict(zip(self.unknowns, self.candidates, strict=True))

    def at(self, term: Expr, points: Sequence[Expr]) -> Expr:
        return term.replace(dict(zip(self.unknowns, points, strict=True)))


def model_of(objective: str, declare: str, *unknowns: str) -> Minimisation:
    return minimisation(Scope(declare, objective=objective, unknowns=unknowns))


def minimisation(scope: Scope) -> Minimisation:
    """Of the scope's objective. Its hypotheses on an unknown become constraints."""
    objective = scope.objective
    assert objective
    stated = [each for each in scope.hypotheses if each not in scope.usual]
    unknowns = unknowns_of(objective, stated, scope.unknowns)
    constraints = [_for_all_rows(each) for each in stated if involves(each.gap, unknowns)]
    _settle_hypotheses(scope, objective, unknowns)
    candidates = tuple(_hatted(scope, unknown) for unknown in unknowns)
    forces, whole = _constraining(scope, constraints, unknowns), objective
    for force in forces:
        pull = inner_product(force.multiplier, force.term)
        whole = whole + pull if force.kind == "equality" else whole - pull
    absolutes = _absolutes(scope, whole, unknowns)
    signed = {Expr("norm1", f.term): inner_product(f.multiplier, f.term) for f in absolutes}
    lagrangian, forces = whole.replace(signed), absolutes + forces
    _require_quadratic(lagrangian, unknowns, forces)
    order = partial(_unknowns_first, unknowns, [force.multiplier for force in forces])
    slopes = (gradient(lagrangian, unknown, unknowns) for unknown in unknowns)
    gradients = tuple(to_term(normal(slope), slope.shape, order) for slope in slopes)
    return Minimisation(
        objective, unknowns, tuple(constraints), candidates, tuple(forces), lagrangian, gradients
    )


def _settle_hypotheses(scope: Scope, objective: Expr, unknowns: Sequence[Expr]) -> None:
    """Leave in the scope only what is assumed of the data."""
    kept = [each for each in scope.hypotheses if not involves(each.gap, unknowns)]
    scope.hypotheses[:] = dict.fromkeys(map(_for_all_rows, kept))
    spoken_of = [*unknowns, *symbols_in(*(each.gap for each in scope.hypotheses))]
    for summand in objective.args if objective.op == "add" else [objective]:
        factors = [each.args[0] if each.op == "div" else each for each in factors_of(summand)]
        if any(factor.args and involves(factor, unknowns) for factor in factors):
            # An undeclared letter that weighs a whole term, as in β/2·‖r‖², is taken as positive.
            for letter in factors:
                if letter in scope.inferred and letter.scalar and letter not in spoken_of:
                    scope.usual.append(that(letter, ">"))
                    scope.assume(scope.usual[-1])


def _for_all_rows(statement: Statement) -> Statement:
    """bᵢ ≥ 0 for every i is b ≥ 0."""
    if not statement.gap.indices or not statement.gap.scalar or statement.relation == "invertible":
        return statement
    rows = min(statement.gap.indices)
    left, right = as_vector(statement.left, rows), as_vector(statement.right, rows)
    return replace(statement, left=left, right=right) if left and right else statement


def _hatted(scope: Scope, unknown: Expr) -> Expr:
    match = LETTER.fullmatch(unknown.label)
    if not match:
        return scope.introduce(unknown, "bhat")
    base, subscript = match[1], unknown.label[max(match.end(1), match.end(2)) :]
    names = f"{base}hat{subscript}", f"{base}tilde{subscript}", f"{base}hat"
    return scope.introduce(unknown, *names)


def _multiplier(scope: Scope, name: str, term: Expr, among: Sequence[Expr]) -> Expr:
    numbered = [f"{name}{among.index(term) + 1}"] if len(among) > 1 else []
    return scope.introduce(term, *numbered, name)


def _constraining(
    scope: Scope, constraints: Sequence[Statement], unknowns: Sequence[Expr]
) -> list[Force]:
    forces = []
    for constraint in sorted(constraints, key=lambda each: each.relation != "="):
        gap, relation = constraint.gap, constraint.relation
        if relation not in ("=", ">=") or gap.cols != "1" or gap.indices:
            raise InputError(
                f"The constraint '{formula(constraint)}' is not an equation or an inequality "
                "(≤ or ≥) between vectors or scalars."
            )
        absolute = any(part.op == "norm1" and involves(part, unknowns) for part in gap.walk())
        curved = absolute or degree(gap, unknowns) > 1
        alike = [each.gap for each in constraints if each.relation == relation]
        if relation == "=" and not curved:
            forces.append(Force("equality", gap, _multiplier(scope, "nu", gap, alike)))
        elif relation == "=" or (curved and not gap.scalar):
            raise InputError(f"The constraint '{formula(constraint)}' is not linear or convex.")
        else:
            multiplier = _multiplier(scope, "mu", gap, alike)
            forces.append(Force("inequality", gap, multiplier, curved=curved))
    return forces


def _absolutes(scope: Scope, term: Expr, unknowns: Sequence[Expr]) -> list[Force]:
    """One for each ‖v‖₁ that holds an unknown, and that stands in the term with a fixed weight."""
    norms = [part for part in parts_of(term) if part.op == "norm1" and involves(part, unknowns)]
    weights: dict[Expr, list[Expr]] = {}
    for (bag, _), value in normal(term).items():
        fixed = tuple(letter for letter in bag if not involves(letter.term, unknowns))
        varying = [letter.term for letter in bag if letter not in fixed]
        if len(varying) == 1 and (norm := next((n for n in norms if same(n, *varying)), None)):
            weights.setdefault(norm.args[0], []).append(to_term({(fixed, ()): value}, SCALAR))
    return [
        Force("absolute", inside, _multiplier(scope, "s", inside, list(weights)), sum_of(parts))
        for inside, parts in weights.items()
    ]


def _require_quadratic(lagrangian: Expr, unknowns: Sequence[Expr], forces: list[Force]) -> None:
    names = " and ".join(formula(unknown).text for unknown in unknowns)
    highest = degree(lagrangian, unknowns)
    if highest > 2:
        raise InputError(f"The objective is not quadratic in {names}: a term has degree {highest}.")
    if highest < 2 and all(force.kind == "equality" for force in forces):
        raise InputError(f"The objective is not quadratic in {names}: it has no term of degree 2.")
    if any(force.kind == "absolute" and degree(force.term, unknowns) > 1 for force in forces):
        raise InputError("An absolute value must hold something that is linear in the unknown.")
    if any(unknown.cols != "1" for unknown in unknowns) and (forces or len(unknowns) > 1):
        raise InputError("A matrix of unknowns must be the only unknown, with no constraint.")


def _unknowns_first(
    unknowns: Sequence[Expr], multipliers: Sequence[Expr], item: tuple[Monomial, Fraction]
) -> tuple[int, ...]:
    """In a gradient, the terms with an unknown come first and those with a multiplier last."""
    (bag, word), value = item
    free = not any(involves(letter.term, unknowns) for letter in bag + word)
    pulled = any(involves(letter.term, multipliers) for letter in bag + word)
    return free and pulled, free, value < 0, len(bag), -len(word)
