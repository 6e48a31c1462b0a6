"""Where a problem came from, and every choice made in reading it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lsqverify.files.opening import reading
from lsqverify.files.values.readings import DECIMAL, DOUBLE
from lsqverify.names import listed
from lsqverify.phrases import first_few

_READINGS = {
    DECIMAL: "exact decimals, as typed",
    DOUBLE: "the doubles that their digits name",
    "float64": "float64, as stored",
    "float32": "float32, as stored",
    "float16": "float16, as stored",
}
_PATHS_SHOWN = 3


@dataclass(frozen=True)
class Source:
    paths: tuple[str, ...]
    """The data files, then any right-hand side, penalty or constraint."""
    sha256: str
    """Of the file; for several, of their sorted hashes, one to a line."""
    format: str
    rows_used: int
    rows_dropped: int = 0
    """For a missing or non-numeric cell."""
    rows_excluded: int = 0
    """By the `conditions`."""
    missing: dict[str, int] = field(default_factory=dict)
    """The missing or non-numeric cells of each column."""
    dropped_cells: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """A few of those cells, as they are written."""
    conditions: tuple[str, ...] = ()
    formula: str | None = None
    dialect: str | None = None
    """Whose rules code the formula's factors."""
    target: str | None = None
    features: tuple[str, ...] = ()
    weights: str | None = None
    sigma: str | None = None
    baselines: dict[str, str] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    readings: dict[str, str] = field(default_factory=dict)
    """For each column of numbers: "decimal", "double", or the type of stored floats."""
    rounded: tuple[str, ...] = ()
    """The parts of the model that are computed in float64."""
    notes: tuple[str, ...] = ()

    @property
    def rows_read(self) -> int:
        return self.rows_used + self.rows_dropped + self.rows_excluded

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "rows_read": self.rows_read}

    def facts(self) -> Iterator[tuple[str, str]]:
        """Labelled statements for a person."""
        yield "Data", f"{first_few(self.paths, _PATHS_SHOWN)} ({self.format})"
        rows = [f"{self.rows_read:,} read"]
        if self.rows_excluded:
            rows.append(f"{self.rows_excluded:,} left out by {listed(self.conditions)}")
        if self.rows_dropped:
            rows.append(
                f"{self.rows_dropped:,} dropped for want of a value in {listed(self.missing)}"
            )
        yield "Rows", ", ".join([*rows, f"{self.rows_used:,} used"])
        for name, cells in self.dropped_cells.items():
            yield "Dropped", f"{listed(cells)} in {name!r}"
        if self.formula is not None:
            yield "Formula", f"{self.formula} (by the rules of {self.dialect})"
        parts = {"Target": self.target, "Weights": self.weights, "Sigma": self.sigma}
        yield from ((label, repr(name)) for label, name in parts.items() if name is not None)
        yield "Features", listed(self.features) or "none"
        for name, level in self.baselines.items():
            yield "Baseline", f"{level!r} for {name!r}"
        if self.unused:
            yield "Not used", listed(self.unused)
        for kind, words in _READINGS.items():
            if names := [name for name, taken in self.readings.items() if taken == kind]:
                every = len(names) == len(self.readings)
                yield "Numbers", words if every else f"{words}: {listed(names)}"
        yield from (("Note", note) for note in self.notes)


def file_hash(path: Path) -> str:
    with reading(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def joint_hash(hashes: Sequence[str]) -> str:
    if len(hashes) == 1:
        return hashes[0]
    return hashlib.sha256("".join(f"{line}\n" for line in sorted(hashes)).encode()).hexdigest()
