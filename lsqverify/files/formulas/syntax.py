"""Reads expressions in R's or Python's spelling, with R's precedence, into trees."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.numbers import fraction
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, Fixed
from lsqverify.names import tidy
from lsqverify.problem.values import exact_value

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_LETTER = r"A-Za-z_.\u00a1-\U0010ffff"
_TOKEN = re.compile(
    r"(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9]))"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)"
    rf"|(?P<operator>(?:and|or|not in|not|in)(?![{_LETTER}0-9])"
    r"|%in%|%/%|%%|\*\*|//|[<>=!]=|&&|\|\||[-+*/^%:~|&!<>=(),\[\]])"
    rf"|(?P<name>[{_LETTER}][{_LETTER}0-9$]*)"
    r"|(?P<quoted>`[^`]+`)"
    r"""|(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
    r"|(?P<stray>\S)"
)
_SPELLINGS = {"**": "^", "%": "%%", "//": "%/%", "in": "%in%", "not": "!"}
_SPELLINGS |= {"and": "&", "&&": "&", "or": "|", "||": "|"}
# From the loosest to the tightest. Python's ~ binds as tightly as a sign does.
_LEVELS = [
    ("|",),
    ("&",),
    ("!",),
    (*COMPARISONS, "not in"),
    ("+", "-"),
    ("*", "/"),
    ("%%", "%/%", "%in%"),
    (":",),
    ("sign",),
    ("^",),
]
_STRENGTH = {operator: strength for strength, level in enumerate(_LEVELS) for operator in level}
_PREFIXES = {"-": ("negative", "sign"), "+": ("I", "sign"), "~": ("!", "sign"), "!": ("!", "!")}
_TRUTHS = {"TRUE": True, "True": True, "FALSE": False, "False": False}


class Lexeme(NamedTuple):
    kind: str
    """A group of _TOKEN, or "end"."""
    text: str
    start: int
    end: int


def parse_expression(text: str) -> Computed:
    reader = ExpressionReader(text)
    value = reader.expression()
    if reader.next.kind != "end":
        raise reader.unexpected()
    return value


