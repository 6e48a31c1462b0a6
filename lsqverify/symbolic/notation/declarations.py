"""Read declarations such as "A: m x n positive definite" or "x ∈ R^n"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_HYPOTHESES, FORMULA_LENGTH, require_at_most
from lsqverify.symbolic.kernel.terms import Shape
from lsqverify.symbolic.notation.sentences import qualities_at
from lsqverify.symbolic.notation.tokens import NAME, quote, spelling

Texts = str | Iterable[str]
"""Several items: a list, or one text with semicolons between them."""

_SIZE = "([A-Za-z1])"
_SHAPE = re.compile(rf"(?:scalar|real|R$|(?:R\^)?{_SIZE}(?: ?(?:x|×|by) ?{_SIZE})?)(?![A-Za-z])")


class Declaration(NamedTuple):
    name: str
    shape: Shape | None
    qualities: list[str]
    random: bool


def items(texts: Texts, what: str) -> list[str]:
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    if not all(isinstance(text, str) for text in listed):
        raise InputError(f"{what} must be a text or a list of texts.")
    for text in listed:
        limit = FORMULA_LENGTH * FORMULA_HYPOTHESES
        require_at_most(len(text), limit, f"The length of {what}", "Use fewer items.")
    # A semicolon inside square brackets parts the rows of a matrix.
    parts = (part for text in listed for part in re.split(r"(?<!\\);(?![^\[\]]*\])", text))
    found = [" ".join(part.split()) for part in parts if part.strip()]
    require_at_most(len(found), FORMULA_HYPOTHESES, f"The number of items in {what}", "Use fewer.")
    return found


def declarations(texts: Texts) -> list[Declaration]:
    found = [each for text in items(texts, "declare") for each in _declared_by(text)]
    names = [each.name for each in found]
    if len(set(names)) < len(names):
        raise InputError(f"{max(names, key=names.count)} is declared twice.")
    return found


def _declared_by(text: str) -> list[Declaration]:
    head, meaning = [*re.split(r":|∈|\\in\b| in | is | are ", text, maxsplit=1), ""][:2]
    meaning = re.sub(r"\\mathbb\{R\}|ℝ", "R", meaning).replace("\\times", "x")
    meaning = re.sub(r"[{}(),]|-(?=vector)", " ", meaning).replace("^ ", "^").strip()
    match = _SHAPE.match(meaning)
    words = meaning[match.end() if match else 0 :].replace("-", " - ").split()
    rest = [word for word in words if word not in ("random", "vector", "matrix", "scalar")]
    qualities, count = qualities_at(rest)
    names = [spelling(name) for name in head.split(",")]
    usable = all(re.fullmatch(NAME, n) and not re.match("I$|sqrt_|grad_", n) for n in names)
    if not usable or count < len(rest) or not (match or qualities or "random" in words):
        raise InputError(
            f"Cannot read the declaration {quote(text)}. Write it as 'A: n x p', 'u, v: p', "
            "'c: scalar' or 'S: p x p positive definite'. Each size is one letter."
        )
    shape = (match[1] or "1", match[2] or "1") if match else None
    shape = ("1", "1") if "scalar" in words else shape
    return [Declaration(name, shape, qualities, "random" in words) for name in names]
