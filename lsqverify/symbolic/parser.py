"""Read a formula into a term. The text is never executed, and its size is limited."""

import re
from collections.abc import Callable
from fractions import Fraction

from lsqverify.errors import InputError, LimitError
from lsqverify.limits import (
    FORMULA_COST,
    FORMULA_DEGREE,
    FORMULA_DEPTH,
    FORMULA_LENGTH,
    require_at_most,
)
from lsqverify.symbolic.kernel.terms import (
    ShapeError,
    Statement,
    Term,
    describe,
    identity,
    number,
    that,
    zero,
)

NAME = r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)?"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_TOKEN = re.compile(rf"{_NUMBER}|{NAME}|\*\*|\.T\b|\|\||_1|_inf|[<>=!]=|\S")
_ALIASES = {"**": "^", "@": "*", ".T": "'", "==": "=", "−": "-", "’": "'", "‖": "||", "·": "*"}
_ALIASES |= {"≥": ">=", "≤": "<=", "≠": "!=", "λ": "lam", "β": "beta", "θ": "theta"}
_FUNCTIONS = {"trace": "tr", "abs": "norm1"} | {
    name: name
    for name in (
        *("inv", "pinv", "tr", "sq", "norm1", "norminf", "diag", "sum", "stack"),
        *("E", "cov", "rank", "peak"),
    )
}
PROPERTIES = {
    "symmetric": "symmetric",
    "invertible": "invertible",
    "positive definite": "definite",
    "positive semidefinite": "semidefinite",
    "full column rank": "columns",
}
_WORDS = {"is", "has", *(words.split()[0] for words in PROPERTIES)}
_ANY = identity("?")
"""An `I` whose size its neighbours will settle."""
_SHORTEN = "Use smaller powers, fewer brackets and shorter products."

Lookup = Callable[[str, list[Term] | None], Term]
"""Gives the meaning of a name, or of a name applied to arguments."""


def quote(text: str) -> str:
    return repr(text if len(text) <= 120 else text[:117] + "...")


def _fit(term: Term, order: str) -> Term:
    return term.replace(_ANY, identity(order)) if term.rows == "?" else term


def _alike(left: Term, right: Term) -> tuple[Term, Term]:
    if right == number(0):
        return left, zero(left.shape)
    if left == number(0):
        return zero(right.shape), right
    return _fit(left, right.rows), _fit(right, left.rows)


def _multiply(left: Term, right: Term) -> Term:
    if left.scalar or right.scalar:
        return left * right
    return _fit(left, right.rows) * _fit(right, left.cols)


