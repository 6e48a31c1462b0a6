"""The reference of a complex problem, or of one with several outputs, joined from its parts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mpmath import mp
from mpmath.libmp import mpf_hypot
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.exact.numbers import objects
from lsqverify.exact.rounding import Mpf
from lsqverify.problem.complex import complex_parts
from lsqverify.problem.inputs import as_array
from lsqverify.problem.problem import Problem
from lsqverify.references.certified import Reference
from lsqverify.references.conditioning import Conditioning


def split_coefficients(problem: Problem, coef: Any) -> list[NDArray[Any]]:
    """The real vector of each part, unrounded, from coefficients of the problem's shape."""
    values = as_array(coef, "coef")
    if values.shape == (problem.columns, 1) and not problem.outputs:
        values = values[:, 0]
    if values.shape != problem.coef_shape:
        raise InputError(
            f"coef has the shape {values.shape}, but this problem's is {problem.coef_shape}: a row "
            "for each coefficient, and a column for each output if there are several."
        )
    if problem.is_complex:
        real, imaginary = complex_parts(values) or (values, 0)
        values = np.repeat(real, 2, axis=0)
        values[1::2] = imaginary
    return list(values.reshape(len(values), -1).T)


def _make_mpc(real: Mpf, imaginary: Mpf) -> Any:
    return mp.make_mpc((real._mpf_, imaginary._mpf_))


def _exact_sum(first: Mpf, second: Mpf) -> Mpf:
    return mp.fadd(first, second, exact=True)


class JointReference(Reference):
    """With several outputs, each coefficient's entry is a tuple with a value for each output.

    A complex coefficient is an mpc, with both parts certified, and `radius` bounds its distance
    from the truth. `lower` and `upper` are corners of a rectangle. Statistics are in `parts`.
    """

    def __init__(self, problem: Problem, digits: int, kind: type[Reference]) -> None:
        self._parts = tuple(kind(part, digits) for part in problem.parts)
        self.method, self.certified = kind.method, kind.certified
        super().__init__(problem, digits)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.digits, type(self._parts[0]))

    @property
    def parts(self) -> tuple[Reference, ...]:
        return self._parts

    def _joined(self, vectors: Sequence[Any], pair: Callable[[Any, Any], Any]) -> tuple[Any, ...]:
        """`pair` makes one entry of a real and an imaginary part."""
        if self.problem.is_complex:
            vectors = [tuple(map(pair, vector[::2], vector[1::2])) for vector in vectors]
        return tuple(zip(*vectors, strict=True)) if self.problem.outputs else tuple(vectors[0])

    def _solve(self) -> tuple[Any, ...]:
        return self._joined([part.coef for part in self.parts], _make_mpc)

    @cached_property
    def radius(self) -> tuple[Any, ...]:
        return self._joined([part.radius for part in self.parts], _exact_sum)

    @cached_property
    def lower(self) -> tuple[Any, ...]:
        return self._joined([part.lower for part in self.parts], _make_mpc)

    @cached_property
    def upper(self) -> tuple[Any, ...]:
        return self._joined([part.upper for part in self.parts], _make_mpc)

    def to_numpy(self) -> NDArray[Any]:
        return np.array(self._joined([part.to_numpy() for part in self.parts], complex))

    def exact(self) -> tuple[Any, ...]:
        """A complex coefficient is a pair of Fractions."""
        return self._joined([part.exact() for part in self.parts], lambda *pair: pair)

    def decimals(self) -> tuple[Any, ...]:
        def written(real: str, imaginary: str) -> str:
            return f"{real}{imaginary}j" if imaginary[0] == "-" else f"{real}+{imaginary}j"

        return self._joined([part.decimals() for part in self.parts], written)

    def error(self, coef: Any) -> tuple[Any, ...]:
        def modulus(real: Mpf, imaginary: Mpf) -> Mpf:
            return mp.make_mpf(mpf_hypot(real._mpf_, imaginary._mpf_, self._bits))

        pairs = zip(self.parts, split_coefficients(self.problem, coef), strict=True)
        return self._joined([part.error(values) for part, values in pairs], modulus)

    def contains(self, values: Any) -> bool:
        pairs = zip(self.parts, split_coefficients(self.problem, values), strict=True)
        return all(part.contains(vector) for part, vector in pairs)

    @property
    def rank(self) -> int:
        return self.parts[0].rank // 2 if self.problem.is_complex else self.parts[0].rank

    @property
    def unique(self) -> bool:
        return all(part.unique for part in self.parts)

    @property
    def minimum_norm(self) -> bool:
        return all(part.minimum_norm for part in self.parts)

    @property
    def conditioning(self) -> Conditioning:
        """The first part's. In the real form of complex data, each singular value comes twice."""
        return self.parts[0].conditioning

    def labelled(self) -> list[tuple[str, str]]:
        if not self.problem.outputs:
            return super().labelled()
        values = objects(self.decimals()).T
        return [
            (f"{output}: {name}", value)
            for output, column in zip(self.problem.outputs, values, strict=True)
            for name, value in zip(self.names, column, strict=True)
        ]
