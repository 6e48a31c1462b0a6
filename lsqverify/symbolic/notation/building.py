"""Turn blueprints, once their sizes have names, into the kernel's expressions and statements."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_COST, FORMULA_DEPTH, require_at_most
from lsqverify.symbolic.forms import covariance, transpose_of
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Statement, size, symbol, that
from lsqverify.symbolic.notation.blueprints import Blueprint
from lsqverify.symbolic.notation.inference import Interpretation
from lsqverify.symbolic.notation.printing import ROOT, formula
from lsqverify.symbolic.notation.sentences import Clause
from lsqverify.symbolic.notation.sums import summed
from lsqverify.symbolic.notation.tree import SHORTEN, Node

_GROWTH = {"inv": 4, "pinv": 16, "sq": 2, "sum": 4, "E": 4}
"""How many times longer an operation can make the exact numbers in its argument."""


class Builder:
    def __init__(
        self,
        found: Interpretation,
        symbols: dict[str, Expr],
        definitions: dict[str, Expr],
        assume_root: Callable[[Expr, Expr], None],
        notes: list[str],
    ) -> None:
        self.found, self.symbols, self.definitions = found, symbols, definitions
        self.assume_root, self.notes = assume_root, notes
        self._defining: Mapping[str, Clause] = {}
        self._measures: dict[Expr, tuple[int, int]] = {}

    def note(self, words: str) -> None:
        """Tell the reader how the text was understood."""
        if words not in self.notes:
            self.notes.append(words)

    def value(self, node: Node) -> Expr:
        return self.built(self.found.values[node])

    def objective(self, node: Node) -> Expr:
        blueprint = self.found.values[node]
        if blueprint.op == "length":
            self.note("A length is least where its square is, so the square is minimised.")
            blueprint = blueprint.args[0]
        return self.measured(self.built(blueprint))

    def statement(self, clause: Clause) -> Statement:
        _, left, right = self.found.sides[clause]
        if any(part.op == "length" for side in (left, right) for part in side.walk()):
            self.note("Lengths are never negative, so they are compared through their squares.")
            left, right = _squared(left), _squared(right)
        relation = clause.relation.replace("!=", "invertible")
        return Statement(relation, self.built(left), self.built(right), clause.backwards)

    def checked(self, clause: Clause) -> Statement:
        statement = self.statement(clause)
        normal(self.measured(statement.gap))  # Refuses at once what is too large.
        return statement

    def hypothesis(self, clause: Clause) -> Statement:
        statement = self.checked(clause)
        if self.has_two_readings(clause):
            shown = formula(Statement("semidefinite", statement.left, statement.right))
            raise InputError(
                "Between square matrices, an inequality has two readings. Say which is assumed: "
                f"'{shown}' (⪰ or >>, and ≻ for definite), or add the words 'entry by entry'."
            )
        left, right = statement.left, statement.right
        if statement.relation == "=" and left.op == "rank":  # Full rank, in the kernel's words.
            for matrix in (left.args[0], left.args[0].T):
                if right == size(matrix.cols):
                    return that(transpose_of(matrix) * matrix, "invertible")
        return statement

    def has_two_readings(self, clause: Clause) -> bool:
        rows, cols = self.found.shaper.sizes.settled(self.found.sides[clause].left.shape)
        return clause.relation in (">=", ">") and rows == cols != "1" and not clause.entrywise

    def refuse_higher_moments(self, clauses: list[Clause]) -> None:
        """Of a normal distribution only the mean and the covariance are kept."""
        if not any(clause.normal for clause in clauses):
            return
        for clause in clauses:
            sides = (self.built(side) for side in self.found.sides[clause][1:])
            if any(_degree(part.args[0]) > 2 for s in sides for part in s.walk() if part.op == "E"):
                raise InputError(
                    "Of a normal distribution only the mean and the covariance are used, and this "
                    "needs higher moments."
                )

    def define(self, defining: Mapping[str, Clause]) -> None:
        """Each definition may use the others, in any order."""
        self._defining = defining
        for name in defining:
            self.letter(name)

    def letter(self, name: str) -> Expr:
        if name in self._defining and name not in self.definitions:
            body = self.built(self.found.sides[self._defining[name]].right)
            self.definitions[name] = Expr("named", self.measured(body), label=name)
        return self.definitions.get(name) or self.symbols[name]

    def built(self, blueprint: Blueprint) -> Expr:
        sizes = self.found.shaper.sizes
        shape = sizes.name(blueprint.rows), sizes.name(blueprint.cols)
        match blueprint.op:
            case "letter":
                return self.letter(blueprint.label)
            case "size":
                return size(sizes.name(blueprint.args[0].rows))
            case "length":
                raise InputError(
                    "A length that is not squared is not quadratic. Write ||v||^2, or compare one "
                    "length with another."
                )
        args = [self.built(arg) for arg in blueprint.args]
        match blueprint.op:
            case "defined":
                body, *parameters = self.definitions[blueprint.label].args
                value = body.replace(dict(zip(parameters, args, strict=True)))
                return Expr("named", value, *args, label=blueprint.label)
            case "sum":
                total = summed(args[0])
                if total.op not in ("sum", "norm1"):
                    self.note("A sum over the rows is written here as a matrix product.")
                return total
            case "root":
                return self.root(args[0])
            case "cov":
                return covariance(*args)
            case "solve":  # As in MATLAB, a tall system is solved by least squares.
                a, b = args
                if a.rows == a.cols:
                    return Expr("inv", a) * b
                self.note("Where A is not square, A\\b is read as the least-squares solution.")
                return Expr("inv", a.T * a) * a.T * b
        return Expr(blueprint.op, *args, label=blueprint.label, shape=SCALAR if args else shape)

    def root(self, square: Expr) -> Expr:
        if square.random or square.op not in ("symbol", "size", "named"):
            raise InputError("A square root takes a single letter that is not random.")
        root = symbol(ROOT + square.label, square.shape, "" if square.scalar else "symmetric")
        if root.label not in self.symbols:
            self.symbols[root.label] = root
            self.assume_root(root, square)
        return root

    def measured(self, term: Expr) -> Expr:
        self._measure(term)
        return term

    def _measure(self, term: Expr) -> tuple[int, int]:
        """Depth and cost. The cost bounds how long exact values can grow."""
        if term not in self._measures:
            inner = [self._measure(arg) for arg in term.args]
            depth = 1 + max((depth for depth, _ in inner), default=0)
            repeats = max(1, int(term.label)) if term.op == "power" else _GROWTH.get(term.op, 1)
            cost = 1 + len(term.label) // 8 + repeats * sum(cost for _, cost in inner)
            require_at_most(depth, FORMULA_DEPTH, "The depth of the formula", SHORTEN)
            require_at_most(cost, FORMULA_COST, "The number of operations", SHORTEN)
            self._measures[term] = depth, cost
        return self._measures[term]


def _squared(blueprint: Blueprint) -> Blueprint:
    """The square of a side that is plainly not negative."""
    match blueprint.op:
        case "length" if all(part.op != "length" for part in blueprint.args[0].walk()):
            if blueprint.args[0].op == "sq":
                return blueprint.args[0]
        case "zero":
            return blueprint
        case "number":
            return Blueprint("number", SCALAR, label=str(Fraction(blueprint.label) ** 2))
        case "norm1" if blueprint.args[0].scalar:
            return Blueprint("power", SCALAR, blueprint.args[0], label="2")
        case "norm1" | "norminf" | "sq" | "size" | "root":
            return Blueprint("power", SCALAR, blueprint, label="2")
        case "mul" if all(arg.scalar for arg in blueprint.args):
            return Blueprint("mul", SCALAR, *map(_squared, blueprint.args))
        case "div":
            return Blueprint("div", SCALAR, *map(_squared, blueprint.args))
    raise InputError(
        "A length that is not squared can be compared only with a product of lengths, absolute "
        "values and numbers. Write the statement with squares, as in ||v||^2 <= t^2."
    )


def _degree(term: Expr) -> float:
    """In the random letters; infinite for anything but a polynomial."""
    if not term.random:
        return 0
    degrees: Iterable[float] = map(_degree, term.args[:1] if term.op == "named" else term.args)
    if term.op in ("symbol", "mul"):
        return sum(degrees) or 1
    if term.op in ("sq", "power"):
        return int(term.label or 2) * max(degrees)
    linear = term.op in ("add", "neg", "transpose", "tr", "row", "sum", "stack", "named", "diag")
    linear |= term.op == "div" and not term.args[1].random
    return max(degrees) if linear else float("inf")
