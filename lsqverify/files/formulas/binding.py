"""Ties an expression to a table: its names become columns, and its functions known ones."""

import math
from collections.abc import Callable, Collection
from fractions import Fraction
from operator import add, mul, sub, truediv

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.formulas.expressions import (
    Applied,
    ColumnName,
    Computed,
    Fixed,
    number,
    whole_value,
)
from lsqverify.files.formulas.functions import FUNCTIONS, LOGICAL_FUNCTIONS, OTHER_SPELLINGS
from lsqverify.files.formulas.outline import R
from lsqverify.files.formulas.syntax import COMPARISONS, arguments_of, rewritten, switch_of
from lsqverify.files.tables.header import LOGICAL, NUMBERS, WORDS, Header
from lsqverify.files.values.labels import MISSING, value_of

AMONG = "among"
"""Whether a column's level is one of the other arguments. Unknown where it has none."""
WITHIN = "within"
"""A factor, missing where its level is none of the other arguments."""
ROUNDED = "rounded"
"""Its argument, computed in float64 even where it could be exact."""
_CONSTANTS = {
    "T": Fixed(True, "T"),
    "F": Fixed(False, "F"),
    **dict.fromkeys(["pi", "np.pi"], Fixed(Fraction(math.pi), "pi")),
}
_TRUTH_LEVELS = {True: ("TRUE", "True", "true", "T"), False: ("FALSE", "False", "false", "F")}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ARITHMETIC: dict[str, Callable[..., Fraction]] = {"+": add, "-": sub, "*": mul, "/": truediv}
_ARITHMETIC["^"] = lambda base, power: base**power
_SHORT = 10**30
_KNOWN = "I, log, exp, sqrt, abs, sin, cos, ifelse, pmin, pmax, scale, poly, factor, C and offset"


