"""Hand results back as SymPy expressions that `lambdify` can run with NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from lsqverify.errors import UndefinedError
from lsqverify.symbolic.derivation import ClosedForm
from lsqverify.symbolic.forms import entries_of_sum, symbols_in
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import Expr, Statement, summands
from lsqverify.symbolic.notation.printing import formula

_NUMPY = {
    "identity": "numpy.eye({0})",
    "ones": "numpy.ones(({0}, {1}))",
    "zero": "numpy.zeros(({0}, {1}))",
}


class Constant(sympy.MatrixExpr):  # type: ignore[misc]
    """I, ones or zeros, whose sizes NumPy reads off other matrices, as `lambdify` cannot do for
    SymPy's own with symbolic sizes. `doit()` gives SymPy's own.

    The arguments are its name, and for each size some matrices whose heights add up to it.
    """

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(sum(each.rows for each in side) for side in self.args[1:])

    def doit(self, **hints: Any) -> Any:
        name = self.args[0].name
        if name == "identity":
            return sympy.Identity(self.rows)
        return (sympy.OneMatrix if name == "ones" else sympy.ZeroMatrix)(*self.shape)

    def _entry(self, i: Any, j: Any, **options: Any) -> Any:
        return self.doit()[i, j]

    def _sympystr(self, printer: Any) -> Any:
        return printer._print(self.doit())

    _latex = _pretty = _sympystr

    def _numpycode(self, printer: Any) -> str:
        sizes = (" + ".join(_height(printer, each) for each in side) for side in self.args[1:])
        function, _, arguments = _NUMPY[self.args[0].name].partition("(")
        return f"{printer._module_format(function)}({arguments.format(*sizes)}"


def _height(printer: Any, matrix: Any) -> str:
    return str(matrix.rows) if matrix.rows.is_Integer else f"len({printer._print(matrix)})"


class Pseudoinverse(sympy.MatrixExpr):  # type: ignore[misc]
    @property
    def shape(self) -> tuple[Any, ...]:
        return self.args[0].cols, self.args[0].rows

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.linalg.pinv')}({printer._print(self.args[0])})"


class Trace(sympy.Trace):  # type: ignore[misc]
    """SymPy's own cannot be printed for NumPy. It also turns a 1 × 1 matrix into a scalar."""

    def _numpycode(self, printer: Any) -> str:
        return f"{printer._module_format('numpy.trace')}({printer._print(self.arg)})"


class Norm(sympy.Expr):  # type: ignore[misc]
    """Of a column. The second argument is 1 or oo."""

    is_commutative = True

    def _numpycode(self, printer: Any) -> str:
        vector, order = map(printer._print, self.args)
        return f"{printer._module_format('numpy.linalg.norm')}({vector}, {order})"


@dataclass(frozen=True)
class Expressions:
    """Vectors are matrices of one column. A part that a derivation does not have is None."""

    symbols: dict[str, Any]
    """The letters and the sizes, by name."""
    closed_form: Any
    objective: Any = None
    gradient: Any = None
    """Of the objective or, if there are constraints or absolute values, of the Lagrangian."""
    equations: tuple[Any, ...] = ()
    """The conditions for a minimum that are equations, with the normal equations first."""


