"""The parts of a formula, before any name in it is looked up."""

from dataclasses import dataclass, field
from itertools import pairwise

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed
from lsqverify.files.formulas.syntax import ExpressionReader, Lexeme

R, STATSMODELS = "r", "statsmodels"
DIALECTS = (R, STATSMODELS)
_PYTHON_CALLS = {"C", "Q", "center", "standardize"}
_R_CONTRASTS = {"sum", "poly", "treatment"}
_OPERATORS = ("+", "-", "*", "/", ":", "%in%")
_POWERS = [str(power) for power in range(1, limits.INTERACTION + 1)]


@dataclass
class Outline:
    text: str
    dialect: str
    targets: list[Computed]
    pieces: list[str | Computed] = field(default_factory=list)
    """The right side, as operators and variables, without its constant."""
    intercept: bool = True
    absorbed: list[Computed] = field(default_factory=list)
    """What follows the bar."""


def outline_of(text: str, dialect: str | None = None) -> Outline:
    reader = ExpressionReader(text)
    if "~" not in [lexeme.text for lexeme in reader.lexemes[1:]] or reader.next.text == "~":
        raise InputError(f"The formula {reader.text!r:.200} needs a target, as in 'y ~ x + z'.")
    dialect = dialect or _dialect(reader.lexemes)
    outline = Outline(reader.text, dialect, _targets(reader.expression(), dialect))
    reader.expect("~")
    _read_right_side(reader, outline)
    if reader.skip("|"):
        outline.absorbed.append(reader.atom())
        while reader.skip("+"):
            outline.absorbed.append(reader.atom())
    if reader.next.text in ("|", "~"):
        raise InputError("Instrumental variables are not supported: a formula has one ~ and one |.")
    if reader.next.kind != "end":
        raise reader.unexpected()
    return outline


def _targets(left: Computed, dialect: str) -> list[Computed]:
    """Several are cbind(a, b) in R, where a + b is a sum, and a + b in statsmodels."""
    lists = ("cbind",) if dialect == R else ("cbind", "+")
    if (
        isinstance(left, Applied)
        and left.function in lists
        and left.arguments
        and not left.keywords
    ):
        return [target for part in left.arguments for target in _targets(part, dialect)]
    return [left]


def _dialect(lexemes: list[Lexeme]) -> str:
    """R's, unless the formula is spelt as only Python spells it."""
    pairs = list(pairwise(lexeme.text for lexeme in lexemes))
    words = {word for word, _ in pairs}
    calls = {word for word, after in pairs if after == "("}
    options = {word for before, word in pairs if before in (",", "=")}
    if ("C" in calls and options & _R_CONTRASTS) or any(o.startswith("contr.") for o in options):
        return R
    from_numpy = any(call.startswith(("np.", "numpy.")) for call in calls)
    return STATSMODELS if from_numpy or calls & _PYTHON_CALLS or "**" in words else R


def _read_right_side(reader: ExpressionReader, outline: Outline) -> None:
    sign = "-" if reader.skip("-") else "+"
    while True:
        if reader.next.text in ("0", "1"):
            outline.intercept = (reader.take().text == "1") == (sign == "+")
        else:
            pieces = _product(reader, 0)
            if outline.pieces:
                outline.pieces += [sign, *pieces]
            elif sign == "+":  # there is nothing yet to take it from
                outline.pieces += pieces
        if reader.next.text not in ("+", "-"):
            return
        sign = reader.take().text
        if sign == "+" and reader.skip("-"):
            sign = "-"


def _product(reader: ExpressionReader, depth: int) -> list[str | Computed]:
    """Operands and the operators between them. Outside brackets it ends at a + or a -."""
    limits.require_at_most(depth, limits.EXPRESSION_DEPTH, "The depth of brackets", "Use fewer.")
    pieces = _operand(reader, depth)
    while reader.next.text in _OPERATORS and (depth or reader.next.text not in "+-"):
        pieces += [reader.take().text, *_operand(reader, depth)]
    return pieces


def _operand(reader: ExpressionReader, depth: int) -> list[str | Computed]:
    pieces: list[str | Computed]
    if reader.skip("("):
        pieces = ["(", *_product(reader, depth + 1), ")"]
        reader.expect(")")
    elif reader.next.kind == "number":
        if "|" in reader.text[reader.next.end :].partition(")")[0] and depth:
            raise InputError("Random effects, as in (1 | g), are not least squares.")
        raise InputError(
            f"The number {reader.next.text:.30} cannot stand there in a formula. Put arithmetic "
            "inside I(), and 0 or - 1 outside any brackets."
        )
    elif reader.next.kind in ("name", "quoted"):
        variable = reader.atom()
        pieces = ["." if variable == ColumnName(".") else variable]
    else:
        raise reader.unexpected()
    if reader.skip("^") or reader.skip("**"):
        if reader.next.text not in _POWERS:
            raise InputError(
                f"In a formula, ^ takes a whole number up to {limits.INTERACTION}, and gives "
                "interactions. Write a power as I(x^2)."
            )
        pieces += ["^", reader.take().text]
    return pieces
