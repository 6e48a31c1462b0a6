"""A regression with absorbed effects: a constant for each level of some factors, never listed.

Its sum of squares, least over the effects, is that of X and y with their projections on the
indicators taken out. That has a coefficient for each slope alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lsqverify import limits
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import USUAL_BITS, NearGram
from lsqverify.exact.numbers import Indices, Rational, Rationals
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.exact.sparse import SparseBlock, SparseMatrix
from lsqverify.problem.data import Data
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample

NOT_ABSORBED = (
    "This is not available with absorbed effects. For a column for each level, write them as "
    "factors, as in y ~ x + factor(firm), or call `with_effects()`."
)


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    levels: Sequence[str]
    codes: Indices
    """Each row's place among the levels."""


class AbsorbedRows(Sample, ABC):
    """To its callers it has no rows, so that none can take `raw` for the problem itself."""

    def __init__(self, raw: Observations, effects: Sequence[Effect]) -> None:
        if raw.schema.is_complex or raw.schema.outputs or raw.covariance:
            raise InputError("Absorbed effects need real data, one target and no covariance.")
        if not raw.schema.features:
            raise InputError("The model has no slope. Add a term before the bar.")
        levels = sum(len(effect.levels) for effect in effects)
        limits.require_at_most(levels, limits.SPARSE_COLUMNS, "The number of levels", "Use fewer.")
        what, remedy = "The number of slopes beside absorbed effects", "Absorb more of the factors."
        limits.require_at_most(len(raw.schema.features), limits.ABSORBED_SLOPES, what, remedy)
        self.raw, self.effects = raw, tuple(effects)
        self.rows, self.counted_rows = raw.rows, raw.counted_rows
        self.schema = replace(raw.schema, absorbed=tuple(effect.name for effect in effects))

    @property
    @abstractmethod
    def absorbed_rank(self) -> int:
        """The degrees of freedom that the effects take."""

    @abstractmethod
    def near_gram(self, bits: Bits) -> NearGram:
        """Of [1 X y] with the effects taken out, which leaves nothing of the ones."""

    @property
    def gram(self) -> ScaledMatrix:  # type: ignore[override]
        raise UndefinedError(NOT_ABSORBED)

    @property
    def total_weight(self) -> Rational:
        return self.raw.total_weight

    def variances(self) -> Rationals:
        raise InputError("standardize is not supported with absorbed effects.")

    def near_data(self, intercept: bool, bits: Bits) -> Data:
        near = self.near_gram(bits)
        data = self._data_in(near.gram, intercept)
        data.slack, data.counted_rows = near.slack, self.counted_rows - self.absorbed_rank
        return data

    def data(self, intercept: bool) -> Data:
        return self.near_data(intercept, USUAL_BITS)

    def indicators(self) -> SparseMatrix:
        return SparseMatrix([SparseBlock.indicators(e.codes, len(e.levels)) for e in self.effects])

    def expanded(self) -> tuple[SparseMatrix, list[str]]:
        """The slopes' columns and then every level's, with their names."""
        design = SparseMatrix.hstack([SparseMatrix.of(self.raw.design(False)), self.indicators()])
        levels = (f"{effect.name}[{level}]" for effect in self.effects for level in effect.levels)
        return design, [*self.schema.features, *levels]
