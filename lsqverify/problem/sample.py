"""What a problem needs of its data, whether it holds their rows or only their moments."""

import numpy as np

from lsqverify.exact.numbers import Rational
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.data import Data, SummedData
from lsqverify.problem.terms import Schema


class Sample:
    rows: int
    counted_rows: int
    """Rows of positive weight."""
    schema: Schema
    gram: ScaledMatrix
    """[1 X y]ᵀ W [1 X y]."""

    def data(self, intercept: bool) -> Data:
        ones = len(self.schema.leading(True))
        columns = np.arange(0 if intercept else ones, ones + len(self.schema.features))
        last = self.gram.column(-1)
        gram = self.gram.take(columns, columns)
        return SummedData(gram, last[columns], last[-1], self.counted_rows)

    @property
    def total_weight(self) -> Rational:
        return self.gram.diagonal()[0]
