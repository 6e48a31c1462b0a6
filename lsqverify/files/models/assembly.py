"""Tables in, a Problem out: with its rows if they are few or wanted, and else as moments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import or_
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.numbers import Floats
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, parts_of
from lsqverify.files.formulas.functions import SUMMARIES
from lsqverify.files.formulas.summaries import degree_needed
from lsqverify.files.models.account import source_of
from lsqverify.files.models.counts import Counts
from lsqverify.files.models.design import Design
from lsqverify.files.models.gaps import TEXT_REMEDY
from lsqverify.files.models.plan import Plan, Survey
from lsqverify.files.models.rows import RowReader, Rows
from lsqverify.files.models.scan import Scan, Tally, tally_moments, tally_powers
from lsqverify.files.models.selection import Selection, select
from lsqverify.files.models.sparse_design import SparseDesign
from lsqverify.files.models.totals import refuse_unlabelled_total
from lsqverify.files.request import Request
from lsqverify.files.source import Source
from lsqverify.files.tables.formats import open_table
from lsqverify.files.tables.header import Header
from lsqverify.files.tables.table import DataTable
from lsqverify.files.values.labels import numbers_first
from lsqverify.problem.absorbed import Effect
from lsqverify.problem.problem import Problem

KEPT_CELLS = 300_000
"""A table of up to this many numbers keeps its rows."""
_WIDE = 4
"""So does one with under this many rows to a column."""


@dataclass(frozen=True)
class Dataset:
    problem: Problem
    """Without penalties."""
    rounded: Problem | None
    """The same with the data rounded to float64: `problem` itself if that changes nothing, and
    None if the data are outside float64's range."""
    source: Source
    codes: dict[str, NDArray[np.int64]] = field(default_factory=dict)
    """For each of the request's groups, the level of each of the problem's rows, from 0 up."""
    incomplete: Floats | None = None
    """The rows that were dropped, as [X y] with NaN in the gaps, if those are plain columns."""
    hashes: tuple[str, ...] = ()
    """Of the files, if a cluster read them."""


