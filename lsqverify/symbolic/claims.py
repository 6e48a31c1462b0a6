"""Settle a user's claim: proved by the kernel, refuted by exact values, or unknown."""

from dataclasses import replace
from itertools import combinations

from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.printing import formula
from lsqverify.symbolic.proof import Proof, counterexample
from lsqverify.symbolic.sampling import worlds
from lsqverify.symbolic.scope import Texts

_SUMMARY = "The claim is about all sizes and all real values that satisfy the hypotheses."


def _narrowness(examples: list[World]) -> str:
    """Hypotheses can quietly force n = p, as X'X and XX' both invertible do."""
    pairs = combinations([name for name in "npqm1" if name in examples[0].sizes], 2)
    forced = [f"{a} = {b}" for a, b in pairs if all(w.sizes[a] == w.sizes[b] for w in examples)]
    if not forced:
        return ""
    return f" Examples were found only with {' and '.join(forced)}, which the hypotheses may force."


def settle(text: str, declare: Texts, assume: Texts) -> Derivation:
    proof = Proof("claim", "Your claim", _SUMMARY, declare, assume)
    claim = proof.statement(text)
    for statement in [*proof.scope.hypotheses, claim]:
        normal(statement.gap)  # Refuses what is too large before any time goes into it.
        proof.assume_defined(statement.gap)
    hypotheses, tried = proof.scope.hypotheses, 0
    for world in worlds(hypotheses, [claim.gap], each=12):
        tried += 1
        if not world.holds(claim):
            case = counterexample("Counterexample", claim, hypotheses, world)
            verdict = "The claim is false: the values above satisfy every hypothesis, and break it."
            return proof.unproved("refuted", verdict, hypotheses, [case])
    if fact := proof.attempt(claim):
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
                "The claim holds." + _narrowness(examples),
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
