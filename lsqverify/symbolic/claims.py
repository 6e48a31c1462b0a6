"""Settle a user's claim: proved by the kernel, refuted by exact values, or unknown."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from lsqverify.errors import InputError, LimitError
from lsqverify.symbolic.chains import IN_ONE_STEP, prove_equation, without_moments
from lsqverify.symbolic.derivation import ClosedForm, Counterexample, Derivation, Reading
from lsqverify.symbolic.examples import Values, counterexample, showable
from lsqverify.symbolic.forms import expanded, parts_of, symbols_in, unfolded
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.rules import Fact, Rejected, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity, penrose_conditions, that
from lsqverify.symbolic.minimising.calculus import completed_square
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving import derived
from lsqverify.symbolic.proving.prover import STRICT
from lsqverify.symbolic.proving.sampling import dullness, example_worlds, narrowness, worlds

_FIRST_TRIALS = 24
"""Most false claims fall to the first few values. The rest are tried if no proof is found."""
_SQUARES = 3
"""The number of letters in which completing the square is tried."""
_AS_SQUARES = "The difference of the two sides is this sum of squares, which a search proposed."
_SIGN_IS_PLAIN = "Squares are never negative, and neither are the weights and matrices with them."
_AS_MATRICES = {">=": "semidefinite", ">": "definite"}


def settle(proof: Proof, example: Values | None = None) -> Derivation:
    """Of the claims in the proof's scope."""
    scope = proof.scope
    for statement in [*scope.hypotheses, *scope.claims]:
        proof.assume_defined(statement.gap)
    if any(claim.gap.indices for claim in scope.claims):
        scope.notes.append("A subscript i picks row i, and the claim is about every row.")
    unclear = [claim for claim in scope.two_readings if _is_symmetric(claim.gap, scope)]
    if not unclear:
        return _settled(proof, scope.claims, example)
    ordered = [
        replace(c, relation=_AS_MATRICES[c.relation]) if c in unclear else c for c in scope.claims
    ]
    entrywise = _settled(Proof(proof.title, proof.summary, scope), scope.claims)
    return _with_both_readings(_settled(proof, ordered), entrywise, ordered, scope.claims)


def _is_symmetric(gap: Expr, scope: Scope) -> bool:
    trials = islice(worlds(scope.hypotheses, [gap], ordinary=True), _FIRST_TRIALS)
    return all(world.holds(Statement("=", gap.T, gap)) for world in trials)


def _with_both_readings(
    ordered: Derivation, entrywise: Derivation, first: list[Statement], second: list[Statement]
) -> Derivation:
    """The status is that of the textbook reading, but a claim that can be true is not refuted."""
    readings = (
        Reading("In the order of symmetric matrices", tuple(map(formula, first)), ordered.status),
        Reading("Entry by entry", tuple(map(formula, second)), entrywise.status),
    )
    words = (
        "Between symmetric matrices this sign has two readings. In the order of symmetric "
        f"matrices, which textbooks usually mean, the claim is {ordered.status}. Entry by entry it "
        f"is {entrywise.status}. To choose one, write >> or add the words entry by entry."
    )
    undecided = ordered.status == "refuted" and entrywise.status != "refuted"
    cases = [
        replace(case, claim="Counterexample, entry by entry") for case in entrywise.counterexamples
    ]
    return replace(
        ordered,
        status="unknown" if undecided else ordered.status,
        conclusion=words,
        readings=readings,
        counterexamples=(*ordered.counterexamples, *cases),
    )


def _trial(
    claims: Sequence[Statement], hypotheses: Sequence[Statement], start: int, stop: int | None
) -> tuple[Counterexample | None, int]:
    """A counterexample among some of the sample values, and how many have been tried in all."""
    tried = 0
    for tried, world in enumerate(islice(worlds(hypotheses, [c.gap for c in claims], 4), stop), 1):
        broken = [claim for claim in claims if tried > start and not world.holds(claim)]
        if broken:
            return counterexample("Counterexample", broken[0], hypotheses, world), tried
    return None, tried


def _settled(proof: Proof, claims: list[Statement], example: Values | None = None) -> Derivation:
    hypotheses, gaps = proof.scope.hypotheses, [claim.gap for claim in claims]
    case, tried = _trial(claims, hypotheses, 0, _FIRST_TRIALS)
    facts = [] if case else [prove(proof, claim) for claim in claims]
    proved = [fact for fact in facts if fact]
    examples = []
    if len(proved) == len(claims):
        examples = [proof.world(example)] if example else example_worlds(hypotheses, gaps)
    if examples:
        if [fact.statement for fact in proved] != claims:  # The search is not trusted even in this.
            raise Rejected("The proof is of another statement than the claim.")
        proof.rely_on(proved)
        last = claims[-1]
        sides = [t for t in (last.left, last.right) if t.op not in ("zero", "number")]
        sides = [t for t in sides if showable(t)]
        value = last.right if last.relation == "=" and last.right in sides else last.left
        holds = "Under the hypotheses the claim holds." if proof.used else "The claim holds."
        return proof.finish(
            holds + narrowness(hypotheses, gaps),
            proved,
            min(examples, key=lambda world: dullness(world, sides)),
            sides,
            ClosedForm(value) if value in sides and not value.indices else None,
        )
    proof.entries.clear()
    if not case and tried == _FIRST_TRIALS:
        case, tried = _trial(claims, hypotheses, tried, None)
    if case:
        _refuse_loose_sizes(proof.scope, gaps)
        verdict = "The claim is false: the values above satisfy every hypothesis, and break it."
        return proof.unproved("refuted", verdict, hypotheses, [case])
    if not tried:
        verdict = (
            "No example was found that satisfies the hypotheses. They may contradict each other, "
            "and then anything would follow, so this claim is not called proved:"
        )
    else:
        verdict = (
            f"No proof was found, and no counterexample among {tried} exact trials. That is not a "
            "proof, and this claim may be true or false:"
        )
    return replace(
        proof.unproved("unknown", verdict, hypotheses), results=tuple(map(formula, claims))
    )


