"""The label of a spreadsheet chart's trend line: y = 3.92x - 2.65, and its R²."""

import re
from typing import Any

from lsqverify.errors import InputError
from lsqverify.files.printouts.listing import MARK_REMEDY, Listing
from lsqverify.files.printouts.page import NUMBER, Page
from lsqverify.files.printouts.printout import Printout, StatedModel
from lsqverify.files.printouts.statistics import read_statistics
from lsqverify.files.values.numerals import decimal_mark
from lsqverify.verdicts.kinds import Kind

_POWERS = str.maketrans("²³⁴⁵⁶", "23456")
_TERM = re.compile(rf"([-+]?) *(?![-+])(?:({NUMBER})? *\*? *x\^?([1-9²³⁴⁵⁶])?|({NUMBER})) *")
_LABEL = r"\A\s*(?:y|f\(x\)) *= *([^=\nR]*x[^=\nR]*?)[,; ]*(?=R|$)"


def read_chart_label(page: Page) -> list[Printout]:
    """Nothing, if the text is no such label."""
    if (label := page.take(_LABEL)) is None:
        return []
    terms = list(_TERM.finditer(label[1]))
    if "".join(term[0] for term in terms) != label[1] or not all(term[1] for term in terms[1:]):
        raise InputError(
            f"{label[0].strip()!r:.80} is no straight or polynomial trend line. For another, give "
            "its coefficients, and a --formula such as 'y ~ log(x)' or 'log(y) ~ x'."
        )
    by_power = {0 if t[4] else int((t[3] or "1").translate(_POWERS)): t for t in terms}
    typed = {k: term[1].strip("+") + (term[2] or term[4] or "1") for k, term in by_power.items()}
    page.mark = decimal_mark([(1, text) for text in typed.values()], page.place, MARK_REMEDY) or "."
    powers, stated = range(0 if 0 in typed else 1, max(typed) + 1), []
    for k, term in by_power.items():
        name = {0: "intercept", 1: "x"}.get(k, f"x^{k}")
        at = page.locate(label.start(1) + term.start())
        about: dict[str, Any] = {"term": powers.index(k), "name": name, "label": "Estimate"}
        stated.append(page.stated(Kind.COEFFICIENT, typed[k], *at, **about))
    listing = Listing(page.place, [page.numeral(typed.get(k, "0")) for k in powers])
    stated += [*read_statistics(page), *page.left_over()]
    model = StatedModel(degree=max(typed), intercept=0 in typed)
    return [Printout(listing, tuple(stated), model)]
