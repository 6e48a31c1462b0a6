"""Files in, a Problem out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from lsqverify.errors import InputError
from lsqverify.files.models.assembly import Assembly, Dataset
from lsqverify.files.models.scan import Progress, Scan, Tally, unwatched
from lsqverify.files.models.sparse_design import SparseDesign, matrix_to_keep
from lsqverify.files.request import Request
from lsqverify.files.source import Source, file_hash, joint_hash
from lsqverify.files.tables.foreign import refuse_known_format
from lsqverify.files.tables.formats import ARRAY_READERS, as_requested, ending, open_file
from lsqverify.files.tables.header import Header
from lsqverify.files.tables.table import DataTable
from lsqverify.files.tables.text import open_unpacked
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem

__all__ = ["Dataset", "header_of", "load"]


def load(
    paths: Sequence[Path],
    request: Request,
    progress: Progress = unwatched,
    scheduler: str | None = None,
    beside: Sequence[Path] = (),
    header: Header | None = None,
) -> Dataset:
    """Read the files as one table. `beside` are other files of the model, for the hash.

    With the `header_of` them, the first is not opened again: `check` may try hundreds of models.
    """
    side = [*beside] if request.rhs is None else [Path(request.rhs), *beside]
    are_moments = all(ending(path) == ".json" for path in paths)
    is_hashed_here = request.hashed and (scheduler is None or are_moments)
    # Unlike an executor, this pool does not wait for a long hash after an error or a Ctrl-C.
    with ThreadPool(1) as pool:
        hashes = pool.map_async(file_hash, [*paths, *side] if is_hashed_here else side)
        if are_moments:
            data = _saved_moments(paths, request)
        else:
            data = _tables(paths, request, progress, scheduler, header)
        sha256 = joint_hash([*data.hashes, *hashes.get()])
    names = tuple(map(str, [*paths, *side]))
    return replace(data, source=replace(data.source, paths=names, sha256=sha256))


def _tables(
    paths: Sequence[Path],
    request: Request,
    progress: Progress,
    scheduler: str | None,
    header: Header | None,
) -> Dataset:
    if request.rhs is not None and len(paths) > 1:
        raise InputError("--rhs goes with one matrix file. Put the target in each file instead.")
    if request.needs_rows and scheduler is not None:
        raise InputError("This needs the rows, and a cluster returns sums. Leave out --scheduler.")

    def run(scan: Scan, tables: Iterator[DataTable]) -> Tally:
        if scheduler is None:
            return scan.here(tables, len(paths), progress)
        return scan.on_cluster(paths, scheduler, progress)

    if header is None or ending(paths[0]) in ARRAY_READERS:  # whose columns depend on the model
        first = open_file(paths[0], request)
    else:
        first = header.table
    sparse = None
    if name := matrix_to_keep(first, request, alone=len(paths) == 1 and scheduler is None):
        first, sparse = first.without_matrices(), SparseDesign.of(first, name, request.reading)
        request = replace(request, features=(), degree=0, keep_rows=True)  # no further terms
    assembly = Assembly(as_requested(first, request), request, paths[1:], run, sparse)
    return assembly.dataset(may_keep_rows=scheduler is None)


def header_of(paths: Sequence[Path], request: Request) -> Header | None:
    """Of a table whose columns have names of their own, and which implies no model."""
    if request.rhs is not None or ending(paths[0]) == ".json":
        return None
    table = open_file(paths[0], request)
    if table.groups or table.sparse or table.targets:
        return None
    return Header(as_requested(table, request), request.date_format)


def _saved_moments(paths: Sequence[Path], request: Request) -> Dataset:
    if request != Request(intercept=request.intercept):
        raise InputError(
            f"{paths[0]} holds moments, whose rows and columns were chosen when they were saved. "
            "Only the penalties, the constraints and the intercept can change."
        )
    for path in paths:
        with open_unpacked(path) as (file, _):
            if b'"lsqverify-' not in (contents := file.read()):
                refuse_known_format(path, "", contents)
    moments = sum(map(Moments.load, paths[1:]), Moments.load(paths[0]))
    problem = Problem.from_moments(moments)
    if request.intercept is not None:
        problem = problem.replace(intercept=request.intercept)
    source = Source((), "", "saved moments", moments.rows, features=moments.schema.features)
    return Dataset(problem, problem, source)
