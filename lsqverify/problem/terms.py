"""What the columns of a design mean."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """One column of the design: a power of one column of X. The intercept is a zeroth power."""

    name: str
    column: int | None
    """Of X, and None for the intercept."""
    power: int

    @property
    def is_intercept(self) -> bool:
        return self.column is None


INTERCEPT = Term("intercept", None, 0)


@dataclass(frozen=True)
class Schema:
    """What is known of the data besides their values."""

    features: tuple[str, ...]
    """One name for each column of the design, powers included, the intercept left out."""
    degree: int | None
    weighting: str | None
    """None, "weights" or "sigma"."""
    precision: str

    def leading(self, intercept: bool) -> tuple[Term, ...]:
        """The terms that come before the features."""
        return (INTERCEPT,) if intercept else ()

    def names(self, intercept: bool) -> tuple[str, ...]:
        return tuple(term.name for term in self.leading(intercept)) + self.features

    def terms(self, intercept: bool) -> tuple[Term, ...]:
        degree = self.degree or 1
        features = (Term(name, j // degree, j % degree + 1) for j, name in enumerate(self.features))
        return (*self.leading(intercept), *features)
