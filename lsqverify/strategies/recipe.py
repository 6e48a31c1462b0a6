"""What Hypothesis draws: a few dials. NumPy builds the matrices, at a tenth of the cost."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from hypothesis import strategies as st

from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task

T = TypeVar("T")
Seed = tuple[int, ...]
_BITS = (3, 3, 3, 4)


class Recipe(NamedTuple):
    """Each dial is a whole number, and 0 is its mildest setting."""

    rows: int
    columns: int
    residual: int
    severity: int

    @classmethod
    def at(cls, *settings: float) -> "Recipe":
        """From settings of the dials that run from 0 up to 1."""
        return cls(*(int(setting * 2**bits) for setting, bits in zip(settings, _BITS, strict=True)))


def _read_dials(bits: tuple[bool, ...]) -> Recipe:
    remaining = iter(bits)
    return Recipe(*(sum(next(remaining) << k for k in reversed(range(n))) for n in _BITS))


def recipes() -> st.SearchStrategy[Recipe]:
    # Only booleans are drawn. For any other type Hypothesis harvests constants from the imported
    # modules, which ties a seed to what is imported and writes a cache to .hypothesis/.
    return st.tuples(*[st.booleans()] * sum(_BITS)).map(_read_dials)


def sweep(count: int, seed: int) -> list[Recipe]:
    """Recipes spread evenly over every dial, by steps that are far from any simple fraction."""
    steps = np.array([2**0.5, 3**0.5, 7**0.5, (1 + 5**0.5) / 2])
    start = np.random.default_rng(seed).random(len(steps))
    return [Recipe.at(*(start + k * steps) % 1) for k in range(count)]


class Draw:
    """A recipe's dials as quantities, with the random numbers that fill in the rest."""

    def __init__(self, task: Task, stress: str, recipe: Recipe, seed: Seed) -> None:
        self.task = task
        self.rng = np.random.default_rng([zlib.crc32(stress.encode()), *recipe, *seed])
        dials = (np.array(recipe) + self.rng.random(len(_BITS))) / np.exp2(_BITS)
        self.height, self.width, self.residual, self.severity = map(float, dials)
        """From 0 to 1."""
        self.columns = 2 + int(5 * self.width)
        """Of X, so without the intercept."""
        self.spare_rows = 1 + int(28 * self.height**2)
        self.rows = self.columns + task.intercept + self.spare_rows
        self.digits = -float(np.log10(task.format.roundoff))
        self.decades = -float(np.log10(task.format.smallest_normal))

    def up_to(self, decades: float) -> float:
        """Decades of conditioning. The top is thinned out, as a pass there is only weak."""
        return float(self.severity**1.5 * decades)

    def choice(self, *options: T) -> T:
        return options[self.rng.integers(len(options))]

    def gaussian(self, rows: int | None = None, columns: int | None = None) -> Array:
        return self.rng.standard_normal((rows or self.rows, columns or self.columns))

    def short(self, rows: int | None = None, columns: int | None = None) -> Array:
        """Ordinary data with two decimals, whose columns do not have mean zero."""
        values = self.gaussian(rows, columns)
        return np.asarray(np.round(2 * values + self.rng.uniform(-2, 2, values.shape[1]), 2))

    def integers(self, largest: float, shape: int | Sequence[int]) -> Array:
        return np.round(self.rng.uniform(-largest - 0.49, largest + 0.49, shape)) + 0.0


@dataclass
class Draft:
    """What a stress decides. `build` gives an ordinary value to all that it leaves open."""

    X: Array
    degree: int | None = None
    y: Array | None = None
    weights: Array | None = None
    noise: float | None = None
    """The size of the noise in y, relative to the signal."""
    orthogonal: bool = False
    """Whether the noise is all residual, and so leaves the coefficients alone."""
    y_unit: float = 1.0
    y_offset: float = 0.0
    decimals: int | None = None
    """To round y to."""
    penalty: str = "varied"
    """ "ordinary", "varied", "whole", "extreme" or "breakpoint"."""
    layout: str = "c"
