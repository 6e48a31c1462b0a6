"""What the letters of a derivation mean: their shapes, definitions and hypotheses."""

import re
from collections.abc import Sequence

from lsqverify.errors import InputError
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Statement, summands, symbol, that
from lsqverify.symbolic.notation import conventions
from lsqverify.symbolic.notation.building import Builder
from lsqverify.symbolic.notation.conventions import Roles
from lsqverify.symbolic.notation.declarations import Declaration, Texts, declarations, items
from lsqverify.symbolic.notation.inference import Interpretation, infer, name_sizes, nodes_of
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.sentences import Clause, Sentence, SentenceParser, having
from lsqverify.symbolic.notation.shapes import extent
from lsqverify.symbolic.notation.tokens import LETTER, pieces, spelling
from lsqverify.symbolic.notation.tree import Node

_TITLE = re.compile(r"^\s*(?!min|max)[A-Za-z]{2,}(?=\s*(\([^()]*\))?\s*=(?!=))")
"""The RSS of "RSS(b) = ...", which is no product."""
_DEFINED_WORD = re.compile(r"(?:^|[;,]| and )\s*([A-Z]*SS[A-Z]*|MSE|dof|df|[a-z]{4,})\s*=(?!=)")


class Scope:
    """The texts given here are read together, so that each settles the shapes in the others."""

    def __init__(
        self,
        declare: Texts = (),
        assume: Texts = (),
        claim: str | None = None,
        objective: str | None = None,
        unknowns: Sequence[str] = (),
    ) -> None:
        self.symbols: dict[str, Expr] = {}
        self.definitions: dict[str, Expr] = {}
        self.hypotheses: list[Statement] = []
        self.usual: list[Statement] = []
        """The hypotheses that nobody stated, and that go with a letter, such as λ > 0."""
        self.inferred: list[Expr] = []
        """The symbols whose shapes were not declared."""
        self.symmetry: dict[Expr, Statement] = {}
        """For each symmetric symbol, the hypothesis that makes it so."""
        self.notes: list[str] = []
        self.surprises: list[str] = []
        """The shapes that were inferred against custom, which change what a result means."""
        self.claims: list[Statement] = []
        self.two_readings: list[Statement] = []
        """The claims with ≥ or > between square matrices."""
        self.objective: Expr | None = None
        """Its constraints are among the hypotheses, as the unknown may not be settled yet."""
        self.unknowns = tuple(unknowns)
        declared = declarations(declare)
        assumptions = items(assume, "assume")
        self._words = {each.name for each in declared}
        self._words |= _defined_words(
            [*assumptions, (claim or objective or "").partition(" where")[2]]
        )
        premises = [self._parser(text).statements() for text in assumptions]
        main = Sentence("")
        if claim is not None:
            main = self._parser(claim).statements()
        elif objective is not None:
            main = self._parser(_TITLE.sub("J", objective)).objective()
            self.unknowns = self.unknowns or main.unknowns
        self._begin(declared, premises, main)

    @property
    def sizes(self) -> set[str]:
        shapes = (name for each in self.symbols.values() for name in each.shape)
        return {part for name in shapes for part in summands(name)} - {"1"}

    def term(self, text: str) -> Expr:
        sentence = self._parser(text).value()
        assert sentence.value
        return self._continue(sentence).value(sentence.value)

    def statement(self, text: str) -> Statement:
        sentence = self._parser(text).statements()
        (clause,) = sentence.clauses
        return self._continue(sentence).statement(clause)

    def assume(self, statement: Statement) -> None:
        if statement not in self.hypotheses:
            self.hypotheses.append(statement)

    def define(self, name: str, body: Expr, *parameters: Expr) -> Expr:
        self.definitions[name] = Expr("named", body, *parameters, label=name)
        return self.definitions[name]

    def fresh(self, *candidates: str) -> str:
        """A name that no letter, definition or size has."""
        taken = {*self.symbols, *self.definitions, *self.sizes}
        names = [*candidates, *(f"{candidates[-1]}{k}" for k in range(1, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    def introduce(self, like: Expr, *candidates: str) -> Expr:
        """A new symbol of the same shape as a term."""
        name = self.fresh(*candidates)
        return self.symbols.setdefault(name, symbol(name, like.shape))

    def _parser(self, text: str) -> SentenceParser:
        functions = [name for name, term in self.definitions.items() if len(term.args) > 1]
        return SentenceParser(text, {*self._words, *self.symbols, *self.definitions}, functions)

    def _builder(self, found: Interpretation) -> Builder:
        return Builder(found, self.symbols, self.definitions, self._assume_root, self.notes)

    def _continue(self, sentence: Sentence) -> Builder:
        known = {name: extent(term) for name, term in (self.symbols | self.definitions).items()}
        found = infer([sentence], known, self.definitions, self.sizes)
        name_sizes(found, self.sizes, shared=True)
        self._add_letters(found, Roles())
        return self._builder(found)

    def _begin(self, declared: list[Declaration], premises: list[Sentence], main: Sentence) -> None:
        premises = [*map(_sentence_of, declared), *premises]
        stated = [c for each in premises for c in (*each.clauses, *each.premises)]
        stated += main.premises
        nodes = [node for sentence in (main, *premises) for node in nodes_of(sentence)]
        implied = conventions.means(nodes, self._words | {clause.left.label for clause in stated})
        defining = conventions.defining([*stated, *implied], self.unknowns)
        if main.value:  # Constraints come after this, since "subject to y = Ax" does not define y.
            stated += main.clauses
        shapes = {each.name: each.shape for each in declared if each.shape}
        sizes = {size for shape in shapes.values() for size in shape}
        sentences = [main, *premises, Sentence("a mean", tuple(implied))]
        found = infer(sentences, shapes, {}, sizes, scalar=True)
        _refuse_clashes(found, sizes)
        self.surprises = found.surprises
        name_sizes(found, sizes, shared=False)
        roles = conventions.roles_of(nodes, stated, declared, defining, self.unknowns, main.clauses)
        self._add_letters(found, roles)
        self.inferred = [each for name, each in self.symbols.items() if name not in shapes]
        for clause in stated:
            if clause.relation == "diagonal":
                self._make_diagonal(clause.left)
        builder = self._builder(found)
        builder.define(defining)
        for clause in stated:
            if clause not in defining.values() and clause.relation not in ("square", "diagonal"):
                self._state(clause, builder.hypothesis(clause))
        builder.refuse_higher_moments([*stated, *main.clauses])
        if main.value:
            self.objective = builder.objective(main.value)
        else:
            self._take_claims(main.clauses, builder)

    def _take_claims(self, clauses: Sequence[Clause], builder: Builder) -> None:
        for clause in clauses:
            if clause.relation == "diagonal":
                raise InputError("Being diagonal can be assumed of a letter, but not claimed.")
            if clause.relation != "square":
                self.claims.append(builder.checked(clause))
                if builder.has_two_readings(clause):
                    self.two_readings.append(self.claims[-1])

    def _state(self, clause: Clause, statement: Statement) -> None:
        letter = self.symbols.get(conventions.symmetric_by(clause))
        if letter and letter.kind == "symmetric":
            earlier = self.symmetry.get(letter)
            if earlier and clause.relation == "=":
                return  # Being definite includes being symmetric.
            if earlier and earlier.relation == "=":
                self.hypotheses.remove(earlier)
            self.symmetry[letter] = statement
        self.assume(statement)

    def _add_letters(self, found: Interpretation, roles: Roles) -> None:
        sizes, blueprints = found.shaper.sizes, found.blueprints()
        for name, (rows, cols) in found.shaper.letters.items():
            if name in self.symbols or name in self.definitions or name in roles.defined:
                continue
            shape, usual, kind = (sizes.name(rows), sizes.name(cols)), "", ""
            if name in roles.random:
                kind = "random"
            elif name not in roles.spoken_of:
                usual = conventions.usual_relation(name, shape, blueprints)
            if kind == "random" and shape[1] != "1":
                raise InputError(f"{name} is a matrix, and only a vector can be random.")
            if shape != SCALAR and (name in roles.symmetric or "definite" in usual):
                kind = "symmetric"
            letter = self.symbols[name] = symbol(name, shape, kind)
            if usual:
                self.usual.append(that(letter, usual))
                self.assume(self.usual[-1])
            if usual and kind == "symmetric":
                self.symmetry[letter] = self.usual[-1]

    def _make_diagonal(self, node: Node) -> None:
        if node.op != "name" or node.label not in self.symbols:
            raise InputError("Only a letter can be assumed diagonal. Write diag(d) instead.")
        matrix = self.symbols[node.label]
        name = self.fresh(spelling(node.label.lower()), "d")
        entries = self.symbols[name] = symbol(name, (matrix.rows, "1"))
        del self.symbols[node.label]
        self.inferred = [each for each in self.inferred if each != matrix]
        named = self.define(node.label, Expr("diag", entries))
        for stock in (self.hypotheses, self.usual):
            stock[:] = [that(named, h.relation) if h.gap == matrix else h for h in stock]

    def _assume_root(self, root: Expr, square: Expr) -> None:
        if not root.scalar:
            self.symmetry[root] = that(root, "semidefinite")
        self.assume(that(root, "semidefinite"))
        self.assume(Statement("=", Expr("power", root, label="2"), square))


def _sentence_of(declaration: Declaration) -> Sentence:
    name, _, qualities, _ = declaration
    clauses = (c for quality in qualities for c in having(Node("name", label=name), quality))
    return Sentence(" ".join([name, *qualities]), tuple(clauses))


def _defined_words(texts: list[str]) -> set[str]:
    """The names such as RSS or df that are defined, and would otherwise read as products."""
    words = {match[1] for text in texts for match in _DEFINED_WORD.finditer(text)}
    return {word for word in words if not LETTER.fullmatch(word)}


def _refuse_clashes(found: Interpretation, sizes: set[str]) -> None:
    """Two different things must not print alike."""
    letters = found.shaper.letters
    for name, shape in letters.items():
        counts_x = name in ("n", "p") and shape == SCALAR and "X" in found.shaper.kinds
        if name in sizes or counts_x:
            raise InputError(
                f"{name} is both a size and a symbol. A size needs no declaration; if it is "
                "something else, rename it."
            )
        parts = pieces(name)
        if len(parts) > 1 and all(part in letters or part in sizes for part in parts):
            product = " times ".join(formula(symbol(part)).text for part in parts)
            raise InputError(f"{name} would print like {product}. Rename it.")
