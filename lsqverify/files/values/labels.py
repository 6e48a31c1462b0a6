"""A column read as categories."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsqverify.files.values.cells import Cells, to_numpy
from lsqverify.files.values.numerals import PADDING
from lsqverify.names import tidy

MISSING = ""
NESTED = "<list or record>"
"""Stands for every such cell, so it must never count as a level."""
_MISSING = re.compile(rf"{NESTED}|NA|N/A|NaN|nan|\?|#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)")
_ZEROS_AT_END = re.compile(r"^(-?[0-9]+)(?:,0|\.0+|(\.[0-9]*[1-9])0+)$")
_NUMERAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Labels(NamedTuple):
    """Row i has the level `levels[codes[i]]`. A level may be listed twice, or be in no row."""

    codes: NDArray[np.int64]
    levels: Sequence[str]

    @staticmethod
    def of(cells: Cells) -> "Labels":
        coded = cells.cast(pa.string()).dictionary_encode(null_encoding="encode")
        levels = [level_of(cell or "") for cell in coded.dictionary.to_pylist()]
        return Labels(to_numpy(coded.indices).astype(np.int64), levels)

    @staticmethod
    def joined(parts: Sequence["Labels"]) -> "Labels":
        starts = np.cumsum([0, *(len(part.levels) for part in parts[:-1])])
        codes = [part.codes + start for part, start in zip(parts, starts, strict=True)]
        return Labels(np.concatenate(codes), [level for part in parts for level in part.levels])

    def seen(self) -> frozenset[str]:
        return frozenset(compress(self.levels, np.bincount(self.codes)))

    def places(self, order: Sequence[str]) -> NDArray[np.int64]:
        """The place of each row's level in `order`, or -1."""
        known = {level: place for place, level in enumerate(order)}
        return np.array([known.get(level, -1) for level in self.levels], np.int64)[self.codes]

    def among(self, levels: Sequence[str]) -> NDArray[np.bool_]:
        return self.places(levels) >= 0


def level_of(cell: str) -> str:
    """1936.0 and 1936 are one level. Case, punctuation and character width keep levels apart."""
    if cell.isascii() and cell.isalnum():  # as the identifiers of a panel are, by the 100,000
        return MISSING if _MISSING.fullmatch(cell) else cell
    level = tidy(cell.strip(PADDING))
    return MISSING if _MISSING.fullmatch(level) else _ZEROS_AT_END.sub(r"\1\2", level)


def value_of(level: str) -> float | None:
    return float(level) if _NUMERAL.fullmatch(level) else None


def numbers_first(level: str) -> tuple[float, str, str]:
    """A key that sorts levels: numbers by value, then words by the alphabet."""
    value = value_of(level)
    return np.inf if value is None else value, level.casefold(), level


def likeness(level: str) -> str:
    """The same for levels that may be one level, typed in two ways."""
    folded = unicodedata.normalize("NFKC", level).casefold()
    if _NUMERAL.fullmatch(folded):
        return re.sub(r"^\+?0*(?=[0-9])", "", folded)
    return re.sub(r"[\W_]", "", folded) or folded


def lookalikes(levels: Iterable[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for level in sorted(levels):
        groups.setdefault(likeness(level), []).append(level)
    return [group for group in groups.values() if len(group) > 1]
