"""From rows to the arrays of a model, once the whole table has shown how to read its columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby, product
from math import prod

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.files.formulas.arithmetic import exact_column, products
from lsqverify.files.formulas.coding import Coded
from lsqverify.files.formulas.expressions import ColumnName, Computed
from lsqverify.files.formulas.variables import Quantity
from lsqverify.files.models.plan import Plan, Survey
from lsqverify.files.models.rows import Rows
from lsqverify.files.models.sparse_design import SparseDesign
from lsqverify.files.values import decimals
from lsqverify.files.values.parts import imaginary_name
from lsqverify.files.values.readings import DECIMAL
from lsqverify.problem.absorbed import Effect
from lsqverify.problem.formats import FORMATS, Format, common_format
from lsqverify.problem.inputs import Argument, read_matrix
from lsqverify.problem.moments import Moments
from lsqverify.problem.observations import Observations
from lsqverify.problem.problem import Problem
from lsqverify.references.solution import absorbing

Inputs = Mapping[Computed, ExactMatrix]


class Design:
    """The arrays of some rows under a plan: exact, and as a program would hold them in float64."""

    def __init__(
        self, rows: Rows, seen: Survey, plan: Plan, sparse: SparseDesign | None = None
    ) -> None:
        self._sparse = sparse
        self._plan, self._rows, self._formula = plan, rows, plan.selection.formula
        self._rounded = {v: ExactMatrix.scaled(c.values[:, None]) for v, c in rows.numbers.items()}
        self._decimals: dict[Computed, ExactMatrix] = {}
        for name, numerals in seen.numerals.items():
            column = rows.numbers[ColumnName(name)]
            if plan.readings[name] == DECIMAL and not decimals.are_doubles(column, numerals):
                self._decimals[ColumnName(name)] = decimals.exact_values(column, numerals, name)
        self.rounding_matters = bool(
            self._decimals or (sparse and sparse.rounded is not sparse.exact)
        )

    def _names(self) -> list[str]:
        names = []
        for term in self._formula.terms:
            each = [self._names_of(part) for part in reversed(term)]
            names += [":".join(reversed(parts)) for parts in product(*each)]
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"The model has {twice[0]!r} twice. Give it once, or rename one.")
        return names

    def _names_of(self, part: Coded) -> list[str]:
        variable = part.variable
        return (
            variable.names if isinstance(variable, Quantity) else self._plan.contrasts[part].names
        )

    def _column(self, value: Computed, inputs: Inputs) -> ExactMatrix:
        return exact_column(value, inputs, self._rows.counts.used)

    def _columns_of(self, part: Coded, inputs: Inputs) -> ExactMatrix:
        variable = part.variable
        if isinstance(variable, Quantity):
            columns = _side_by_side([self._column(value, inputs) for value in variable.values])
            return columns if variable.orthogonal else columns.powers(variable.degree)
        contrast = self._plan.contrasts[part]
        places = self._rows.labels[variable.value].places(contrast.levels)
        return ExactMatrix.scaled(contrast.columns.take(places, axis=1).T)

    def _features(self, inputs: Inputs) -> tuple[ExactMatrix, list[str], int | None]:
        """X, the names of its columns, and the degree if the design is their powers."""
        formula = self._formula
        if not formula.terms:  # the constant alone is a polynomial of degree 0
            return ExactMatrix.ones(self._rows.counts.used), ["x"], 0
        if formula.degree is not None:
            X = _side_by_side([inputs[variable.value] for variable in formula.variables])
            return X, list(formula.labels), formula.degree
        each = [[self._columns_of(part, inputs) for part in term] for term in formula.terms]
        return _side_by_side([reduce(products, parts) for parts in each]), self._names(), None

    def _imaginary(self, value: Computed, width: int, inputs: Inputs) -> ExactMatrix:
        if isinstance(value, ColumnName) and value.written in self._plan.selection.complex:
            return inputs[ColumnName(imaginary_name(value.written))]
        return ExactMatrix.zeros(self._rows.counts.used, width)

    def _imaginary_features(self, inputs: Inputs) -> ExactMatrix | None:
        """A complex column is a term by itself, so every other term is real."""
        selection, terms = self._plan.selection, self._formula.terms
        if not any(q.value.written in selection.complex for q in self._formula.quantities):
            return None
        widths = (prod(len(self._names_of(part)) for part in term) for term in terms)
        pairs = zip(terms, widths, strict=True)
        return _side_by_side([self._imaginary(t[0].variable.value, k, inputs) for t, k in pairs])

    def _targets(self, inputs: Inputs) -> Argument:
        targets = self._formula.targets
        y = read_matrix(_side_by_side([self._column(value, inputs) for value in targets]), "y")
        if any(value.written in self._plan.selection.complex for value in targets):
            parts = [self._imaginary(value, 1, inputs) for value in targets]
            y = replace(y, imaginary=_side_by_side(parts))
        return replace(y, names=tuple(value.written for value in targets))

    def _format(self) -> Format:
        """R and statsmodels compute a formula in float64, whatever its columns are stored as."""
        stored = self._plan.readings | dict.fromkeys(
            self._plan.selection.long_doubles, "longdouble"
        )
        names = {stored.get(value.written, "") for value in self._formula.numbers}
        if self._formula.text or not names <= FORMATS.keys():
            return FORMATS["float64"]
        return common_format(FORMATS[name] for name in names)

    def _sample(self, rounded: bool) -> Observations:
        selection, stored = self._plan.selection, self._format()
        inputs = self._rounded if rounded else self._rounded | self._decimals
        y = replace(self._targets(inputs), format=stored)
        weights = selection.weights and self._column(selection.weights, inputs)
        sigma = selection.sigma and self._column(selection.sigma, self._rounded)
        if self._sparse:
            rows = self._sparse.sample(y, weights, sigma, rounded)
        else:
            real, names, degree = self._features(inputs)
            imaginary = self._imaginary_features(inputs)
            X = replace(read_matrix(real, "X"), format=stored, imaginary=imaginary)
            rows = Observations(X, y, weights, sigma, degree, names)
        rows.schema = replace(rows.schema, rounded=self._plan.rounded_parts)
        return rows

    def moments(self, rounded: bool = False) -> Moments:
        return Moments.of(self._sample(rounded), self._formula.intercept)

    def problem(self, effects: Sequence[Effect] = (), rounded: bool = False) -> Problem:
        if effects:
            return absorbing(self._sample(rounded), effects)
        return Problem.of(self._sample(rounded), intercept=self._formula.intercept)


def _side_by_side(columns: list[ExactMatrix]) -> ExactMatrix:
    """One block for each run of columns of a kind: the kernel loops over blocks in Python."""
    if len(columns) == 1:
        return columns[0]
    blocks = [block for column in columns for block in column.blocks]
    runs = [list(run) for _, run in groupby(blocks, key=lambda b: (b.values.dtype, b.degree))]
    return ExactMatrix(
        [
            replace(
                run[0],
                values=np.concatenate([block.values.T for block in run]).T,
                units=np.concatenate([block.units for block in run]),
            )
            for run in runs
        ]
    )
