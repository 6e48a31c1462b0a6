"""What a problem needs of its data, whether it holds their rows or only their moments."""

from typing import Any

import numpy as np

from lsqverify.exact.numbers import Rational, Rationals, unit_vector
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.complex import embedded_gram
from lsqverify.problem.data import Data, SummedData
from lsqverify.problem.terms import Schema


class Sample:
    rows: int
    counted_rows: int
    """Rows of positive weight."""
    schema: Schema
    row_labels: Any = None
    """The pandas index that the rows came with."""
    gram: ScaledMatrix
    """[1 X y]ᵀ W [1 X y]; for complex data, of the real columns [1, Re X, Im X, Re y, Im y]."""

    def data(self, intercept: bool) -> Data:
        return self._data_in(self.gram, intercept)

    def _data_in(self, moments: ScaledMatrix, intercept: bool) -> Data:
        ones = len(self.schema.leading(True))
        columns = np.arange(0 if intercept else ones, ones + len(self.schema.features))
        last = moments.column(-1)
        gram = moments.take(columns, columns)
        return SummedData(gram, last[columns], last[-1], self.counted_rows)

    @property
    def total_weight(self) -> Rational:
        return self.gram.diagonal()[0]

    def variances(self) -> Rationals:
        """Of each column of the design, the intercept's first: weighted, and over Σw."""
        data = self.data(True)
        means = data.times(unit_vector(data.size, 0)) / self.total_weight
        variances: Rationals = data.squares / self.total_weight - means * means
        return variances

    def part_gram(self, moments: ScaledMatrix, output: int) -> ScaledMatrix:
        """The moments of the real problem for one output, from those of the whole."""
        width, outputs = len(self.schema.features), len(self.schema.outputs or ["y"])
        features = np.arange(1, 1 + width)
        if not self.schema.is_complex:
            kept = np.array([0, *features, 1 + width + output])
            return moments.take(kept, kept)
        target = 1 + 2 * width + output
        real, imaginary = [0, *features, target], [-1, *(features + width), target + outputs]
        gram = embedded_gram(moments, np.array(real), np.array(imaginary))
        kept = np.arange(len(gram.integers) - 1)  # y is a vector, and needs only its first column
        return gram.take(kept, kept)
