"""What the letters of a derivation mean: declarations, defaults, definitions and hypotheses."""

import re
from collections.abc import Iterable

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_HYPOTHESES, FORMULA_LENGTH, require_at_most
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import ShapeError, Statement, Term, size, symbol, that
from lsqverify.symbolic.parser import NAME, PROPERTIES, parse_statement, parse_term, quote
from lsqverify.symbolic.printing import formula

Texts = str | Iterable[str]
"""Several items: a list, or one text with semicolons between them."""

DEFAULTS = {
    "X": "n x p",
    "Z": "n x q",
    "L": "m x p",
    "A, B, C": "p x p",
    "W": "n x n positive semidefinite",
    "V, Sigma": "n x n positive definite",
    "y, r": "n",
    "w": "n nonnegative",
    "b, beta, theta, c, d, u, v, x": "p",
    "lam, alpha, gamma, mu": "scalar positive",
    "s, t": "scalar",
}
_DEFAULT_OF = {name: text for names, text in DEFAULTS.items() for name in names.split(", ")}
_SIGNS = {"positive": ">", "nonnegative": ">="}
_SYMMETRIC = ("symmetric", "positive definite", "positive semidefinite")
_QUALITIES = "|".join([*PROPERTIES, *_SIGNS, "random"])
_SHAPE = re.compile(rf"(?:scalar|([a-z1])(?: ?[x×] ?([a-z1]))?)(?:,? ({_QUALITIES}))?")


def _items(texts: Texts, what: str) -> list[str]:
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    if not all(isinstance(text, str) for text in listed):
        raise InputError(f"{what} must be a text or a list of texts.")
    items = [" ".join(item.split()) for text in listed for item in text.split(";") if item.strip()]
    require_at_most(len(items), FORMULA_HYPOTHESES, f"The number of items in {what}", "Use fewer.")
    for item in items:
        require_at_most(len(item), FORMULA_LENGTH, f"The length of an item in {what}", "Split it.")
    return items


class Scope:
    def __init__(self, declare: Texts = (), assume: Texts = ()) -> None:
        self.symbols: dict[str, Term] = {}
        self.definitions: dict[str, Term] = {}
        self.hypotheses: list[Statement] = []
        self.sizes = set("npqm")
        assumptions = _items(assume, "assume")
        # What is assumed of a bare letter replaces its default hypothesis.
        subjects = (
            re.fullmatch(rf"({NAME}) ?(?:is )?([a-z ]+|[<>!=]=? ?[-.0-9]+)", a) for a in assumptions
        )
        self._assumed = [(_spelling(match[1]), match[2]) for match in subjects if match]
        for text in _items(declare, "declare"):
            names, _, meaning = text.partition(":")
            for name in names.split(","):
                self._declare(_spelling(name.strip()), meaning.strip(), default=False)
        if (
            clash := self.sizes
            & self.symbols.keys()
            & {s for t in self.symbols.values() for s in t.shape}
        ):
            raise InputError(f"{min(clash)} is both a size and a symbol. Rename one of them.")
        for text in assumptions:
            statement = self.statement(text)
            normal(statement.gap)  # Refuses at once what is too large.
            self.assume(statement)

    def term(self, text: str) -> Term:
        return parse_term(text, self._lookup)

    def statement(self, text: str) -> Statement:
        return parse_statement(text, self._lookup)

    def assume(self, statement: Statement) -> None:
        if statement not in self.hypotheses:
            self.hypotheses.append(statement)

    def free(self, name: str) -> None:
        """Drop the default hypothesis of a letter that has not been used yet."""
        self._assumed.append((name, ""))

    def define(self, name: str, body: Term, *parameters: Term) -> Term:
        self.definitions[name] = Term("named", body, *parameters, label=name)
        return self.definitions[name]

    def fresh(self, *candidates: str) -> str:
        """A name that looks like no other."""
        taken = {formula(t).text for t in self.symbols.values()} | {*self.definitions, *self.sizes}
        names = [*candidates, *(f"{candidates[-1]}{k}" for k in range(1, len(taken) + 2))]
        return next(n for n in names if not {n, formula(symbol(n)).text} & taken)

    def _declare(self, name: str, meaning: str, default: bool) -> Term:
        match = _SHAPE.fullmatch(meaning)
        if not match or not re.fullmatch(NAME, name) or name == "I":
            raise InputError(
                f"Cannot read the declaration {quote(f'{name}: {meaning}')}. Write it as "
                "'A: n x p', 'u, v: p', 'c: scalar' or 'S: p x p positive definite'. Each size "
                "is one letter."
            )
        said = [quality for subject, quality in self._assumed if subject == name]
        quality = None if default and said else match[3]
        shape = match[1] or "1", match[2] or "1"
        symmetric = any(each in _SYMMETRIC for each in (quality, *said)) and shape != ("1", "1")
        kind = "random" if quality == "random" else "symmetric" if symmetric else ""
        try:
            term = symbol(name, shape, kind)
        except ShapeError as error:
            raise InputError(f"{error} Declare it square.") from None
        if kind == "random" and term.cols != "1":
            raise InputError(f"{name} is a matrix, and only a vector can be random.")
        for other in self.symbols.values():
            if formula(other).text == formula(term).text:
                raise InputError(
                    f"{name} is declared twice, or prints like {other.label}. Rename it."
                )
        self.symbols[name] = term
        self.sizes |= set(shape) - {"1"}
        if symmetric:
            self.assume(Statement("=", term.T, term))
        if quality in _SIGNS:
            self.assume(that(term, _SIGNS[quality]))
        elif quality in PROPERTIES and quality != "symmetric":
            self.assume(self.statement(f"{name} {quality}"))
        return term

    def _lookup(self, name: str, args: list[Term] | None) -> Term:
        name = _spelling(name)
        if args is not None:
            return self._apply(name, args)
        if known := self.definitions.get(name) or self.symbols.get(name):
            return known
        if name in self.sizes:
            return size(name)
        if default := _DEFAULT_OF.get(re.sub(r"(hat|bar|tilde)?_?[0-9]*$", "", name, count=1)):
            return self._declare(name, default, default=True)
        raise InputError(
            f"{quote(name)} has no default meaning. Declare it, as in '{name[:20]}: p x p' or "
            f"'{name[:20]}: scalar' (--declare), and write every product with *."
        )

    def _apply(self, name: str, args: list[Term]) -> Term:
        if name not in self.definitions:
            raise InputError(
                f"{quote(name)} is not a known function. Formulas are made of sums, products (write"
                " the *), transposes, inverses, tr, diag and norms, so nothing else is quadratic."
            )
        body, *parameters = self.definitions[name].args
        for parameter, arg in zip(parameters, args, strict=True):
            body = body.replace(parameter, arg)
        return Term("named", body, *args, label=name)


def _spelling(name: str) -> str:
    return re.sub(r"^lambda(?=[0-9_]|$)", "lam", name)
