"""A table that fails may be of a model that its text does not show. Then no one is accused."""

import re

from lsqverify.errors import InputError
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.request import Request
from lsqverify.names import listed
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind
from lsqverify.verdicts.verdict import Verdict

_CONTRAST = re.compile(r"\.[LQC]\b|\[S\.")
"""In our name for a column of polynomial or sum contrasts."""


def _wrong(verdict: Verdict) -> list[Stated]:
    return [cell.stated for cell in verdict.cells if cell.outcome == "wrong"]


def refuse_other_rows(printout: Printout, verdict: Verdict, options: Request) -> None:
    """The file may hold all of d, or just d[train, ]. The degrees of freedom tell which."""
    data = printout.model.derived_data
    kinds = {each.kind for each in _wrong(verdict)}
    if data and not options.chooses_rows and {Kind.RESIDUAL_DOF, Kind.COEFFICIENT} <= kinds:
        raise InputError(
            f"{printout.listing.place} is a fit to {data!r:.80}, and its degrees of freedom are "
            f"not those of these {verdict.problem.rows:,} rows. Choose the same rows with --where "
            "or --rows, or save the data that were fitted."
        )


def refuse_other_contrasts(printout: Printout, verdict: Verdict, request: Request) -> None:
    """Other contrasts change a term's estimate and its t, and no figure of the whole fit."""
    wrong = _wrong(verdict)
    if "levels" in (request.formula or "") or any(each.term is None for each in wrong):
        return
    estimates = {each.term for each in wrong if each.kind is Kind.COEFFICIENT}
    recoded = [
        each.name
        for each in wrong
        if each.kind is Kind.T and each.term is not None and each.term in estimates
        if _CONTRAST.search(verdict.problem.names[each.term])
    ]
    if recoded:
        raise InputError(
            f"{printout.listing.place} does not show how it coded {listed(recoded)}, and sum or "
            "polynomial contrasts of the levels in our order do not give its values. Give the "
            "order in --formula, as in ordered(g, levels = c('low', 'high')). Other contrasts, "
            "such as Helmert's, are not supported."
        )
