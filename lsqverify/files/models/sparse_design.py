"""A large sparse matrix goes to the Problem as its file lists it, and is never expanded."""

from dataclasses import dataclass
from typing import Any

from lsqverify import limits
from lsqverify.errors import InputError, LimitError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.sparse import SparseBlock, SparseMatrix
from lsqverify.files.request import Request
from lsqverify.files.tables.table import DataTable
from lsqverify.files.values import decimals
from lsqverify.files.values.notations import read_numbers
from lsqverify.files.values.readings import DECIMAL, DOUBLE, survey
from lsqverify.problem.formats import FLOAT64, FORMATS
from lsqverify.problem.inputs import Argument
from lsqverify.problem.observations import Observations
from lsqverify.problem.sparse import SparseObservations, is_worth_keeping_sparse, stays_sparse


def matrix_to_keep(table: DataTable, request: Request, alone: bool) -> str | None:
    """The name of a large sparse matrix that is the whole design. `alone`: one file, read here."""
    if len(table.groups) != 1 or not table.groups.keys() <= table.sparse.keys():
        return None
    ((name, columns),) = table.groups.items()
    height, width = table.sparse[name].shape
    if not is_worth_keeping_sparse(height, width):
        return None
    terms = [request.formula, request.degree is not None, request.categorical, request.baseline]
    rows = [request.where, request.subset, request.last_row, request.first_row > 1]
    parts = {request.target, request.weights, request.sigma, *request.ignore, *request.groups}
    obstacles = {
        "several files or a cluster": not alone,
        "complex values": columns[0] in table.complex,
        "a formula, powers or factors": any(terms),
        "a choice of columns": request.features not in (None, (name,)) or parts & set(columns),
        "a choice of rows": any(rows) or request.drop_missing,
    }
    obstacle = next((words for words, present in obstacles.items() if present), None)
    if obstacle and (height * width > limits.DENSE_ENTRIES or width > limits.COLUMNS):
        raise LimitError(
            f"{table.path} is sparse and past the limit for expanding ({height:,} × {width:,}), "
            f"so it cannot have {obstacle}. Save just the matrix that you want to fit."
        )
    return None if obstacle else name


@dataclass(frozen=True)
class SparseDesign:
    name: str
    columns: list[str]
    reading: str
    exact: SparseMatrix
    rounded: SparseMatrix | None
    """To float64: `exact` itself if that changes nothing, and None outside its range."""

    @staticmethod
    def of(table: DataTable, name: str, forced: str | None) -> "SparseDesign":
        matrix, columns = table.sparse[name], list(table.groups[name])

        def listed(entries: ExactMatrix) -> SparseMatrix:
            block = SparseBlock.listed(matrix.shape, matrix.rows, matrix.columns, entries)
            return SparseMatrix([block])

        numbers, _ = read_numbers(matrix.cells, None, None)
        if numbers.unusable.any():
            k = numbers.unusable.argmax()
            place = f"{table.path}, row {matrix.rows[k] + 1}, column {columns[matrix.columns[k]]!r}"
            raise InputError(f"{place}: {numbers.values[k]} is not a finite number. Correct it.")
        doubles = listed(ExactMatrix.scaled(numbers.values[:, None]))
        if not numbers.typed:
            return SparseDesign(
                name, columns, f"float{matrix.cells.type.bit_width}", doubles, doubles
            )
        seen = survey(*numbers)
        if forced == DOUBLE and seen.beyond_doubles:
            raise InputError(f"{table.path} is outside float64. Leave out --reading.")
        if forced == DOUBLE or decimals.are_doubles(numbers, seen):
            return SparseDesign(name, columns, forced or DECIMAL, doubles, doubles)
        exact = listed(decimals.exact_values(numbers, seen, name))
        return SparseDesign(name, columns, DECIMAL, exact, None if seen.beyond_doubles else doubles)

    def sample(self, y: Argument, weights: Any, sigma: Any, rounded: bool) -> Observations:
        X = self.rounded if rounded and self.rounded else self.exact
        format = FORMATS.get(self.reading, FLOAT64)
        if stays_sparse(X, y, {}):
            return SparseObservations(X, y, weights, sigma, self.columns, format)
        return Observations(Argument(X.expanded(), tuple(self.columns), format), y, weights, sigma)
