"""Short arguments that recur, each spelt out in the kernel's rules."""

from collections.abc import Sequence

from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity, number, that

MINUS = number(-1)


def cancel(regular: Fact, equation: Fact, rest: Expr, on_left: bool = True) -> Fact:
    """From M·rest = 0, or rest·M = 0, with M invertible: rest = 0."""
    undo, (before, after) = Expr("inv", regular.gap), rules.inverse(regular)
    if on_left:  # G = inv(M)·(MG) − (inv(M)·M − I)·G
        uses = [Use(equation, left=undo), Use(before, right=-rest)]
    else:
        uses = [Use(equation, right=undo), Use(after, left=-rest)]
    return rules.algebra(that(rest, "="), uses)


def with_inverse(term: Expr, undo: Expr, uses: Sequence[Use]) -> Fact:
    """A matrix is invertible if these equations show that it times `undo` is I."""
    return rules.invertible(rules.algebra(Statement("=", term * undo, identity(term.rows)), uses))


def product(first: Fact, second: Fact) -> Fact:
    """A product of invertible factors is invertible."""
    if second.gap.scalar and not first.gap.scalar:
        first, second = second, first
    a, b = first.gap, second.gap
    undo_a, unit = Expr("inv", a), identity(b.rows)
    uses = [
        Use(rules.inverse(second)[1], left=a, right=undo_a),
        Use(rules.inverse(first)[1], right=unit),
    ]
    return with_inverse(a * b, Expr("inv", b) * undo_a, uses)


def definite_form(middle: Fact, outer: Expr, gram: Fact) -> Fact:
    """If A is definite and M'M is invertible then G = M'AM is definite."""
    weak = rules.square(middle, outer)
    g = weak.gap
    # N = (I − GG⁺)' has N'GN = 0, so MN = 0 and N = 0.
    null = (identity(g.rows) - g * Expr("pinv", g)).T
    moved = outer * null
    flat = that(Expr("tr", moved.T * middle.gap * moved), "=")
    equation = rules.algebra(flat, [Use(rules.penrose(g)[0], right=-null, traced=True)])
    lost = cancel(rules.invertible(middle), rules.vanish(middle, moved, equation), moved)
    squared = rules.algebra(that(gram.gap * null, "="), [Use(lost, left=outer.T)])
    nothing = Use(cancel(gram, squared, null), MINUS, transposed=True)
    return rules.definite(weak, with_inverse(g, Expr("pinv", g), [nothing]))


def only_pseudoinverse(a: Expr, b: Expr, conditions: Sequence[Fact]) -> Fact:
    """A matrix B that meets the four Penrose conditions is A⁺."""
    g = Expr("pinv", a)
    (g1, g2, g3, g4), (b1, b2, b3, b4) = rules.penrose(a), conditions
    # AG = (AG)' = (AG)'(AB)' = AGAB = AB, and likewise GA = BA.
    uses = [Use(g3, MINUS), Use(b1, left=-g.T, transposed=True), Use(g3, right=b.T * a.T)]
    after = rules.algebra(
        Statement("=", a * g, a * b), [*uses, Use(b3, left=a * g), Use(g1, right=b)]
    )
    uses = [Use(g4, MINUS), Use(b1, right=-g.T, transposed=True), Use(g4, left=a.T * b.T)]
    before = rules.algebra(
        Statement("=", g * a, b * a), [*uses, Use(b4, right=g * a), Use(g1, left=b)]
    )
    uses = [Use(g2, MINUS), Use(after, left=g), Use(before, right=b), Use(b2)]
    return rules.algebra(Statement("=", g, b), uses)
