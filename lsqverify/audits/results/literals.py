"""A problem's numbers as source code in other languages, to paste into a bug report."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lsqverify.arguments import choice
from lsqverify.solvers.solver import Array


class _Spelling(NamedTuple):
    infinity: str = "Inf"
    complex: str = "{} + {}i"
    long_double: str = "{}"


_IN_R_AND_OCTAVE = _Spelling()
_IN_C = _Spelling("INFINITY", "CMPLX({}, {})", "{}L")
_IN_JAVASCRIPT = _Spelling("Infinity", "[{}, {}]")
_C_TYPES = {
    np.float16: "_Float16",
    np.float32: "float",
    np.float64: "double",
    np.longdouble: "long double",
    np.complex64: "float complex",
    np.complex128: "double complex",
}


def _number(value: Any, spelling: _Spelling) -> str:
    if isinstance(value, complex):
        return spelling.complex.format(_number(value.real, spelling), _number(value.imag, spelling))
    if np.isinf(value):
        return str(value).replace("inf", spelling.infinity)
    if isinstance(value, np.longdouble):
        return spelling.long_double.format(str(value))
    # Seventeen digits where the shortest form is long: R's parser is not correctly rounded.
    return f"{value:.17g}" if len(repr(value)) > 12 else repr(value)


def _joined(values: Any, spelling: _Spelling = _IN_R_AND_OCTAVE) -> str:
    return ", ".join(_number(value, spelling) for value in np.ravel(values).tolist())


def _r(name: str, value: Array) -> str:
    if value.ndim == 2:
        return f"{name} <- matrix(c({_joined(value)}), nrow = {len(value)}, byrow = TRUE)"
    return f"{name} <- c({_joined(value)})" if value.ndim else f"{name} <- {_joined(value)}"


def _octave(name: str, value: Array) -> str:
    text = f"[{'; '.join(map(_joined, value))}]" if value.ndim else _joined(value)
    return f"{name} = {f'single({text})' if value.real.dtype == np.float32 else text};"


def _nested(value: Array, brackets: str, spelling: _Spelling) -> str:
    if not value.ndim:
        return _joined(value, spelling)
    inner = ", ".join(_nested(np.asarray(each), brackets, spelling) for each in value)
    return f"{brackets[0]}{inner}{brackets[1]}"


def _c(name: str, value: Array) -> str:
    kind = _C_TYPES.get(value.dtype.type, "int")
    shape = "".join(f"[{size}]" for size in value.shape)
    return f"const {kind} {name}{shape} = {_nested(value, '{}', _IN_C)};"


def _javascript(name: str, value: Array) -> str:
    return f"const {name} = {_nested(value, '[]', _IN_JAVASCRIPT)};"


LANGUAGES: dict[str, Callable[[str, Array], str]] = {
    "r": _r,
    "octave": _octave,
    "c": _c,
    "javascript": _javascript,
}
_INTERPRETERS = {"r": ("rscript",), "octave": ("octave", "matlab"), "javascript": ("node", "deno")}


def literals(values: Mapping[str, Any], language: str) -> str:
    write = LANGUAGES[choice(language, "language", LANGUAGES)]
    return "".join(write(name, np.asarray(value)) + "\n" for name, value in values.items())


def language_of(command: str) -> str:
    """A guess from the interpreter's name, and C for a compiled program."""
    named = (k for k, words in _INTERPRETERS.items() if any(w in command.lower() for w in words))
    return next(named, "c")
