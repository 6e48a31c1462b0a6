"""Gather kernel facts into a Derivation. What is printed for a step is the fact's own statement."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from lsqverify.symbolic.axioms import axioms_for
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import (
    Counterexample,
    Derivation,
    Example,
    Hypothesis,
    Status,
    Step,
)
from lsqverify.symbolic.forms import inverted_in, symbols_in
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact, Rejected
from lsqverify.symbolic.kernel.terms import Statement, Term, that
from lsqverify.symbolic.kernel.values import Matrix, World
from lsqverify.symbolic.printing import Formula, declaration, formula, valued
from lsqverify.symbolic.prover import Prover
from lsqverify.symbolic.sampling import draw
from lsqverify.symbolic.scope import Scope, Texts

Values = Mapping[str, Any]
"""Numbers by name: an int or a fraction as text, a list of them, or a list of rows."""


class Entry(NamedTuple):
    fact: Fact
    reason: str
    given: tuple[Statement, ...]
    needs: frozenset[Statement]
    """The hypotheses of the fact, and those that make its inverses exist."""
    heading: str
    case: Mapping[str, str]
    """Formulas for the letters that must change for `given` to hold in the example."""


class Proof:
    def __init__(
        self, name: str, title: str, summary: str, declare: Texts = (), assume: Texts = ()
    ) -> None:
        self.name, self.title, self.summary = name, title, summary
        self.scope = Scope(declare, assume)
        self.entries: list[Entry] = []
        self._heading = "Steps"

    def term(self, text: str | Term) -> Term:
        return self.scope.term(text) if isinstance(text, str) else text

    def statement(self, text: str | Statement) -> Statement:
        return self.scope.statement(text) if isinstance(text, str) else text

    def let(self, head: str, body: str | Term) -> Term:
        """Define a name such as "H" or "J(b)"."""
        name, _, parameters = head.rstrip(")").partition("(")
        return self.scope.define(
            name, self.term(body), *(self.term(p) for p in parameters.split(",") if p)
        )

    def assume(self, *texts: str) -> None:
        for text in texts:
            self.scope.assume(self.statement(text))

    def part(self, heading: str) -> None:
        self._heading = heading

    def prover(
        self,
        given: Iterable[Statement] = (),
        using: Iterable[Fact] = (),
        about: Iterable[Term] = (),
    ) -> Prover:
        """Knows the hypotheses, the steps so far, and the built-in equations that are relevant."""
        assumed = [*given, *self.scope.hypotheses]
        earlier = [entry.fact for entry in self.entries if entry.needs <= set(assumed)]
        axioms = axioms_for(*about, *(statement.gap for statement in assumed))
        return Prover([*using, *map(rules.assume, assumed), *axioms, *earlier])

    def assume_defined(self, term: Term) -> None:
        """Make a hypothesis of each inverse that does not follow from the others."""
        for inverted in inverted_in(term):
            if not self.prover().invertible(inverted):
                self.scope.assume(that(inverted, "invertible"))

    def attempt(
        self,
        text: str | Statement,
        given: Sequence[str | Statement] = (),
        using: Iterable[Fact] = (),
        form: str | Term | None = None,
    ) -> Fact | None:
        statement, shape = self.statement(text), None if form is None else self.term(form)
        prover = self.prover([self.statement(each) for each in given], using, [statement.gap])
        return prover.prove(statement, shape)

    def fact(
        self,
        text: str | Statement,
        given: Sequence[str | Statement] = (),
        using: Iterable[Fact] = (),
        form: str | Term | None = None,
    ) -> Fact:
        """Prove something without making a step of it."""
        if fact := self.attempt(text, given, using, form):
            return fact
        raise Rejected(f"No proof was found of {formula(self.statement(text))}.")

    def step(
        self,
        claim: str | Statement | Fact,
        reason: str,
        given: Sequence[str | Statement] = (),
        using: Iterable[Fact] = (),
        form: str | Term | None = None,
        case: Mapping[str, str] | None = None,
    ) -> Fact:
        conditions = tuple(map(self.statement, given))
        fact = claim if isinstance(claim, Fact) else self.fact(claim, conditions, using, form)
        needs, prover = set(fact.hypotheses), self.prover(conditions)
        for inverted in inverted_in(fact.gap, *(condition.gap for condition in conditions)):
            if not (regular := prover.invertible(inverted)):
                raise Rejected(f"{formula(inverted)} is not known to be invertible.")
            needs |= regular.hypotheses
        # The algebra reads a symbol's symmetry off its declaration, so name that hypothesis too.
        letters = symbols_in(fact.gap, *(hypothesis.gap for hypothesis in needs))
        needs |= {Statement("=", s.T, s) for s in letters if s.kind == "symmetric"}
        if unstated := needs - {*self.scope.hypotheses, *conditions}:
            raise Rejected(f"The step rests on {formula(unstated.pop())}, which is not stated.")
        self.entries.append(
            Entry(fact, reason, conditions, frozenset(needs), self._heading, case or {})
        )
        self._heading = ""
        return fact

    def bound(
        self,
        text: str,
        form: str,
        reasons: tuple[str, str],
        given: Sequence[str] = (),
        using: Sequence[Fact] = (),
        case: Mapping[str, str] | None = None,
    ) -> Fact:
        """Prove an inequality in two steps: its gap equals `form`, whose sign is plain."""
        claim, shape = self.statement(text), self.term(form)
        equal = self.step(Statement("=", claim.gap, shape), reasons[0], given, using, case=case)
        sign = self.fact(that(shape, claim.relation), given, using)
        return self.step(
            rules.algebra(claim, [rules.Use(equal)], sign), reasons[1], given, case=case
        )

    @property
    def used(self) -> list[Statement]:
        needs = {each for entry in self.entries for each in entry.needs.difference(entry.given)}
        return [hypothesis for hypothesis in self.scope.hypotheses if hypothesis in needs]

    def world(self, values: Values) -> World:
        return World({self.term(name): _matrix(value) for name, value in values.items()})

    def finish(
        self,
        conclusion: str,
        results: Iterable[Fact | Term],
        example: Values | World,
        show: Iterable[str | Term],
        closed_form: ClosedForm | None = None,
    ) -> Derivation:
        world = example if isinstance(example, World) else self.world(example)
        used, shown = self.used, list(map(self.term, show))
        self._witness(world, used)
        mentioned = symbols_in(*shown, *(hypothesis.gap for hypothesis in used))
        values = tuple(valued(s, world.values[s]) for s in world.values if s in mentioned)
        testable = tuple(h for h in used if h.relation != "=" or normal(h.gap))
        return replace(
            self.unproved("proved", conclusion, used),
            results=tuple(
                formula(r.statement) if isinstance(r, Fact) else _defined(r) for r in results
            ),
            example=Example(values, tuple(valued(term, world.value(term)) for term in shown)),
            _closed_form=closed_form and replace(closed_form, hypotheses=testable),
        )

    def unproved(
        self,
        status: Status,
        conclusion: str,
        hypotheses: Sequence[Statement] = (),
        counterexamples: Sequence[Counterexample] = (),
    ) -> Derivation:
        """A derivation with no example, and so with nothing to call it proved on."""
        labels = {hypothesis: f"H{k}" for k, hypothesis in enumerate(hypotheses, 1)}
        steps = tuple(
            Step(
                number,
                formula(entry.fact.statement),
                entry.reason,
                tuple(map(formula, entry.given)),
                tuple(label for hypothesis, label in labels.items() if hypothesis in entry.needs),
                tuple(sorted(entry.fact.rules)),
                entry.heading,
            )
            for number, entry in enumerate(self.entries, 1)
        )
        return Derivation(
            self.name,
            self.title,
            self.summary,
            status,
            tuple(map(declaration, self.scope.symbols.values())),
            tuple(map(_defined, self.scope.definitions.values())),
            tuple(Hypothesis(label, formula(hypothesis)) for hypothesis, label in labels.items()),
            steps,
            conclusion,
            (),
            None,
            tuple(counterexamples),
            None,
        )

    def _witness(self, world: World, hypotheses: Sequence[Statement]) -> None:
        """Show that no step is vacuous, and try each on numbers as a guard on the algebra."""
        rng = random.Random(0)
        everything = [s.gap for entry in self.entries for s in (entry.fact.statement, *entry.given)]
        free = {
            s: draw(s, world.sizes, rng) for s in symbols_in(*everything) if s not in world.values
        }
        base = World(world.values | free)
        base.sizes |= world.sizes
        for entry in self.entries:
            changes = {
                self.term(name): base.value(self.term(text)) for name, text in entry.case.items()
            }
            here = World(base.values | changes) if changes else base
            for statement in (*hypotheses, *entry.given, entry.fact.statement):
                if not here.holds(statement):
                    raise Rejected(f"The example does not satisfy {formula(statement)}.")


def counterexample(
    claim: str,
    statement: Statement,
    hypotheses: Sequence[Statement],
    world: World,
    show: Iterable[Term] = (),
    comment: str = "",
) -> Counterexample:
    if not all(map(world.holds, hypotheses)) or world.holds(statement):
        raise Rejected(f"These values are no counterexample to {formula(statement)}.")
    sides = [
        t for t in (statement.left, statement.right) if t.op not in ("number", "zero", "symbol")
    ]
    shown = [term for term in dict.fromkeys([*show, *sides]) if not term.indices]
    return Counterexample(
        claim,
        formula(statement),
        tuple(map(formula, hypotheses)),
        tuple(valued(symbol, value) for symbol, value in world.values.items()),
        tuple(valued(term, world.value(term)) for term in shown),
        comment,
    )


def _defined(named: Term) -> Formula:
    return formula(Statement("=", named, named.args[0]))


def _matrix(value: Any) -> Matrix:
    rows = [
        row if isinstance(row, list) else [row]
        for row in (value if isinstance(value, list) else [value])
    ]
    return fmpq_mat([[fmpq(*Fraction(entry).as_integer_ratio()) for entry in row] for row in rows])
