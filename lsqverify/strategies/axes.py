"""The axes along which a problem gets harder, and the keyword that limits each."""

from dataclasses import dataclass
from math import inf, log10

from lsqverify.strategies.traits import DataTraits

SEVERITIES = ("plain", "realistic", "extreme")


@dataclass(frozen=True)
class Difficulty:
    """One axis."""

    trait: str
    title: str
    keyword: str
    """Of Domain. Where it takes a pair, a falling axis is the first of the two."""
    stresses: tuple[str, ...]
    """Those that move along it and keep the rest ordinary."""
    easy: float
    """Up to here the data are too ordinary for the axis to explain a failure."""
    plain: float = inf
    realistic: float = inf
    falling: bool = False
    """Whether the hard problems are those with small values."""
    shares: tuple[str, ...] = ()
    """The stresses that move along it and along one other."""

    def of(self, traits: DataTraits) -> float:
        return float(getattr(traits, self.trait))

    def excess(self, value: float, limit: float) -> float:
        """The factor by which a value is past a limit: 1 or less if it is within."""
        if self.falling:
            return limit / value if value else inf
        return value / limit

    def eased(self, value: float, factor: float) -> float:
        return value * factor if self.falling else value / factor


_BOTH = ("condition-and-units",)
# Timestamps a second apart give a κ and an offset near 1e9, and in milliseconds beside an
# indicator a ratio of units near 1e12.
CONDITION = Difficulty(
    "condition",
    "condition number κ",
    "max_condition",
    ("conditioning", "nearly-singular", "residual"),
    30,
    100,
    1e10,
    shares=_BOTH,
)
UNITS = Difficulty(
    "unit_ratio", "ratio of units", "max_unit_ratio", ("column-units",), 30, 100, 1e13, shares=_BOTH
)
OFFSET = Difficulty("offset", "offset over spread", "max_offset", ("offsets",), 30, 100, 1e10)
_MAGNITUDES = ("magnitudes", "extreme-magnitudes")
LARGEST = Difficulty("largest", "large magnitudes", "magnitudes", _MAGNITUDES, 100, 1e3, 1e15)
SMALLEST = Difficulty(
    "smallest", "small magnitudes", "magnitudes", _MAGNITUDES, 0.1, 1e-3, 1e-15, True
)
WEIGHTS = Difficulty(
    "weight_ratio", "ratio of weights", "max_weight_ratio", ("stiff-weights",), 200, 200, 1e12
)
SCALES = (CONDITION, UNITS, OFFSET, LARGEST, SMALLEST, WEIGHTS)

ROWS = Difficulty("rows", "rows", "rows", ("row-counts",), 6)
COLUMNS = Difficulty("slopes", "columns", "columns", ("column-counts",), 6)
FEW_ROWS = Difficulty("rows", "few rows", "rows", (), 4, falling=True)
FEW_COLUMNS = Difficulty("slopes", "few columns", "columns", (), 2, falling=True)
COUNTS = (ROWS, COLUMNS, FEW_ROWS, FEW_COLUMNS)


def severity_of(traits: DataTraits) -> str:
    """How ordinary the data are."""
    if all(axis.excess(axis.of(traits), axis.plain) <= 1 for axis in SCALES):
        return "plain"
    within = all(axis.excess(axis.of(traits), axis.realistic) <= 1 for axis in SCALES)
    return "realistic" if within else "extreme"


def decades_from_plain(traits: DataTraits) -> float:
    return log10(max(1, *(axis.excess(axis.of(traits), axis.plain) for axis in SCALES)))