class ExpressionReader:
    def __init__(self, text: str) -> None:
        what, remedy = "The length of the formula", "Write . for the other columns."
        limits.require_at_most(len(text), limits.MODEL_FORMULA_LENGTH, what, remedy)
        self.text = tidy(text.replace("−", "-"))
        found = _TOKEN.finditer(self.text)
        self.lexemes = [Lexeme(str(match.lastgroup), match[0], *match.span()) for match in found]
        self.lexemes.append(Lexeme("end", "", len(self.text), len(self.text)))
        self._place = self._depth = 0

    @property
    def next(self) -> Lexeme:
        return self.lexemes[self._place]

    def take(self) -> Lexeme:
        if self.next.kind in ("end", "stray"):
            raise self.unexpected()
        self._place += 1
        return self.lexemes[self._place - 1]

    def skip(self, operator: str) -> bool:
        found = self.next.text == operator
        if found:
            self.take()
        return found

    def expect(self, operator: str) -> None:
        if not self.skip(operator):
            raise self.unexpected()

    def unexpected(self) -> InputError:
        if self.next.kind == "end":
            return InputError(f"{self.text!r:.200} ends too soon. Is a bracket or a term missing?")
        remedy = "Put a name with blanks or signs between backticks, as in `body weight`."
        return InputError(
            f"Cannot read {self.text!r:.200} from {self.text[self.next.start :][:30]!r} on. "
            f"{'Write == to compare.' if self.next.text == '=' else remedy}"
        )

    def _since(self, start: int) -> str:
        return self.text[start : self.lexemes[self._place - 1].end]

    def expression(self, least: int = 0) -> Computed:
        """Up to the first operator whose strength is under `least`."""
        self._depth += 1
        limits.require_at_most(self._depth, limits.EXPRESSION_DEPTH, "A term's depth", "Simplify.")
        start, compared = self.next.start, None
        left = self._prefixed()
        while (operator := _SPELLINGS.get(self.next.text, self.next.text)) not in ("!", "sign"):
            strength = _STRENGTH["=="] if self.next.text == "in" else _STRENGTH.get(operator, -1)
            if strength < least:
                break
            self.take()
            right = self.expression(strength if operator == "^" else strength + 1)
            if operator in COMPARISONS and compared:  # as in 1 < x < 3
                operator, right, compared = "&", Applied(operator, (compared, right)), right
            else:
                compared = right if operator in COMPARISONS else None
            left = Applied(operator, (left, right), written=self._since(start))
        self._depth -= 1
        return left

    def _prefixed(self) -> Computed:
        start, operator = self.next.start, _SPELLINGS.get(self.next.text, self.next.text)
        if operator not in _PREFIXES:
            return self.atom()
        self.take()
        function, level = _PREFIXES[operator]
        operand = self.expression(_STRENGTH[level])
        match operand:
            case Fixed(Fraction() as value) if function == "negative":
                return Fixed(-value, self._since(start).replace(" ", ""))
        return Applied(function, (operand,), written=self._since(start))

    def atom(self) -> Computed:
        """A name, a constant, a call, a list, or anything in brackets."""
        if self.next.kind == "operator" and self.next.text not in ("(", "["):
            raise self.unexpected()
        kind, text, start, _ = self.take()
        if kind == "number":
            return Fixed(fraction(exact_value(text.removesuffix("L"), f"{text:.30}")), text)
        if kind in ("text", "date"):
            return Fixed(text if kind == "date" else re.sub(r"\\(.)", r"\1", text[1:-1]), text)
        if kind == "quoted":
            return ColumnName(text[1:-1])
        if kind == "operator":
            listed = self._call("c", start, ")" if text == "(" else "]")
            alone = text == "(" and len(listed.arguments) == 1 and not listed.keywords
            return listed.arguments[0] if alone else listed
        if self.skip("("):
            return self._call(re.sub(r"^(np|numpy|math)\.", "np.", text), start, ")")
        if text in _TRUTHS:
            return Fixed(_TRUTHS[text], text)
        return ColumnName(text.rpartition("$")[2] or text)  # R's frame$column

    def _call(self, function: str, start: int, closer: str) -> Applied:
        arguments, keywords = [], []
        while not self.skip(closer):
            if self.next.kind == "name" and self.lexemes[self._place + 1].text == "=":
                keyword = self.take().text
                self.take()
                keywords.append((keyword, self.expression()))
            else:
                arguments.append(self.expression())
            if self.next.text != closer:
                self.expect(",")
        return Applied(function, tuple(arguments), tuple(keywords), self._since(start))


def rewritten(value: Computed, written: str) -> Computed:
    """The same value under another name. A column keeps its own."""
    return replace(value, written=written) if isinstance(value, Applied) else value


def arguments_of(call: Applied, *names: str, needed: int = 1) -> dict[str, Computed]:
    """A call's arguments by name. The first `needed` of the names must be given."""
    keywords = dict(call.keywords)
    free = [name for name in names if name not in keywords]
    given = dict(zip(free, call.arguments, strict=False)) | keywords
    surplus = len(call.arguments) > len(free) or len(keywords) < len(call.keywords)
    if surplus or not set(names[:needed]) <= given.keys() <= set(names):
        raise InputError(
            f"Cannot read {call.written!r:.200}: here {call.function} takes only "
            f"({', '.join(names)})."
        )
    return given


def switch_of(value: Computed | None, default: bool) -> bool:
    """An argument that is TRUE or FALSE."""
    if value is None:
        return default
    if value not in (Fixed(True), Fixed(False), ColumnName("T"), ColumnName("F")):
        raise InputError(f"{value.written!r:.80} in the formula should be TRUE or FALSE.")
    return value in (Fixed(True), ColumnName("T"))