class _Writer:
    def __init__(self, letters: list[Expr], originals: Mapping[str, Any]) -> None:
        self.symbols = dict(originals)
        self.heights: dict[str, Any] = {"1": sympy.OneMatrix(1, 1)}
        for letter in letters:
            if not letter.scalar:
                matrix = self.written(letter)
                self.heights = {letter.rows: matrix, letter.cols: matrix.T} | self.heights

    def size(self, name: str) -> Any:
        parts = (
            1 if part == "1" else self.symbols.setdefault(part, sympy.Symbol(part))
            for part in summands(name)
        )
        return sum(parts)

    def matrix(self, term: Expr) -> Any:
        written = self.written(term)
        return sympy.MatMul(written, sympy.OneMatrix(1, 1)) if term.scalar else written

    def written(self, term: Expr) -> Any:
        """A 1 × 1 term becomes a SymPy scalar."""
        args = term.args
        match term.op:
            case "symbol":
                new = (
                    sympy.Symbol(term.label)
                    if term.scalar
                    else sympy.MatrixSymbol(term.label, *map(self.size, term.shape))
                )
                found = self.symbols.setdefault(term.label, new)
                return Trace(found) if term.scalar and found.is_Matrix else found
            case "number":
                return sympy.Rational(*Fraction(term.label).as_integer_ratio())
            case "size":
                return self.size(term.label)
            case "identity" | "ones" | "zero":
                return self.constant(term)
            case "stack":
                return sympy.BlockMatrix([[self.matrix(arg)] for arg in args])
            case "sum":
                return self.sum(term)
            case "sq":
                return self.written(Expr("tr", args[0].T * args[0]))
            case "div":
                return self.written(Expr("inv", args[1]) * args[0])
            case "named":
                return self.written(args[0])
        return self.applied(term, [self.written(arg) for arg in args])

    def applied(self, term: Expr, parts: list[Any]) -> Any:
        first, plain = parts[0], term.args[0].scalar
        match term.op:
            case "add":
                return reduce(add, parts) if plain else sympy.MatAdd(*parts)
            case "mul" if plain or term.args[1].scalar:
                factor, other = parts if plain else parts[::-1]
                return factor * other if term.scalar else sympy.MatMul(factor, other)
            case "mul":
                return Trace(sympy.MatMul(*parts)) if term.scalar else sympy.MatMul(*parts)
            case "neg":
                return -first if plain else sympy.MatMul(-1, first)
            case "transpose":
                return first if plain else sympy.Transpose(first)
            case "inv":
                return 1 / first if plain else sympy.Inverse(first)
            case "power":
                return first ** int(term.label) if plain else sympy.MatPow(first, int(term.label))
            case "tr":
                return first if plain else Trace(first)
            case "diag":
                return first if plain else sympy.DiagMatrix(first)
            case "pinv" if not plain:
                return Pseudoinverse(first)
            case "norm1" | "norminf":
                return (
                    abs(first)
                    if plain
                    else Norm(first, sympy.S.One if term.op == "norm1" else sympy.oo)
                )
        raise UndefinedError(f"SymPy has no counterpart of {formula(term)}.")

    def constant(self, term: Expr) -> Any:
        if term.scalar:
            return sympy.S.Zero if term.op == "zero" else sympy.S.One
        names = [summands(name) for name in term.shape]
        if missing := {name for side in names for name in side} - self.heights.keys():
            self.heights |= {name: sympy.OneMatrix(self.size(name), 1) for name in missing}
        sides = (sympy.Tuple(*(self.heights[name] for name in side)) for side in names)
        return Constant(sympy.core.symbol.Str(term.op), *sides)

    def sum(self, term: Expr) -> Any:
        """Σ uᵢvᵢ… is the sum of the entries of a Hadamard product."""
        total = []
        for (bag, _), value in normal(term).items():
            factors = [sympy.Rational(*value.as_integer_ratio())]
            for letter in bag:
                if letter.term.op != "sum":
                    factors.append(self.written(letter.term))
                    continue
                if not (vectors := entries_of_sum(letter)):
                    raise UndefinedError(f"SymPy has no counterpart of {formula(term)}.")
                ones = self.constant(Expr("ones", shape=vectors[0].shape))
                entries = reduce(sympy.HadamardProduct, map(self.written, vectors))
                factors.append(Trace(sympy.MatMul(sympy.Transpose(ones), entries)))
            total.append(reduce(mul, factors))
        return sympy.Add(*total)

    def equation(self, statement: Statement) -> Any:
        return sympy.Eq(self.written(statement.left), self.written(statement.right), evaluate=False)


def expressions(form: ClosedForm, originals: Mapping[str, Any]) -> Expressions:
    model = form.model if form.conditions else None
    writer = _Writer(symbols_in(form.term, *([model.lagrangian] if model else [])), originals)
    if not model:
        return Expressions(writer.symbols, writer.written(form.term))
    gradient = model.gradients[0] if len(model.gradients) == 1 else Expr("stack", *model.gradients)
    return Expressions(
        writer.symbols,
        None if model.piecewise else writer.written(form.term),
        writer.written(model.objective),
        writer.written(gradient),
        tuple(writer.equation(each) for each in form.conditions if each.relation == "="),
    )
