"""Gather kernel facts into a Derivation. What is printed for a step is the fact's own statement."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lsqverify.symbolic.derivation import (
    ClosedForm,
    Counterexample,
    Derivation,
    Example,
    Goal,
    Hypothesis,
    Status,
    Step,
)
from lsqverify.symbolic.examples import Values, exact_matrix, value_of
from lsqverify.symbolic.forms import inverted_in, sum_of, symbols_in
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact, Rejected, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, that
from lsqverify.symbolic.kernel.values import World, dense
from lsqverify.symbolic.notation.printing import (
    ROOT,
    Formula,
    continued,
    declaration,
    formula,
    valued,
)
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proving.draws import Drawer
from lsqverify.symbolic.proving.prover import Prover
from lsqverify.symbolic.proving.sampling import changed


class Entry(NamedTuple):
    fact: Fact
    reason: str
    given: tuple[Statement, ...]
    needs: frozenset[Statement]
    """The hypotheses of the fact, and those that make its inverses exist."""
    heading: str
    case: Mapping[Expr, Expr]
    """Formulas for the letters that must change for `given` to hold in the example."""
    citing: tuple[Fact, ...]
    continues: bool


class Proof:
    def __init__(
        self, title: str, summary: str, scope: Scope | None = None, *, typed: bool = False
    ) -> None:
        self.title, self.summary, self.scope = title, summary, scope or Scope()
        self.typed = typed
        """Whether a user typed it, so that its page must say what was inferred."""
        self.goal: Goal | None = None
        self.conditions: list[Statement] = []
        """What a candidate for a minimum must meet. Unlike hypotheses, they are not on the data."""
        self.entries: list[Entry] = []
        self._unseen: list[Fact] = []
        self._heading = "Steps"

    def term(self, text: str | Expr) -> Expr:
        return self.scope.term(text) if isinstance(text, str) else text

    def statement(self, text: str | Statement) -> Statement:
        return self.scope.statement(text) if isinstance(text, str) else text

    def let(self, head: str, body: str | Expr) -> Expr:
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

    def condition(self, statement: Statement) -> Fact:
        self.conditions.append(statement)
        return rules.assume(statement)

    def prover(self, given: Iterable[Statement] = (), using: Iterable[Fact] = ()) -> Prover:
        """Knows the hypotheses and the steps so far."""
        assumed = [*given, *self.scope.hypotheses]
        earlier = [e.fact for e in self.entries if e.needs <= set(assumed) and not e.continues]
        return Prover([*using, *map(rules.assume, assumed), *earlier])

    def assume_defined(self, term: Expr) -> None:
        """Make a hypothesis of each inverse that does not follow from the others."""
        for inverted in inverted_in(term):
            if not self.prover().invertible(inverted):
                self.scope.assume(that(inverted, "invertible"))

    def attempt(
        self,
        text: str | Statement,
        given: Sequence[str | Statement] = (),
        using: Iterable[Fact] = (),
        form: str | Expr | None = None,
    ) -> Fact | None:
        statement, shape = self.statement(text), None if form is None else self.term(form)
        return self.prover([self.statement(each) for each in given], using).prove(statement, shape)

    def follows(self, statement: Statement, uses: Sequence[Use]) -> Fact:
        """An equation that is the sum of these zeros, once inverses and sums are simplified."""
        rest = self.fact(Statement("=", statement.gap, sum_of(use.term for use in uses)))
        return rules.algebra(statement, [*uses, Use(rest)])

    def rely_on(self, facts: Iterable[Fact]) -> None:
        """Count the hypotheses of facts that the conclusion needs, but that are not shown."""
        self._unseen += facts

    def fact(
        self,
        text: str | Statement,
        given: Sequence[str | Statement] = (),
        using: Iterable[Fact] = (),
        form: str | Expr | None = None,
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
        form: str | Expr | None = None,
        case: Mapping[Any, Any] | None = None,
        citing: Sequence[Fact] = (),
        continues: bool = False,
    ) -> Fact:
        """`case` maps letters to formulas, as text or terms. `citing` is shown after the reason."""
        conditions = tuple(map(self.statement, given))
        fact = claim if isinstance(claim, Fact) else self.fact(claim, conditions, using, form)
        needs = self._needs(fact, conditions).union(*(self._needs(f, conditions) for f in citing))
        changes = {self.term(name): self.term(value) for name, value in (case or {}).items()}
        self.entries.append(
            Entry(fact, reason, conditions, needs, self._heading, changes, tuple(citing), continues)
        )
        self._heading = ""
        return fact

    def _needs(self, fact: Fact, given: Sequence[Statement]) -> frozenset[Statement]:
        needs, prover = set(fact.hypotheses), self.prover(given, map(rules.assume, self.conditions))
        for inverted in inverted_in(fact.gap, *(condition.gap for condition in given)):
            if not (regular := prover.invertible(inverted)):
                raise Rejected(f"{formula(inverted)} is not known to be invertible.")
            needs |= regular.hypotheses
        # The algebra reads a symbol's symmetry off its declaration, so name that hypothesis too.
        letters = symbols_in(fact.gap, *(hypothesis.gap for hypothesis in needs))
        needs |= {self.scope.symmetry[s] for s in letters if s.kind == "symmetric"}
        if unstated := needs - {*self.scope.hypotheses, *self.conditions, *given}:
            raise Rejected(f"The step rests on {formula(unstated.pop())}, which is not stated.")
        return frozenset(needs)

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
        needs = needs.union(*(self._needs(fact, ()) for fact in self._unseen))
        return [hypothesis for hypothesis in self.scope.hypotheses if hypothesis in needs]

    def world(self, values: Values) -> World:
        return World({self.term(name): exact_matrix(value) for name, value in values.items()})

    def finish(
        self,
        conclusion: str,
        results: Iterable[Fact | Expr],
        example: Values | World,
        show: Iterable[str | Expr],
        closed_form: ClosedForm | None = None,
        remarks: Sequence[str] = (),
    ) -> Derivation:
        """The example must meet every hypothesis, whether or not the proof needed it."""
        world = example if isinstance(example, World) else self.world(example)
        used, shown = self.used, list(dict.fromkeys(map(self.term, show)))
        spare = [h for h in self.scope.hypotheses if h not in used and h not in self.scope.usual]
        stated = [*used, *spare, *self.conditions]
        self._witness(world, stated)
        mentioned = symbols_in(*shown, *(statement.gap for statement in stated))
        listed = [s for s in world.values if s in mentioned and s not in shown]
        values = tuple(valued(s, dense(world.values[s]), world.chances) for s in listed)
        testable = tuple(h for h in used if h.relation != "=" or normal(h.gap))
        return replace(
            self.unproved("proved", conclusion, used),
            results=tuple(
                formula(r.statement) if isinstance(r, Fact) else definition(r) for r in results
            ),
            remarks=tuple(remarks),
            unused=tuple(map(formula, spare)),
            example=Example(values, tuple(value_of(term, world) for term in shown)),
            _closed_form=closed_form
            and replace(closed_form, hypotheses=testable, conditions=tuple(self.conditions)),
        )

    def unproved(
        self,
        status: Status,
        conclusion: str,
        hypotheses: Sequence[Statement] = (),
        counterexamples: Sequence[Counterexample] = (),
    ) -> Derivation:
        """A derivation with no example, and so with nothing to call it proved on."""
        scope = self.scope
        labels = {hypothesis: f"H{k}" for k, hypothesis in enumerate(hypotheses, 1)}
        labels |= {condition: f"C{k}" for k, condition in enumerate(self.conditions, 1)}
        steps = tuple(
            Step(
                number,
                formula(entry.fact.statement),
                entry.reason,
                tuple(map(formula, entry.given)),
                tuple(label for h, label in labels.items() if h in entry.needs - {*entry.given}),
                tuple(sorted(entry.fact.rules)),
                entry.heading,
                tuple(dict.fromkeys(formula(fact.statement) for fact in entry.citing)),
                continued(entry.fact.statement) if entry.continues else None,
            )
            for number, entry in enumerate(self.entries, 1)
        )
        shown = (self.goal and (self.goal.objective, self.goal.lagrangian)) or ()
        definitions = map(definition, scope.definitions.values())
        if self.typed and (taken := " and ".join(scope.surprises)):
            conclusion = f"To make the shapes fit, this takes {taken}. {conclusion}"
        letters = [s for s in scope.symbols.values() if not s.label.startswith(ROOT)]
        return Derivation(
            name="",  # `derive` knows what it was asked for.
            title=self.title,
            summary=" ".join([self.summary, *scope.notes]).strip(),
            status=status,
            symbols=tuple(map(declaration, letters)),
            inferred=tuple(map(formula, scope.inferred)) if self.typed else (),
            definitions=tuple(each for each in definitions if each not in shown),
            goal=self.goal,
            hypotheses=tuple(
                Hypothesis(labels[h], formula(h), self.typed and h in scope.usual)
                for h in hypotheses
            ),
            conditions=tuple(Hypothesis(labels[c], formula(c)) for c in self.conditions),
            steps=steps,
            conclusion=conclusion,
            counterexamples=tuple(counterexamples),
        )

    def _witness(self, world: World, hypotheses: Sequence[Statement]) -> None:
        """Show that no step is vacuous, and try each on numbers as a guard on the algebra."""
        drawer = Drawer(world.sizes, random.Random(0), ordinary=True)
        everything = [s.gap for entry in self.entries for s in (entry.fact.statement, *entry.given)]
        free = [s for s in symbols_in(*everything) if s not in world.values]
        base = changed(world, {letter: drawer.value(letter) for letter in free})
        for entry in self.entries:
            changes = {letter: base.value(value) for letter, value in entry.case.items()}
            here = changed(base, changes) if changes else base
            for statement in (*hypotheses, *entry.given, entry.fact.statement):
                if not here.holds(statement):
                    raise Rejected(f"The example does not satisfy {formula(statement)}.")


def definition(named: Expr) -> Formula:
    return formula(Statement("=", named, named.args[0]))
