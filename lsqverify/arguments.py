"""Check the simple arguments that users give. Each function returns the value in its plain type."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.limits import require_at_most


def choice(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}={value!r} is not known. Choose from {', '.join(choices)}.")
    return value


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if most is not None:
        require_at_most(int(value), most, name, "Ask for less.")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 < value < inf):
        raise InputError(f"{name} must be a positive number, not {value!r:.60}.")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is too large for a float.") from None


def switch(value: Any, name: str) -> bool:
    if not isinstance(value, Real | np.bool_) or value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r:.60}.")
    return bool(value)
