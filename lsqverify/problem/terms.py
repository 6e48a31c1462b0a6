"""What the columns of a design mean."""

from dataclasses import dataclass, replace

_PARTS = ("Re", "Im")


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


@dataclass(frozen=True)
class Schema:
    """What is known of the data besides their values."""

    features: tuple[str, ...]
    """One name for each column of the design, powers included, the intercept left out."""
    degree: int | None
    weighting: str | None
    """None, "weights", "sigma" or "covariance"."""
    precision: str
    outputs: tuple[str, ...] | None = None
    """The names of y's columns, if it has several."""
    is_complex: bool = False
    is_embedded: bool = False
    """Whether these are complex data in real form."""

    rounded: tuple[str, ...] = ()
    """The parts of a formula that were computed in float64."""
    absorbed: tuple[str, ...] = ()
    """The factors that have a constant for each level, which is not among the coefficients."""

    def of_part(self) -> "Schema":
        if not self.is_complex:
            return replace(self, outputs=None)
        features = tuple(f"{part}({name})" for name in self.features for part in _PARTS)
        return Schema(features, None, self.weighting, self.precision, is_embedded=True)

    def leading(self, intercept: bool) -> tuple[Term, ...]:
        """The terms that come before the features."""
        if not intercept:
            return ()
        names = [f"{part}(intercept)" for part in _PARTS] if self.is_embedded else ["intercept"]
        return tuple(Term(name, None, 0) for name in names)

    @property
    def order(self) -> int:
        """Of the moments, in which a complex column of X or y counts twice."""
        columns = len(self.features) + len(self.outputs or ["y"])
        return len(self.leading(True)) + (2 * columns if self.is_complex else columns)

    def names(self, intercept: bool) -> tuple[str, ...]:
        return tuple(term.name for term in self.leading(intercept)) + self.features

    def terms(self, intercept: bool) -> tuple[Term, ...]:
        degree = self.degree or 1
        features = (Term(name, j // degree, j % degree + 1) for j, name in enumerate(self.features))
        return (*self.leading(intercept), *features)
