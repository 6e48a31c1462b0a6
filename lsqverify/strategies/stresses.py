"""The named stresses, and the tasks that each applies to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lsqverify.solvers.task import Task
from lsqverify.strategies import abscissae, designs
from lsqverify.strategies.recipe import Draft, Draw, Sizes

Maker = Callable[[Draw], Draft]


@dataclass(frozen=True)
class Stress:
    name: str
    summary: str
    design: Maker
    polynomial: Maker | None = None
    needs: tuple[str, ...] = ()
    """It applies only to a task with one of these switches, if any are listed."""
    rank_deficient: bool = False
    layouts: tuple[str, ...] = ()
    """The forms of input that it tries, if not the usual one."""
    share: int = 2
    """Of an audit's problems, relative to the other stresses."""
    counts: Literal["rows", "columns"] | None = None
    """It steps through these, on each side of the powers of two, and has no share."""
    shape: Literal["wide", "square", "single"] | None = None

    def applies_to(self, task: Task) -> bool:
        if task.polynomial and self.polynomial is None:
            return False
        return not self.needs or not task.switches.isdisjoint(self.needs)

    def has_room(self, sizes: Sizes, intercept: bool) -> bool:
        """Whether its shape is among those allowed."""
        constants = 1 if intercept else 0
        fewest, most = max(1, sizes.fewest_columns) + constants, sizes.most_columns + constants
        if self.shape == "wide":
            return sizes.fewest_rows < most
        if self.shape == "square":
            return max(fewest, sizes.fewest_rows) <= min(most, sizes.most_rows)
        return self.shape is None or sizes.fewest_rows == 1 or sizes.fewest_columns <= 1

    def draft(self, draw: Draw) -> Draft:
        if draw.task.polynomial and self.polynomial is not None:
            return self.polynomial(draw)
        return self.design(draw)


_ALL = (
    Stress("plain", "well-conditioned data in short numbers", designs.plain, abscissae.plain),
    Stress(
        "conditioning",
        "condition numbers from 1 to 1/u, with several spectra",
        designs.conditioning,
        abscissae.conditioning,
        share=6,
    ),
    Stress("nearly-singular", "many rows, and a κ just short of 1/u", designs.nearly_singular),
    Stress(
        "residual",
        "residuals from none to far larger than the fit",
        designs.residual,
        abscissae.residual,
        share=4,
    ),
    Stress(
        "column-units",
        "columns in very different units",
        designs.column_units,
        abscissae.column_units,
    ),
    Stress("offsets", "large means and timestamps", designs.offsets, abscissae.offsets),
    Stress("magnitudes", "all data huge or tiny", designs.magnitudes, abscissae.magnitudes),
    Stress(
        "extreme-magnitudes",
        "data whose squares overflow or underflow",
        designs.extreme_magnitudes,
        abscissae.extreme_magnitudes,
        share=1,
    ),
    Stress("row-sizes", "a few rows far larger than the rest", designs.row_sizes, share=1),
    Stress(
        "stiff-weights",
        "weights over many decades",
        designs.stiff_weights,
        abscissae.stiff_weights,
        needs=("weights",),
    ),
    Stress(
        "zero-weights",
        "rows that must count for nothing",
        designs.zero_weights,
        abscissae.zero_weights,
        needs=("weights",),
        share=1,
    ),
    Stress(
        "dependent",
        "exactly dependent columns: dummies, copies, sums, zeros",
        designs.dependent,
        abscissae.dependent,
        rank_deficient=True,
    ),
    Stress(
        "wide",
        "more coefficients than rows",
        designs.wide,
        abscissae.wide,
        shape="wide",
        rank_deficient=True,
        share=1,
    ),
    Stress(
        "square",
        "as many coefficients as rows",
        designs.square,
        abscissae.square,
        share=1,
        shape="square",
    ),
    Stress(
        "single", "one row or one column", designs.single, abscissae.single, share=1, shape="single"
    ),
    Stress("many-rows", "100 to 5,000 rows", designs.many_rows, abscissae.many_rows, share=1),
    Stress("many-columns", "8 to 21 columns", designs.many_columns, share=1),
    Stress(
        "row-counts",
        "rows on each side of the powers of two, up to 65,537",
        designs.row_counts,
        abscissae.row_counts,
        share=0,
        counts="rows",
    ),
    Stress(
        "column-counts",
        "columns on each side of the powers of two, up to 257",
        designs.column_counts,
        share=0,
        counts="columns",
    ),
    Stress("ties", "small integers, with ties and exact zeros", designs.ties, abscissae.ties),
    Stress("polynomial-basis", "columns that are powers of one x", designs.polynomial_basis),
    Stress(
        "classics",
        "Läuchli, Hilbert, Kahan and Vandermonde matrices; Wampler's and Runge's polynomials",
        designs.classics,
        abscissae.classics,
    ),
    Stress(
        "penalty-size",
        "penalties from zero to overwhelming",
        designs.penalty_size,
        abscissae.penalty_size,
        needs=("ridge", "lasso"),
    ),
    Stress(
        "correlated",
        "correlated columns that enter and leave the support",
        designs.correlated,
        needs=("lasso", "nonnegative"),
        share=3,
    ),
    Stress(
        "breakpoints",
        "a lasso penalty at or beside a value where the support changes",
        designs.breakpoints,
        abscissae.breakpoints,
        needs=("lasso",),
        share=1,
    ),
    Stress(
        "memory-layout",
        "Fortran-ordered and strided arrays",
        designs.memory_layout,
        abscissae.memory_layout,
        layouts=("fortran", "strided"),
        share=1,
    ),
    Stress(
        "integer-input",
        "int64 arrays, some with products that overflow",
        designs.integer_input,
        abscissae.integer_input,
        layouts=("integer",),
        share=1,
    ),
    Stress("sparse-input", "SciPy CSR arrays", designs.sparse_input, layouts=("sparse",), share=1),
)
STRESSES = {stress.name: stress for stress in _ALL}
