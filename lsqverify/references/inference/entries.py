"""Results that may not exist for some coefficients."""

from dataclasses import dataclass

from lsqverify.errors import UndefinedError
from lsqverify.exact.rounding import Certified


@dataclass(frozen=True)
class Undefined:
    """Stands for an entry that does not exist."""

    reason: str

    def __float__(self) -> float:
        raise UndefinedError(self.reason)

    def __str__(self) -> str:
        return f"undefined ({self.reason})"


Entry = Certified | Undefined
ALIASED = Undefined("aliased: its column takes part in an exact dependence")
NO_SCATTER = "the residuals are exactly zero"
