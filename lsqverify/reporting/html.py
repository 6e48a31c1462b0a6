"""A report as one HTML page, which needs no script and no network."""

import re
from itertools import islice

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from lsqverify.reporting.model import Math, Plot, Report, printable

_STRETCHING = re.compile(r"<mo\b[^>]*>(&#x(?:02016|0007C);)")
_STRUCTURE = re.compile(
    r"(?P<opens>[{(]|\\(?:l[Vv]ert|begin))|(?P<closes>[})]|\\(?:r[Vv]ert|end))"
    r"|(?<=\S) (?=(?:[=+-]|\\[gl]eq) )"
)
_SHORT = 50
"""Characters of LaTeX. A formula this short fits any screen."""


def _pieces(latex: str) -> list[str]:
    """Browsers do not break MathML, so cut it before the signs that are outside all brackets."""
    pieces, start, depth = [], 0, 0
    for match in _STRUCTURE.finditer(latex if len(latex) > _SHORT else ""):
        if match.lastgroup:
            depth += 1 if match["opens"] else -1
        elif depth == 0:
            pieces.append(latex[start : match.start()])
            start = match.start()
    pieces.append(latex[start:])
    # The empty group keeps a leading sign spaced as a binary one.
    return [pieces[0], *(r"\text{}" + piece for piece in pieces[1:])]


def _mathml(math: Math) -> Markup:
    # Safe, as the printers build formulas from a fixed set of forms and from identifiers.
    mathml = "".join(map(convert, _pieces(math.formula.latex)))
    # Left as they are, accents and the bars of a norm come out in uneven sizes.
    mathml = mathml.replace("&#x0005E;", "ˆ").replace("&#x0007E;", "˜")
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
