"""A model's columns as terms: from a formula's text, or from lists of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.files.formulas.algebra import multiplied_out
from lsqverify.files.formulas.binding import Binder
from lsqverify.files.formulas.coding import Coded, Interaction, coded_as_r, coded_as_statsmodels
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed, Fixed, columns_in
from lsqverify.files.formulas.outline import Outline, R
from lsqverify.files.formulas.syntax import arguments_of
from lsqverify.files.formulas.variables import (
    Category,
    Quantity,
    Variable,
    category_of,
    variable_of,
)


@dataclass(frozen=True)
class ModelFormula:
    targets: tuple[Computed, ...]
    """Less any offsets."""
    terms: tuple[Interaction, ...]
    intercept: bool
    text: str | None = None
    dialect: str = R
    degree: int | None = None
    """If the model is nothing but the powers of some columns up to this."""
    absorbed: tuple[str, ...] = ()
    """The columns after the bar, whose levels have effects that are not reported."""
    removed: tuple[str, ...] = ()
    """Columns that the formula names and then takes out. R still drops the rows that lack them."""

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(part.variable for term in self.terms for part in term))

    @cached_property
    def categories(self) -> list[Category]:
        return [variable for variable in self.variables if isinstance(variable, Category)]

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [variable for variable in self.variables if isinstance(variable, Quantity)]

    @cached_property
    def numbers(self) -> list[Computed]:
        """All that is computed as a number, the targets last."""
        return [
            *(value for quantity in self.quantities for value in quantity.values),
            *self.targets,
        ]

    @property
    def labels(self) -> tuple[str, ...]:
        names = (":".join(part.variable.name for part in term) for term in self.terms)
        return tuple(dict.fromkeys(names))


def formula_of_columns(
    targets: Sequence[str],
    features: Sequence[str],
    baselines: Mapping[str, str | None],
    degree: int | None,
    intercept: bool,
    binder: Binder,
) -> ModelFormula:
    """`baselines` has every categorical column, with its baseline if one is given."""
    limits.require_at_most(degree or 0, limits.DEGREE, "The degree", "Use a lower one.")
    # With no intercept, the first factor's indicators stand in for it, as in R.
    first = next(iter(baselines), None)
    terms = []
    for name in features:
        if name in baselines:
            category = replace(category_of(ColumnName(name), binder), of_words=False, levels=())
            full = name == first and not intercept and baselines[name] is None
            terms.append((Coded(_with_baseline(category, baselines), full),))
        elif degree != 0:
            terms.append((Coded(Quantity(name, ColumnName(name), degree or 1)),))
    return ModelFormula(
        tuple(map(ColumnName, targets)),
        tuple(terms),
        intercept,
        degree=None if baselines else degree,
    )


def formula_of_text(
    outline: Outline, free: Sequence[str], baselines: Mapping[str, str | None], binder: Binder
) -> ModelFormula:
    """`free` are the columns that a dot may stand for."""
    targets = [binder.numeric(target) for target in outline.targets]
    fitted = {name for target in targets for name in columns_in(target)}
    others = [ColumnName(name) for name in free if name not in fitted]
    named, offsets, terms = _expanded(outline, others, baselines, binder)
    if both := [v.name for term in terms for v in term if v.value in targets]:
        raise InputError(f"{both[0]!r} is both the target and a feature. Choose one part.")
    for offset in offsets:
        targets = [
            Applied("-", (target, offset), written=f"{target.written} - offset({offset.written})")
            for target in targets
        ]
    if outline.dialect == R:
        coded = coded_as_r(terms, named, outline.intercept)
    else:
        coded = coded_as_statsmodels(terms, outline.intercept)
    formula = ModelFormula(
        tuple(targets), tuple(coded), outline.intercept, outline.text, outline.dialect
    )
    kept = set(formula.variables)
    removed = [name for v in named if v not in kept for name in columns_in(v.value)]
    return replace(
        formula,
        absorbed=tuple(_absorbed_column(written, binder) for written in outline.absorbed),
        removed=tuple(removed) if outline.dialect == R else (),
    )


def _expanded(
    outline: Outline, others: list[ColumnName], baselines: Mapping[str, str | None], binder: Binder
) -> tuple[list[Variable], list[Computed], list[list[Variable]]]:
    """The variables in the order of their first mention, the offsets, and the terms."""
    numbers: dict[tuple[Variable, bool], int] = {}

    def numbered(written: Computed) -> int:
        if isinstance(written, Applied) and written.function == "offset":
            offset = Quantity("offset", binder.numeric(arguments_of(written, "x")["x"]))
            return numbers.setdefault((offset, True), len(numbers))
        variable = variable_of(written, binder)
        if isinstance(variable, Category):
            variable = _with_baseline(variable, baselines)
        return numbers.setdefault((variable, False), len(numbers))

    pieces: list[str | int] = []
    dotted: list[int] = []
    for piece in outline.pieces:
        pieces.append(piece if isinstance(piece, str) else numbered(piece))
        if piece == "." and not dotted:
            dotted = [numbered(column) for column in others]
    terms = multiplied_out(pieces, dotted, outline.dialect) if pieces else []
    longest = max(map(len, terms), default=0)
    limits.require_at_most(longest, limits.INTERACTION, "The order of an interaction", "Lower it.")
    variables = [variable for variable, _ in numbers]
    offsets = [number for (_, is_offset), number in numbers.items() if is_offset]
    if any([term for term in terms if offset in term] != [(offset,)] for offset in offsets):
        raise InputError("An offset can only be added, as in y ~ x + offset(z). Negate it inside.")
    return (
        [variable for variable, is_offset in numbers if not is_offset],
        [variables[offset].value for offset in offsets],
        [[variables[number] for number in term] for term in terms if term[0] not in offsets],
    )


def _with_baseline(category: Category, baselines: Mapping[str, str | None]) -> Category:
    level = baselines.get(category.name)
    return category if level is None else replace(category, omitted=Fixed(level))


def _absorbed_column(written: Computed, binder: Binder) -> str:
    variable = variable_of(written, binder)
    if variable.name not in binder.header.table.names:
        raise InputError(f"After the bar, {written.written!r:.80} should be a column's name.")
    return variable.name
