"""What a textbook leaves unsaid: which letters are defined, random, positive or symmetric."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from lsqverify.errors import InputError
from lsqverify.symbolic.kernel.terms import Shape
from lsqverify.symbolic.notation.blueprints import Blueprint
from lsqverify.symbolic.notation.declarations import Declaration
from lsqverify.symbolic.notation.inference import stem
from lsqverify.symbolic.notation.sentences import Clause
from lsqverify.symbolic.notation.tree import Node, apply

_POSITIVE = ("lam", "alpha", "gamma", "mu", "sigma", "tau", "rho")
_SQUARE = {"W": "semidefinite", "V": "definite", "Sigma": "definite", "Omega": "definite"}
_NOISE = (("y", "Y", "e", "epsilon"), ("u", "z", "eta", "xi"), ("x", "v", "w", "r"))
"""The first group is random under any E; a later one only where nothing else is."""


class Roles(NamedTuple):
    """The names of the letters that are special in each way."""

    defined: Collection[str] = ()
    random: Collection[str] = ()
    symmetric: Collection[str] = ()
    spoken_of: Collection[str] = ()
    """Declared, unknown, or spoken of alone: these do not get their usual hypothesis."""


def roles_of(
    nodes: Sequence[Node],
    stated: Sequence[Clause],
    declared: Sequence[Declaration],
    defined: Mapping[str, Clause],
    unknowns: Sequence[str],
    claims: Sequence[Clause],
) -> Roles:
    bodies = {name: clause.right for name, clause in defined.items()}
    return Roles(
        defined,
        _random_letters(nodes, {each.name for each in declared if each.random}, bodies),
        {symmetric_by(clause) for clause in stated},
        {*_subjects([*stated, *claims]), *(each.name for each in declared), *unknowns},
    )


def names_in(node: Node, defined: Mapping[str, Node]) -> set[str]:
    """The letters of a tree, and those of the definitions that it uses."""
    names, waiting = set[str](), [node]
    while waiting:
        new = {part.label for part in waiting.pop().walk() if part.op == "name"} - names
        names |= new
        waiting += [defined[name] for name in new if name in defined]
    return names


def defining(clauses: Iterable[Clause], unknowns: Collection[str]) -> dict[str, Clause]:
    """The hypotheses that only give a letter its meaning, such as H = X inv(X'X) X'."""
    found: dict[str, Clause] = {}
    for clause in clauses:
        name, bodies = clause.left.label, {n: c.right for n, c in found.items()}
        new = clause.left.op == "name" and name not in found and name not in unknowns
        if clause.relation == "=" and new and name not in names_in(clause.right, bodies):
            found[name] = clause
    return found


def means(nodes: Sequence[Node], spoken_for: Collection[str]) -> list[Clause]:
    """A bar over a vector that is in use marks the mean of its entries."""
    names = {node.label for node in nodes if node.op == "name"}
    barred = [n for n in sorted(names) if n.endswith("bar") and n not in spoken_for]
    entries = {node.args[0].label for node in nodes if node.op == "index"} | {"y"}
    return [
        Clause("=", Node("name", label=n), apply("call", Node("name", label=n[:-3]), label="mean"))
        for n in barred
        if n[:-3] in entries & names
    ]


def _random_letters(
    nodes: Sequence[Node], declared: set[str], defined: Mapping[str, Node]
) -> set[str]:
    moments = [node for node in nodes if node.op == "call" and node.label in ("E", "cov")]
    insides = [
        names_in(a, defined) - defined.keys() for n in moments for a in n.args if a.op != "given"
    ]
    random = declared | {name for inside in insides if len(inside) == 1 for name in inside}
    for inside in insides:
        random |= {name for name in inside if stem(name) in _NOISE[0] and not declared}
        for group in _NOISE:
            if not random & inside:
                random |= {name for name in inside if stem(name) in group}
    if moments and not random - defined.keys():
        raise InputError("Nothing under E or cov is random. Say what is, as in 'e: n random'.")
    fixed = {name for node in nodes if node.op == "given" for name in names_in(node, defined)}
    if fixed & random:
        raise InputError(f"{min(fixed & random)} is random, and only fixed letters can be given.")
    return random


def symmetric_by(clause: Clause) -> str:
    """The letter that a hypothesis makes symmetric, if there is one."""
    for name, other in ((clause.left, clause.right), (clause.right, clause.left)):
        if name.op == "name" and clause.relation == "=" and other == apply("transpose", name):
            return name.label
    definite = clause.relation in ("definite", "semidefinite") and clause.right.op == "number"
    return clause.left.label if definite and clause.left.op == "name" else ""


def _subjects(clauses: Iterable[Clause]) -> set[str]:
    """The letters of which something is said alone."""
    found = set()
    for clause in clauses:
        for name, other in ((clause.left, clause.right), (clause.right, clause.left)):
            if name.op == "name" and not names_in(other, {}) - {name.label}:
                found.add(name.label)
    return found


def usual_relation(name: str, shape: Shape, blueprints: Sequence[Blueprint]) -> str:
    """What is assumed of an undeclared letter, such as that λ is positive. Empty for nothing."""
    marks = {d.op for d in blueprints if len(d.args) == 1 and d.args[0].label == name}
    if shape == ("1", "1"):
        return ">" if stem(name) in _POSITIVE else ""
    if shape[0] == shape[1] and "transpose" not in marks:
        return _SQUARE.get(stem(name), "")
    return ">=" if stem(name) == "w" and marks & {"row", "diag"} else ""
