"""A problem with several outputs, or a complex one, as real problems with one output each.

The parts take their moments from those of the whole, so the rows are summed once.
"""

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.exact.enclosures import Bits
from lsqverify.exact.inverse_form import NearGram
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Rational
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.complex import embedded_matrix, embedded_vector
from lsqverify.problem.inputs import Argument
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.sample import Sample


class Output(Observations):
    """One output of real rows."""

    def __init__(self, whole: Observations, output: int) -> None:
        self._whole, self._output, self.schema = whole, output, whole.schema.of_part()
        self.rows, self.counted_rows, self.names = whole.rows, whole.counted_rows, whole.names
        self._weights, self.covariance = whole._weights, whole.covariance
        self.x_format, self.y_format = whole.x_format, whole.y_format
        self._complex_x = self._complex_y = False

    @property
    def x(self) -> ExactMatrix:
        return self._whole.x

    @cached_property
    def y(self) -> ExactMatrix:  # type: ignore[override]
        return self._whole.y.take_columns(np.array([self._output]))

    @cached_property
    def gram(self) -> ScaledMatrix:  # type: ignore[override]
        return self._whole.part_gram(self._whole.gram, self._output)

    def near_gram(self, bits: Bits) -> NearGram:
        whole = self._whole.near_gram(bits)
        return NearGram(self._whole.part_gram(whole.gram, self._output), whole.slack)


class EmbeddedOutput(Output):
    """One output of complex rows, in real form. The intercept's column has become two.

    `covariance` stays that of the complex rows: it holds for their real and imaginary parts alike.
    """

    def __init__(self, whole: Observations, output: int) -> None:
        super().__init__(whole, output)
        self.rows, self.counted_rows = 2 * whole.rows, 2 * whole.counted_rows
        self.names = self.schema.features
        self._weights = self._weights and self._weights.take_rows(np.arange(self.rows) // 2)

    @cached_property
    def x(self) -> ExactMatrix:
        return embedded_matrix(self._whole.given_design(False))

    @cached_property
    def y(self) -> ExactMatrix:  # type: ignore[override]
        return embedded_vector(self._whole.given_y.take_columns(np.array([self._output])))

    @cached_property
    def total_weight(self) -> Rational:
        return self._whole.total_weight

    def _intercept_columns(self) -> ExactMatrix:
        return embedded_matrix(Argument(ExactMatrix.ones(self._whole.rows)))


def part_of(whole: Sample, output: int, intercept: bool) -> Sample:
    if isinstance(whole, Observations):
        return (EmbeddedOutput if whole.schema.is_complex else Output)(whole, output)
    copies = 2 if whole.schema.is_complex else 1
    counts = copies * whole.rows, copies * whole.counted_rows
    return Moments(whole.part_gram(whole.gram, output), *counts, whole.schema.of_part(), intercept)
