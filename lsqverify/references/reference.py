"""`reference`: the certified minimiser, or a second opinion."""

from mpmath import mp

from lsqverify import limits
from lsqverify.arguments import choice, whole_number
from lsqverify.caching import cached_property
from lsqverify.exact.rounding import Mpf
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem, as_problem
from lsqverify.references.certified import Reference
from lsqverify.references.joint import JointReference


class SecondOpinion(Reference):
    """`coef`, `rank` and `unique` from plain mpmath, which shares no numerics with the kernel.

    That route proves nothing. `radius` is found on demand as the distance to the certified
    enclosure, so it is a proved bound. A large one shows a disagreement, or that the kernel took
    another minimiser (see `Reference.minimum_norm`). Statistics, `exact` and `to_numpy` come
    from the kernel.
    """

    method = "mpmath"
    certified = False

    def _solve(self) -> tuple[Mpf, ...]:
        from lsqverify.references.opinion import opinion_of

        self._opinion = opinion_of(self.problem, self.digits)
        return self._opinion.coef

    @property
    def rank(self) -> int:
        return self._opinion.rank

    @property
    def unique(self) -> bool:
        return self._opinion.unique

    @property
    def minimum_norm(self) -> bool:
        return True

    @cached_property
    def radius(self) -> tuple[Mpf, ...]:
        entries = self._solution.rounded(self._bits)
        distances = (
            mp.fsub(c, e.value, exact=True) for c, e in zip(self.coef, entries, strict=True)
        )
        return tuple(
            mp.fadd(d if d >= 0 else mp.fneg(d, exact=True), entry.radius, exact=True)
            for d, entry in zip(distances, entries, strict=True)
        )


def reference(problem: Problem | Moments, digits: int = 50, method: str = "exact") -> Reference:
    """The minimiser to this many digits in every coefficient, however small; zeros are exact."""
    kinds = {kind.method: kind for kind in (Reference, SecondOpinion)}
    kind = kinds[choice(method, "method", kinds)]
    problem, digits = as_problem(problem), whole_number(digits, "digits", 1, limits.DIGITS)
    if problem.is_simple:
        return kind(problem, digits)
    return JointReference(problem, digits, kind)
