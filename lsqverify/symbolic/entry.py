"""`derive`: the way in to the library, to a Problem's model, and to a user's own text."""

from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING

from lsqverify.errors import InputError
from lsqverify.symbolic.claims import settle
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.library import LIBRARY
from lsqverify.symbolic.library.models import Model, derive_model
from lsqverify.symbolic.library.power_sums import polynomial
from lsqverify.symbolic.objectives import minimise
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.scope import Texts

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

# Derivations cannot change, so each is checked once in a process.
_of_model = cache(derive_model)


@cache
def _named(name: str) -> Derivation:
    return LIBRARY[name].build()


def derive(
    name: "str | Problem | None" = None,
    *,
    objective: str | None = None,
    claim: str | None = None,
    declare: Texts = (),
    assume: Texts = (),
    unknown: str | None = None,
    degree: int | None = None,
) -> Derivation:
    """A checked derivation of a named result, a Problem's model, an objective or a claim.

    `declare` gives shapes ("A: n x p") and `assume` hypotheses ("A full column rank") for an
    objective or a claim. `unknown` is the letter to minimise over. `degree` is for "polynomial".
    """
    if sum(each is not None for each in (name, objective, claim)) != 1:
        raise InputError("Give exactly one of a name, an objective and a claim to derive.")
    for label, text in (("objective", objective), ("claim", claim), ("unknown", unknown)):
        if not isinstance(text, str | None):
            raise InputError(f"{label} must be text, not {type(text).__name__}.")
    if name is not None and (declare or assume):
        raise InputError("declare and assume go with an objective or a claim of your own.")
    if unknown is not None and objective is None:
        raise InputError("unknown goes with an objective.")
    if degree is not None and name != "polynomial":
        raise InputError("degree goes with the name 'polynomial'.")
    if objective is not None:
        proof = Proof("objective", "Your objective", "", declare, assume)
        return minimise(proof, objective, unknown)
    if claim is not None:
        return settle(claim, declare, assume)
    if not isinstance(name, str):
        from lsqverify.problem.problem import as_problem  # This alone needs NumPy.

        assert name is not None
        return _of_model(Model.of(as_problem(name)))
    if name not in LIBRARY:
        guess = "".join(
            f" Did you mean {close}?" for close in get_close_matches(name[:40], LIBRARY, 1)
        )
        raise InputError(
            f"There is no result called {name!r:.60}.{guess} The names: {', '.join(LIBRARY)}."
        )
    return _named(name) if degree is None else polynomial(degree)
