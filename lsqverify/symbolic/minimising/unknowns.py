"""Decide what to minimise over. Where there are two candidates, ask."""

from collections.abc import Sequence

from lsqverify.errors import InputError
from lsqverify.symbolic.forms import factors_of, parts_of, symbols_in, unfolded
from lsqverify.symbolic.kernel.terms import Expr, Statement
from lsqverify.symbolic.notation.inference import stem
from lsqverify.symbolic.notation.printing import ROOT

_USUAL = ("b", "beta", "theta", "x", "w")
_NEVER_GUESSED = ("y", "Y", "lam", "sigma")


def unknowns_of(
    objective: Expr, related: Sequence[Statement], names: Sequence[str]
) -> tuple[Expr, ...]:
    """`related` are the statements that may be constraints, and `names` those that were given."""
    terms = [unfolded(objective), *(unfolded(each.gap) for each in related)]
    letters = {each.label: each for each in symbols_in(*terms)}
    if any(each.kind == "random" for each in letters.values()):
        raise InputError("An objective cannot hold a random vector. Declare it as a plain one.")
    for name in names:
        if name not in letters:
            raise InputError(
                f"The objective does not contain {name!r:.40}. Name the letter to minimise over "
                f"with unknown= (--unknown); its letters are {', '.join(letters) or 'none'}."
            )
    found = [letters[name] for name in dict.fromkeys(names)] or _likely(objective, parts_of(*terms))
    if not names and len(found) != 1 and not _belong_together(found, objective):
        options = [each.label for each in found or symbols_in(objective)]
        together = f", or several, as in '{', '.join(options)}'" if len(options) > 1 else ""
        raise InputError(
            f"It is not clear what to minimise over: {' or '.join(options) or 'it has no letter'}. "
            f"Name the letter with unknown= (--unknown){together}."
        )
    if any(unknown.kind == "symmetric" for unknown in found):
        raise InputError("An unknown cannot be constrained to be symmetric or definite.")
    return tuple(found)


def _belong_together(letters: list[Expr], objective: Expr) -> bool:
    """As a and b do in Σ (yᵢ − a − bxᵢ)², or an intercept β₀ and the slopes β."""
    vectors = [letter for letter in letters if not letter.scalar]
    line = len(letters) > 1 and (not vectors or (len(letters), len(vectors)) == (2, 1))
    return line and any(part.op in ("sum", "ones") for part in objective.walk())


def _is_data(letter: Expr, parts: list[Expr]) -> bool:
    """Such as y, λ, the weights in diag(w), or a prior b₀."""
    prior = letter.label.endswith("0") and not letter.scalar
    weights = any(part.op == "diag" and part.args[0] == letter for part in parts)
    return prior or weights or stem(letter.label) in _NEVER_GUESSED or letter.label.startswith(ROOT)


def _after_a_matrix(parts: list[Expr]) -> set[Expr]:
    """The right-hand factors of products such as Xb and Xᵢb, but not of c'b."""
    found = set()
    for part in parts:
        if part.op == "mul" and not part.args[0].scalar:
            before = factors_of(part.args[0])[-1]
            if before.cols != "1" and (before.rows != "1" or before.indices):
                found.add(part.args[1])
    return found


def _likely(objective: Expr, parts: list[Expr]) -> list[Expr]:
    """The first kind of letter, of those that are usually unknown, that the objective has."""
    letters = [letter for letter in symbols_in(objective) if not _is_data(letter, parts)]
    multiplied = _after_a_matrix(parts)
    wrappers = [part for part in parts if part.op in ("sq", "power", "transpose", "norm1")]
    in_residuals = symbols_in(*(part.args[0] for part in wrappers if part.args[0].op == "add"))
    traced = [part.args[0] for part in parts if part.op in ("sq", "tr")]
    in_traces = symbols_in(*(matrix for matrix in traced if "1" not in matrix.shape))
    observed = {part.args[0] for part in parts if part.op == "row"}
    columns = [letter for letter in letters if letter.cols == "1"]
    unobserved = [letter for letter in columns if letter not in observed]
    kinds = (
        [each for each in columns if each in (in_residuals if each.scalar else multiplied)],
        [each for each in letters if each in multiplied and each in in_traces],
        [each for each in unobserved if stem(each.label) in _USUAL and not each.scalar],
        unobserved,
    )
    return next((kind for kind in kinds if kind), [])
