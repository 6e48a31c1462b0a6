"""Exact values as a page shows them: in a worked example, or as a counterexample."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mat

from lsqverify.symbolic.derivation import Counterexample
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.kernel.terms import Expr, Statement
from lsqverify.symbolic.kernel.values import Matrix, World, column, dense
from lsqverify.symbolic.notation.printing import Formula, formula, valued

Values = Mapping[str, Any]
"""Numbers by name: an int or a fraction as text, a list of them, or a list of rows."""


def counterexample(
    claim: str,
    statement: Statement,
    hypotheses: Sequence[Statement],
    world: World,
    show: Iterable[Expr] = (),
    comment: str = "",
) -> Counterexample:
    if not all(map(world.holds, hypotheses)) or world.holds(statement):
        raise Rejected(f"These values are no counterexample to {formula(statement)}.")
    sides = [
        t for t in (statement.left, statement.right) if t.op not in ("number", "zero", "symbol")
    ]
    shown = [term for term in dict.fromkeys([*show, *sides]) if showable(term)]
    return Counterexample(
        claim,
        formula(statement),
        tuple(map(formula, hypotheses)),
        tuple(valued(s, dense(value), world.chances) for s, value in world.values.items()),
        tuple(value_of(term, world) for term in shown),
        comment,
    )


def showable(term: Expr) -> bool:
    return not term.random and (term.scalar or not term.indices)


def value_of(term: Expr, world: World) -> Formula:
    """An entry with an index is listed for every row."""
    if term.indices:
        return valued(term, column(case.value(term)[0, 0] for case in world.cases(term)))
    return valued(term, world.value(term))


def exact_matrix(value: Any) -> Matrix:
    rows = [
        row if isinstance(row, list) else [row]
        for row in (value if isinstance(value, list) else [value])
    ]
    return fmpq_mat([[fmpq(*Fraction(entry).as_integer_ratio()) for entry in row] for row in rows])
