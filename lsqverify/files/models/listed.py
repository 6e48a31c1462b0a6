"""The model that --target, --features and --degree state, with their defaults."""

from collections.abc import Mapping, Sequence

from lsqverify.errors import InputError
from lsqverify.files.formulas.binding import Binder
from lsqverify.files.formulas.formula import ModelFormula, formula_of_columns
from lsqverify.files.request import Request
from lsqverify.files.tables.header import Header
from lsqverify.files.tables.table import DataTable
from lsqverify.names import listed, tidy


def listed_model(
    request: Request, free: Sequence[str], baselines: Mapping[str, str | None], binder: Binder
) -> tuple[ModelFormula, tuple[str, ...]]:
    """With a note on any guess. `free` are the columns that have no other part."""
    header, table, notes = binder.header, binder.header.table, tuple[str, ...]()
    chosen = header.several(request.features or ())
    targets = table.targets if request.target is None else _named_targets(request.target, header)
    if not targets:
        taken = {*baselines, *chosen}
        targets = default_targets(table, [name for name in free if name not in taken])
        notes = (f"The target is {listed(targets)}, as no --target was given.",)
    if request.features is None:
        chosen = _default_features(table, free, targets)
    features = dict.fromkeys([*chosen, *baselines])
    if both := [name for name in targets if name in features]:
        raise InputError(f"{both[0]!r} is both the target and a feature. Choose one part.")
    if not features and request.degree != 0:
        raise InputError(
            f"{table.path} has no column to fit {listed(targets)} on. Its columns are "
            f"{listed(table.names)}. If they were not told apart, give the --separator."
        )
    degree = table.degree if request.degree is None else request.degree
    intercept = table.intercept if request.intercept is None else request.intercept
    return formula_of_columns(targets, [*features], baselines, degree, intercept, binder), notes


def _named_targets(text: str, header: Header) -> Sequence[str]:
    """Commas part several, unless a column has that very name."""
    whole = tidy(text).casefold() in map(str.casefold, header.table.names)
    return list(dict.fromkeys(header.several([text] if whole else text.split(","))))


def default_targets(table: DataTable, free: Sequence[str]) -> Sequence[str]:
    """The column or matrix called y (or b, beside a matrix), or else the last column."""
    if not free or not table.holds_target:
        raise InputError(f"{table.path} has no column left for the target. Give --target or --rhs.")
    matrices = table.groups if len(table.groups) > 1 else {}
    for customary in ("y", "b") if table.groups else ("y",):
        for name in [*free, *matrices]:
            if name.casefold() == customary:
                return matrices.get(name, [name])
    return free[-1:]


def _default_features(table: DataTable, free: Sequence[str], targets: Sequence[str]) -> list[str]:
    # Beside one matrix, a file's vectors are targets, weights or answers, not features.
    matrices = [columns for columns in table.groups.values() if list(columns) != list(targets)]
    allowed = set(matrices[0] if len(matrices) == 1 else free).difference(targets)
    return [name for name in free if name in allowed]
