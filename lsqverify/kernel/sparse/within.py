"""Take absorbed effects out of X and y, with a proved bound on what is left of them.

Let D hold the indicators, G = DᵀWD, and V = [X y]. For any Z, the Gram matrix of V − DZ exceeds the
one wanted by EᵀGE, where E is the error of Z. So it errs only in the second order.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import LimitError
from lsqverify.exact.balanced import BalancedIntegers
from lsqverify.exact.definite import prove_definite
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import USUAL_BITS, NearGram
from lsqverify.exact.long import Long
from lsqverify.exact.long_products import inner_products
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import (
    ONE,
    ZERO,
    Integers,
    Rational,
    Rationals,
    binary_exponent,
    filled,
    multiply,
    objects,
    over_common_denominator,
    power_of_two,
)
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.exact.sparse import as_long
from lsqverify.kernel.sparse.equations import SparseEquations, SparseProposer
from lsqverify.kernel.sparse.minimiser import SparseMinimiser
from lsqverify.lazy import LazySequence
from lsqverify.problem.absorbed import AbsorbedRows, Effect
from lsqverify.problem.observations import Observations
from lsqverify.problem.sparse_data import SparseData

SPARE_BITS = 40
"""Beyond those asked for, so that results built on the moments seldom need to ask again."""
_ATTEMPTS = 4


class WithinProposer(SparseProposer, Protocol):
    def dependences(self, gram: Rationals, noise: Rational) -> dict[int, Integers] | None:
        """For each column that earlier ones seem to determine, a null vector that ends there."""


class Within:
    """Proves the rank of the effects, and a `NearGram` of [1 X y] with them taken out.

    All is in the digits of the columns: column j is `columns[j]` times `units[j]`.
    """

    def __init__(self, rows: AbsorbedRows, proposer: WithinProposer) -> None:
        raw, self._proposer = rows.raw, proposer
        table = ExactMatrix.hstack([raw.design(False), raw.y])
        single = (table.take_columns(np.array([j])) for j in range(table.columns))
        self.columns, units = zip(*map(as_long, single), strict=True)
        self.units = objects(units)
        self.weights: Long | None = None
        self.weight_unit = ONE
        if raw.weights:
            self.weights, self.weight_unit = as_long(raw.weights)
        self.indicators, self.factors = Long.of_signs(rows.indicators().floats()), len(rows.effects)
        self._sums = self.indicators.transposed()
        if self.weights:
            self._sums = self._sums @ self.weights.as_diagonal()
        self.equations = SparseEquations(self._sums @ self.indicators, proposer)
        self._totals = [self._sums @ column for column in self.columns]
        self._effects = list(map(self.equations.particular, self._totals))
        self._scales = np.outer(self.units, self.units) * self.weight_unit
        self._moments = raw.gram.rationals()[1:, 1:] / self._scales
        self._found: dict[int, NearGram] = {}

    def effects(self, radius: int) -> list[Long]:
        """Each column's coefficients on the indicators, within 2^radius."""
        return [within(radius) for within in self._effects]

    def near(self, bits: Bits) -> NearGram:
        if bits is None:
            return self._exactly
        level = math.ceil((bits - SPARE_BITS) / USUAL_BITS) * USUAL_BITS + SPARE_BITS
        if level not in self._found:
            self._found[level] = self._refined(level)
        return self._found[level]

    def _refined(self, bits: int) -> NearGram:
        radius, matrix, count = -bits // 2, self.equations.matrix, len(self.columns)
        for _ in range(_ATTEMPTS):
            effects = self.effects(radius)
            left = [total - matrix @ z for total, z in zip(self._totals, effects, strict=True)]
            gram = self._moments - inner_products(self._totals, effects)
            gram -= inner_products(effects, left)
            # At least the 2-norm of EᵀGE.
            noise = count * self.equations.size * power_of_two(matrix.norm_exponent() + 2 * radius)
            vectors = self._proposer.dependences(gram, noise)
            if vectors is None or not all(self._is_null(v, radius) for v in vectors.values()):
                radius *= 2
                continue
            kept = np.setdiff1d(np.arange(count), list(vectors))
            block = gram[np.ix_(kept, kept)]
            slack = noise * _inverse_trace(block)
            if slack <= power_of_two(-bits):
                return NearGram(self._scaled(_extended(block, kept, vectors, count)), slack)
            radius -= (binary_exponent(slack) + bits) // 2 + 2
        raise LimitError(
            "Could not decide whether the absorbed effects and the other slopes determine a column "
            "exactly, or only nearly. Drop the column that they seem to determine."
        )

    def _is_null(self, vector: Integers, radius: int) -> bool:
        """Whether the effects give this combination of the columns, in every counted row."""
        first, *others = (self.columns[j].times(vector[j]) for j in np.flatnonzero(vector))
        combined = sum(others, first)
        found = self._proposer.fractions(
            self.equations.particular(self._sums @ combined)(radius), radius
        )
        if found is None or found[1] <= 0:
            return False
        left = combined.times(found[1]) - self.indicators @ found[0]
        return not (left * self.weights if self.weights else left).any()

    def _scaled(self, gram: Rationals) -> ScaledMatrix:
        padded = ScaledMatrix.from_rationals(np.pad(gram, (1, 0), constant_values=0) + ZERO)
        units = np.append(ONE, self.units)
        return ScaledMatrix(padded.integers, units, units, padded.scale * self.weight_unit)

    @cached_property
    def exact_effects(self) -> list[Rationals]:
        """Refused unless they are short fractions, or the levels are few."""
        size, found = self.equations.size, []
        names = LazySequence(size, lambda at: [f"absorbed effect {j + 1}" for j in at])
        for total in self._totals:
            data = SparseData(
                self.equations.matrix, total, ZERO, np.zeros(size, np.int64), ONE, size
            )
            minimiser = SparseMinimiser(data, np.ones(size, dtype=bool), names, self._proposer)
            found.append(minimiser.enclose(None).centres())
        return found

    @cached_property
    def _exactly(self) -> NearGram:
        totals = [total.rationals() for total in self._totals]
        explained = objects([[total.dot(z) for z in self.exact_effects] for total in totals])
        return NearGram(self._scaled(self._moments - explained))


