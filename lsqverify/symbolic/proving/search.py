"""Look for the certificate of an equation. Untrusted: the kernel replays whatever is found.

The goal is rewritten as it is, and multiplied by what is known to be invertible.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from lsqverify.errors import LimitError
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import Polynomial, normal
from lsqverify.symbolic.kernel.rules import Fact
from lsqverify.symbolic.kernel.terms import Expr, that
from lsqverify.symbolic.proving.derived import cancel
from lsqverify.symbolic.proving.rewriting import Completion, Move

_RULES_A_STAGE = 8
"""The goals are tried again after at most so many new rules."""


class Certificate(NamedTuple):
    """A proof that a term is zero, and how it was found."""

    fact: Fact
    completion: Completion
    regular: Fact | None
    """That the factor by which the term was multiplied is invertible, if there was one."""
    on_left: bool


@dataclass
class _Goal:
    """The term, perhaps times an invertible factor, part-way through its reduction."""

    term: Expr
    regular: Fact | None = None
    on_left: bool = True
    moves: list[Move] = field(default_factory=list)
    rest: Polynomial | None = None

    def reached(self, completion: Completion) -> bool:
        if self.rest is None:
            self.rest = normal(multiplied(self.term, self.regular, self.on_left))
        self.rest, moves = completion.reduce(self.rest)
        self.moves += moves
        return not self.rest

    def replay(self, completion: Completion) -> Certificate:
        whole = multiplied(self.term, self.regular, self.on_left)
        uses = [move.scaled(Fraction(-1)).use(whole.shape) for move in self.moves]
        fact = rules.algebra(that(whole, "="), uses)
        if self.regular:
            fact = cancel(self.regular, fact, self.term, self.on_left)
        return Certificate(fact, completion, self.regular, self.on_left)


def multiplied(term: Expr, regular: Fact | None, on_left: bool) -> Expr:
    if not regular:
        return term
    return regular.gap * term if on_left else term * regular.gap


def prove_zero(
    term: Expr, equations: Sequence[Fact], regular: Sequence[Fact], budget: int
) -> Certificate | None:
    """Prove term = 0 from equations and invertible matrices, or give up.

    The budget counts monomials handled, not time, so that the outcome is repeatable.
    """
    laws = [law for fact in regular for law in rules.inverse(fact)]
    completion, goals = Completion([*equations, *laws], budget), [_Goal(term)]
    for fact in regular:
        if fact.gap.scalar or fact.gap.cols == term.rows:
            goals.append(_Goal(term, fact))
        if not fact.gap.scalar and fact.gap.rows == term.cols:
            goals.append(_Goal(term, fact, on_left=False))
    try:
        for stage in count():
            advanced = all(completion.advance() for _ in range(min(stage, _RULES_A_STAGE)))
            for goal in goals if stage else goals[:1]:
                if goal.reached(completion):
                    return goal.replay(completion)
            if not advanced:
                break
    except LimitError:
        pass  # An intermediate result outgrew the limits, which is one way of giving up.
    return None
