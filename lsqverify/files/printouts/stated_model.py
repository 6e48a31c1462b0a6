"""The Request for the model that a printout states. An option that contradicts it is an error."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.files.formulas.expressions import columns_in
from lsqverify.files.formulas.outline import STATSMODELS, R
from lsqverify.files.models.listed import default_targets
from lsqverify.files.models.selection import Selection, select
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.terms import (
    CALL,
    Terms,
    column_called,
    offsets_in,
    quoted,
    recoded,
    terms_of,
)
from lsqverify.files.request import Request
from lsqverify.files.tables.header import NUMBERS, Header
from lsqverify.names import is_intercept, listed, split_outside_brackets

_PLACEHOLDERS = ("y", "dependent")
"""What statsmodels, MATLAB and linearmodels call a target that has no name."""
_DOT = re.compile(r"(?<![\w.`])\.(?![\w.`])")
"""For the other columns of the program's data, which only the names of the terms show."""


class ModelOfAnswer:
    def __init__(self, printout: Printout, options: Request, header: Header) -> None:
        self._printout, self._model = printout, printout.model
        self._options, self._header = options, header
        # A term that was left out is still in the model, unless effects or a baseline replace it.
        fitted = set(printout.listing.fitted_names)
        self._names = [
            name
            for name in printout.listing.names or ()
            if name in fitted or not (is_intercept(name) or self._model.has_effects)
        ]
        by_names = STATSMODELS if any("[T." in name for name in self._names) else R
        self._dialect = self._model.dialect or options.dialect or by_names

    def _contradiction(self, option: str, stated: str) -> InputError:
        return InputError(
            f"{option} contradicts {self._printout.listing.place}, which states {stated}. Leave "
            "the option out, or give the coefficients alone to check them against your model."
        )

    def _selection(self, formula: str | None = None, **parts: Any) -> Selection | None:
        """To compare two spellings of a part of a model. None if it names no column."""
        formula = formula or f"{quoted(self._header.table.names[0])} ~ 1"
        with suppress(InputError):
            return select(self._header, Request(formula=formula, dialect=self._dialect, **parts))
        return None

    @cached_property
    def _terms(self) -> Terms | None:
        """None where the options, or their defaults, are to give the terms."""
        options = self._options
        listing_flags = options.categorical or options.baseline or options.ignore
        if not self._names or options.formula is not None:
            return None
        is_listed = options.features is not None or options.degree is not None
        if is_listed and not self._needs_formula:
            return None
        if listing_flags and not self._printout.is_table:
            return None
        return terms_of(self._names, self._header, self._model.contrasts)

    @property
    def _needs_formula(self) -> bool:
        model, target = self._model, self._stated_target
        is_computed = target is not None and column_called(target, self._header) is None
        return bool(is_computed or model.formula or model.offset or model.absorbed)

    @cached_property
    def _stated_target(self) -> str | None:
        model = self._model
        target = model.target or (model.formula and model.formula.partition("~")[0].strip())
        for text in filter(None, [target, *model.captions]):
            if column := column_called(text, self._header):
                return quoted(column)
            if (text == target or CALL.match(text)) and self._selection(f"{text} ~ 1"):
                return text
        is_renamed = self._options.target or self._options.formula
        if not target or target in _PLACEHOLDERS or is_renamed:
            return None
        raise InputError(
            f"{self._printout.listing.place} is a fit of {target!r:.80}, which cannot be made from "
            f"the columns {listed(self._header.table.names)}. Name its column with --target."
        )

    @property
    def knows_target(self) -> bool:
        return self._stated_target is not None

    def targets(self) -> list[str | None]:
        """Several if neither the answer nor an option says. None is for the default."""
        options, header = self._options, self._header
        if stated := self._stated_target:
            given = options.target and [*options.target.split(","), options.target]
            if given and stated not in [quoted(column_called(t, header) or t) for t in given]:
                raise self._contradiction(f"--target {options.target}", f"the target {stated}")
            return [stated]
        if options.target is not None or options.formula is not None:
            return [None]
        if self._terms:
            used = self._columns_in(self._right_side(self._terms))
        elif options.features and self._printout.is_table:
            used = set(header.several(options.features))
        else:
            return [None]
        used |= {column_called(n or "", header) for n in (options.weights, options.sigma)}
        free = [name for name in self.numeric_columns if name not in used]
        first = default_targets(header.table, free) if free else []
        return [*map(quoted, dict.fromkeys([*first, *free]))] or [None]

    @property
    def numeric_columns(self) -> list[str]:
        table, ignored = self._header.table, self._header.several(self._options.ignore)
        named = [
            n for j, n in enumerate(table.names) if j not in table.unnamed and n not in ignored
        ]
        return [name for name in named if self._header.contents(name).kind == NUMBERS]

    def _columns_in(self, right_side: str) -> set[str | None]:
        formula = select(
            self._header, Request(formula=f"I(0) ~ {right_side}", dialect=self._dialect)
        )
        return {name for v in formula.formula.variables for name in columns_in(v.value)}

    def _intercept(self) -> bool | None:
        printout, given = self._printout, self._options.intercept
        stated = printout.model.intercept
        if any(map(is_intercept, self._names)) and printout.is_table:
            stated = True
        elif self._names and printout.is_table and not printout.is_excerpt:
            stated = False
        if stated is not None and given not in (None, stated) and not printout.model.has_effects:
            words = ("--no-intercept", "an intercept") if stated else ("--intercept", "none")
            raise self._contradiction(*words)
        return given if stated is None else stated

    def _right_side(self, terms: Terms | None) -> str:
        model, intercept = self._model, self._intercept()
        written = model.formula and model.formula.partition("~")[2].strip()
        if not written or (terms and _DOT.search(written)):
            assert terms
            offsets = [f"offset({offset})" for offset in offsets_in(written or "")]
            removed = self._removed(written or "", terms)
            written = " - ".join([" + ".join([*terms.labels, *offsets]) or "1", *removed])
            written += " - 1" if intercept is False and not model.absorbed else ""
        written = recoded(written, terms.recodings, self._header) if terms else written
        written += f" + offset({model.offset})" if model.offset else ""
        return f"{written} | {' + '.join(model.absorbed)}" if model.absorbed else written

    def _removed(self, written: str, terms: Terms) -> list[str]:
        """The columns of numbers in ". - a - b". R still drops the rows that lack them."""
        names = (
            part.partition("+")[0].strip() for part in split_outside_brackets(written, "-")[1:]
        )
        columns = {quoted(column) for column in self.numeric_columns} - set(terms.labels)
        found = (column_called(name, self._header) for name in names if name not in ("0", "1"))
        return [quoted(column) for column in found if column and quoted(column) in columns]

    def request(self, target: str | None) -> Request:
        """With one of the `targets`."""
        options, model, terms = self._options, self._model, self._terms
        request = self._with_rows(self._with_weights(options))
        if options.formula is not None:
            self._require_same_formula(options.formula, target)
            return replace(request, dialect=options.dialect or model.dialect)
        if model.has_effects and not model.absorbed:
            raise InputError(
                f"{self._printout.listing.place} has absorbed effects, and does not name their "
                "columns. Give them after a bar, as in --formula 'y ~ x | firm + year'."
            )
        column = column_called(target, self._header) if target else options.target
        is_plain = not self._needs_formula and (column or not target)
        if not model.formula and (terms is None or (terms.columns and is_plain)):
            if target and not is_plain:
                raise InputError(f"The terms {listed(self._names)} are no columns. Give --formula.")
            if None not in (model.degree, options.degree) and model.degree != options.degree:
                raise self._contradiction("--degree", f"degree {model.degree}")
            return replace(
                request,
                target=column,
                features=tuple(terms.columns) if terms and terms.columns else options.features,
                degree=options.degree if model.degree in (None, 1) else model.degree,
                intercept=self._intercept(),
            )
        right_side = self._right_side(terms)
        left_side = target or quoted(self._header.one(options.target or ""))
        self._require_same_columns(f"{left_side} ~ {right_side}", right_side)
        return replace(
            request,
            formula=f"{left_side} ~ {right_side}",
            dialect=self._dialect,
            target=None,
            features=None,
            degree=None,
            intercept=None,
        )

    def _require_same_columns(self, formula: str, right_side: str) -> None:
        options, header = self._options, self._header
        if options.dialect not in (None, self._dialect):
            raise self._contradiction("--dialect", f"a formula by the rules of {self._dialect}")
        if options.features is not None:
            given = set(header.several([*options.features, *options.categorical]))
            if given != self._columns_in(right_side):
                raise self._contradiction("--features", formula)
        if options.degree not in (None, 1) and not re.search(
            rf"(?:\^|\*\*|poly\([^()]*?[,=]) ?{options.degree}\b", right_side
        ):
            raise self._contradiction("--degree", formula)

    def _require_same_formula(self, formula: str, target: str | None) -> None:
        """Of the target and the offsets. The terms are held to the coefficients' names."""
        if target is None:
            return
        right_side = self._right_side(None) if self._model.formula else "1"
        stated = self._selection(f"{target} ~ {right_side}")
        given = select(self._header, self._options).formula.targets
        if stated and stated.formula.targets != given:
            is_whole = self._model.formula is not None
            if is_whole or not offsets_in(formula):
                words = f"{target} ~ {right_side}" if is_whole else f"the target {target}"
                raise self._contradiction("--formula", words)

    def _with_weights(self, request: Request) -> Request:
        model, option = self._model, "--weights" if request.sigma is None else "--sigma"
        given = request.weights or (request.sigma and f"1/{quoted(request.sigma)}^2")
        if given and model.weighted is False:
            raise self._contradiction(option, "a fit without weights")
        stated = model.weights and self._selection(weights=model.weights)
        if not stated:
            return request
        if not given:
            return replace(request, weights=model.weights)
        if (own := self._selection(weights=given)) and own.weights != stated.weights:
            raise self._contradiction(option, f"the weights {model.weights}")
        return request

    def _with_rows(self, request: Request) -> Request:
        """Further conditions are no contradiction: the program may have been given fewer rows."""
        model, printout = self._model, self._printout
        where = [text for text in model.where if self._selection(subset=text)]
        subset = model.subset if model.subset and self._selection(subset=model.subset) else None
        unknown = {*model.where, model.subset, model.needs_rows_option} - {*where, subset, None}
        if unknown and not request.chooses_rows:
            raise InputError(
                f"{printout.listing.place} chooses its rows by {unknown.pop()!r:.80}, which is no "
                "condition on the columns. Choose the same rows with --where or --rows."
            )
        if subset and request.subset:
            stated, own = (self._selection(subset=text) for text in (subset, request.subset))
            if stated and own and stated.subset != own.subset:
                raise self._contradiction("--subset", f"the subset {subset}")
        return replace(
            request,
            where=(*request.where, *(f"({text})" for text in where)),
            subset=request.subset or subset,
            drop_missing=request.drop_missing or printout.is_excerpt or bool(printout.program),
        )
