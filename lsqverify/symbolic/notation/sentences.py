"""Read whole claims, hypotheses and objectives: relations, properties and "subject to"."""

import re
from typing import NamedTuple

from lsqverify.symbolic.notation.parser import Parser
from lsqverify.symbolic.notation.tree import ZERO, Node, apply, multiplied

_RELATIONS = ("=", ">=", ">", "<=", "<", "!=", "⪰", "≻", "⪯", "≺")
_REVERSED = {"<=": ">=", "<": ">", "⪯": "⪰", "≺": "≻"}
_NAMES = {"⪰": "semidefinite", "≻": "definite"}
_PREMISES = ("where", "given", "if", "when", "with", "for")
# Longer phrases come first, so that "positive definite" is not read as "positive".
_PHRASES = {
    "positive ?semi ?(- )?definite|nonnegative definite|psd": "semidefinite",
    "positive (- )?definite|spd|pd": "definite",
    "(full (column )?rank|(linearly )?independent columns)": "columns",
    "(full row rank|(linearly )?independent rows)": "rows",
    "orthonormal columns": "orthonormal",
    "orthogonal (projection|projector)": "projector",
    "projection|projector|idempotent": "idempotent",
    "orthogonal|orthonormal": "orthogonal",
    "invertible|non ?(- )?singular": "invertible",
    "non ?(- )?negative": "nonnegative",
    "positive": "positive",
    "symmetric": "symmetric",
    "diagonal": "diagonal",
}
_FILLERS = "(?:(?:is|are|has|have|a|an|and|matrix) )*"


class Clause(NamedTuple):
    """`relation` is one of the kernel's, or "!=", or "diagonal" for the left side alone."""

    relation: str
    left: Node
    right: Node = ZERO
    entrywise: bool = False
    """Whether the writer said that an inequality is meant entry by entry."""
    backwards: bool = False
    """Whether it was written with ≤ or <, and so with its sides swapped."""
    normal: bool = False
    """Whether it stands for a moment of a normal distribution."""


class Sentence(NamedTuple):
    text: str
    clauses: tuple[Clause, ...] = ()
    """What is claimed or assumed; for an objective, its constraints."""
    premises: tuple[Clause, ...] = ()
    """What follows "where", "if" or "given"."""
    value: Node | None = None
    """An objective, or another expression that stands alone."""
    unknowns: tuple[str, ...] = ()


def having(subject: Node, quality: str) -> list[Clause]:
    """What a property, such as being orthogonal, says."""
    flipped, unit = apply("transpose", subject), Node("I")
    symmetric = Clause("=", flipped, subject)
    idempotent = Clause("=", apply("power", subject, label="2"), subject)
    orthonormal = Clause("=", multiplied(flipped, subject), unit)
    meanings = {
        "symmetric": [symmetric],
        "idempotent": [idempotent],
        "projector": [symmetric, idempotent],
        "orthonormal": [orthonormal],
        "orthogonal": [
            orthonormal,
            Clause("=", multiplied(subject, flipped), unit),
            Clause("square", subject),
        ],
        "columns": [Clause("invertible", multiplied(flipped, subject))],
        "rows": [Clause("invertible", multiplied(subject, flipped))],
        "positive": [Clause(">", subject)],
        "nonnegative": [Clause(">=", subject, entrywise=True)],
    }
    return meanings.get(quality, [Clause(quality, subject)])


def qualities_at(words: list[str]) -> tuple[list[str], int]:
    """The properties that the words begin with, and how many words they take."""
    text, found = " ".join(words) + " ", list[str]()
    rest = text
    while True:
        matches = (
            (re.match(f"{_FILLERS}(?:{p}) (matrix )?", rest), q) for p, q in _PHRASES.items()
        )
        match, quality = next((pair for pair in matches if pair[0]), (None, ""))
        if not match:
            return found, text.count(" ") - rest.count(" ")
        found.append(quality)
        rest = rest[match.end() :]