def _refuse_loose_sizes(scope: Scope, gaps: list[Expr]) -> None:
    """A counterexample would only show that a letter such as k was never tied to a matrix."""
    counted = {part.label for part in parts_of(*gaps) if part.op == "size"}
    shapes = {name for part in parts_of(*gaps) for name in part.shape}
    if scope.inferred and scope.sizes and (loose := counted - shapes - scope.sizes):
        raise InputError(
            f"{min(loose)} is not the size of any letter here. Declare the shape that it belongs "
            f"to, as in 'A: n x {min(loose)}', or declare '{min(loose)}: scalar'."
        )


def prove(proof: Proof, claim: Statement) -> Fact | None:
    """Prove a claim, and add the steps that show how."""
    count = len(proof.entries)
    tactics = (
        (_by_penrose, _by_rewriting, _by_length)
        if claim.relation == "="
        else (_by_sign, _by_moments)
    )
    for tactic in tactics:
        with suppress(LimitError):  # An intermediate result is too large: this way gives up.
            if fact := tactic(proof, claim):
                return fact
        del proof.entries[count:]
    return None


def _by_penrose(proof: Proof, claim: Statement) -> Fact | None:
    """A⁺ = B, if B meets the four equations that define A⁺."""
    for side, other, sign in ((claim.left, claim.right, 1), (claim.right, claim.left, -1)):
        if (whole := unfolded(side)).op == "pinv":
            facts = []
            for k, condition in enumerate(penrose_conditions(whole.args[0], other), 1):
                if not (fact := proof.attempt(condition)):
                    return None
                reason = f"Check equation {k} of the four that define the pseudoinverse."
                facts.append(proof.step(fact, reason))
            only = derived.only_pseudoinverse(whole.args[0], other, facts)
            use = Use(only) if sign > 0 else Use(only, derived.MINUS)
            return proof.step(rules.algebra(claim, [use]), "Only one matrix meets all four.")
    return None


def _by_rewriting(
    proof: Proof, claim: Statement, opening: str = "Start from the left side."
) -> Fact | None:
    count = len(proof.entries)
    try:
        return prove_equation(proof, claim, opening)
    except Rejected:  # A line of the chain holds an inverse that is not known to exist.
        del proof.entries[count:]
        fact = proof.attempt(claim)
        return fact and proof.step(fact, IN_ONE_STEP)


def _by_length(proof: Proof, claim: Statement) -> Fact | None:
    """Only zero has no length."""
    gap, unit = claim.gap, rules.positive(identity(claim.gap.rows))
    for square in (that(gap.T * gap, "="), that(Expr("sq", gap), "=")):
        if flat := proof.attempt(square):
            proof.step(flat, "Square the difference of the two sides, multiply out and cancel.")
            traced = rules.algebra(that(Expr("sq", gap), "="), [Use(flat, traced=True)])
            fact = rules.algebra(claim, [Use(rules.vanish(unit, gap, traced))])
            return proof.step(fact, "A sum of squares is zero only if each of them is.")
    return None


def _by_moments(proof: Proof, claim: Statement) -> Fact | None:
    """Work the means and covariances out first."""
    if any(part.op == "E" for part in parts_of(claim.gap)):
        equal = without_moments(proof, claim.gap)
        if sign := _by_sign(proof, that(equal.statement.right, claim.relation)):
            return proof.step(rules.algebra(claim, [Use(equal)], sign), "That is the claim.")
    return None


def _by_sign(proof: Proof, claim: Statement) -> Fact | None:
    gap = claim.gap
    if fact := proof.attempt(claim):
        if claim.relation == "invertible":
            return proof.step(fact, "It is definite, or a product of invertible factors.")
        return proof.step(fact, _SIGN_IS_PLAIN)
    if claim.relation in (">=", ">") and not gap.scalar:
        return None
    if claim.relation == "invertible":
        definite = _by_sign(proof, that(gap, "definite"))
        regular = definite and rules.algebra(claim, base=rules.invertible(definite))
        return regular and proof.step(regular, "A definite matrix is invertible.")
    for form in _forms(proof, gap):
        sign = proof.prover().sign(form)
        if not sign or (claim.relation in STRICT and sign.relation not in STRICT):
            continue
        equation = Statement("=", form, gap)
        if not (equal := proof.attempt(equation)):
            continue
        if any(part.op == "stack" for part in parts_of(gap, form)):  # A chain would be unreadable.
            proof.step(equal, f"{_AS_SQUARES} Multiplying out block by block confirms it.")
        else:
            _by_rewriting(proof, equation, _AS_SQUARES)
        return proof.step(rules.algebra(claim, [Use(equal, derived.MINUS)], sign), _SIGN_IS_PLAIN)
    return None


def _forms(proof: Proof, gap: Expr) -> Iterator[Expr]:
    """Ways of writing a gap that might show its sign."""
    from lsqverify.symbolic.proving.squares import guess_squares  # This alone needs NumPy.

    yield proof.prover().simplified(gap)
    if form := guess_squares(gap, proof.prover(), proof.scope.hypotheses):
        yield form
    for letter in [each for each in symbols_in(gap) if each.cols == "1" and gap.scalar][:_SQUARES]:
        with suppress(InputError):  # Not quadratic in this letter, or too large.
            square, rest = completed_square(gap, letter)
            yield from (square, square + expanded(rest))
