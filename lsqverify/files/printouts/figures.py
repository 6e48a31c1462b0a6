"""Which figures a printout holds besides its coefficients, and how it made its errors."""

import re
from collections.abc import Sequence

_LABELS = {
    "standard errors": r"st(d|andard)?[\W_]*err(?!\w*:)|\bs\.?e\b|\bbse\b",
    "t statistics": r"\b[tz][ _.-]?(value|stat|ratio)|[ ,][tz][ ,]+P ?> ?\||,statistic\b",
    "p-values": r"\bPr?( ?>|\(>|ob ?[>(])|\bp[ _.-]?val|\bSig(\.|nificance)",
    "confidence intervals": r"conf\W*(int|low|lim)|\[0\.0\d+|\b(lower|upper) \d|\d ?% (CI|conf)",
    "residual quantiles": r"\bMin +1Q +Median",
    "residual standard error": r"residual[ _](standard|std\.|sd)|Root M(SE|ean)|\bRMSE",
    "degrees of freedom": r"degrees of freedom|\bdf\b|_dof\b",
    "number of observations": r"observations|Number of obs",
    "R-squared": r"\bR[ _-]?(squared?\b|sq\b|\^?2\b|²)",
    "adjusted R-squared": r"\bAdj\w*\.? ?R",
    "F statistic": r"\bF[ _-]?(stat|value)|\bF\( *\d",
    "sums of squares": r"\bSS\b|Sum (of|Sq)|\brss\b",
    "log-likelihood": r"log[ -]?lik",
    "AIC": r"\bAIC\b",
    "BIC": r"\bBIC\b",
    "tests of the residuals": r"Durbin|Omnibus|Jarque|Kurtosis",
    "condition number": r"Cond\. No|\"conditioning\"",
}
_NOT_CLASSICAL = re.compile(
    r"Covariance Type:\W*(?!nonrobust)\b\w|\brobust\b|\bcluster(ed|s| robust)\b|\bvce\((?!ols)"
    r"|Newey|\bHA?C[0-3]?\b|bootstrap|jackknife",
    re.I,
)
_ANY_COVARIANCE = re.compile(r"[tz] test of coefficients")
_DIGITS = re.compile(r"\d+")
_FRACTION = re.compile(r"(?<!\b1(?=\.0e[-+]\d+ \*))\.\d")
"""But for MATLAB's common power of ten."""


def without_names(text: str, names: Sequence[str]) -> str:
    """A coefficient called AIC or robust says nothing about the printout."""
    own = set(names)
    lines = []
    for line in text.splitlines():
        first = re.split(r"\s{2,}|[,;|\t]", line.strip())[0].strip("\"' ")
        lines.append(line.replace(first, "", 1) if first in own else line)
    return "\n".join(line for line in lines if not own.issuperset(line.split()))


def other_figures(text: str, numbers_read: Sequence[str]) -> list[str]:
    """The names of the figures in a text, of which `numbers_read` are accounted for."""
    read = " ".join(numbers_read)
    if len(_DIGITS.findall(text)) <= len(_DIGITS.findall(read)):
        return []
    found = [name for name, label in _LABELS.items() if re.search(label, text, re.I)]
    # Whole numbers may be labels of rows, but a fraction is a figure.
    unread = len(_FRACTION.findall(text)) > len(_FRACTION.findall(read))
    return [*found, "other numbers"] if unread and found in ([], ["standard errors"]) else found


def error_convention(text: str) -> str | None:
    """Words for what the text says, if its standard errors need not be the classical ones."""
    if _NOT_CLASSICAL.search(text):
        return "the printout says that they are robust or of another kind"
    if _ANY_COVARIANCE.search(text):
        return "R's coeftest does not say which kind it prints"
    return None
