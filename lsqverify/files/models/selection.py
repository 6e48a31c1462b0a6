"""Which columns of a table play which part in the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.request import Request
from lsqverify.files.tables.table import DataTable
from lsqverify.names import Names, listed, tidy


@dataclass(frozen=True)
class Selection:
    """Columns by name, so that every file of a set may order them as it likes."""

    target: str
    features: tuple[str, ...]
    weights: str | None
    sigma: str | None
    categorical: tuple[str, ...]
    baselines: dict[str, str]
    where: tuple[tuple[str, str], ...]
    intercept: bool
    degree: int | None
    unused: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def numeric(self) -> list[str]:
        categorical = set(self.categorical)
        parts = [*self.features, self.target, self.weights, self.sigma]
        return list(dict.fromkeys(name for name in parts if name and name not in categorical))


class _Header:
    """Finds a table's columns by the names that the user wrote."""

    def __init__(self, table: DataTable) -> None:
        self._table, self._lookup = table, Names(table.names, "column", str(table.path))

    def one(self, name: str) -> str:
        if name in self._table.groups:
            raise InputError(f"{name!r} in {self._table.path} is a matrix. Name one column.")
        remedy = "If those are not its names, give the --header-row."
        return self._table.names[self._lookup.index(name, remedy)]

    def several(self, given: Sequence[str]) -> list[str]:
        matrices = self._table.groups
        return [column for name in given for column in matrices.get(name) or [self.one(name)]]


def select(table: DataTable, request: Request) -> Selection:
    header = _Header(table)
    weights = request.weights and header.one(request.weights)
    sigma = request.sigma and header.one(request.sigma)
    where = tuple((header.one(name), tidy(value)) for name, value in request.where)
    baselines = {header.one(name): tidy(level) for name, level in request.baseline}
    categorical = tuple(dict.fromkeys([*header.several(request.categorical), *baselines]))
    chosen = header.several(request.features or ())
    aside = {weights, sigma, *header.several(request.ignore), *dict(where)}
    free = [n for j, n in enumerate(table.names) if n not in aside and j not in table.unnamed]
    target = table.target if request.target is None else header.one(request.target)
    notes = []
    if target is None:
        taken = {*categorical, *chosen}
        target = _default_target(table, [name for name in free if name not in taken])
        notes.append(f"The target is {target!r}, as no --target was given.")
    if request.features is None:
        chosen = _default_features(table, free, target)
    features = tuple(dict.fromkeys([*chosen, *categorical]))
    _require_features(table, features, target)
    degree = table.degree if request.degree is None else request.degree
    limits.require_at_most(degree or 0, limits.DEGREE, "The degree", "Use a lower one.")
    intercept = table.intercept if request.intercept is None else request.intercept
    used = {target, weights, sigma, *features, *dict(where)}
    unused = tuple(name for name in table.names if name not in used)
    parts = target, features, weights, sigma, categorical, baselines
    return Selection(*parts, where, intercept, degree, unused, tuple(notes))


def _default_target(table: DataTable, free: Sequence[str]) -> str:
    """The column called y (or b, beside a matrix), or else the last."""
    if not free or not table.holds_target:
        raise InputError(f"{table.path} has no column left for the target. Give --target or --rhs.")
    customary = ("y", "b") if table.groups else ("y",)
    return next((name for c in customary for name in free if name.casefold() == c), free[-1])


def _default_features(table: DataTable, free: Sequence[str], target: str) -> list[str]:
    # Beside one matrix, a file's vectors are targets, weights or answers, not features.
    allowed = set(*table.groups.values()) if len(table.groups) == 1 else set(free)
    return [name for name in free if name != target and name in allowed]


def _require_features(table: DataTable, features: Sequence[str], target: str) -> None:
    if target in features:
        raise InputError(f"{target!r} is both the target and a feature. Choose one part.")
    if not features:
        raise InputError(
            f"{table.path} has no column to fit {target!r} on. Its columns are "
            f"{listed(table.names)}. If they were not told apart, give the --separator."
        )
