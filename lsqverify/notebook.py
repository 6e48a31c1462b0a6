"""Lets a result display itself in Jupyter without knowing how reports are made."""

from collections.abc import Callable
from typing import ClassVar


class ShownInNotebooks:
    """The package's `__init__` supplies `html_of`, so that no stage imports the reports."""

    html_of: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return ShownInNotebooks.html_of(self)
