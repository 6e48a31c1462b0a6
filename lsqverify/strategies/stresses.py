"""The named stresses, and the tasks that each applies to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from lsqverify.solvers.task import Task
from lsqverify.strategies import (
    abscissae,
    constraints,
    covariances,
    designs,
    number_types,
    penalties,
    plain,
    sparse,
)
from lsqverify.strategies.recipe import Draft, Draw, Sizes

Maker = Callable[[Draw], Draft]


@dataclass(frozen=True)
class Stress:
    name: str
    summary: str
    design: Maker
    polynomial: Maker | None = None
    """In place of `design` for a polynomial, unless that serves for both."""
    needs: tuple[str, ...] = ()
    """It applies only to a task with one of these switches, if any are listed."""
    excludes: tuple[str, ...] = ()
    """It does not apply to a task with any of these."""
    rank_deficient: bool = False
    layouts: tuple[str, ...] = ()
    """The forms of input that it tries, if not the usual one."""
    share: int = 2
    """Of an audit's problems, relative to the other stresses."""
    counts: Literal["rows", "columns"] | None = None
    """It steps through these, on each side of the powers of two, and has no share."""
    shape: Literal["wide", "square", "single"] | None = None

    def applies_to(self, task: Task) -> bool:
        if task.switches & {*self.excludes}:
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


_PLAIN = Stress("plain", "well-conditioned data in short numbers", plain.plain)
_DEPENDENT = Stress(
    "dependent",
    "exactly dependent columns: dummies, copies, sums, zeros",
    designs.dependent,
    abscissae.dependent,
    rank_deficient=True,
)


def _of_part(
    switch: str,
    name: str,
    summary: str,
    maker: Callable[..., Any],
    data: Stress = _PLAIN,
    rank_deficient: bool = False,
) -> Stress:
    """Only this part of the problem is hard. `data` makes the rest."""

    def draft(draw: Draw) -> Draft:
        return replace(data.draft(draw), makers={switch: maker})

    return Stress(name, summary, draft, needs=(switch,), rank_deficient=rank_deficient)


