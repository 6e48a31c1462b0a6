"""States every choice that was made in reading a table."""

from collections.abc import Iterator

from lsqverify.files.formulas.outline import R
from lsqverify.files.models.counts import Counts
from lsqverify.files.models.plan import Plan
from lsqverify.files.source import Source
from lsqverify.files.tables.table import DataTable
from lsqverify.files.values.labels import lookalikes
from lsqverify.names import listed

_UNITS = {
    False: "Dates are read as days since 1970-01-01",
    True: "Dates with times are read as seconds since 1970-01-01 UTC",
}


def source_of(table: DataTable, plan: Plan, counts: Counts) -> Source:
    """All but the files' names and hash."""
    counts.require_one_unit(table.path)
    selection, formula = plan.selection, plan.selection.formula
    used, named = set(selection.columns), (value.written for value in selection.inputs)
    omitted = {part.variable.name: c.baseline for part, c in plan.contrasts.items()}
    return Source(
        paths=(),
        sha256="",
        format=table.description,
        rows_used=counts.used,
        rows_dropped=counts.dropped,
        rows_excluded=counts.excluded,
        missing=dict(sorted(counts.faults.items())),
        dropped_cells=dict(sorted(counts.quoted.items())),
        conditions=tuple(c.written for c in (*selection.where, *selection.subset)),
        formula=formula.text,
        dialect=formula.text and ("R" if formula.dialect == R else formula.dialect),
        target=", ".join(target.written for target in formula.targets),
        features=formula.labels,
        weights=selection.weights.written if selection.weights else None,
        sigma=selection.sigma.written if selection.sigma else None,
        baselines={name: level for name, level in omitted.items() if level is not None},
        unused=tuple(name for name in table.names if name not in used),
        readings={name: plan.readings[name] for name in named if name in plan.readings},
        rounded=plan.rounded_parts,
        notes=(*table.notes, *selection.notes, *_notes(plan), *counts.notes()),
    )


def _notes(plan: Plan) -> Iterator[str]:
    for timed, words in _UNITS.items():
        if names := [n for n, dates in plan.selection.calendars.items() if dates.timed == timed]:
            yield f"{words}: {listed(names)}."
    for value, levels in plan.levels.items():
        if alike := [level for group in lookalikes(levels) for level in group]:
            yield (
                f"{value.written!r} has levels that differ only in case, punctuation or width, and "
                f"each is a level of its own: {listed(alike)}."
            )
