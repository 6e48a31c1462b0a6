"""Read SymPy expressions, by writing them in the notation that users type."""

import re
import sys
from typing import Any

from lsqverify.errors import InputError
from lsqverify.symbolic.notation.tokens import NAME, spelling

_FUNCTIONS = {"Trace": "tr", "Inverse": "inv", "Abs": "abs", "DiagMatrix": "diag"}
_PROPERTIES = {
    "symmetric": "symmetric",
    "invertible": "invertible",
    "positive_definite": "positive definite",
    "orthogonal": "orthogonal",
    "diagonal": "diagonal",
    "positive": "positive",
    "nonnegative": "nonnegative",
}
_SPARE_SIZES = "npqmkrlh"


class SympyReader:
    """Remembers the symbols that it meets, to declare them and to hand them back in results."""

    def __init__(self) -> None:
        self.originals: dict[str, Any] = {}
        """Symbols and sizes, by the name that they have here."""
        self._letters: dict[str, Any] = {}

    def text(self, value: Any, what: str) -> str:
        if isinstance(value, str):
            return value
        sympy = sys.modules.get("sympy")  # Whoever holds an expression has loaded it.
        if sympy is None or not isinstance(value, sympy.Basic):
            raise InputError(
                f"{what} must be text or a SymPy expression, not {type(value).__name__}."
            )
        if isinstance(value, sympy.logic.boolalg.BooleanAtom):
            raise InputError(
                f"SymPy has already turned this {what} into {value}, and it is not always right. "
                "Write Eq(left, right, evaluate=False), with a ZeroMatrix for a zero matrix."
            )
        return self._written(value)

    def declarations(self, any_size: bool) -> list[str]:
        """With `any_size`, a size that is a number stands for every size."""
        sizes = {size for each in self._letters.values() for size in getattr(each, "shape", ())}
        if not any_size and any(size.is_number and size != 1 for size in sizes):
            raise InputError("A claim is about all sizes. Give its matrices symbolic sizes.")
        found = []
        for name, letter in self._letters.items():
            if letter.is_Matrix:
                found.append(f"{name}: {' x '.join(map(self._size, letter.shape))}")
            elif letter.is_positive and letter not in sizes:
                found.append(f"{name}: scalar positive")
            elif letter not in sizes:
                found.append(f"{name}: scalar {'nonnegative' if letter.is_nonnegative else ''}")
        return found

    def _size(self, size: Any) -> str:
        if size == 1:
            return "1"
        if size.is_Symbol and re.fullmatch("[A-Za-z]", size.name):
            return self._remembered(size.name, size)
        if not size.is_Integer:
            raise InputError(f"A size must be a symbol of one letter, not {str(size)!r:.40}.")
        names = [name for name, each in self.originals.items() if each == size]
        names += [name for name in _SPARE_SIZES if name not in self.originals]
        return self._remembered(names[0], size)

    def _remembered(self, name: str, original: Any) -> str:
        if self.originals.setdefault(name, original) != original:
            raise InputError(f"Two different SymPy symbols are both called {name}. Rename one.")
        return name

    def _letter(self, letter: Any) -> str:
        name = spelling(letter.name.replace("lamda", "lambda"))
        if not re.fullmatch(NAME, name) or not (letter.is_Matrix or letter.is_commutative):
            raise InputError(
                f"Cannot use the SymPy symbol {letter.name!r:.40}. Give it a plain name, and make "
                "a matrix with MatrixSymbol."
            )
        self._letters[self._remembered(name, letter)] = letter
        return name

    def _written(self, value: Any) -> str:
        kind, args = type(value).__name__, value.args
        if kind in ("Symbol", "MatrixSymbol"):
            return self._letter(value)
        if value.is_Rational or kind == "Float":
            return f"({value})" if kind != "Float" else f"({float(value)!r})"
        if kind in ("Identity", "ZeroMatrix", "OneMatrix"):
            name = {"Identity": "I", "ZeroMatrix": "zeros", "OneMatrix": "ones"}[kind]
            sizes = [self._size(size) for size in value.shape]
            if sizes == ["1", "1"]:
                return "0" if name == "zeros" else "1"
            return f"I_{sizes[0]}" if name == "I" else f"{name}({', '.join(sizes)})"
        if kind == "MatrixElement" and args[0].shape == (1, 1):
            return self._written(args[0])
        if kind == "BlockMatrix":
            rows = (", ".join(map(self._written, row)) for row in value.blocks.tolist())
            return f"[{'; '.join(rows)}]"
        if kind == "AppliedPredicate" and value.function.name in _PROPERTIES:
            return f"{self._written(value.arguments[0])} {_PROPERTIES[value.function.name]}"
        if kind in ("Pow", "MatPow") and args[1].is_Rational:
            return f"({self._written(args[0])})^({args[1]})"
        if kind in _FUNCTIONS:
            return f"{_FUNCTIONS[kind]}({self._written(args[0])})"
        if kind == "Transpose":
            return f"({self._written(args[0])})'"
        if value.is_Relational:
            return f" {value.rel_op} ".join(map(self._written, args))
        if kind in ("Add", "MatAdd", "Mul", "MatMul"):
            return f"({(' + ' if 'Add' in kind else '*').join(map(self._written, args))})"
        if kind == "And":
            return ", ".join(map(self._written, args))
        raise InputError(
            f"SymPy's {kind} is not supported. Use MatrixSymbol, sums, products, transposes, "
            "inverses, whole powers, Trace, Identity and BlockMatrix."
        )
