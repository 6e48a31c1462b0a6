"""Read tokens into a tree that has no shapes yet. The text is never executed."""

import re
from collections.abc import Collection
from fractions import Fraction

from lsqverify.errors import InputError, LimitError
from lsqverify.limits import FORMULA_DEGREE, FORMULA_DEPTH, require_at_most
from lsqverify.symbolic.notation.tokens import Token, quote, tokens
from lsqverify.symbolic.notation.tree import SHORTEN, TIGHT, Node, apply, divided, grid

_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_NORMS = {"1": "1", "2": "2", "F": "F", "fro": "F", "inf": "inf", "infty": "inf"}
_INDEX = "[ij]{1,2}"
_LIMITS = re.compile(r"(?:_\{?([ij])(?:=1\})?)?(?:\^\{?([A-Za-z])\}?)?")
_POWERS = ("^", "**", ".^")


class Parser:
    """Reads expressions. `functions` are the defined names that take arguments, such as J."""

    def __init__(self, text: str, known: Collection[str], functions: Collection[str]) -> None:
        self.text, self.functions = text, functions
        self.tokens = tokens(text, known)
        self.numpy = bool(re.search(r"\b(np|numpy)\.", text))
        self.at = 0
        self.open: list[str] = []
        """The brackets and bars that are still to be closed."""

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    def ahead(self, count: int) -> list[str]:
        return [token.text for token in self.tokens[self.at : self.at + count]]

    def take(self, *options: str) -> str:
        text = self.token.text
        if not text or (options and text not in options):
            return ""
        self.at += 1
        return text

    def error(self, problem: str) -> InputError:
        read = "".join(" " + t.text if t.spaced else t.text for t in self.tokens[: self.at])
        place = f"after {quote(read[-24:].strip())}" if read else "at its start"
        return InputError(f"Cannot read {quote(self.text)} {place}: {problem}.")

    def unexpected(self, wanted: str) -> InputError:
        found = quote(self.token.text) if self.token.text else "the end"
        return self.error(f"expected {wanted}, found {found}")

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected(repr(text))

    def enter(self, opener: str) -> None:
        self.open.append(opener)
        require_at_most(len(self.open), FORMULA_DEPTH, "The depth of brackets", SHORTEN)

    def leave(self, closer: str) -> None:
        self.expect(closer)
        self.open.pop()

    def enclosed(self, opener: str, closer: str) -> Node:
        self.enter(opener)
        node = self.expression()
        self.leave(closer)
        return node

    def expression(self) -> Node:
        parts = [apply("neg", self.product()) if self.take("-", "+") == "-" else self.product()]
        while self.token.text in ("+", "-") and not self.starts_cell():
            sign, part = self.take(), self.product()
            parts.append(part if sign == "+" else apply("neg", part))
        return parts[0] if len(parts) == 1 else apply("add", *parts)

    def starts_cell(self) -> bool:
        """As in MATLAB, a space parts [X Z] and [A -B], but not [A - B]."""
        if self.open[-1:] != ["cells"] or not self.token.spaced:
            return False
        return self.token.text not in ("+", "-") or not self.tokens[self.at + 1].spaced

    def starts_factor(self) -> bool:
        text, kind, _ = self.token
        if text in ("|", "||"):
            closers = ("|", "moment") if text == "|" else ("||",)
            return not self.open or self.open[-1] not in closers
        if self.ahead(2)[1:] in (["matrix"], ["projection"], ["projector"]):
            return False
        return kind in ("name", "number", "function") or text in ("(", "[", "{", "⟨", "frac")

    def product(self) -> Node:
        factors = [apply("factor", self.factor(), label="*")]
        while True:
            sign = self.take("*", "/", "@", "\\", ".*")
            if not sign and (self.starts_cell() or not self.starts_factor()):
                break
            raised = factors[-1].args[0].op in ("inv", "power")  # As in 1'V^-1 1.
            numbers = self.token.kind == self.tokens[self.at - 1].kind == "number"
            if not sign and numbers and not raised:
                raise self.error("two numbers stand side by side")
            if sign == "*" and self.numpy:
                sign = ".*"
            sign = sign or ("*" if self.token.spaced else TIGHT)
            factors.append(apply("factor", self.factor(), label=sign))
        return factors[0].args[0] if len(factors) == 1 else apply("product", *factors)

    def factor(self) -> Node:
        negative, node = self.take("-"), self.atom()
        for _ in range(FORMULA_DEPTH):
            if self.take("'"):
                node = apply("transpose", node)
            elif self.take("†"):
                node = apply("pinv", node)
            elif sign := self.take(*_POWERS):
                entrywise = sign == ".^" or (sign == "**" and self.numpy)
                node = self.power(apply("entries", node) if entrywise else node)
            elif index := self.index():
                node = apply("index", node, label=index)
            elif self.ahead(3) == [".", "dot", "("]:
                self.at += 3
                node = apply("call", node, self.enclosed("(", ")"), label="matmul")
            else:
                return apply("neg", node) if negative else node
        raise LimitError(f"A factor in the formula has more than {FORMULA_DEPTH} marks. {SHORTEN}")

    def index(self) -> str:
        """The letters of [i], [i, j], [i, :], (i, :) or _i."""
        for count in (5, 3, 2):
            written = "".join(self.ahead(count))
            pattern = r"\[[ij](,[ij:])?\]|\([ij](,[ij:])?\)|_\{[ij],[ij]\}|_[ij]"
            whole = self.at + count < len(self.tokens)
            if whole and not self.token.spaced and re.fullmatch(pattern, written):
                self.at += count
                if written[0] == "_" and not self.token.spaced:
                    written += self.take("i", "j")
                return re.sub("[^ij]", "", written)
        return ""

    def power(self, base: Node) -> Node:
        bracket, written = self.take("(", "{"), ""
        if bracket:
            while self.token.text not in ("", _CLOSERS[bracket]):
                written += self.take()
            self.expect(_CLOSERS[bracket])
        else:
            written = self.take("-") + self.take()
            if self.token.text in _POWERS:
                raise self.error("a power of a power needs brackets, as in (A^2)^3")
            if written in ("1", "-1") and self.ahead(2) == ["/", "2"] and not self.token.spaced:
                raise self.error(f"this has two readings. Write A^({written}/2) or (A^{written})/2")
        if written.startswith("-"):
            return apply("inv", self.raised(base, written[1:]))
        return self.raised(base, written)

    def raised(self, base: Node, exponent: str) -> Node:
        marks = {"T": "transpose", "'": "transpose", "+": "pinv", "†": "pinv"}
        if exponent in marks:
            return apply(marks[exponent], base)
        if exponent in ("1/2", "0.5", ".5", "frac{1}{2}", "frac12"):
            return apply("call", base, label="sqrt")
        if not re.fullmatch("[0-9]+", exponent):
            raise self.error("a power must be a whole number, 1/2, T (transpose) or +")
        if len(exponent) > len(str(FORMULA_DEGREE)) or int(exponent) > FORMULA_DEGREE:
            raise LimitError(f"A power in the formula is past the limit of {FORMULA_DEGREE}.")
        return base if int(exponent) == 1 else apply("power", base, label=str(int(exponent)))

    def atom(self) -> Node:
        text, kind, _ = self.token
        if not self.starts_factor() and text not in ("|", "||", "grad"):
            raise self.unexpected("a name, a number or '('")
        self.take()
        if kind == "number":
            return Node("number", label=str(Fraction(text)))
        if kind == "name" or text == "grad":
            return self.name(text if kind == "name" else "grad_" + self.take())
        if kind == "function":
            return self.function(text)
        match text:
            case "[":
                return self.matrix()
            case "||":
                return self.norm(self.enclosed(text, text))
            case "|":
                return apply("call", self.enclosed(text, text), label="abs")
            case "⟨":
                return apply("call", *self.arguments(text, "⟩"), label="inner")
            case "frac":
                return self.fraction()
        return self.enclosed(text, _CLOSERS[text])

    def name(self, name: str) -> Node:
        if name in self.functions and self.take("("):
            return apply("defined", *self.arguments("(", ")"), label=name)
        if match := re.fullmatch(f"(.+)_({_INDEX})", name):
            whole = match[1].capitalize() if len(match[2]) == 2 else match[1]  # xᵢⱼ is in X.
            return apply("index", Node("name", label=whole), label=match[2])
        return Node("name", label=name)

    def fraction(self) -> Node:
        if re.fullmatch("[0-9]{2}", self.token.text):  # \frac12
            top, bottom = (Node("number", label=digit) for digit in self.take())
            return divided(top, bottom)
        self.enter("frac")
        node = divided(self.atom(), self.atom())
        self.open.pop()
        return node

    def norm(self, node: Node) -> Node:
        squared = self.ahead(3) == ["^", "2", "_"]
        if squared:
            self.at += 2
        elif self.ahead(5) == ["^", "{", "2", "}", "_"]:
            self.at, squared = self.at + 4, True
        kind = self.take() if self.take("_") else self.take("inf")
        if kind and kind not in _NORMS:  # The norm that a matrix defines.
            if self.tokens[self.at - 1].kind != "name" and kind != "{":
                raise self.error("a norm is one of 1, 2, inf, F or a matrix")
            weight = self.enclosed("{", "}") if kind == "{" else Node("name", label=kind)
            node = apply("norm", node, weight, label="weighted")
        else:
            node = apply("norm", node, label=_NORMS.get(kind, "2"))
        return apply("power", node, label="2") if squared else node

    def arguments(self, opener: str, closer: str) -> list[Node]:
        self.enter(opener)
        args = [self.expression()]
        while self.take(","):
            args.append(self.expression())
        if opener == "moment" and self.take("|"):  # E[y | X]: the letters after the bar are fixed.
            args.append(apply("given", *self.arguments("(", closer)))
            self.at -= 1
        self.leave(closer)
        return args

    def function(self, name: str) -> Node:
        if name in ("I", "ones", "zeros"):
            return Node(name, label=self.sizes(name))
        if name == "sum" and (self.token.text != "(" or self.token.spaced):
            return self.series()
        opener = self.take(*_CLOSERS)
        if not opener:
            raise self.unexpected(f"a bracket after {name}")
        closer = _CLOSERS[opener]
        if name == "norm":
            return self.norm_call(closer)
        if name in ("stack", "hstack") and self.ahead(1) in (["["], ["("]) and self.numpy:
            parts = self.arguments("(", _CLOSERS[self.take()])
            self.expect(closer)
            return apply("call", *parts, label=name)
        args = self.arguments("moment" if name in ("E", "cov") else "(", closer)
        if name == "sqrt" and self.numpy:
            args = [apply("entries", arg) for arg in args]
        return apply("call", *args, label=name)

    def sizes(self, name: str) -> str:
        """The sizes of I_n, eye(n) or ones(n, 1), with commas between. Empty if none is given."""
        if self.ahead(2)[1:] not in (["i"], ["j"]) and self.take("_"):  # Iᵢ is row i of I.
            return self.take()
        for count in (3, 5, 7):
            written = "".join(self.ahead(count))
            size = "[npqmkdrNKT]" if name == "I" else "[A-Za-z1]"
            balanced = written.count("(") == written.count(")")
            if balanced and re.fullmatch(rf"\(+{size}(,{size})?\)+", written):
                self.at += count
                return written.strip("()")
        return ""

    def series(self) -> Node:
        """∑ takes in the product that follows it. Its upper limit names the number of terms."""
        limits = ""
        while mark := self.take("_", "^"):
            limits += mark + self.take()
            while limits.count("{") > limits.count("}") and self.token.text:
                limits += self.take()
        if not (match := _LIMITS.fullmatch(limits)):
            raise self.error("a sum runs over every i or every j, from 1")
        index, last = match.groups(default="")
        self.enter(self.open[-1] if self.open else "sum")
        body = self.product()
        self.open.pop()
        if index not in "".join(part.label for part in body.walk() if part.op == "index"):
            raise self.error(f"nothing in the sum has the index {index}")
        return apply("series", body, Node("ones", label=last), label=index)

    def norm_call(self, closer: str) -> Node:
        self.enter("(")
        node, kind = self.expression(), "F" if self.numpy else "2"
        if self.take(","):
            written = ""
            while self.token.text not in ("", closer):
                written += self.take()
            kind = _NORMS.get(re.sub("^ord=|['\"]", "", written), "")
            if not kind:
                raise self.error("a norm is one of 1, 2, inf and 'fro'")
        self.leave(closer)
        return apply("norm", node, label=kind)

    def matrix(self) -> Node:
        """[X Z], [X, Z], [A; B], or square brackets that only group."""
        depth, end, marks = 0, self.at, set[str]()
        while self.tokens[end].text and (depth or self.tokens[end].text != "]"):
            depth += {"[": 1, "(": 1, "]": -1, ")": -1}.get(self.tokens[end].text, 0)
            marks |= set() if depth else {self.tokens[end].text}
            end += 1
        # One row is not inverted, so in [X' W X]^-1 the spaces are those of a product.
        after = "".join(token.text for token in self.tokens[end + 1 : end + 4])
        grouping = ";" not in marks and after.startswith(("^-", "^{-", "^(-"))
        self.enter("[" if grouping or marks & {",", "&"} else "cells")
        self.take("&")  # The mark of a LaTeX matrix, in which spaces mean nothing.
        rows = [[self.expression()]]
        while self.token.text not in ("]", ""):
            if self.take(";", ",", "&") == ";":
                rows.append([])
            rows[-1].append(self.expression())
        self.leave("]")
        return rows[0][0] if len(rows) == len(rows[0]) == 1 else grid(rows)