def _inverse_trace(gram: Rationals) -> Rational:
    """At least ‖gram⁻¹‖₂."""
    if not len(gram):
        return ZERO
    integers, unit = over_common_denominator(gram)
    return prove_definite(BalancedIntegers(integers)).inverse_diagonal_bounds().sum() / unit


def _extended(block: Rationals, kept: Any, vectors: dict[int, Integers], count: int) -> Rationals:
    """The Gram matrix of all the columns, so that it has exactly these null vectors."""
    mixing = filled(len(kept) * count).reshape(len(kept), count)
    mixing[range(len(kept)), kept] = ONE
    for column, vector in vectors.items():
        assert np.flatnonzero(np.delete(vector, kept)).size == 1
        mixing[:, column] = -(ONE * vector[kept]) / vector[column]
    if not len(kept):
        return filled(count * count).reshape(count, count)
    (left, left_unit), (middle, unit) = map(over_common_denominator, (mixing, block))
    whole: Rationals = multiply(left.T, multiply(middle, left)) * (left_unit**2 * unit)
    return whole


class WithinRows(AbsorbedRows):
    """Absorbed effects whose rank and moments are proved by a `Within`."""

    def __init__(
        self, raw: Observations, effects: Sequence[Effect], proposer: WithinProposer
    ) -> None:
        super().__init__(raw, effects)
        self._proposer = proposer

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "within"}

    @cached_property
    def within(self) -> Within:
        return Within(self, self._proposer)

    @property
    def absorbed_rank(self) -> int:
        return self.within.equations.rank

    def near_gram(self, bits: Bits) -> NearGram:
        return self.within.near(bits)