class _Parser:
    def __init__(self, text: str, lookup: Lookup) -> None:
        require_at_most(len(text), FORMULA_LENGTH, "The length of a formula", "Split it up.")
        self.text, self.lookup = text, lookup
        self.tokens = [(_ALIASES.get(m[0], m[0]), m.start()) for m in _TOKEN.finditer(text)]
        self.tokens.append(("", len(text)))
        self.at = self.depth = 0
        self.measures: dict[Term, tuple[int, int]] = {}

    @property
    def next(self) -> str:
        return self.tokens[self.at][0]

    def take(self, *options: str) -> str:
        token = self.next
        if not token or (options and token not in options):
            return ""
        self.at += 1
        return token

    def error(self, problem: str) -> InputError:
        place = self.tokens[self.at][1] + 1
        return InputError(f"Cannot read {quote(self.text)} at character {place}: {problem}.")

    def unexpected(self, wanted: str) -> InputError:
        found = quote(self.next) if self.next else "the end"
        return self.error(f"expected {wanted}, found {found}")

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(repr(token))

    def measure(self, term: Term) -> tuple[int, int]:
        """Depth and cost. The cost bounds how long exact values can grow."""
        if term not in self.measures:
            inner = [self.measure(arg) for arg in term.args if term.op != "named"]
            depth = 1 + max((depth for depth, _ in inner), default=0)
            repeats = {"inv": 4, "pinv": 16, "sq": 2, "cov": 4, "sum": 4, "E": 4}.get(term.op, 1)
            repeats = max(1, int(term.label)) if term.op == "power" else repeats
            cost = 1 + len(term.label) // 8 + repeats * sum(cost for _, cost in inner)
            require_at_most(depth, FORMULA_DEPTH, "The depth of the formula", _SHORTEN)
            require_at_most(cost, FORMULA_COST, "The number of operations", _SHORTEN)
            self.measures[term] = depth, cost
        return self.measures[term]

    def checked(self, term: Term) -> Term:
        self.measure(term)
        return term

    def expression(self) -> Term:
        self.depth += 1
        require_at_most(self.depth, FORMULA_DEPTH, "The depth of brackets", _SHORTEN)
        parts = [-self.product() if self.take("-", "+") == "-" else self.product()]
        while sign := self.take("+", "-"):
            part = self.product()
            parts.append(part if sign == "+" else -part)
        self.depth -= 1
        if re.fullmatch(rf"{NAME}|{_NUMBER}|\(", self.next) and self.next not in _WORDS:
            raise self.error(f"write * before {quote(self.next)} to multiply")
        if len(parts) == 1:
            return self.checked(parts[0])
        order = next((part.rows for part in parts if part.rows != "?"), "?")
        return self.checked(Term("add", *(_fit(part, order) for part in parts)))

    def product(self) -> Term:
        term = self.factor()
        while operator := self.take("*", "/"):
            other = self.factor()
            term = self.checked(
                _multiply(term, other) if operator == "*" else Term("div", term, other)
            )
        return term

    def factor(self) -> Term:
        negative, term = self.take("-"), self.atom()
        while operator := self.take("'", "^", "["):
            if operator == "[":
                self.expect("i")
                self.expect("]")
                term = Term("row", term)
            else:
                term = term.T if operator == "'" or self.take("T") else self.power(term)
            self.checked(term)
        return -term if negative else term

    def power(self, base: Term) -> Term:
        if self.take("+"):
            return Term("pinv", base)
        bracket, negative = self.take("("), self.take("-")
        if not re.fullmatch("[0-9]+", self.next):
            raise self.error("a power must be a whole number, T (transpose) or + (pseudoinverse)")
        if len(self.next) > 4 or int(self.next) > FORMULA_DEGREE:
            raise LimitError(f"A power in the formula is past the limit of {FORMULA_DEGREE}.")
        exponent = int(self.take())
        if bracket:
            self.expect(")")
        if self.next == "^":
            raise self.error("a power of a power needs brackets, as in (A^2)^3")
        if base.cols == "1" and not base.scalar:
            raise self.error("a vector has no power; write sq(v) or v'*v for its squared length")
        base = Term("inv", base) if negative else base
        return base if exponent == 1 else Term("power", base, label=str(exponent))

    def atom(self) -> Term:
        if self.take("("):
            term = self.expression()
            self.expect(")")
            return term
        if self.take("||"):
            term = self.expression()
            self.expect("||")
            return self.norm(term)
        if re.fullmatch(_NUMBER, self.next):
            return number(Fraction(self.take()))
        if not re.fullmatch(NAME, self.next):
            raise self.unexpected("a name, a number or '('")
        name = self.take()
        if not self.take("("):
            return _ANY if name == "I" else self.lookup(name, None)
        args = [self.expression()]
        while self.take(","):
            args.append(self.expression())
        self.expect(")")
        return self.call(name, args)

    def norm(self, term: Term) -> Term:
        if kind := self.take("_1", "_inf"):
            return Term("norm" + kind[1:], term)
        if not (self.take("^") and self.take("2")):
            raise self.error("a length that is not squared is not quadratic; write ||v||^2")
        return Term("sq", term)

    def call(self, name: str, args: list[Term]) -> Term:
        if name == "norm" and len(args) == 1:
            return self.norm(args[0])
        if name in ("I", "ones", "zeros"):
            if [arg.op for arg in args] != ["size"]:
                raise self.error(f"{name} takes one size, as in {name}(n)")
            order = args[0].label
            return (
                identity(order)
                if name == "I"
                else Term(name.replace("zeros", "zero"), shape=(order, "1"))
            )
        if name == "abs" and not args[0].scalar:
            raise self.error("abs takes a scalar; write norm1(v) for a sum of absolute values")
        if name == "sum" and len(args[0].indices) != 1:
            raise self.error("sum runs over the rows i of one size, as in sum(w[i]*y[i])")
        return Term(_FUNCTIONS[name], *args) if name in _FUNCTIONS else self.lookup(name, args)

    def statement(self) -> Statement:
        left = self.expression()
        if relation := self.take("=", ">=", ">", "<=", "<", "!="):
            left, right = _alike(left, self.expression())
            if relation == "!=" and not left.scalar:
                raise self.error(f"!= compares scalars, and this is {describe(left.shape)}")
            if "<" in relation:
                left, right = right, left
            return Statement(relation.replace("<", ">").replace("!=", "invertible"), left, right)
        self.take("is", "has")
        found = PROPERTIES.get(" ".join(token for token, _ in self.tokens[self.at : -1]))
        if not found:
            raise self.unexpected(f"=, >=, >, <=, <, != or one of: {', '.join(PROPERTIES)}")
        self.at = len(self.tokens) - 1
        if found == "symmetric":
            return Statement("=", left.T, left)
        return that(left.T * left, "invertible") if found == "columns" else that(left, found)

    def finish(self, term: Term) -> None:
        if self.next:
            raise self.unexpected("an operator or the end")
        if any(part == _ANY for part in term.walk()):
            raise self.error("the size of I is not clear; write I(n) or I(p)")

    def ill_shaped(self, error: ShapeError) -> InputError:
        end = self.tokens[self.at][1]
        return InputError(
            f"{quote(self.text)} is ill-shaped at character {end}: {error}. Check the transposes "
            "and the order of the factors, or declare the shapes, as in 'A: n x p'."
        )


def parse_term(text: str, lookup: Lookup) -> Term:
    parser = _Parser(text, lookup)
    try:
        term = parser.expression()
    except ShapeError as error:
        raise parser.ill_shaped(error) from None
    parser.finish(term)
    return term


def parse_statement(text: str, lookup: Lookup) -> Statement:
    parser = _Parser(text, lookup)
    try:
        statement = parser.statement()
    except ShapeError as error:
        raise parser.ill_shaped(error) from None
    parser.finish(statement.gap)
    return statement
