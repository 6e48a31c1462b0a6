"""What the answers of a whole audit say together about the cause of its failures."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lsqverify.audits.patterns import Pattern, growth_of, patterns_in, works_at_ordinary_size
from lsqverify.verdicts.diagnosis.causes import Cause, cause
from lsqverify.verdicts.diagnosis.search import diagnose, explanations
from lsqverify.verdicts.measure import Measurement

_SAMPLE = 36
"""Failures that are diagnosed one by one, which bounds the cost."""
_SHARE = 0.15
"""Of the sample, what a cause must explain. Fewer may be a likeness and no more."""


@dataclass(frozen=True)
class Evidence:
    causes: tuple[Cause, ...] = ()
    """Best first. Each explains failures that the earlier ones do not."""
    growth: float | None = None
    """The fitted k in error ∝ κᵏ: near 1 for a stable solver, and 2 for the normal equations."""
    patterns: tuple[Pattern, ...] = field(default=(), repr=False, compare=False)

    def explain(self, measurement: Measurement) -> tuple[Cause, ...]:
        """The causes of one failure, in the light of the rest."""
        pooled = [found.name for found in self.causes]
        own = {found.name: found for found in reversed(explanations(measurement))}
        fitting = {p.cause.name: p.cause for p in self.patterns if p.fits(measurement)} | own
        confirmed = tuple(fitting[name] for name in pooled if name in fitting)
        return confirmed or (diagnose(measurement) if own else ())


def pool(passed: Sequence[Measurement], failed: Sequence[Measurement]) -> Evidence:
    growth = growth_of([*passed, *failed])
    if not failed:
        return Evidence(growth=growth)
    sample = _sample(failed)
    votes = _settle_cutoffs([explanations(measurement) for measurement in sample])
    if not works_at_ordinary_size(passed, failed):
        votes = [[found for found in vote if found.name != "absolute-tolerance"] for vote in votes]
    patterns = patterns_in(passed, failed, growth)
    for vote, measurement in zip(votes, sample, strict=True):
        for pattern in patterns:
            if all(found.name in pattern.overrides for found in vote) and pattern.fits(measurement):
                vote[:] = [pattern.cause]
                break
    return Evidence(_rank(votes, patterns), growth, tuple(patterns))


def _sample(failed: Sequence[Measurement]) -> list[Measurement]:
    """Evenly through the failures, favouring the well-conditioned, where rounding hides least."""
    ordered = sorted(failed, key=lambda m: (m.problem.columns < 2, m.condition_scaled))
    places = np.linspace(0, 1, _SAMPLE, endpoint=False) ** 1.5 * max(len(ordered) - _SAMPLE, 0)
    return [ordered[i + int(place)] for i, place in enumerate(places[: len(ordered)])]


def _settle_cutoffs(votes: list[list[Cause]]) -> list[list[Cause]]:
    """One cut could be relative or absolute. Several, at different magnitudes, fit only one."""
    cuts = [found.cutoff for vote in votes for found in vote if found.cutoff]
    if not cuts:
        return votes
    low, high = max(c.dropped / c.largest for c in cuts), min(c.kept / c.largest for c in cuts)
    floor, ceiling = max(c.dropped for c in cuts), min(c.kept for c in cuts)
    if floor < ceiling and low > 100 * high:
        detail = (
            f"Singular values are cut off at a fixed size between {floor:.2g} and {ceiling:.2g}."
        )
        settled = cause("absolute-tolerance", detail)
    elif low < high:
        detail = f"Singular values are cut off between {low:.2g} and {high:.2g} of the largest."
        settled = cause("rank-cutoff", detail)
    else:
        # As when the cut-off grows with the number of rows.
        kind = [f.cutoff for vote in votes for f in vote if f.cutoff and f.name == "rank-cutoff"]
        most = max((c.dropped / c.largest for c in kind), default=low)
        settled = cause(
            "rank-cutoff", f"Singular values up to {most:.2g} of the largest are cut off."
        )
        return _replaced(votes, settled, lambda found: found.name == "rank-cutoff")
    return _replaced(votes, settled, lambda found: True)


def _replaced(
    votes: list[list[Cause]], settled: Cause, wanted: Callable[[Cause], bool]
) -> list[list[Cause]]:
    return [
        [settled if found.cutoff and wanted(found) else found for found in vote] for vote in votes
    ]


def _rank(votes: list[list[Cause]], patterns: list[Pattern]) -> tuple[Cause, ...]:
    total, ranked = len(votes), []
    needed = min(total, max(2, _SHARE * total))
    summaries = {pattern.cause.name: pattern.cause for pattern in patterns}
    while counts := Counter(name for vote in votes for name in dict.fromkeys(c.name for c in vote)):
        name, count = counts.most_common(1)[0]
        if count < needed:
            break
        variants = Counter(found for vote in votes for found in vote if found.name == name)
        best, repeats = variants.most_common(1)[0]
        if name in summaries:
            best = summaries[name]
        elif repeats < count / 2:
            best = replace(best, detail=f"In one case: {best.detail[0].lower()}{best.detail[1:]}")
        ranked.append(
            replace(best, detail=f"{best.detail} This fits {count} of {total} failures examined.")
        )
        votes = [vote for vote in votes if all(found.name != name for found in vote)]
    return tuple(ranked)
