"""mpmath numbers that know their sign, for the second opinion.

No tolerance can tell a zero from a coefficient of 1e-3000. So each number is an mpmath interval
that carries its exact value modulo a large prime: the residue says whether it is zero, and the
interval gives its sign and digits. A nonzero number passes for zero only if it is lost in its
interval and the prime divides it too, a chance of about 1e-37. That is why this is no proof.
"""

from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import Any

from mpmath import mp
from mpmath.ctx_iv import MPIntervalContext
from mpmath.libmp import isprime


class Imprecise(Exception):
    """The working precision is too low to go on."""


@lru_cache(maxsize=64)
def _prime_for(bits: int) -> int:
    """Far from any power of two or ten, and another for each precision."""
    return next(n for n in count(3**79 + 10_000 * bits, 2) if isprime(n))


class Arithmetic:
    """One working precision, in a context of its own."""

    def __init__(self, bits: int) -> None:
        self.context = MPIntervalContext()
        self.context.prec = bits
        self.prime = _prime_for(bits)
        self.zero = Number(self, self.context.mpf(0), 0)
        self.one = Number(self, self.context.mpf(1), 1)

    def number(self, interval: Any, residue: int) -> "Number":
        if residue := residue % self.prime:
            return Number(self, interval, residue)
        if 0 not in interval:
            raise Imprecise  # an unlucky prime, which the next precision replaces
        return self.zero

    def convert(self, value: Fraction) -> "Number":
        top, bottom = (self.number(self.context.mpf(n), n) for n in value.as_integer_ratio())
        return top / bottom


class Number:
    __slots__ = ("arithmetic", "interval", "residue")

    def __init__(self, arithmetic: Arithmetic, interval: Any, residue: int) -> None:
        self.arithmetic, self.interval, self.residue = arithmetic, interval, residue

    def __bool__(self) -> bool:
        return self.residue != 0

    def __neg__(self) -> "Number":
        return self.arithmetic.number(-self.interval, -self.residue)

    def __add__(self, other: "Number") -> "Number":
        return self.arithmetic.number(self.interval + other.interval, self.residue + other.residue)

    def __sub__(self, other: "Number") -> "Number":
        return self.arithmetic.number(self.interval - other.interval, self.residue - other.residue)

    def __mul__(self, other: "Number") -> "Number":
        if not (self.residue and other.residue):
            return self.arithmetic.zero
        return self.arithmetic.number(self.interval * other.interval, self.residue * other.residue)

    def __truediv__(self, other: "Number") -> "Number":
        if 0 in other.interval:
            raise Imprecise
        inverse = pow(other.residue, -1, self.arithmetic.prime)
        return self.arithmetic.number(self.interval / other.interval, self.residue * inverse)

    def __lt__(self, other: "Number") -> bool:
        return (self - other).sign() < 0

    def sign(self) -> int:
        if not self:
            return 0
        if 0 in self.interval:
            raise Imprecise
        return 1 if self.interval > 0 else -1

    def rounded(self, bits: int) -> Any:
        """An mpf of this many bits, within a unit in its last place."""
        if self.sign() and not self.interval.delta * 2 ** (bits + 8) < abs(self.interval):
            raise Imprecise
        return mp.fadd(mp.make_mpf(self.interval.mid._mpi_[0]), 0, prec=bits, rounding="n")
