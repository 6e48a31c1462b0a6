"""The kinds of number that a regression table holds."""

from enum import Enum

COEFFICIENTS = "coefficients"
STANDARD_ERRORS = "standard errors"
OTHER_NUMBERS, OTHER_COLUMNS = "other numbers", "other columns"
_INTERVALS, _DOF, _SQUARES = "confidence intervals", "degrees of freedom", "sums of squares"


class Kind(Enum):
    """Each has a label for one number, and the name under which a verdict lists them all."""

    COEFFICIENT = "coefficient", COEFFICIENTS
    ERROR = "standard error", STANDARD_ERRORS
    T = "t statistic", "t statistics"
    ABSOLUTE_T = "absolute t statistic", "t statistics"
    P = "p-value", "p-values"
    STARS = "stars", "significance stars"
    LOWER = "lower limit", _INTERVALS
    UPPER = "upper limit", _INTERVALS
    BRACKETED = "number in brackets", "numbers in brackets"
    TERM_DOF = "degrees of freedom", _DOF

    ROWS = "number of observations", "number of observations"
    DROPPED_ROWS = "number of incomplete rows", "number of observations"
    TOTAL_WEIGHT = "sum of the weights", "sum of the weights"
    CLUSTERS = "number of clusters", "number of clusters"
    ALIASED = "number of aliased terms", _DOF
    MODEL_DOF = "model degrees of freedom", _DOF
    RESIDUAL_DOF = "residual degrees of freedom", _DOF
    TOTAL_DOF = "total degrees of freedom", _DOF
    TEST_DOF = "denominator degrees of freedom", _DOF
    QUANTILE = "residual quantile", "residual quantiles"
    RESIDUAL = "residual", "residuals"
    SIGMA = "residual standard error", "residual standard error"
    MEAN = "mean of the target", "mean of the target"
    VARIATION = "coefficient of variation", "coefficient of variation"
    MULTIPLE_R = "multiple R", "R-squared"
    R_SQUARED = "R-squared", "R-squared"
    ADJUSTED = "adjusted R-squared", "adjusted R-squared"
    MODEL_SS = "model sum of squares", _SQUARES
    RESIDUAL_SS = "residual sum of squares", _SQUARES
    TOTAL_SS = "total sum of squares", _SQUARES
    MODEL_MS = "model mean square", "mean squares"
    RESIDUAL_MS = "residual mean square", "mean squares"
    TOTAL_MS = "total mean square", "mean squares"
    F = "F statistic", "F statistic"
    F_P = "p-value of F", "p-value of F"
    F_STARS = "stars of F", "significance stars"
    WALD_F = "robust F statistic", "F statistic"
    WALD_CHI2 = "Wald chi-squared", "F statistic"
    WALD_P = "p-value of the Wald test", "p-value of F"
    LOG_LIKELIHOOD = "log-likelihood", "log-likelihood"
    AIC = "AIC", "AIC"
    BIC = "BIC", "BIC"

    OTHER = "number", OTHER_NUMBERS

    def __init__(self, label: str, group: str) -> None:
        self.label, self.group = label, group


TESTS_OF_TERMS = frozenset(
    {Kind.ERROR, Kind.T, Kind.ABSOLUTE_T, Kind.P, Kind.STARS, Kind.LOWER, Kind.UPPER}
)
"""These depend on how the errors were estimated."""
