"""`derive`: the way in to the library, to a Problem's model, and to a user's own text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any

from lsqverify.errors import InputError
from lsqverify.symbolic.claims import settle
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.library import LIBRARY
from lsqverify.symbolic.library.models import derive_model
from lsqverify.symbolic.library.power_sums import polynomial
from lsqverify.symbolic.minimising.objectives import minimise
from lsqverify.symbolic.notation.declarations import Texts, items
from lsqverify.symbolic.notation.from_sympy import SympyReader
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.notation.tokens import spelling
from lsqverify.symbolic.proof import Proof

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

_CLAIM = "The claim is about all sizes and all real values that satisfy the hypotheses."
_OBJECTIVE = "The result holds for all sizes and all real values that satisfy the hypotheses."


@cache  # Derivations cannot change, so each is checked once in a process.
def _of_model(model: Ingredients) -> Derivation:
    return replace(derive_model(model), name="model")


@cache
def _named(name: str) -> Derivation:
    return replace(LIBRARY[name].build(), name=name)


def _listed(value: Any) -> Sequence[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _own(objective: Any, claim: Any, declare: Texts, assume: Any, unknown: Any) -> Derivation:
    reader = SympyReader()
    text = reader.text(claim, "claim") if objective is None else reader.text(objective, "objective")
    if isinstance(assume, Iterable) and not isinstance(assume, str):
        assume = list(assume)
    assumed = [reader.text(each, "assume") for each in _listed(assume)]
    names = ",".join(reader.text(each, "unknown") for each in _listed(unknown))
    declared = [*items(declare, "declare"), *reader.declarations(any_size=claim is None)]
    if objective is None:
        proof = Proof("Your claim", _CLAIM, Scope(declared, assumed, claim=text), typed=True)
        return replace(settle(proof), name="claim", _originals=reader.originals)
    unknowns = [spelling(name) for name in names.replace(",", " ").split()]
    scope = Scope(declared, assumed, objective=text, unknowns=unknowns)
    proof = Proof("Your objective", _OBJECTIVE, scope, typed=True)
    return replace(minimise(proof), name="objective", _originals=reader.originals)


def derive(
    name: "str | Problem | None" = None,
    *,
    objective: Any = None,
    claim: Any = None,
    declare: Texts = (),
    assume: Any = (),
    unknown: Any = None,
    degree: int | None = None,
) -> Derivation:
    """A checked derivation of a named result, a Problem's model, an objective or a claim.

    An objective, a claim and each hypothesis in `assume` is a text or a SymPy expression. `declare`
    gives shapes ("A: n x p"). `unknown` names what to minimise over ("b", or "a, b"). `degree` is
    for "polynomial".
    """
    if sum(each is not None for each in (name, objective, claim)) != 1:
        raise InputError("Give exactly one of a name, an objective and a claim to derive.")
    if name is not None and (declare or any(each != "" for each in _listed(assume))):
        raise InputError("declare and assume go with an objective or a claim of your own.")
    if unknown is not None and objective is None:
        raise InputError("unknown goes with an objective.")
    if degree is not None and name != "polynomial":
        raise InputError("degree goes with the name 'polynomial'.")
    if name is None:
        return _own(objective, claim, declare, assume, unknown)
    if not isinstance(name, str):
        from lsqverify.problem.problem import as_problem  # This alone needs NumPy.

        return _of_model(Ingredients.of(as_problem(name)))
    if name not in LIBRARY:
        guess = "".join(
            f" Did you mean {close}?" for close in get_close_matches(name[:40], LIBRARY, 1)
        )
        raise InputError(
            f"There is no result called {name!r:.60}.{guess} The names: {', '.join(LIBRARY)}."
        )
    return _named(name) if degree is None else replace(polynomial(degree), name=name)
