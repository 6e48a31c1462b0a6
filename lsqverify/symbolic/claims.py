"""Settle a user's claim: proved by the kernel, refuted by exact values, or unknown."""

from contextlib import suppress
from dataclasses import replace

from lsqverify.errors import InputError
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact
from lsqverify.symbolic.kernel.terms import Statement
from lsqverify.symbolic.objectives import completed_square
from lsqverify.symbolic.printing import formula
from lsqverify.symbolic.proof import Proof, counterexample
from lsqverify.symbolic.sampling import narrowness, worlds
from lsqverify.symbolic.scope import Texts

_SQUARES = 3
_SUMMARY = "The claim is about all sizes and all real values that satisfy the hypotheses."


def _prove(proof: Proof, claim: Statement) -> Fact | None:
    """Directly, or for an inequality by completing the square in one of the letters."""
    if (fact := proof.attempt(claim)) or claim.relation not in (">=", ">") or not claim.gap.scalar:
        return fact
    for letter in [each for each in symbols_in(claim.gap) if each.cols == "1"][:_SQUARES]:
        with suppress(InputError):  # Not quadratic in this letter, or too large.
            square, rest = completed_square(claim.gap, letter)
            if fact := proof.attempt(claim, form=square) or proof.attempt(
                claim, form=square + rest
            ):
                return fact
    return None


def settle(text: str, declare: Texts, assume: Texts) -> Derivation:
    proof = Proof("claim", "Your claim", _SUMMARY, declare, assume)
    claim = proof.statement(text)
    normal(claim.gap)  # Refuses at once what is too large.
    for statement in [*proof.scope.hypotheses, claim]:
        proof.assume_defined(statement.gap)
    hypotheses, tried = proof.scope.hypotheses, 0
    for world in worlds(hypotheses, [claim.gap], each=12):
        tried += 1
        if not world.holds(claim):
            case = counterexample("Counterexample", claim, hypotheses, world)
            verdict = "The claim is false: the values above satisfy every hypothesis, and break it."
            return proof.unproved("refuted", verdict, hypotheses, [case])
    if fact := _prove(proof, claim):
        reason = (
            "The two sides differ by a combination of the hypotheses and the laws of the operations"
            if claim.relation == "="
            else "This follows from the hypotheses and the signs of squares"
        )
        proof.step(fact, f"{reason}; the kernel multiplied the certificate out.")
        if examples := list(worlds(proof.used, [claim.gap])):
            sides = [t for t in (claim.left, claim.right) if t.op != "zero" and not t.indices]
            value = claim.right if claim.relation == "=" and claim.right in sides else claim.left
            return proof.finish(
                "The claim holds." + narrowness(examples),
                [fact],
                examples[0],
                sides,
                None if value.indices else ClosedForm(value),
            )
    if fact or not tried:
        verdict = (
            "No example was found that satisfies the hypotheses. They may contradict each other, "
            "and then anything would follow, so this claim is not called proved:"
        )
    else:
        verdict = (
            f"No proof was found, and no counterexample among {tried} exact trials. That is not a "
            "proof, and this claim may be true or false:"
        )
    return replace(proof.unproved("unknown", verdict, hypotheses), results=(formula(claim),))
