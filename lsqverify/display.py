"""Lets a result show itself, in Jupyter or as text, without knowing how reports are made."""

import sys
from collections.abc import Callable
from typing import ClassVar

_SPELLINGS = {
    "κ": "kappa", "λ": "lambda", "σ": "sigma", "α": "alpha", "β": "beta", "η": "eta", "ρ": "rho",
    "Σ": "sum ", "√": "sqrt ", "ᵀ": "'", "²": "^2", "₁": "_1", "₂": "_2", "‖": "|", "−": "-",
    "×": "x", "·": "*", "≤": "<=", "≥": ">=", "≈": "~", "±": "+-", "…": "...",
}  # fmt: skip


class Displayed:
    """The package's `__init__` supplies `render`, so that no stage imports the reports."""

    render: ClassVar[Callable[[object, str], str]]
    """Takes a result, and a medium such as "html" or "text"."""

    def _repr_html_(self) -> str:
        return Displayed.render(self, "html")


def spelled_out(text: str, keep: str = "") -> str:
    """With mathematical symbols in ASCII, but for those in `keep`."""
    return text.translate(
        {ord(sign): word for sign, word in _SPELLINGS.items() if sign not in keep}
    )


def for_console(text: str) -> str:
    """The text as standard output can encode it. A Windows pipe has no Greek."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = spelled_out(text, keep="".join(_SPELLINGS).encode(encoding, "ignore").decode(encoding))
    return text.encode(encoding, "backslashreplace").decode(encoding)
