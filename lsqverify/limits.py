"""Limits on the input, set above real use so that a mistake is refused at once."""

from lsqverify.errors import LimitError

COLUMNS = 100_000
"""Coefficients in a model."""
SYSTEM_SIZE = 5_000
"""The order of a square exact matrix: the smaller of rows and columns, or a hat matrix."""
OUTPUTS = 1_000
"""Columns of y."""
LAGS = 2_000
"""Of Newey-West standard errors."""
COVARIANCE_EXACT = 2_000_000_000
"""Rows³ × columns × (64-bit words in an entry)², where a result needs V⁻¹ exactly."""
COVARIANCE_REPAIR = 2_000_000
"""Rows² of a covariance too near to singular for floats, once for each 12 digits beyond them."""
COVARIANCE_BITS = 1_200_000_000
"""Rows² × working bits of a covariance, past 250 digits or if its entries are not floats."""
DEGREE = 100
DIGITS = 100_000
DEVIATION_DIGITS = 120
"""A standard deviation in a penalty is irrational, so it is cut after so many digits."""
MPMATH_PRODUCTS = 30_000_000
"""Products of short numbers in a second opinion: about rows times columns squared."""
DECIMAL_EXPONENT = 5_000
"""Exact values lie within 10^±this, which covers every IEEE format up to binary128."""
COLUMN_BITS = 200_000
"""The length of a column's entries over their common denominator."""
DENSE_ENTRIES = 250_000_000
"""Rows times columns of a sparse matrix that must be expanded."""
SPARSE_COLUMNS = 1_000_000
ABSORBED_SLOPES = 300
GRAM_ENTRIES = 50_000_000
"""Nonzero entries of a sparse XᵀX."""
GRAM_WORK = 20_000_000_000
"""Products of digits in forming it."""
FACTOR_ENTRIES = 120_000_000
"""In its Cholesky factor."""
FACTOR_WORK = 300_000_000_000
"""Multiplications in that factorisation."""
DEPENDENCE_WORK = 1_000_000_000
"""Overlapping dependences among sparse columns, times the entries of the factor."""
LONG_DIGITS = 300_000_000
"""20-bit digits in one array of exact numbers. Each takes 8 bytes."""
LEVELS = 1_000
"""Levels of a categorical column."""
ORDERED_LEVELS = 95
"""Levels of a factor with polynomial contrasts."""
ORTHOGONAL_DEGREE = 25
"""The degree of an orthogonal poly() in a model's formula."""
INTERACTION = 8
"""Variables in one term of a model's formula."""
MODEL_FORMULA_LENGTH = 10_000
"""Characters in a model's formula, or in a condition on its rows."""
EXPRESSION_SIZE = 10_000
"""Operands in one of its terms, once functions such as scale are written out."""
EXPRESSION_DEPTH = 100
"""Levels of brackets and operations in one of its terms."""
COEFFICIENT_BYTES = 50_000_000
"""The size of a file of coefficients."""
AUDIT_EXAMPLES = 100_000
"""Problems in one audit, which keeps them all."""
AUDIT_ENTRIES = 2_000_000
"""Rows times coefficients of one problem in an audit."""
AUDIT_OUTPUTS = 20
"""Columns of y in an audit."""
AUDIT_COVARIANCE_ROWS = 130
"""Rows of a generated problem that has a covariance, which is a dense square of that size."""
AUDIT_COLUMNS = 300
"""Columns of a generated problem."""
SAVED_ENTRIES = 4_000_000
"""Rows times coefficients of one problem in a saved audit."""
FORMULA_LENGTH = 1_000
"""Characters in an objective, a claim or a hypothesis."""
FORMULA_DEPTH = 60
"""Levels of brackets and operations in a formula."""
FORMULA_COST = 5_000
"""Operations in a formula, counting a power as repeated products and an inverse as four."""
FORMULA_HYPOTHESES = 20
FORMULA_TERMS = 1_000
FORMULA_DEGREE = 64
"""Factors in one term of a formula that has been multiplied out."""
FORMULA_BITS = 4_000
DERIVED_COLUMNS, DERIVED_ENTRIES = 200, 2_000_000
"""Of the data on which a derived formula is tried, in exact fractions on every row."""
DERIVED_DEGREE = 8
"""The degree of a polynomial whose normal equations are written out."""
_ALWAYS_AFFORDABLE = 200_000_000


def require_at_most(value: int, limit: int, what: str, remedy: str) -> None:
    if value > limit:
        raise LimitError(f"{what} is {value:,}, past the limit of {limit:,}. {remedy}")


def require_system(rows: int, columns: int) -> None:
    require_at_most(columns, COLUMNS, "The number of columns", "Use fewer.")
    what = "The smaller of the numbers of rows and columns"
    require_at_most(min(rows, columns), SYSTEM_SIZE, what, "Use fewer columns.")


def require_memory(needed: int, what: str) -> None:
    """Refuse work that would be killed, or would make FLINT abort the process."""
    if needed < _ALWAYS_AFFORDABLE:
        return
    import psutil

    free = psutil.virtual_memory().available
    process = psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - process.memory_info().vms)
    if needed > free:
        raise LimitError(
            f"{what} may need {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are "
            "free. Use a smaller problem, or a larger machine."
        )
