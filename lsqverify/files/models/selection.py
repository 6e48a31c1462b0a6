"""Which columns of a table play which part in the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.files.formulas.arithmetic import inputs_of, require_low_degree
from lsqverify.files.formulas.binding import AMONG, ROUNDED, WITHIN, Binder
from lsqverify.files.formulas.conditions import condition_of, fixed_column
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, columns_in, parts_of
from lsqverify.files.formulas.formula import ModelFormula, formula_of_text
from lsqverify.files.formulas.functions import SUMMARIES
from lsqverify.files.formulas.outline import STATSMODELS, R, outline_of
from lsqverify.files.formulas.summaries import PowerSums
from lsqverify.files.formulas.syntax import parse_expression
from lsqverify.files.formulas.variables import Quantity
from lsqverify.files.models.listed import listed_model
from lsqverify.files.request import Request
from lsqverify.files.tables.header import Header
from lsqverify.files.values.dates import Calendar
from lsqverify.files.values.parts import imaginary_name


@dataclass(frozen=True)
class Selection:
    """Columns by name, so that every file of a set may order them as it likes."""

    formula: ModelFormula
    weights: Computed | None
    sigma: Computed | None
    where: tuple[Computed, ...]
    subset: tuple[Computed, ...]
    """Conditions that apply after the summaries are taken."""
    groups: tuple[str, ...]
    """Columns whose levels are wanted beside the model's, and that a row must have."""
    notes: tuple[str, ...]
    calendars: Mapping[str, Calendar] = field(default_factory=dict)
    exact: frozenset[str] = frozenset()
    """Columns whose numerals are exact decimals at any length."""
    long_doubles: frozenset[str] = frozenset()
    complex: tuple[str, ...] = ()
    """Each of these columns is read as its real part, beside one more for its imaginary part."""
    summaries: Mapping[Computed, PowerSums] = field(default_factory=dict)
    """Of each value whose mean, spread or orthogonal polynomials the model needs."""

    @cached_property
    def inputs(self) -> dict[Computed, None]:
        """The numbers that each row must have, in order."""
        values = [*self.formula.numbers, *filter(None, [self.weights, self.sigma])]
        values += [ColumnName(imaginary_name(name)) for name in self.complex]
        return dict.fromkeys(part for value in values for part in inputs_of(value))

    @cached_property
    def labelled(self) -> list[Computed]:
        factors = [category.value for category in self.formula.categories]
        return list(dict.fromkeys([*factors, *map(ColumnName, self.groups)]))

    @cached_property
    def parts(self) -> list[Computed]:
        """All that is read or computed, each after what it is computed from."""
        values = [*self.inputs, *self.labelled, *self.where, *self.subset]
        return list(dict.fromkeys(part for value in values for part in parts_of(value)))

    @cached_property
    def columns(self) -> list[str]:
        return [part.written for part in self.parts if isinstance(part, ColumnName)]


def select(header: Header, request: Request) -> Selection:
    outline = None if request.formula is None else outline_of(request.formula, request.dialect)
    baselines: dict[str, str | None] = dict.fromkeys(header.several(request.categorical))
    baselines |= {header.one(name): level for name, level in request.baseline}
    binder = Binder(header, outline.dialect if outline else R, baselines)
    weights, sigma = (_weighting(text, binder) for text in (request.weights, request.sigma))
    if isinstance(sigma, Applied):
        sigma = Applied(ROUNDED, (sigma,), written=sigma.written)
    where = tuple(condition_of(text, binder) for text in request.where)
    subset = () if request.subset is None else (condition_of(request.subset, binder),)
    if binder.dialect == STATSMODELS:  # it takes the subset first
        where, subset = where + subset, ()
    if any(isinstance(p, Applied) and p.function in SUMMARIES for c in where for p in parts_of(c)):
        raise InputError(
            "A condition on a mean or a spread needs all the rows. Give it as a subset."
        )
    groups = header.several(request.groups)
    aside = {*header.several(request.ignore), *map(fixed_column, where)}
    table, notes = header.table, tuple[str, ...]()
    free = [n for j, n in enumerate(table.names) if n not in aside and j not in table.unnamed]
    if outline:
        _refuse_second_model(request, outline.intercept)
        formula = formula_of_text(outline, free, baselines, binder)
    else:
        aside = {*groups, *(n for v in (weights, sigma) if v for n in columns_in(v))}
        free = [name for name in free if name not in aside]
        formula, notes = listed_model(request, free, baselines, binder)
    _require_low_degrees(formula, weights)
    groups += [*formula.absorbed, *(formula.removed if request.drop_missing else ())]
    selection = Selection(formula, weights, sigma, where, subset, tuple(groups), notes)
    calendars = _calendars(selection, header)
    complex_ = _complex_columns(selection, header)
    exact = table.exact.union(calendars, (imaginary_name(n) for n in complex_ if n in table.exact))
    return replace(
        selection,
        calendars=calendars,
        exact=exact,
        long_doubles=table.long_doubles,
        complex=complex_,
    )


def _weighting(text: str | None, binder: Binder) -> Computed | None:
    """A column, or arithmetic on columns such as 1/x^2."""
    if text is None:
        return None
    names = {name.casefold() for name in binder.header.table.names}
    if text.strip().casefold() in names or not set(text) & set("*/^(+-`$"):
        return ColumnName(binder.header.one(text))
    return binder.numeric(parse_expression(text))


def _require_low_degrees(formula: ModelFormula, weights: Computed | None) -> None:
    for value in filter(None, [*formula.targets, weights]):
        require_low_degree(value, 1)
    for quantity in formula.quantities:
        require_low_degree(quantity.value, 1 if quantity.orthogonal else quantity.degree)


def _calendars(selection: Selection, header: Header) -> dict[str, Calendar]:
    """Of the columns of dates that are read as numbers. As levels, dates are text."""
    calls = [
        p for p in selection.parts if isinstance(p, Applied) and p.function not in (AMONG, WITHIN)
    ]
    values = [*selection.inputs, *(argument for call in calls for argument in call.arguments)]
    names = [value.written for value in values if isinstance(value, ColumnName)]
    return {name: calendar for name in names if (calendar := header.contents(name).calendar)}


def _complex_columns(selection: Selection, header: Header) -> tuple[str, ...]:
    formula = selection.formula
    found = [name for name in selection.columns if header.contents(name).is_complex]
    if not found:
        return ()
    computed = [
        *(part for part in selection.parts if isinstance(part, Applied)),
        *(value for value in formula.numbers if isinstance(value, Applied)),
        *(quantity.value for quantity in formula.quantities if quantity.degree > 1),
        *(v.value for t in formula.terms if len(t) > 1 for v, _ in t if isinstance(v, Quantity)),
        *filter(None, [selection.weights, selection.sigma]),
    ]
    if misused := [name for value in computed for name in columns_in(value) if name in found]:
        raise InputError(
            f"{misused[0]!r} is complex. Powers, products, functions, conditions and weights of a "
            "complex column are not supported: compute them in the data."
        )
    if clash := [name for name in map(imaginary_name, found) if name in header.table.names]:
        raise InputError(f"Rename the column {clash[0]!r}: a complex column's part has that name.")
    return tuple(name for name in found if ColumnName(name) in selection.inputs)


def _refuse_second_model(request: Request, intercept: bool) -> None:
    stated = {
        "--target": request.target,
        "--features": request.features,
        "--degree": request.degree,
    }
    for option, value in stated.items():
        if value is not None:
            raise InputError(f"The formula states the model. Leave out {option}.")
    if request.intercept not in (None, intercept):
        raise InputError("The formula decides on the intercept: end it with - 1 for none.")