class Assembly:
    """Any chunking or order of the rows, and any number of workers, gives the same bits."""

    def __init__(
        self,
        first: DataTable,
        request: Request,
        others: Sequence[Path] = (),
        run: Callable[[Scan, Iterator[DataTable]], Tally] = Scan.here,
        sparse: SparseDesign | None = None,
    ) -> None:
        """With a `sparse` design, the table holds only the columns beside it."""
        self._sparse = sparse
        self._header, self._others = Header(first, request.date_format), others
        self._request, self._run = request, run

    def _tables(self) -> Iterator[DataTable]:
        yield replace(self._header.table, chunks=self._header.chunks)
        yield from (open_table(path, self._request) for path in self._others)

    def dataset(self, may_keep_rows: bool = True) -> Dataset:
        request, table = self._request, self._header.table
        selection = select(self._header, request)
        _refuse_too_large(selection, table, request)
        if selection.formula.absorbed:
            if not may_keep_rows:
                raise InputError("Absorbed effects need the rows. Leave out --scheduler.")
            self._request = request = replace(request, keep_rows=True)
        selection = self._summarised(selection)
        held, complete = self._first_rows(selection)
        counts = sum((rows.counts for rows in held), Counts())
        _require_rows(counts, selection, table)
        seen = reduce(or_, (Survey.of(rows, selection) for rows in held))
        plan = Plan.of(selection, seen, request.reading)
        # Rows are joined as Arrow arrays, which must be of one type.
        uniform = len({tuple(c.cells.type for c in rows.numbers.values()) for rows in held}) == 1
        if request.needs_rows and not uniform:
            raise InputError("The files store their numbers in different ways. Join them first.")
        few = complete and counts.used <= plan.most_rows
        if request.needs_rows or (few and uniform and may_keep_rows):
            return self._from_rows(Rows.joined(held), seen, plan)
        held.clear()
        return self._from_moments(plan)

    def _summarised(self, selection: Selection) -> Selection:
        """One more pass for scale and poly, and another for each one inside another."""
        while degrees := _next_summaries(selection):
            scan = Scan(selection, self._request, partial(tally_powers, degrees))
            sums = self._run(scan, self._tables()).sums
            if not sums:
                _require_rows(Counts(), selection, self._header.table)
            selection = replace(selection, summaries={**selection.summaries, **sums})
        return selection

    def _first_rows(self, selection: Selection) -> tuple[list[Rows], bool]:
        """Chunks of rows until there are too many to keep, and whether they were all."""
        held: list[Rows] = []
        count, width = 0, len(selection.formula.terms) + len(selection.formula.targets)
        enough = max(KEPT_CELLS // width, _WIDE * width)
        for table in self._tables():
            reader, start, last = RowReader(table, selection, self._request), len(held), 0
            for chunk in table.chunks():
                held.append(reader.read(chunk))
                count += held[-1].counts.used
                if count > enough and not self._request.needs_rows:
                    return held, False
                last = chunk.rows.max(initial=last)
            if last and self._request.last_row is None and not table.in_memory:
                refuse_unlabelled_total([*Rows.joined(held[start:]).numbers.values()], table, last)
        return held, True

    def _from_rows(self, rows: Rows, seen: Survey, plan: Plan) -> Dataset:
        cells, remedy = rows.counts.used * plan.expanded_columns, "Use fewer levels or rows."
        limits.require_at_most(cells, limits.DENSE_ENTRIES, "The size of the design", remedy)
        source = source_of(self._header.table, plan, rows.counts)
        design = Design(rows, seen, plan, self._sparse)
        groups = {name: rows.labels[ColumnName(name)] for name in plan.selection.groups}
        levels = {name: sorted(labels.seen(), key=numbers_first) for name, labels in groups.items()}
        codes = {name: labels.places(levels[name]) for name, labels in groups.items()}
        effects = [Effect(n, levels[n], codes[n]) for n in plan.selection.formula.absorbed]
        problem, rounded = design.problem(effects), None
        if sparse := self._sparse:
            readings = {sparse.name: sparse.reading, **source.readings}
            source = replace(source, features=(sparse.name,), readings=readings)
        if plan.fits_doubles and (sparse is None or sparse.rounded):
            rounded = design.problem(effects, rounded=True) if design.rounding_matters else problem
        return Dataset(problem, rounded, source, codes, _incomplete(rows, plan.selection))

    def _from_moments(self, guess: Plan) -> Dataset:
        """The first rows nearly always tell how to read the rest. If not, read it all again."""
        tally = self._summed(guess, settled=False)
        plan = Plan.of(guess.selection, tally.seen, self._request.reading)
        if plan != guess or tally.moments is None or tally.moments.rows != tally.counts.used:
            tally = self._summed(plan, settled=True)
        assert tally.moments is not None
        problem, rounded = Problem.from_moments(tally.moments), None
        if tally.rounded is not None:
            rounded = (
                problem if tally.rounded == tally.moments else Problem.from_moments(tally.rounded)
            )
        source = source_of(self._header.table, plan, tally.counts)
        return Dataset(problem, rounded, source, hashes=tally.hashes)

    def _summed(self, plan: Plan, settled: bool) -> Tally:
        tally = partial(tally_moments, plan, self._request.reading, settled)
        return self._run(Scan(plan.selection, self._request, tally, plan.most_rows), self._tables())


def _refuse_too_large(selection: Selection, table: DataTable, request: Request) -> None:
    if table.sparse and not (selection.where or request.last_row):
        height = next(iter(table.sparse.values())).shape[0] - request.first_row + 1
        limits.require_system(height, len(selection.formula.terms))


def _next_summaries(selection: Selection) -> dict[Computed, int]:
    """The values that can be summed now and have not been, each with the degree that it needs."""

    def summaries(parts: Iterator[Computed]) -> list[Applied]:
        calls = [p for p in parts if isinstance(p, Applied) and p.function in SUMMARIES]
        return [call for call in calls if call.arguments[0] not in selection.summaries]

    degrees: dict[Computed, int] = {}
    for call in summaries(iter(selection.parts)):
        value = call.arguments[0]
        if not summaries(parts_of(value)):
            degrees[value] = max(degree_needed(call), degrees.get(value, 1))
    return degrees


def _incomplete(rows: Rows, selection: Selection) -> Floats | None:
    formula = selection.formula
    powers = [quantity for quantity in formula.quantities if quantity.degree > 1]
    products = [term for term in formula.terms if len(term) > 1]
    plain = not (powers or products or formula.categories) and len(formula.targets) == 1
    if rows.counts.dropped and plain and list(selection.inputs) == formula.numbers:
        return np.column_stack([rows.incomplete[value] for value in formula.numbers])
    return None


def _require_rows(counts: Counts, selection: Selection, table: DataTable) -> None:
    if counts.used:
        return
    if counts.dropped:
        ((name, faults),) = counts.faults.most_common(1)
        raise InputError(
            f"No row of {table.path} is complete: {name!r} lacks a number in {faults:,} of "
            f"{counts.dropped:,} rows. If it holds text: {TEXT_REMEDY}"
        )
    if counts.excluded:
        wanted = " and ".join(c.written for c in (*selection.where, *selection.subset))
        remedy = " ".join(["Check the spelling and the case.", *sorted(counts.remarks)])
        raise InputError(f"No row of {table.path} has {wanted}. {remedy}")
    raise InputError(f"{table.path} has no rows of data.")
