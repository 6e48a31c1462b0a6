"""What a printed formula needs so that it cannot be read as another."""

import re

from lsqverify.symbolic.kernel.terms import Expr
from lsqverify.symbolic.notation.tokens import LETTER, RESERVED, is_word

_SPELT = re.compile("[a-z]{3}|[mn]u|xi|Pi")
"""Letters side by side that would be taken for a long name, or for a Greek one."""


def run_together(first: str, second: str) -> bool:
    """Whether two factors side by side would read as a word, a function, a norm or one name."""
    end = re.split("[^A-Za-z]", first)[-1]
    start = re.split("[^A-Za-z]", second)[0]
    word, called = end + start, second.removeprefix(start).startswith(("(", "["))
    if re.search(r"_\w+$", first, re.ASCII) or first[-1] == second[0] == "|":
        return True
    if called and len(start) > 1:  # The second is a function.
        return True
    if called and end and (end.endswith(("I", "E")) or re.search("[a-z]{2}$", word)):
        return True  # The first would become one.
    named = is_word(word) or word in RESERVED or LETTER.fullmatch(word) or _SPELT.search(word)
    return bool(end and start and named)


def shown_sizes(term: Expr) -> tuple[bool, bool] | None:
    """Whether its letters show a term's height and width. None if they hide a size inside it."""
    if term.op in ("identity", "ones", "zero"):
        return term.rows == "1", term.cols == "1"
    if term.op not in ("add", "stack", "transpose", "named") and any(
        a.op == "zero" and not a.scalar for a in term.args
    ):
        return None  # It would read as the number 0.
    inner = [shown_sizes(arg) for arg in (term.args[1:] if term.op == "named" else term.args)]
    known = [each for each in inner if each]
    if len(known) < len(inner):
        return None
    if not known or term.op == "named":
        return True, True
    (rows, cols), (last_rows, last_cols) = known[0], known[-1]
    match term.op:
        case "add":
            rows, cols = (any(side) for side in zip(*known, strict=True))
        case "mul" if term.args[0].scalar:
            rows, cols = last_rows, last_cols
        case "mul" if not term.args[1].scalar:
            if not (cols or last_rows):
                return None
            rows = rows or _like_identity(term.args[0])
            cols = last_cols or _like_identity(term.args[1])
        case "transpose" | "pinv":
            rows, cols = cols, rows
        case "stack" if all(
            arg.op == "transpose" and arg.args[0].op == "stack" for arg in term.args
        ):
            return True, True  # The blocks of a matrix show each other's sizes.
        case "stack":
            rows, cols = all(each[0] for each in known), any(each[1] for each in known)
        case "diag":
            cols = rows
        case "row":  # Row i of I has as many entries as i has values.
            return (
                (True, cols) if rows else (True, False) if term.args[0].op == "identity" else None
            )
        case _ if term.scalar:
            return (True, True) if rows and cols else None
    return rows, cols


def _like_identity(term: Expr) -> bool:
    return all(part.op == "identity" for part in term.walk() if not part.args and not part.scalar)
