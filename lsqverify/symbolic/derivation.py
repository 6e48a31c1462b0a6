"""A finished derivation: plain data for a reader or a report, and its closed form."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from lsqverify.errors import UndefinedError
from lsqverify.saving import stamped
from lsqverify.symbolic import documents
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.notation.printing import Formula
from lsqverify.symbolic.records import Exposition

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem
    from lsqverify.symbolic.notation.to_sympy import Expressions


@dataclass(frozen=True, repr=False)
class Derivation(Exposition):
    """Obtain one from `derive`. It is true in a boolean test only when it is proved."""

    _closed_form: ClosedForm | None = field(default=None, compare=False)
    _originals: dict[str, Any] = field(default_factory=dict, compare=False)
    """The user's own SymPy symbols, by name."""

    def evaluate(self, problem: "Problem | None" = None, digits: int = 50, **values: Any) -> Any:
        """The closed form for a Problem, for values given by name, or for both.

        The arithmetic is exact and is rounded once, so every digit is right however
        ill-conditioned the data are. Returns an mpf, a tuple of them, or a tuple of rows.
        """
        from lsqverify.symbolic.evaluating.binding import evaluate  # This alone needs NumPy.

        return evaluate(self._form(), problem, digits, values)

    def tried_on(self, problem: "Problem", digits: int = 30) -> "Derivation":
        """The same derivation, ending with a table of exact and floating-point results."""
        from lsqverify.symbolic.evaluating.ways import ways_on

        return replace(self, on_data=ways_on(self._form(), problem, digits))

    def to_sympy(self) -> "Expressions":
        """The closed form, and for an objective its gradient and conditions, for `lambdify`."""
        from lsqverify.symbolic.notation.to_sympy import expressions  # SymPy is slow to load.

        return expressions(self._form(), self._originals)

    def _form(self) -> ClosedForm:
        if self._closed_form is None:
            raise UndefinedError(f"{self.title!r} has no closed form to evaluate.")
        return self._closed_form

    def to_markdown(self, level: int = 1) -> str:
        """With GitHub's math notation. `level` is that of the title."""
        return documents.markdown(self, level)

    def to_latex(self, standalone: bool = True) -> str:
        """A whole document, or a section that needs amsmath and amssymb."""
        return documents.latex(self, standalone)

    def to_dict(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return stamped("derivation", 2, _plain(fields))

    def _repr_markdown_(self) -> str:
        return documents.markdown(self, level=2, notebook=True)

    def __str__(self) -> str:
        return documents.text(self)

    def __repr__(self) -> str:
        return f"<Derivation: {self.title}, {self.status}, {len(self.steps)} steps>"

    def __bool__(self) -> bool:
        return self.status == "proved"


def _plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return value._asdict()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(vars(value)) if hasattr(value, "__dict__") else value