_SPARSE, _POLYNOMIAL = ("sparse",), ("polynomial",)
_ALL = (
    _PLAIN,
    Stress(
        "conditioning",
        "condition numbers from 1 to 1/u, with several spectra",
        designs.conditioning,
        abscissae.conditioning,
        share=6,
    ),
    Stress(
        "nearly-singular",
        "many rows, and a κ just short of 1/u",
        designs.nearly_singular,
        excludes=_POLYNOMIAL,
    ),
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
    Stress(
        "condition-and-units",
        "nearly dependent columns that are in very different units too",
        designs.condition_and_units,
        excludes=_POLYNOMIAL,
    ),
    Stress("offsets", "large means and timestamps", designs.offsets, abscissae.offsets),
    Stress("magnitudes", "all data huge or tiny", plain.magnitudes),
    Stress(
        "extreme-magnitudes",
        "data whose squares overflow or underflow",
        plain.extreme_magnitudes,
        share=1,
    ),
    Stress(
        "row-sizes",
        "a few rows far larger than the rest",
        designs.row_sizes,
        excludes=_POLYNOMIAL,
        share=1,
    ),
    Stress(
        "stiff-weights",
        "weights over many decades",
        plain.stiff_weights,
        needs=("weights",),
    ),
    Stress(
        "zero-weights",
        "rows that must count for nothing",
        plain.zero_weights,
        needs=("weights",),
        share=1,
    ),
    _DEPENDENT,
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
    Stress("many-columns", "8 to 21 columns", designs.many_columns, excludes=_POLYNOMIAL, share=1),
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
        excludes=_POLYNOMIAL,
        share=0,
        counts="columns",
    ),
    Stress("ties", "small integers, with ties and exact zeros", designs.ties, abscissae.ties),
    Stress(
        "polynomial-basis",
        "columns that are powers of one x",
        designs.polynomial_basis,
        excludes=_POLYNOMIAL,
    ),
    Stress(
        "classics",
        "Läuchli, Hilbert, Kahan and Vandermonde matrices; Wampler's and Runge's polynomials",
        designs.classics,
        abscissae.classics,
    ),
    Stress(
        "penalty-size",
        "penalties from zero to overwhelming",
        plain.penalty_size,
        needs=("ridge", "lasso", "tikhonov"),
    ),
    Stress(
        "correlated",
        "correlated columns that enter and leave the support",
        designs.correlated,
        excludes=_POLYNOMIAL,
        needs=("lasso", "nonnegative", "bounds"),
        share=3,
    ),
    Stress(
        "collinear",
        "many columns that are almost one, so that an active set takes back its steps",
        designs.collinear,
        excludes=_POLYNOMIAL,
        needs=("nonnegative", "bounds"),
    ),
    Stress(
        "breakpoints",
        "a lasso penalty at or beside a value where the support changes",
        designs.breakpoints,
        abscissae.breakpoints,
        needs=("lasso",),
        excludes=penalties.OFF_THE_PATH,
        share=1,
    ),
    Stress(
        "uneven-penalties",
        "penalties that differ by many decades from slope to slope",
        plain.uneven_penalties,
        needs=("per_coefficient",),
    ),
    _of_part("prior", "distant-prior", "a prior far from the fit", penalties.distant_prior),
    _of_part("bounds", "tight-bounds", "narrow boxes, mostly active", constraints.tight_bounds),
    _of_part(
        "bounds",
        "degenerate-bounds",
        "bounds at or beside the answer without them",
        constraints.degenerate_bounds,
    ),
    _of_part(
        "bounds", "distant-bounds", "huge numbers in place of ±inf", constraints.distant_bounds
    ),
    _of_part("bounds", "zero-bounds", "a given sign for each slope", constraints.zero_bounds),
    _of_part("bounds", "fixed-coefficients", "lower = upper", constraints.fixed_coefficients),
    _of_part(
        "equalities",
        "special-equalities",
        "a sum, a fixed slope, a tie, or one for each slope",
        constraints.special_equalities,
    ),
    _of_part(
        "equalities",
        "close-equalities",
        "nearly dependent equalities",
        constraints.close_equalities,
    ),
    _of_part(
        "equalities",
        "equality-units",
        "equalities of very different sizes",
        constraints.equality_units,
    ),
    _of_part(
        "equalities",
        "redundant-equalities",
        "equalities that follow from the others",
        constraints.redundant_equalities,
        rank_deficient=True,
    ),
    _of_part(
        "equalities",
        "identifying-equalities",
        "dependent columns that the equalities settle",
        constraints.identifying_equalities,
        _DEPENDENT,
    ),
    _of_part(
        "covariance",
        "covariance-conditioning",
        "correlations so strong that V is nearly singular",
        covariances.ill_conditioned,
    ),
    _of_part(
        "covariance", "covariance-units", "variances over many decades", covariances.badly_scaled
    ),
    _of_part(
        "outputs",
        "output-sizes",
        "outputs of very different sizes, or zero",
        number_types.output_units,
    ),
    Stress(
        "phases",
        "waves, imaginary columns, faint imaginary parts, and a real X",
        number_types.phases,
        excludes=_POLYNOMIAL,
        needs=("complex",),
    ),
    Stress(
        "last-bits",
        "long doubles that float64 cannot hold",
        number_types.last_bits,
        excludes=_POLYNOMIAL,
        needs=("longdouble",),
    ),
    Stress(
        "grid", "differences on a grid, with faint readings", sparse.grid, needs=_SPARSE, share=4
    ),
    Stress(
        "free-grid",
        "differences alone, which leave the level free",
        sparse.free_grid,
        needs=_SPARSE,
        rank_deficient=True,
    ),
    Stress("indicators", "two factors and a slope", sparse.indicators, needs=_SPARSE),
    Stress(
        "all-indicators",
        "every level of two factors, and an unused one",
        sparse.all_indicators,
        needs=_SPARSE,
        rank_deficient=True,
    ),
    Stress(
        "scattered", "scattered entries, with empty and full rows", sparse.scattered, needs=_SPARSE
    ),
    Stress(
        "memory-layout",
        "Fortran-ordered and strided arrays",
        designs.memory_layout,
        abscissae.memory_layout,
        excludes=_SPARSE,
        layouts=("fortran", "strided"),
        share=1,
    ),
    Stress(
        "integer-input",
        "int64 arrays, some with products that overflow",
        designs.integer_input,
        abscissae.integer_input,
        excludes=("complex", "sparse"),
        layouts=("integer",),
        share=1,
    ),
    Stress(
        "sparse-input",
        "SciPy CSR arrays",
        designs.sparse_input,
        excludes=("float16", "sparse", "polynomial"),
        layouts=("sparse",),
        share=1,
    ),
)
STRESSES = {stress.name: stress for stress in _ALL}
