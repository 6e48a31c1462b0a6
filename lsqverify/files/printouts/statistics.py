"""The numbers about a fit as a whole, found by their labels."""

import re
from collections.abc import Iterator
from fractions import Fraction

from lsqverify.files.printouts.page import BOUNDED, GAP, NUMBER, Page
from lsqverify.verdicts.claims import Stated
from lsqverify.verdicts.kinds import Kind

_SQUARED = r"R[- _]?(?:squared?|sq|\^?2|²)"
_UNCENTRED = r"(?: \(uncentered\))?"
LABELS = {
    Kind.ADJUSTED: rf"adj(?:usted|\.)?[ _]?{_SQUARED}{_UNCENTRED}|{_SQUARED} adj\.?|r2_a",
    Kind.R_SQUARED: rf"(?:multiple )?{_SQUARED}{_UNCENTRED}",
    Kind.MULTIPLE_R: r"multiple R",
    Kind.SIGMA: r"(?:residual )?(?:standard|std\.) error|root (?:MSE|mean squared? error)",
    Kind.ROWS: r"(?:no\. |number of |num\. ?)?obs(?:ervations|\.)?(?: used)?|N",
    Kind.RESIDUAL_DOF: r"df residuals|error degrees of freedom",
    Kind.MODEL_DOF: r"df model",
    Kind.F_P: r"prob ?(?:\(F-statistic\)|> F)",
    Kind.F: r"F[- ]?(?:statistic|stat\.?)|F",
    Kind.LOG_LIKELIHOOD: r"log[- .]?lik(?:elihood|\.)?",
    Kind.AIC: r"AIC|akaike inf\. crit\.",
    Kind.BIC: r"BIC|bayesian inf\. crit\.",
    Kind.RESIDUAL_MS: r"scale",
    Kind.MEAN: r"dependent mean",
    Kind.VARIATION: r"coeff var",
}
_ALONE = r"(?:^|(?<=  )|(?<=\t)|(?<=, )|(?<=\d )|(?<=^ ))"
"""Before a label, so that "Pseudo R2" and "Within R2" are not taken for R²."""
_PHRASES = [
    r"Residual standard error: {SIGMA} on {RESIDUAL_DOF} degrees of freedom",
    r"\({DROPPED_ROWS} observations? deleted due to missingness\)",
    r"Number of Observations with Missing Values\s+{DROPPED_ROWS}",
    r"\({ALIASED} not defined because of singularities\)",
    r"F-statistic:\s+{F} on {MODEL_DOF} and {RESIDUAL_DOF} DF,\s+p-value: {F_P}",
    r"F-statistic vs\. constant model: {F}, p-value = {F_P}",
    r"\bF\( *{MODEL_DOF}, *{TEST_DOF}\) *= *{F}",
    r"\(sum of wgt is +{TOTAL_WEIGHT}\)",
    r"adjusted for {CLUSTERS} clusters",
    # Stata's analysis of variance, then that of Excel and SAS.
    r"^ *Model \| +{MODEL_SS} +{MODEL_DOF} +{MODEL_MS}",
    r"^ *Residual \| +{RESIDUAL_SS} +{RESIDUAL_DOF} +{RESIDUAL_MS}",
    r"^ *Total \| +{TOTAL_SS} +{TOTAL_DOF} +{TOTAL_MS}",
    r"^_*(?:Regression|Model)_+{MODEL_DOF}_+{MODEL_SS}_+{MODEL_MS}_+{F}_+{F_P}",
    r"^_*(?:Residual|Error)_+{RESIDUAL_DOF}_+{RESIDUAL_SS}_+{RESIDUAL_MS}",
    r"^_*(?:Corrected |Uncorrected )?Total_+{TOTAL_DOF}_+{TOTAL_SS}",
]
_LINEARMODELS = [
    r"F-statistic: +{WALD_CHI2}\n.*P-value \(F-stat\) +{WALD_P}\n.*chi2\({MODEL_DOF}\)",
    r"F-statistic: +{WALD_F}\n.*P-value \(F-stat\) +{WALD_P}\n.*F\({MODEL_DOF},{RESIDUAL_DOF}\)",
    r"F-statistic: +{F}\n.*P-value +{F_P}\n.*F\({MODEL_DOF},{RESIDUAL_DOF}\)",
    r"F-statistic \(robust\): +{WALD_F}\n.*P-value +{WALD_P}\n.*F\({MODEL_DOF},{RESIDUAL_DOF}\)",
]
_NOISE = [
    r"\b(?:Date|Time): +\S+(?:[ ,]\S+)*|\b(?:Date|Time):\s*\t[^\t]*",
    r"Signif\. codes:\s*0 .*(?:\n.*0\.\d+ .*)?",
    # statsmodels' notes. A line with two fractions is no note, but a row of some table.
    r"^ *Notes?: *\n\[1\].*(?:\n(?!.*\d\.\d.*\s.*\d\.\d).*\S.*)*",
    r"^(?:>>?|\.|In \[\d+\]:|Out\[\d+\]:) .*",
    r"^# A tibble.*",
    r"(?i:maximum lag) *[=:] *\d+",
]


def _group(slot: re.Match[str]) -> str:
    # A comma may follow the model's degrees of freedom at once, as in F(2,207).
    pattern = r"\d+" if slot[1] == "MODEL_DOF" else f"{BOUNDED}|{GAP}"
    return f"(?P<{slot[1]}>{pattern})"


def _read(page: Page, phrase: str) -> Iterator[Stated]:
    """Each {KIND} in the phrase is a number, and each _ before a + or a * is a blank or a tab."""
    pattern = re.sub(r"\{([A-Z][A-Z_2]*)\}", _group, re.sub(r"_(?=[+*])", r"[ \\t]", phrase))
    for found in re.finditer(pattern, page.text, re.M):
        for name, typed in found.groupdict().items():
            line, column = page.locate(found.start(name))
            page.strike(line, column, column + len(typed))
            yield page.stated(Kind[name], typed, line, column)


def _residuals(page: Page) -> Iterator[Stated]:
    """R's five quantiles, or every residual if there are few. Names and values take turns."""
    heading = page.has(r"^(?:Weighted )?Residuals: *$")
    if heading is None:
        return
    line, count = page.locate(heading.start())[0] + 1, 0
    are_quantiles = page.lines[line : line + 1] and page.lines[line].split()[:2] == ["Min", "1Q"]
    while line + 1 < len(page.lines) and page.lines[line].strip():
        if not re.fullmatch(rf"(?:\s+(?:{NUMBER}|{GAP}))+\s*", " " + page.lines[line + 1]):
            return
        for found in re.finditer(f"{NUMBER}|{GAP}", page.lines[line + 1]):
            kind, detail = (
                (Kind.QUANTILE, Fraction(min(count, 4), 4))
                if are_quantiles
                else (Kind.RESIDUAL, count)
            )
            yield page.stated(kind, found[0], line + 1, found.start(), detail=detail)
            count += 1
        page.strike(line)
        page.strike(line + 1)
        line += 2


def read_statistics(page: Page) -> Iterator[Stated]:
    """Then strike out dates, keys and prompts, whose numbers claim nothing."""
    yield from _residuals(page)
    for phrase in (*_LINEARMODELS, *_PHRASES):
        yield from _read(page, phrase)
    for kind, label in LABELS.items():
        yield from _read(page, rf"{_ALONE}(?i:{label})(?:_*[:=]_*|_+){{{kind.name}}}(?![\w.]| \d)")
    for noise in _NOISE:
        page.strike_all(noise)
