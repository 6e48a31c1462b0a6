"""A problem's numbers as source code in other languages, to paste into a bug report."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lsqverify.arguments import choice
from lsqverify.solvers.solver import Array


def _joined(values: Any) -> str:
    # Seventeen digits where the shortest form is long: R's parser is not correctly rounded.
    numbers = np.ravel(values).tolist()
    return ", ".join(f"{v:.17g}" if len(repr(v)) > 12 else repr(v) for v in numbers)


def _r(name: str, value: Array) -> str:
    if value.ndim == 2:
        return f"{name} <- matrix(c({_joined(value)}), nrow = {len(value)}, byrow = TRUE)"
    return f"{name} <- c({_joined(value)})" if value.ndim else f"{name} <- {_joined(value)}"


def _octave(name: str, value: Array) -> str:
    text = f"[{'; '.join(map(_joined, value))}]" if value.ndim else _joined(value)
    return f"{name} = {f'single({text})' if value.dtype == np.float32 else text};"


def _nested(value: Array, brackets: str) -> str:
    if not value.ndim:
        return _joined(value)
    inner = _joined(value) if value.ndim == 1 else ", ".join(_nested(r, brackets) for r in value)
    return f"{brackets[0]}{inner}{brackets[1]}"


def _c(name: str, value: Array) -> str:
    kind = {"float32": "float", "float64": "double"}.get(value.dtype.name, "int")
    shape = "".join(f"[{size}]" for size in value.shape)
    return f"const {kind} {name}{shape} = {_nested(value, '{}')};"


def _javascript(name: str, value: Array) -> str:
    return f"const {name} = {_nested(value, '[]')};"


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
