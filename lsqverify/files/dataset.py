"""Files in, a Problem out: with its rows if they are few, and as moments if they are not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from lsqverify.errors import InputError
from lsqverify.files.models.design import Design, Plan, Survey
from lsqverify.files.models.rows import (
    TEXT_REMEDY,
    Counts,
    RowReader,
    Rows,
    refuse_unlabelled_total,
)
from lsqverify.files.models.scan import Progress, Scan, Tally
from lsqverify.files.models.selection import Selection, select
from lsqverify.files.request import Request
from lsqverify.files.source import Source, file_hash, joint_hash
from lsqverify.files.tables.formats import ending, open_table
from lsqverify.files.tables.table import DataTable
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem

KEPT_CELLS = 300_000
"""A table of up to this many numbers keeps its rows. So does one of under 4 rows a column."""
_WIDE = 4


@dataclass(frozen=True)
class Dataset:
    problem: Problem
    """Without penalties."""
    rounded: Problem | None
    """The same with the data rounded to float64: `problem` itself if that changes nothing, and
    None if the data are outside float64's range."""
    source: Source


def load(
    paths: Sequence[Path],
    request: Request,
    progress: Progress = lambda share: None,
    scheduler: str | None = None,
) -> Dataset:
    """Read the files as one table. Any chunking, order or number of workers gives the same bits."""
    if all(ending(path) == ".json" for path in paths):
        return _saved_moments(paths, request)
    if request.rhs is not None and len(paths) > 1:
        raise InputError("--rhs goes with one matrix file. Put the target in each file instead.")
    first = open_table(paths[0], request)
    selection = select(first, request)

    def tables() -> Iterator[DataTable]:
        yield first
        yield from (open_table(path, request) for path in paths[1:])

    def scan(plan: Plan, settled: bool) -> Tally:
        if scheduler is None:
            return Scan(plan, request, settled).here(tables(), len(paths), progress)
        return Scan(plan, request, settled).on_cluster(paths, scheduler, progress)

    held, complete = _first_rows(tables(), selection, request)
    counts = sum((rows.counts for rows in held), Counts())
    _require_rows(counts, selection, paths[0])
    evidence = reduce(or_, map(Survey.of, held))
    plan = Plan.of(selection, evidence, request.reading)
    # Rows are joined as Arrow arrays, which must be of one type.
    uniform = len({tuple(c.cells.type for c in rows.numbers.values()) for rows in held}) == 1
    if complete and uniform and counts.used <= plan.most_rows and scheduler is None:
        design = Design(Rows.joined(held), evidence, plan)
        problem, hashes = design.problem(), tuple(map(file_hash, paths))
        differs = plan.fits_doubles and design.rounding_matters
        rounded = design.problem(rounded=True) if differs else problem
    else:
        held.clear()
        plan, tally = _streamed(scan, plan, request)
        assert tally.moments is not None
        problem, counts, hashes = Problem.from_moments(tally.moments), tally.counts, tally.hashes
        other = None if tally.rounded == tally.moments else tally.rounded
        rounded = Problem.from_moments(other) if other else problem
    side = [] if request.rhs is None else [Path(request.rhs)]
    source = Source(
        paths=tuple(map(str, [*paths, *side])),
        sha256=joint_hash([*hashes, *map(file_hash, side)]),
        format=first.description,
        rows_used=counts.used,
        rows_dropped=counts.dropped,
        rows_excluded=counts.excluded,
        missing={name: counts.faults[name] for name in sorted(counts.faults)},
        target=selection.target,
        features=selection.features,
        weights=selection.weights,
        sigma=selection.sigma,
        baselines=plan.baselines,
        unused=selection.unused,
        readings={name: plan.readings[name] for name in selection.numeric},
        notes=first.notes + selection.notes,
    )
    return Dataset(problem, rounded if plan.fits_doubles else None, source)


def _streamed(
    scan: Callable[[Plan, bool], Tally], guess: Plan, request: Request
) -> tuple[Plan, Tally]:
    """The first rows nearly always tell how to read the rest. If not, read it all again."""
    tally = scan(guess, False)
    plan = Plan.of(guess.selection, tally.evidence, request.reading)
    if plan == guess and tally.moments is not None and tally.moments.rows == tally.counts.used:
        return plan, tally
    return plan, scan(plan, True)


def _first_rows(
    tables: Iterator[DataTable], selection: Selection, request: Request
) -> tuple[list[Rows], bool]:
    """Blocks of rows until there are too many to keep, and whether they were all."""
    held: list[Rows] = []
    count, width = 0, len(selection.features) + 1
    enough = max(KEPT_CELLS // width, _WIDE * width)
    for table in tables:
        reader, start, last = RowReader(table, selection, request), len(held), 0
        for chunk in table.chunks():
            held.append(reader.read(chunk))
            count += held[-1].counts.used
            if count > enough:
                return held, False
            last = chunk.rows.max(initial=last)
        if last and request.last_row is None:
            refuse_unlabelled_total(Rows.joined(held[start:]), table, last)
    return held, True


def _require_rows(counts: Counts, selection: Selection, path: Path) -> None:
    if counts.used:
        return
    if counts.dropped:
        ((name, faults),) = counts.faults.most_common(1)
        raise InputError(
            f"No row of {path} is complete: column {name!r} lacks a number in {faults:,} of "
            f"{counts.dropped:,} rows. If it holds text: {TEXT_REMEDY}"
        )
    if counts.excluded:
        wanted = " and ".join(f"{name} = {value!r}" for name, value in selection.where)
        raise InputError(f"No row of {path} has {wanted}. Check the spelling and the case.")
    raise InputError(f"{path} has no rows of data.")


def _saved_moments(paths: Sequence[Path], request: Request) -> Dataset:
    if request != Request(intercept=request.intercept):
        raise InputError(
            f"{paths[0]} holds moments, whose rows and columns were chosen when they were saved. "
            "Only the penalties, --nonnegative and the intercept can change."
        )
    moments = sum(map(Moments.load, paths[1:]), Moments.load(paths[0]))
    problem = Problem.from_moments(moments)
    if request.intercept is not None:
        problem = problem.replace(intercept=request.intercept)
    source = Source(
        tuple(map(str, paths)),
        joint_hash([file_hash(path) for path in paths]),
        "saved moments",
        moments.rows,
        features=moments.schema.features,
    )
    return Dataset(problem, problem, source)