class SentenceParser(Parser):
    def value(self) -> Sentence:
        return self.finish(Sentence(self.text, value=self.expression()))

    def statements(self) -> Sentence:
        clauses = self.clauses()
        return self.finish(Sentence(self.text, clauses, self.premises()))

    def objective(self) -> Sentence:
        direction = self.take("min", "max")
        unknowns = self.names() if direction and self.take("_", "over") else ()
        if self.ahead(2)[1:] == ["="]:  # J = ...
            self.at += 2
        elif self.ahead(2)[1:] == ["("] and (end := self.find(")", "=")):  # J(b) = ...
            names = self.tokens[self.at + 2 : end]
            if all(token.kind == "name" or token.text == "," for token in names):
                unknowns = unknowns or tuple(token.text for token in names if token.kind == "name")
                self.at = end + 2
        value = self.expression()
        if self.take("over"):
            unknowns = self.names()
        premises, constraints = self.premises(), tuple[Clause, ...]()
        if self.take(",", ";") or self.token.text in ("subject", "such", "st"):
            while self.take("subject", "to", "such", "that", "st", ":"):
                pass
            constraints = () if self.token.text in _PREMISES else self.clauses()
        value = apply("neg", value) if direction == "max" else value
        premises += self.premises()
        return self.finish(Sentence(self.text, constraints, premises, value, unknowns))

    def find(self, *texts: str) -> int:
        written = [token.text for token in self.tokens]
        places = range(self.at, len(written))
        return next((k for k in places if written[k : k + len(texts)] == list(texts)), 0)

    def names(self) -> tuple[str, ...]:
        bracket, names = self.take("{"), [self.take()]
        while self.ahead(1) == [","] and self.tokens[self.at + 1].kind == "name":
            self.take()
            names.append(self.take())
        if bracket:
            self.expect("}")
        return tuple(names)

    def finish(self, sentence: Sentence) -> Sentence:
        self.take(".")
        if self.token.text:
            raise self.unexpected("an operator or the end")
        return sentence

    def premises(self) -> tuple[Clause, ...]:
        found: tuple[Clause, ...] = ()
        while self.take(*_PREMISES):
            if self.take("all"):  # Every claim is about all values.
                self.names()
                self.take(",")
            else:
                found += self.clauses()
        return found

    def clauses(self) -> tuple[Clause, ...]:
        found = self.clause()
        while self.take(",", ";", "and"):
            self.take("and")
            if self.token.text in (*_PREMISES, "subject", "st"):
                break
            found += self.clause()
        return tuple(found)

    def clause(self) -> list[Clause]:
        subjects = [self.expression()]
        while self.take(",", "and"):
            subjects.append(self.expression())
        if self.take("~"):
            return self.distribution(subjects[0])
        if self.token.text in _RELATIONS:
            return self.comparisons(subjects)
        qualities, count = qualities_at([t.text for t in self.tokens[self.at : -1]])
        if not qualities:
            raise self.unexpected("=, >=, >, <=, <, !=, ⪰ or a property, such as 'symmetric'")
        self.at += count
        return [each for s in subjects for quality in qualities for each in having(s, quality)]

    def comparisons(self, lefts: list[Node]) -> list[Clause]:
        found = []
        while sign := self.take(*_RELATIONS):
            right, forward = self.expression(), _REVERSED.get(sign, sign)
            for left in lefts:
                sides = (right, left) if sign in _REVERSED else (left, right)
                found.append(
                    Clause(_NAMES.get(forward, forward), *sides, backwards=sign in _REVERSED)
                )
            lefts = [right]
        if self.ahead(3) in (["entry", "by", "entry"], ["for", "all", "i"], ["for", "all", "j"]):
            self.at += 3
        elif not self.take("entrywise"):
            return found
        return [clause._replace(entrywise=True) for clause in found]

    def distribution(self, subject: Node) -> list[Clause]:
        normal = bool(self.take("N"))
        self.expect("(")
        moments = self.arguments("(", ")")
        if len(moments) != 2:
            raise self.error("a distribution takes a mean and a covariance, as in e ~ N(0, V)")
        pairs = zip(("E", "cov"), moments, strict=True)
        return [Clause("=", apply("call", subject, label=f), m, normal=normal) for f, m in pairs]
