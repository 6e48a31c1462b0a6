"""Which columns of a table play which part in the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.request import Request
from lsqverify.files.tables.table import Table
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


def select(table: Table, request: Request) -> Selection:
    names, lookup = table.names, Names(table.names, "column", str(table.path))

    def one(name: str) -> int:
        if name in table.groups:
            raise InputError(f"{name!r} in {table.path} is a matrix. Name one of its columns.")
        return lookup.index(name, "If those are not its names, give the --header-row.")

    def several(given: Sequence[str]) -> list[int]:
        return [j for name in given for j in table.groups.get(name) or [one(name)]]

    weights, sigma = (
        None if name is None else one(name) for name in (request.weights, request.sigma)
    )
    where = [(one(name), tidy(value)) for name, value in request.where]
    baselines = {one(name): tidy(level) for name, level in request.baseline}
    categorical = list(dict.fromkeys([*several(request.categorical), *baselines]))
    chosen = None if request.features is None else several(request.features)
    aside = {weights, sigma, *several(request.ignore), *(j for j, _ in where), *table.unnamed}
    free = [j for j in range(len(names)) if j not in aside]

    notes = []
    if request.target is not None:
        target = one(request.target)
    elif table.target is not None:
        target = table.target
    else:
        taken = {*categorical, *(chosen or ())}
        target = _default_target(table, [j for j in free if j not in taken])
        notes.append(f"The target is {names[target]!r}, as no --target was given.")
    if chosen is None:
        # Beside one matrix, a file's vectors are targets, weights or answers, not features.
        (matrix,) = table.groups.values() if len(table.groups) == 1 else [range(len(names))]
        chosen = [j for j in free if j != target and j in matrix]
    features = list(dict.fromkeys([*chosen, *categorical]))
    if target in features:
        raise InputError(f"{names[target]!r} is both the target and a feature. Choose one part.")
    if not features:
        raise InputError(
            f"{table.path} has no column to fit {names[target]!r} on. Its columns are "
            f"{listed(names)}. If they were not told apart, give the --separator."
        )
    degree = table.degree if request.degree is None else request.degree
    limits.require_at_most(degree or 0, limits.DEGREE, "The degree", "Use a lower one.")
    used = {target, weights, sigma, *features, *(j for j, _ in where)}
    return Selection(
        target=names[target],
        features=tuple(names[j] for j in features),
        weights=None if weights is None else names[weights],
        sigma=None if sigma is None else names[sigma],
        categorical=tuple(names[j] for j in categorical),
        baselines={names[j]: level for j, level in baselines.items()},
        where=tuple((names[j], value) for j, value in where),
        intercept=table.intercept if request.intercept is None else request.intercept,
        degree=degree,
        unused=tuple(name for j, name in enumerate(names) if j not in used),
        notes=tuple(notes),
    )


def _default_target(table: Table, free: Sequence[int]) -> int:
    """The column called y (or b, beside a matrix), or else the last."""
    if not free or not table.holds_target:
        raise InputError(f"{table.path} has no column left for the target. Give --target or --rhs.")
    customary = ("y", "b") if table.groups else ("y",)
    named = [j for name in customary for j in free if table.names[j].casefold() == name]
    return named[0] if named else free[-1]
