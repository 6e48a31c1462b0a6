"""Infer the shapes of undeclared letters from the way in which they are used.

Each letter is first taken for what it usually is: a capital for a matrix, λ for a scalar, b for a
vector. If the formulas do not fit, the least unusual changes are tried. Sizes are then made equal
only where the formulas require it.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lsqverify.errors import InputError
from lsqverify.symbolic.kernel.terms import Expr, ShapeError
from lsqverify.symbolic.notation.blueprints import Blueprint, Extent, is_variable
from lsqverify.symbolic.notation.functions import meaning
from lsqverify.symbolic.notation.sentences import Clause, Sentence
from lsqverify.symbolic.notation.shapes import Shaper
from lsqverify.symbolic.notation.tokens import LETTER, quote
from lsqverify.symbolic.notation.tree import Node

_READINGS = 400
"""How many choices of kinds are tried: enough for five unusual letters, and quick to refuse."""
_SPREAD = 9
"""Adding a scalar to a vector is more unusual than a change of any one letter."""
_UNUSUAL = 6
"""From this cost a reader is told: a capital is a vector, say, or x a scalar."""
# For the letters in each key: the kinds that they can be, and how unusual each is.
_KINDS = {
    "X": {"matrix": 0},
    "N": {"size": 0, "matrix": 2},
    "K T": {"matrix": 0, "size": 4},
    "Y": {"matrix": 0, "vector": 1},
    "n m k p q": {"size": 0, "vector": 3, "scalar": 8},
    "y x": {"vector": 0, "scalar": 7},
    "b beta theta e epsilon u v w r z": {"vector": 0, "scalar": 4},
    "s t alpha gamma mu nu rho tau kappa eta delta": {"scalar": 0, "vector": 3},
    "lam sigma": {"scalar": 0, "vector": 8},
}
_KINDS_OF = {stem: kinds for stems, kinds in _KINDS.items() for stem in stems.split()}
_CAPITAL, _SMALL = {"matrix": 0, "vector": 6, "scalar": 7}, {"vector": 0, "scalar": 2}
# The usual names of the rows and the columns, by letter. An earlier line has the first choice.
_USUAL_SIZES = {
    "X": "np",
    "Z": "nq",
    "A": "mn",
    "Phi": "nm",
    "L": "mp",
    "y Y W V Sigma Omega w r e epsilon": "nn",
    "b beta theta c d u v x B C": "pp",
}
_OTHER_SIZES = {"n": "NTm", "p": "kK"}
"""What else the rows and the columns of X are called, as in n − k."""
_SPARE_SIZES = "npmkqrlhgfdstuvwzoabcexy"


class Sides(NamedTuple):
    clause: Clause
    left: Blueprint
    right: Blueprint


class Interpretation(NamedTuple):
    """Formulas with every shape settled."""

    shaper: Shaper
    sides: dict[Clause, Sides]
    values: dict[Node, Blueprint]
    surprises: list[str]
    """What was taken for something that it seldom is, such as "A to be a vector"."""

    def blueprints(self) -> list[Blueprint]:
        tops = [*self.values.values(), *(d for s in self.sides.values() for d in s[1:])]
        return [part for top in tops for part in top.walk()]


def stem(name: str) -> str:
    match = LETTER.fullmatch(name)
    return match[1] if match else name


def nodes_of(sentence: Sentence) -> list[Node]:
    clauses = (*sentence.clauses, *sentence.premises)
    tops = [node for clause in clauses for node in (clause.left, clause.right)]
    if sentence.value:
        tops.insert(0, sentence.value)
    return [part for top in tops for part in top.walk()]


def _summands(node: Node) -> list[Node]:
    if node.op not in ("add", "neg"):
        return [node]
    return [part for arg in node.args for part in _summands(arg)]


def _belongs_to_a_line(name: str, node: Node) -> bool:
    """As a and b do in y − a − bx, where vectors would fit too."""
    if name in ("b", "beta"):
        return node.op == "product" and [f.args[0].label for f in node.args] == [name, "x"]
    terms = _summands(node)
    beside_y = {name, "y"} <= {term.label for term in terms if term.op == "name"}
    return name in ("a", "alpha") and beside_y and any(term.op == "product" for term in terms)


def _options(name: str, nodes: Sequence[Node]) -> list[tuple[int, str]]:
    if not LETTER.fullmatch(name):
        return [(0, "scalar"), (1, "vector"), (2, "matrix")]
    kinds = dict(_KINDS_OF.get(stem(name), _CAPITAL if name[0].isupper() else _SMALL))
    if "size" in kinds and name != stem(name):
        kinds["scalar"] = kinds.pop("size")
    if any(_belongs_to_a_line(name, node) for node in nodes):
        kinds["vector"] = 2 * _SPREAD
    if name.islower() and any(n.op == "index" and n.args[0].label == name for n in nodes):
        kinds["rows"] = 1
        uses = [n for n in nodes if n.op == "name" and n.label in (name, name.capitalize())]
        if {n.label for n in uses} != {name} and name in ("x", "z", "a"):
            kinds |= {"rows": 0, "vector": _SPREAD + 1}  # Beside X, xᵢ is its row.
    return sorted((cost, kind) for kind, cost in kinds.items())


def _choices(options: dict[str, list[tuple[int, str]]]) -> Iterator[tuple[int, dict[str, str]]]:
    """Every choice of one kind for each letter, the most usual first."""
    lists = list(options.values())
    queue = [(sum(each[0][0] for each in lists), (0,) * len(lists), 0)]
    while queue:
        cost, picks, first = heapq.heappop(queue)
        yield cost, {name: options[name][k][1] for name, k in zip(options, picks, strict=True)}
        for j in range(first, len(lists)):
            if picks[j] + 1 < len(lists[j]):
                extra = lists[j][picks[j] + 1][0] - lists[j][picks[j]][0]
                heapq.heappush(
                    queue, (cost + extra, (*picks[:j], picks[j] + 1, *picks[j + 1 :]), j)
                )


def _shaped(shaper: Shaper, sentences: Sequence[Sentence], scalar: bool) -> Interpretation:
    found = Interpretation(shaper, {}, {}, [])
    for sentence in sentences:
        try:
            if sentence.value:
                shaper.indices = {}
                value = found.values[sentence.value] = shaper.blueprint(sentence.value)
                if scalar and (not value.scalar or shaper.indices):
                    raise shaper.sizes.misfit("minimise, as it is not one number,", value)
            for clause in (*sentence.premises, *sentence.clauses):
                shaper.indices = {}
                found.sides[clause] = _compared(shaper, clause)
            _keep_conventions(shaper)
        except ShapeError as error:
            raise ShapeError(
                f"{quote(sentence.text)} is ill-shaped: {error}. Check the transposes and the "
                "order of the factors, or declare the shapes, as in 'A: n x p'."
            ) from None
    return found


def _compared(shaper: Shaper, clause: Clause) -> Sides:
    verb = "equate" if clause.relation == "=" else "compare"
    left, right = shaper.alike((clause.left, clause.right), verb)
    if clause.relation == "!=" and not left.scalar:
        raise ShapeError("!= compares scalars")
    if clause.relation not in ("=", ">=", ">"):
        shaper.require(left.rows, left.cols, f"call {clause.relation}, as it is not square,", left)
    return Sides(clause, left, right)


def _keep_conventions(shaper: Shaper) -> None:
    """X is not square unless it is declared so, and a vector b₀ is as long as b."""
    letters, sizes = shaper.letters, shaper.sizes
    for name in letters.keys() & shaper.kinds.keys():
        if name.endswith("0") and shaper.kinds[name] == "vector" and name[:-1] in letters:
            pair = shaper.letter(name), shaper.letter(name[:-1])
            shaper.require(pair[0].rows, pair[1].rows, f"match {name} and {name[:-1]},", *pair)
    if "X" in shaper.kinds and "X" in letters and len(set(sizes.settled(letters["X"]))) == 1:
        raise ShapeError("it needs X to have as many rows as columns")


def infer(
    sentences: Sequence[Sentence],
    known: Mapping[str, Extent],
    definitions: Mapping[str, Expr],
    sizes: set[str],
    scalar: bool = False,
) -> Interpretation:
    """`sizes` are the letters known to be sizes. With `scalar`, each value must be one number."""
    nodes = [node for sentence in sentences for node in nodes_of(sentence)]
    names = dict.fromkeys(n.label for n in nodes if n.op == "name" and n.label not in known)
    sizes = sizes | {s for n in nodes if n.op in ("I", "ones", "zeros") for s in n.label.split(",")}
    options = {n: [(0, "size")] if n in sizes else _options(n, nodes) for n in names}
    options[""] = [(0, "exact"), (_SPREAD, "spread")]
    best: tuple[int, Interpretation] | None = None
    complaints = []
    for tried, (cost, kinds) in enumerate(_choices(options)):
        if tried > _READINGS or (best and cost > best[0]):
            break
        shaper = Shaper(kinds, known, definitions, meaning, spread=kinds[""] == "spread")
        try:
            found = _shaped(shaper, sentences, scalar)
        except ShapeError as error:
            complaints.append(error)
            continue
        if best:
            earlier = best[1].shaper.kinds
            name = next(name for name in kinds if kinds[name] != earlier[name])
            raise InputError(
                f"{name} could be a {earlier[name]} or a {kinds[name]} here. Say which, as in "
                f"'{name}: scalar' or '{name}: p' (--declare)."
            )
        best = cost, found
        for name in names:
            if any(kind == kinds[name] and odd >= _UNUSUAL for odd, kind in options[name]):
                found.surprises.append(f"{name} to be a {kinds[name]}")
    if not best:
        raise complaints[0]
    return best[1]


def name_sizes(found: Interpretation, taken: set[str], shared: bool) -> None:
    """Give each free size a letter: its usual one, unless another size has that.

    With `shared`, as for a formula that continues a derivation, usual letters are never avoided.
    """
    shaper, blueprints = found.shaper, found.blueprints()
    sizes, letters = shaper.sizes, shaper.letters
    every = [*(d.shape for d in blueprints), *letters.values()]
    taken = taken | {part for shape in every for part in sizes.parts(shape)}
    counted = {name for name, kind in shaper.kinds.items() if kind == "size"}
    sizing = {part for shape in letters.values() for part in sizes.parts(shape)}
    if len(loose := counted - sizing) == 1 == len(variables := set(filter(is_variable, sizing))):
        sizes.join(*variables, *loose)  # In (1'x)² ≤ n·x'x, nothing else has a size.
        sizing |= loose
    observed = {blueprint.args[0].label for blueprint in blueprints if blueprint.op == "row"}
    for stems, usual in _USUAL_SIZES.items():
        for name in sorted(n for n in letters if stem(n) in stems.split()):
            for side in (1, 0):
                size, letter = sizes.find(letters[name][side]), usual[side]
                if name in observed and stem(name) == "x":
                    letter = "n"
                if name == "X" and letter not in counted:
                    others = (each for each in _OTHER_SIZES[letter] if each in counted - sizing)
                    letter = next(others, letter)
                own = name == "X" and letter not in sizes.settled(letters[name])
                free = shared or own or letter not in sizing
                if is_variable(size) and free and letter not in letters:
                    sizes.join(size, letter)
                    sizing.add(letter)
    avoided = taken | sizing | letters.keys()
    spare = (letter for letter in _SPARE_SIZES if letter not in avoided)
    for shape in letters.values():
        for size in filter(is_variable, sizes.parts(shape)):
            if is_variable(sizes.find(size)) and not sizes.join(size, next(spare, "1")):
                raise InputError("There are too many different sizes. Declare the shapes.")
    for blueprint in blueprints:
        for size in filter(is_variable, sizes.parts(blueprint.shape)):
            if is_variable(sizes.find(size)) and not sizes.join(size, "1"):
                raise InputError(
                    "The size of I or of a column of ones is not clear. Write I(n) or ones(n)."
                )
