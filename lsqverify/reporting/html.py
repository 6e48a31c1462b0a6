"""A report as one HTML page, which needs no script and no network."""

import re
from itertools import islice

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from lsqverify.reporting.model import Math, Plot, Report, printable

_STRETCHING = re.compile(r"<mo\b[^>]*>(&#x(?:02016|0007C);)")


def _mathml(math: Math) -> Markup:
    # The printers build formulas from a fixed set of forms and from identifiers.
    mathml = convert(math.formula.latex).replace("&#x0005E;", "ˆ").replace("&#x0007E;", "˜")
    # Left to stretch, the bars of a norm come out in uneven sizes.
    return Markup(_STRETCHING.sub(r'<mo stretchy="false">\1', mathml))


def _svg(plot: Plot) -> Markup:
    from lsqverify.reporting.plots import svg  # matplotlib loads slowly.

    return Markup(svg([plot]))


_TEMPLATES = Environment(
    loader=PackageLoader("lsqverify.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"mathml": _mathml, "svg": _svg, "kind": lambda part: type(part).__name__}


def render(report: Report) -> str:
    page = _TEMPLATES.get_template("page.html")
    return printable(page.render(report=report, sections=report.sections())) + "\n"


def fragment(report: Report) -> str:
    article = _TEMPLATES.get_template("article.html")
    return printable(article.render(report=report, sections=islice(report.evidence(), 1)))
