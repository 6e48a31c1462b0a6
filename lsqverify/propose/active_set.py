"""An active-set search for the minimiser of ½xᵀHx − bᵀx + Σ tⱼ|xⱼ|, in floats or in rationals.

The active columns stay independent, and each round ends at the minimiser on a signed support
with a lower objective than the last. In exact arithmetic no signed support can come twice, so
the search ends, ties and duplicates notwithstanding.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.exact.numbers import Indices, Rationals, filled, signs_of
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.kernel.linear import LinearSystem

Vector = NDArray[Any]
Signs = NDArray[np.int64]
"""±1 on the support and 0 elsewhere."""


class Program(ABC):
    b: Vector
    thresholds: Vector
    free: NDArray[np.bool_]
    """Unpenalised and of either sign, so always active. These columns must be independent."""
    nonnegative: bool

    @abstractmethod
    def gradient(self, x: Vector) -> Vector:
        """b − Hx."""

    @abstractmethod
    def solve(self, active: Indices, rhs: Vector) -> Vector | None:
        """With H on the active columns, or None where they are dependent."""

    def noise(self, x: Vector) -> Any:
        """How far rounding may push a gradient past its threshold."""
        return 0

    def rounds(self) -> Iterable[int]:
        return count()

    def excess(self, gradient: Vector) -> Vector:
        """Positive where the objective would fall if a zero coefficient moved."""
        excess: Vector = (gradient if self.nonnegative else abs(gradient)) - self.thresholds
        return excess

    def target(self, signs: Signs) -> Vector | None:
        """The stationary point on a signed support."""
        active = np.flatnonzero(signs)
        x = self.b * 0
        if len(active):
            solution = self.solve(
                active, (self.b - self.thresholds * signs.astype(x.dtype))[active]
            )
            if solution is None:
                return None
            x[active] = solution
        return x


class ExactProgram(Program):
    def __init__(
        self,
        hessian: Callable[[Indices], ScaledMatrix],
        gradient: Callable[[Rationals], Rationals],
        b: Rationals,
        thresholds: Rationals,
        free: NDArray[np.bool_],
        nonnegative: bool,
    ) -> None:
        self.hessian, self._gradient = hessian, gradient
        self.b, self.thresholds, self.free, self.nonnegative = b, thresholds, free, nonnegative

    @classmethod
    def signed(cls, hessian: Rationals, b: Rationals, free: NDArray[np.bool_]) -> "ExactProgram":
        """No penalty; every coefficient that is not free is non-negative."""
        matrix = ScaledMatrix.from_rationals(hessian)
        return cls(
            lambda active: matrix.take(active, active),
            lambda x: b - matrix.times(x),
            b,
            filled(len(b)),
            free,
            True,
        )

    def gradient(self, x: Vector) -> Vector:
        return self._gradient(x)

    def solve(self, active: Indices, rhs: Vector) -> Vector | None:
        try:
            return LinearSystem(self.hessian(active)).solve(rhs)(None).centres()
        except ZeroDivisionError:
            return None


def minimise(program: Program, guess: Signs | None = None) -> Vector:
    x = program.b * 0
    bare = program.free.astype(np.int64)
    signs = bare if guess is None else np.where(program.free, 1, guess)
    target = program.target(signs)
    if target is None:
        signs, target = bare, program.target(bare)
    for _ in program.rounds():
        while target is not None and (step := _blocked(program, signs, x, target - x, 1)):
            x, signs = step
            target = program.target(signs)
        if target is None:
            break  # only rounding leads here
        x = target
        signs = np.where(program.free, 1, signs_of(x))
        gradient = program.gradient(x)
        excess = program.excess(gradient)
        violators = np.flatnonzero((excess > program.noise(x)) & (signs == 0))
        if not len(violators):
            break
        violators = violators[np.argsort(-excess[violators], kind="stable")]
        x, signs, target = _enter(program, x, signs, gradient, violators)
    return x


def _enter(
    program: Program, x: Vector, signs: Signs, gradient: Vector, violators: Indices
) -> tuple[Vector, Signs, Vector | None]:
    """Activate the worst violators: many at once if they are independent, and else one."""
    active = np.flatnonzero(signs)
    for entering in (violators[: max(len(active), 4)], violators[:1]):
        grown = signs.copy()
        grown[entering] = signs_of(gradient[entering])
        target = program.target(grown)
        if target is not None:
            return x, grown, target
    # The column depends on the active ones. Trading them for it keeps the fit and lowers the
    # penalty, which is bounded below, so one of them reaches zero.
    direction = x * 0
    direction[entering] += int(grown[entering[0]])
    combination = program.solve(active, (program.gradient(direction) - program.b)[active])
    if combination is not None:
        direction[active] = combination
        if step := _blocked(program, grown, x, direction, None):
            return *step, program.target(step[1])
    return x, signs, None


def _blocked(
    program: Program, signs: Signs, x: Vector, direction: Vector, longest: int | None
) -> tuple[Vector, Signs] | None:
    """Move until a coefficient reaches zero, and drop it. None if none does in time."""
    shrinking = np.flatnonzero((signs_of(direction) * signs < 0) & ~program.free)
    if not len(shrinking):
        return None
    lengths = -x[shrinking] / direction[shrinking]
    length = lengths.min()
    if longest is not None and length >= longest:
        return None
    dropped = shrinking[lengths == length]
    x, signs = x + direction * length, signs.copy()
    x[dropped] *= 0
    signs[dropped] = 0
    return x, signs
