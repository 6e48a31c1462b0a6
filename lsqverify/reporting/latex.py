"""A derivation's own LaTeX document, with what it takes to reproduce it."""

from lsqverify.reporting.model import Report, Span

_END = r"\end{document}"
_CODES = {"'": 13}
"""Where the typewriter font departs from ASCII."""


def _typed(words: str) -> str:
    """By character codes, so that nothing is markup. It may break anywhere, as a hash must."""
    letters = words.encode("ascii", "backslashreplace").decode()
    pieces = (
        c if c.isalnum() else rf"\symbol{{{_CODES.get(c, ord(c))}}}" if "!" <= c <= "~" else r"\ "
        for c in letters
    )
    return r"{\raggedright\small\texttt{" + r"\allowbreak{}".join(pieces) + r"}\par}"


def render(report: Report) -> str:
    assert report.latex is not None
    command, facts = report.origin()
    lines = [f"{k}: {v.text if isinstance(v, Span) else v}" for k, v in facts.rows]
    closing = [r"\subsection*{To reproduce}", *map(_typed, [command.text, *lines]), _END]
    return report.latex().rpartition(_END)[0] + "\n" + "\n\n".join(closing) + "\n"
