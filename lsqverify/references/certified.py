"""The certified minimiser, as mpmath numbers with proved radii."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from mpmath import mp
from numpy.typing import NDArray

from lsqverify.caching import cached_property
from lsqverify.display import Displayed
from lsqverify.errors import InputError
from lsqverify.exact.numbers import Rational, decimal_string, fraction
from lsqverify.exact.rounding import Mpf, from_mpf, to_mpf
from lsqverify.lazy import each_of
from lsqverify.problem.inputs import as_array
from lsqverify.problem.problem import Problem
from lsqverify.problem.values import exact_value
from lsqverify.references.conditioning import Conditioning, conditioning_of
from lsqverify.references.statistics import Statistics

_LISTED = 20
"""Coefficients of a large sparse problem that its text shows."""


class Reference(Statistics, Displayed):
    """|coef[j] − truth[j]| ≤ radius[j] ≤ 10^-digits · |truth[j]|, proved. Get one from `reference`.

    Where the minimiser is not unique, the truth is the one of least norm, the intercept left out.
    mpmath rounds these numbers to its working precision in any arithmetic, so compare through
    `lower`, `upper`, `error` and `contains`, which do not.
    """

    method = "exact"
    certified = True

    def __init__(self, problem: Problem, digits: int) -> None:
        super().__init__(problem, digits)
        self.coef: Sequence[Mpf] = self._solve()

    def _solve(self) -> Sequence[Mpf]:
        return each_of(lambda entry: entry.value, self._solution.rounded(self._bits))

    @property
    def names(self) -> tuple[str, ...]:
        return self.problem.names

    @property
    def parts(self) -> tuple["Reference", ...]:
        """A reference for each of the problem's `parts`."""
        return (self,)

    @property
    def rank(self) -> int:
        """Of the weighted design, the intercept included; exact."""
        return self._solution.rank

    @property
    def reported_rank(self) -> int | None:
        """The same, but None under a ridge on a large sparse X, where it needs its own proof."""
        return self._solution.reported_rank if self.problem.sparse else self.rank

    @property
    def unique(self) -> bool:
        return self._solution.minimiser.unique

    @property
    def minimum_norm(self) -> bool:
        """False only with so many tied columns that any minimiser was taken."""
        return self._solution.minimiser.least_norm

    @cached_property
    def radius(self) -> Sequence[Mpf]:
        return each_of(lambda entry: entry.radius, self._solution.rounded(self._bits))

    @cached_property
    def lower(self) -> Sequence[Mpf]:
        return each_of(partial(mp.fsub, exact=True), self.coef, self.radius)

    @cached_property
    def upper(self) -> Sequence[Mpf]:
        return each_of(partial(mp.fadd, exact=True), self.coef, self.radius)

    @property
    def conditioning(self) -> Conditioning:
        return conditioning_of(self.problem)

    def to_numpy(self) -> NDArray[Any]:
        """The truth, correctly rounded to float64."""
        return self._solution.floats()

    def exact(self) -> tuple[Fraction, ...]:
        """The truth itself. Its length, and the time, grow with the number of columns."""
        return tuple(map(fraction, self._coef(None).centres()))

    def _given(self, values: Any) -> list[Rational]:
        flat, count = as_array(values, "coef").ravel(), self.problem.columns
        if len(flat) != count:
            raise InputError(
                f"coef has {len(flat)} values, but the model has {count} coefficients."
            )
        return [exact_value(value, f"coef[{j}]") for j, value in enumerate(flat)]

    def error(self, coef: Any) -> tuple[Mpf, ...]:
        """Each coefficient's distance from the reference, which is within `radius` of its error."""
        pairs = zip(self._given(coef), self.coef, strict=True)
        return tuple(to_mpf(abs(given - from_mpf(own)), self._bits) for given, own in pairs)

    def contains(self, values: Any) -> bool:
        """Whether every value, taken exactly, lies between its `lower` and `upper`."""
        triples = zip(self.lower, self._given(values), self.upper, strict=True)
        return all(from_mpf(low) <= value <= from_mpf(high) for low, value, high in triples)

    def decimals(self) -> Sequence[str]:
        return each_of(lambda value: decimal_string(from_mpf(value), self.digits), self.coef)

    def labelled(self) -> list[tuple[str, str]]:
        """Each coefficient's name and its decimals."""
        return list(zip(self.names, self.decimals(), strict=True))

    def summary(self) -> str:
        """What is claimed, in a sentence or two."""
        claim = f"Every coefficient is certified to {self.digits} digits."
        if not self.certified:
            claim = f"A second opinion from mpmath at {self.digits} digits; it is not a proof."
        if self.unique:
            return claim
        which = "the one of minimum norm" if self.minimum_norm else "one with independent columns"
        if self.problem.intercept and self.minimum_norm:
            which += ", the intercept left out"
        return f"{claim} The minimiser is not unique: this is {which}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.problem.describe(),
            "rows": self.problem.rows,
            "rank": self.reported_rank,
            "unique": self.unique,
            "minimum_norm": self.minimum_norm,
            "digits": self.digits,
            "method": self.method,
            "certified": self.certified,
            "coefficients": [{"name": name, "value": value} for name, value in self.labelled()],
        }

    def __str__(self) -> str:
        problem, rank = self.problem, self.reported_rank
        abridged = problem.sparse and problem.columns > _LISTED
        if abridged:
            labelled = list(zip(self.names[:_LISTED], self.decimals()[:_LISTED], strict=True))
        else:
            labelled = self.labelled()
        width = max(len(name) for name, _ in labelled)
        size = f"{problem.columns} columns" if rank is None else f"rank {rank} of {problem.columns}"
        lines = [f"Model: {problem.describe()}; {problem.rows:,} rows, {size}.", self.summary()]
        for name, value in labelled:
            lines.append(f"  {name:<{width}}  {value if value[0] == '-' else ' ' + value}")
        if abridged:
            lines.append(f"  and {problem.columns - _LISTED:,} more: see `coef` or `to_numpy()`")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Reference to {self.digits} digits of {self.problem!r}>"