class Binder:
    def __init__(self, header: Header, dialect: str = R, factors: Collection[str] = ()) -> None:
        self.header, self.dialect, self._factors = header, dialect, factors

    def kind(self, value: Computed) -> str:
        """Of a bound value: NUMBERS, WORDS or LOGICAL."""
        if isinstance(value, ColumnName):
            kind = self.header.contents(value.written).kind
            declared = value.written in self._factors or value.written in self.header.table.levels
            return WORDS if declared and kind != LOGICAL else kind
        if isinstance(value, Fixed):
            return {Fraction: NUMBERS, str: WORDS, bool: LOGICAL}[type(value.value)]
        return LOGICAL if value.function in (*LOGICAL_FUNCTIONS, AMONG) else NUMBERS

    def numeric(self, value: Computed) -> Computed:
        """Bind a value that must be a number. A column of words is refused when it is read."""
        bound = self.bind(value)
        if isinstance(bound, Fixed) and isinstance(bound.value, str):
            raise InputError(f"{value.written:.80} is text, where a number is needed.")
        return bound

    def condition(self, value: Computed) -> Computed:
        bound = self.bind(value)
        if isinstance(bound, ColumnName) and self.kind(bound) == WORDS:
            return self.compared("==", bound, Fixed(True), bound.written)
        if self.kind(bound) != LOGICAL:
            raise InputError(f"{value.written!r:.200} is no condition. Compare it, as in x > 0.")
        return bound

    def bind(self, value: Computed) -> Computed:
        if isinstance(value, ColumnName):
            if value.written in _CONSTANTS and value.written not in self.header.table.names:
                return _CONSTANTS[value.written]
            return ColumnName(self.header.one(value.written))
        if isinstance(value, Fixed):
            return value
        function = OTHER_SPELLINGS.get(value.function, value.function)
        return rewritten(self._call(function, value), value.written)

    def _call(self, function: str, call: Applied) -> Computed:
        if function == "Q":
            name = arguments_of(call, "name")["name"]
            return ColumnName(self.header.one(str(name.value) if isinstance(name, Fixed) else ""))
        if function == "I":
            return self.bind(arguments_of(call, "x")["x"])
        if function == "as.numeric":  # as a product, a truth value is a number and no factor
            return Applied("*", (number(1), self._not_factor(call)))
        if function in COMPARISONS:
            left, right = call.arguments
            return self.compared(function, self.bind(left), self._comparand(right), call.written)
        if function in ("%in%", "not in"):
            return self._membership(call)
        if function in ("scale", "center", "mean", "sd", "np.std"):
            return self._summary(function, call)
        if function == "log" and len(call.arguments) + len(call.keywords) > 1:
            given = arguments_of(call, "x", "base")
            return Applied("logb", (self.numeric(given["x"]), self.numeric(given["base"])))
        if function not in FUNCTIONS:
            raise InputError(
                f"In {call.written!r:.200}, {call.function} is not supported there. A formula is "
                f"never run as code, and knows such functions as {_KNOWN}. Compute this column in "
                "the data."
            )
        return self._plain(function, call)

    def _not_factor(self, call: Applied) -> Computed:
        value = self.numeric(arguments_of(call, "x")["x"])
        if isinstance(value, ColumnName) and self.header.table.levels.get(value.written):
            raise InputError(
                f"In R, {call.written!r:.200} counts the levels of a factor, whatever their "
                "values. Compute the column that you mean in the data."
            )
        return value

    def _plain(self, function: str, call: Applied) -> Computed:
        names = ("x", "y", "z")[: FUNCTIONS[function][0]]
        given = arguments_of(call, *names, needed=len(names))
        bind = self.condition if function in ("!", "&", "|") else self.numeric
        arguments = tuple(bind(given[name]) for name in names)
        if function == "is.na" and self.kind(arguments[0]) == WORDS:
            return Applied(AMONG, (arguments[0], Fixed(MISSING)))
        if function == "square":
            return Applied("^", (arguments[0], number(2)))
        return _folded(function, arguments) or Applied(function, arguments)

    def _summary(self, function: str, call: Applied) -> Computed:
        """R's scale divides by n - 1, and that of statsmodels by n."""
        r_scale = call.function == "scale" and self.dialect == R
        options = {"scale": ("center", "scale") if r_scale else ("center", "rescale", "ddof")}
        given = arguments_of(call, "x", *options.get(function, ("na.rm",)))
        x = self.numeric(given["x"])
        lost = whole_value(given.get("ddof", number(1 if r_scale or function == "sd" else 0)))
        if lost not in (0, 1) or not switch_of(given.get("center"), True):
            raise InputError(f"{call.written!r:.200} is not supported. Compute it in the data.")
        mean = Applied("mean", (x,), written=call.written)
        sd = Applied("sd", (x, number(lost)), written=call.written)
        if function not in ("scale", "center"):
            return mean if function == "mean" else sd
        centred = Applied("-", (x, mean))
        divided = switch_of(given.get("scale", given.get("rescale")), function == "scale")
        return Applied(ROUNDED, (Applied("/", (centred, sd)) if divided else centred,))

    def _comparand(self, value: Computed) -> Computed:
        """A shell strips the quotes from g != 'a', so a word that names no column is text."""
        is_word = isinstance(value, ColumnName) and value.written not in _CONSTANTS
        if is_word and not self.header.lookup.matches(value.written):
            return Fixed(value.written)
        return self.bind(value)

    def _membership(self, call: Applied) -> Computed:
        """As in R, a missing value is in no list."""
        left, right = call.arguments
        left = self.bind(left)
        tests = [self.compared("==", left, item, call.written) for item in self.items(right)]
        while len(tests) > 1:  # in pairs, which keeps the tree shallow
            tests = [*tests[2:], Applied("|", (tests[0], tests[1]))]
        unknown = Applied("is.na", (tests[0],))
        found = Applied("&", (tests[0], Applied("!", (unknown,))))
        return Applied("!", (found,)) if call.function == "not in" else found

    def items(self, value: Computed) -> list[Fixed]:
        """The constants of c(...), [...] or 1:3."""
        if isinstance(value, Applied) and value.function == "c" and value.arguments:
            return [item for argument in value.arguments for item in self.items(argument)]
        if isinstance(value, Applied) and value.function == ":":
            first, last = map(whole_value, value.arguments)
            if first is not None and last is not None and 0 <= last - first < limits.LEVELS:
                return [number(k) for k in range(first, last + 1)]
        elif isinstance(item := self._comparand(value), Fixed):
            return [item]
        raise InputError(f"{value.written!r:.200} should be a list of values, such as c(1, 2).")

    def compared(self, operator: str, left: Computed, right: Computed, written: str) -> Computed:
        """Of two bound values."""
        if isinstance(left, Fixed) and not isinstance(right, Fixed):
            operator, left, right = _MIRRORED[operator], right, left
        if isinstance(left, ColumnName) and isinstance(right, Fixed):
            right = self._in_units_of(left.written, right)
            is_level = self.kind(left) == WORDS or (self.kind(right) == WORDS and operator == "==")
            if is_level and operator in ("==", "!="):
                truth = right.value
                levels = _TRUTH_LEVELS[truth] if isinstance(truth, bool) else [right.level]
                found = Applied(AMONG, (left, *map(Fixed, levels)), written=written)
                return found if operator == "==" else Applied("!", (found,), written=written)
        for side in (left, right):
            numerals = isinstance(side, ColumnName) and side.written in self._factors
            if self.kind(side) == WORDS and not numerals:
                text = side.value if isinstance(side, Fixed) else side.written
                raise InputError(
                    f"Cannot compare the text {text!r:.80} in {written!r:.200}. Only a column of "
                    "words can be tested for it, with ==, != or %in%."
                )
        return Applied(operator, (left, right), written=written)

    def _in_units_of(self, column: str, constant: Fixed) -> Fixed:
        """A date, a truth value or a quoted numeral as the number that the column would hold."""
        kind, calendar, _ = self.header.contents(column)
        text = constant.level
        if calendar and (date := calendar.value(text)) is not None:
            return number(date)
        if kind == LOGICAL:
            for truth, levels in _TRUTH_LEVELS.items():
                if text in (*levels, "1" if truth else "0"):
                    return Fixed(truth)
        value = value_of(text)
        if self.kind(ColumnName(column)) == NUMBERS and value is not None and math.isfinite(value):
            return Fixed(Fraction(value), text)
        return constant


def _folded(function: str, arguments: tuple[Computed, ...]) -> Fixed | None:
    """Arithmetic on two short constants, such as 1/3 or 10^3, as one exact constant."""
    values = [a.value for a in arguments if isinstance(a, Fixed) and isinstance(a.value, Fraction)]
    if function not in _ARITHMETIC or len(values) != 2 or not all(values):
        return None
    if max(abs(part) for value in values for part in value.as_integer_ratio()) > _SHORT:
        return None
    if function == "^" and (values[1].denominator > 1 or abs(values[1]) > limits.DEGREE):
        return None
    return number(_ARITHMETIC[function](*values))
