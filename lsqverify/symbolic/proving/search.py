"""Look for the certificate of an equation. Untrusted: the kernel replays whatever is found.

The goal is rewritten as it is, and multiplied by what is known to be invertible.
"""

from collections.abc import Iterator, Sequence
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

_RULES_A_STAGE, _TWO_FACTORS_FROM, _PAIRS = 8, 6, 24
"""The goals are tried again after so many new rules; late on, some with two factors join them."""


class Certificate(NamedTuple):
    """A proof that a term is zero, and how it was found."""

    fact: Fact
    completion: Completion
    factors: list[tuple[Expr, bool]]
    """What the term was multiplied by, in order, and whether on the left."""


@dataclass
class _Goal:
    """The goal times invertible factors, part-way through its reduction."""

    term: Expr
    parent: "tuple[_Goal, Fact, bool] | None" = None
    moves: list[Move] = field(default_factory=list)
    rest: Polynomial | None = None

    def multiples(self, regular: Sequence[Fact]) -> Iterator["_Goal"]:
        for fact in regular:
            if fact.gap.scalar or fact.gap.cols == self.term.rows:
                yield _Goal(fact.gap * self.term, (self, fact, True))
            if not fact.gap.scalar and fact.gap.rows == self.term.cols:
                yield _Goal(self.term * fact.gap, (self, fact, False))

    def reached(self, completion: Completion) -> bool:
        self.rest, moves = completion.reduce(normal(self.term) if self.rest is None else self.rest)
        self.moves += moves
        return not self.rest

    def replay(self, completion: Completion) -> Certificate:
        uses = [move.scaled(Fraction(-1)).use(self.term.shape) for move in self.moves]
        fact, goal, factors = rules.algebra(that(self.term, "="), uses), self, []
        while goal.parent:
            goal, regular, on_left = goal.parent
            fact = cancel(regular, fact, goal.term, on_left)
            factors.append((regular.gap, on_left))
        return Certificate(fact, completion, factors[::-1])


def prove_zero(
    term: Expr, equations: Sequence[Fact], regular: Sequence[Fact], budget: int
) -> Certificate | None:
    """Prove term = 0 from equations and invertible matrices, or give up.

    The budget counts monomials handled, not time, so that the outcome is repeatable.
    """
    completion = Completion(
        [*equations, *(law for f in regular for law in rules.inverse(f))], budget
    )
    plain = _Goal(term)
    once = list(plain.multiples(regular))
    twice = [goal for first in once for goal in first.multiples(regular)]
    try:
        for stage in count():
            goals = [plain, *once] if stage else [plain]
            advanced = all(completion.advance() for _ in range(min(stage, _RULES_A_STAGE)))
            if stage == _TWO_FACTORS_FROM or (stage and not advanced):
                goals += twice[:_PAIRS]
            for goal in goals:
                if goal.reached(completion):
                    return goal.replay(completion)
            if not advanced:
                break
    except LimitError:
        pass  # An intermediate result outgrew the limits, which is one way of giving up.
    return None
