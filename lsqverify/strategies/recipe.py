"""A problem is made from a recipe of a few dials. NumPy fills in the matrices, which is ten times
quicker than for Hypothesis to draw their entries."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task

T = TypeVar("T")
Seed = tuple[int, ...]
DIAL_BITS = (3, 3, 3, 4)
"""Of each dial, in the order of Recipe's fields."""
_PAST_THE_DIGITS = 1.25
"""Units or weights go so far apart, in digits of the format, that sums lose the smaller whole."""


class Recipe(NamedTuple):
    """Each dial is a whole number, and 0 is its mildest setting."""

    rows: int
    columns: int
    residual: int
    severity: int
    size: int = 0
    """No dial: the exact number of rows or columns, for a stress that steps through them."""

    @classmethod
    def at(cls, *settings: float) -> "Recipe":
        """From settings of the dials that run from 0 up to 1."""
        return cls(
            *(int(setting * 2**bits) for setting, bits in zip(settings, DIAL_BITS, strict=True))
        )

    @classmethod
    def mild(cls, size: int = 0) -> "Recipe":
        """The smallest and mildest, with the middle one of the residuals."""
        return cls.at(0, 0, 0.5, 0)._replace(size=size)

    def at_its_worst(self) -> "Recipe":
        return self._replace(severity=2 ** DIAL_BITS[-1] - 1)


Origin = tuple[Recipe, Seed]
"""With a stress, it makes one problem. In a tighter domain it makes a milder twin of that one."""


def sweep(count: int, seed: int) -> list[Recipe]:
    """Recipes spread evenly over every dial, by steps that are far from any simple fraction."""
    steps = np.array([2**0.5, 3**0.5, 7**0.5, (1 + 5**0.5) / 2])
    start = np.random.default_rng(seed).random(len(steps))
    return [Recipe.at(*(start + k * steps) % 1) for k in range(count)]


def between(least: int, most: int, dial: float) -> int:
    """The whole number that a dial from 0 up to 1 picks. Square the dial to favour small ones."""
    return least + int((most - least + 1) * dial)


class Sizes(NamedTuple):
    """The shapes allowed. Columns are those of X, or the degree of a polynomial."""

    fewest_rows: int
    most_rows: int
    fewest_columns: int
    most_columns: int

    def rows_near(self, wanted: int) -> int:
        return min(max(wanted, self.fewest_rows), self.most_rows)

    def columns_near(self, wanted: int) -> int:
        return min(max(wanted, self.fewest_columns), self.most_columns)


class Draw:
    """A recipe's dials as quantities, with the random numbers that fill in the rest."""

    def __init__(
        self,
        task: Task,
        sizes: Sizes,
        stress: str,
        recipe: Recipe,
        seed: Seed,
        strength: float = 1,
        corner: tuple[float, float] = (inf, inf),
    ) -> None:
        """`strength` scales the severity, and leaves the random numbers as they were.

        `corner` is the largest κ and the largest ratio of units that the domain allows.
        """
        self.task, self.sizes, self.size, self.corner = task, sizes, recipe.size, corner
        self.rng = np.random.default_rng([zlib.crc32(stress.encode()), *recipe, *seed])
        dials = (np.array(recipe[: len(DIAL_BITS)]) + self.rng.random(len(DIAL_BITS))) / np.exp2(
            DIAL_BITS
        )
        self.height, self.width, self.residual, self.severity = map(float, dials)
        """From 0 to 1."""
        self.strength = strength
        self.severity *= strength
        self.constants = 1 if task.intercept else 0
        wanted = max(2, sizes.fewest_columns) + between(0, 4, self.width)
        self.columns = self.tall_columns(wanted)
        """Of X, so without the intercept."""
        least_spare = max(1, sizes.fewest_rows - self.columns - self.constants)
        self.spare_rows = least_spare + between(0, 27, self.height**2)
        self.rows = self.columns + self.constants + self.spare_rows
        self.digits = -float(np.log10(task.format.roundoff))
        self.decades = -float(np.log10(task.format.smallest_normal))
        """The format's range on each side of 1."""
        self.decades_apart = self.severity * _PAST_THE_DIGITS * self.digits
        """Between the largest and the smallest, for a stress on units, weights or penalties."""
        self.visible_noise = 0.1 + self.residual
        """Relative to the signal. With less, a wrong objective could give the right answer."""

    def tall_columns(self, wanted: int) -> int:
        """As near as the domain allows, with a row to spare if it can."""
        room = self.sizes.most_rows - self.constants - 1
        return self.sizes.columns_near(max(1, min(wanted, room)))

    def up_to(self, decades: float) -> float:
        """Decades of conditioning. The top is thinned out, as a pass there is only weak."""
        return float(self.severity**1.5 * decades)

    def choice(self, *options: T) -> T:
        return options[self.rng.integers(len(options))]

    def _in_the_field(self, make: Callable[[], Array]) -> Array:
        """For a complex task every random number is complex, so each stress keeps its meaning."""
        return np.asarray(make() + 1j * make() if self.task.is_complex else make())

    def normal(self, shape: int | Sequence[int]) -> Array:
        return self._in_the_field(lambda: self.rng.standard_normal(shape))

    def gaussian(self, rows: int | None = None, columns: int | None = None) -> Array:
        return self.normal((rows or self.rows, columns or self.columns))

    def short(self, rows: int | None = None, columns: int | None = None) -> Array:
        """Ordinary data with two decimals, whose columns do not have mean zero."""
        values = self.gaussian(rows, columns)
        return np.asarray(np.round(2 * values + self.rng.uniform(-2, 2, values.shape[1]), 2))

    def integers(self, largest: float, shape: int | Sequence[int]) -> Array:
        reach = largest + 0.49  # So that the ends are as likely as the rest.
        return self._in_the_field(lambda: np.round(self.rng.uniform(-reach, reach, shape)) + 0.0)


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
    last_coefficient: float | None = None
    """Of those that make y, where the others are then positive and near 1."""
    y_unit: float = 1.0
    y_offset: float = 0.0
    decimals: int | None = None
    """To round y to."""
    penalty: str = "varied"
    """ "ordinary", "varied", "whole", "extreme", "uneven" or "breakpoint"."""
    makers: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """By a part's switch, what makes it in place of the ordinary maker."""
    layout: str = "c"
