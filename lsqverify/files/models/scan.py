"""One pass over tables of any size, in bounded memory: on this machine's cores, or on Dask."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from lsqverify.errors import InputError, LsqverifyError
from lsqverify.files.formulas.expressions import Computed
from lsqverify.files.formulas.summaries import PowerSums
from lsqverify.files.models.counts import Counts, merged
from lsqverify.files.models.design import Design
from lsqverify.files.models.plan import Plan, Survey
from lsqverify.files.models.rows import RowReader
from lsqverify.files.models.selection import Selection
from lsqverify.files.request import Request
from lsqverify.files.source import file_hash
from lsqverify.files.tables.formats import open_table
from lsqverify.files.tables.table import CHUNK_CELLS, Chunk, DataTable
from lsqverify.memory import keep_freed_memory
from lsqverify.problem.moments import Moments

T = TypeVar("T")
Progress = Callable[[float], None]
"""Told the share of the input that has been read."""

_MOST_THREADS = 4
"""One thread splits the text, and cannot keep more busy; each holds a chunk in memory."""
_CONNECT_SECONDS = 10


def unwatched(share: float) -> None:
    """The Progress that shows nothing."""


@dataclass(frozen=True)
class Tally:
    """Some rows, summed. The moments are complete only if the survey bears out the plan."""

    seen: Survey = field(default_factory=Survey)
    counts: Counts = field(default_factory=Counts)
    moments: Moments | None = None
    rounded: Moments | None = None
    """Of the same rows rounded to float64."""
    sums: Mapping[Computed, PowerSums] = field(default_factory=dict)
    hashes: tuple[str, ...] = ()
    """Of the files that a cluster read."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.seen | other.seen,
            self.counts + other.counts,
            _plus(self.moments, other.moments),
            _plus(self.rounded, other.rounded),
            merged(self.sums, other.sums, PowerSums.__add__),
            self.hashes + other.hashes,
        )


def _plus(first: Moments | None, second: Moments | None) -> Moments | None:
    return first + second if first and second else first or second


def tally_moments(
    plan: Plan, forced: str | None, settled: bool, reader: RowReader, chunk: Chunk
) -> Tally:
    """Unless the plan is `settled` by every row, rows that contradict it are not summed."""
    rows = reader.read(chunk)
    if not rows.counts.used:
        return Tally(counts=rows.counts)
    tally = Tally(Survey.of(rows, plan.selection), rows.counts)
    if not (settled or plan.admits(tally.seen, forced)):
        return tally
    design = Design(rows, tally.seen, plan)
    moments = design.moments()
    if not plan.fits_doubles:
        return replace(tally, moments=moments)
    rounded = design.moments(rounded=True) if design.rounding_matters else moments
    return replace(tally, moments=moments, rounded=rounded)


def tally_powers(degrees: Mapping[Computed, int], reader: RowReader, chunk: Chunk) -> Tally:
    return Tally(sums=reader.power_sums(chunk, degrees))


@dataclass(frozen=True)
class Scan:
    selection: Selection
    request: Request
    tally: Callable[[RowReader, Chunk], Tally]
    most_rows: int = CHUNK_CELLS

    def _of_table(self, table: DataTable, threads: int) -> Iterator[tuple[Tally, float]]:
        """Each chunk's tally, and the share of the file read by its end."""
        reader = RowReader(table, self.selection, self.request)
        pieces = (piece for chunk in table.chunks() for piece in chunk.pieces(self.most_rows))
        return _in_parallel(lambda c: (self.tally(reader, c), c.progress), pieces, threads)

    def of_file(self, path: Path) -> Tally:
        """A task for one worker of a cluster."""
        tallies = self._of_table(open_table(path, self.request), threads=1)
        return sum((tally for tally, _ in tallies), Tally(hashes=(file_hash(path),)))

    def here(
        self, tables: Iterable[DataTable], count: int = 1, progress: Progress = unwatched
    ) -> Tally:
        """`count` is the number of tables."""
        keep_freed_memory()
        total = Tally()
        for done, table in enumerate(tables):
            for tally, share in self._of_table(table, min(os.cpu_count() or 1, _MOST_THREADS)):
                total += tally
                progress((done + share) / count)
        return total

    def on_cluster(self, paths: Sequence[Path], address: str, progress: Progress) -> Tally:
        try:
            from distributed import Client, as_completed
        except ImportError as error:
            raise InputError("--scheduler needs Dask: install the dask extra.") from error
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        total = Tally()
        with client:
            if not client.nthreads():
                raise InputError(f"The scheduler at {address} has no workers. Start some first.")
            tasks = client.map(self.of_file, [path.resolve() for path in paths], pure=False)
            for done, task in enumerate(as_completed(tasks, loop=client.loop), start=1):
                try:
                    total += task.result()
                except LsqverifyError:
                    raise
                except Exception as error:
                    raise LsqverifyError(
                        f"A worker at {address} failed: {error!r}. Each needs this version of "
                        "lsqverify, and the files under the same paths."
                    ) from error
                progress(done / len(paths))
        return total


def _in_parallel(work: Callable[[Chunk], T], chunks: Iterable[Chunk], threads: int) -> Iterator[T]:
    """In order, so that the first fault is the one reported, and with few chunks in memory."""
    waiting: deque[Future[T]] = deque()
    # BLAS's threads would spin beside ours, and a worker cannot hold them back by itself.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for chunk in chunks:
            waiting.append(pool.submit(work, chunk))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
