"""What the answers of a whole audit say together about the cause of its failures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lsqverify.diagnosis.causes import Cause, cause
from lsqverify.diagnosis.patterns import Pattern, growth_of, ordinary_failures, patterns_in
from lsqverify.diagnosis.search import explanations, has_no_slopes, simplest
from lsqverify.grading.measure import Measurement

_SAMPLE = 36
"""Failures that are diagnosed one by one, which bounds the cost."""
_SHARE = 0.15
"""Of the sample, what a cause must explain. Fewer may be a likeness and no more."""


@dataclass(frozen=True)
class PooledCauses:
    causes: tuple[Cause, ...] = ()
    """Best first. Each explains failures that the earlier ones do not."""
    growth: float | None = None
    """The fitted k in error ∝ κᵏ: near 1 for a stable solver, and 2 for the normal equations."""
    patterns: tuple[Pattern, ...] = field(default=(), repr=False, compare=False)
    ordinary_failures: float = field(default=np.nan, repr=False, compare=False)
    """The share of well-conditioned problems of ordinary size that fail, or NaN if unknown."""

    def explain(self, measurement: Measurement) -> tuple[Cause, ...]:
        """The causes of one failure, in the light of the rest."""
        own = _plausible(measurement, self.ordinary_failures)
        fitting = {p.cause.name: p.cause for p in self.patterns if p.fits(measurement)}
        fitting |= {found.name: found for found in reversed(own)}
        confirmed = tuple(fitting[found.name] for found in self.causes if found.name in fitting)
        return confirmed or simplest(own)


def pool(passed: Sequence[Measurement], failed: Sequence[Measurement]) -> PooledCauses:
    growth = growth_of([*passed, *failed])
    if not failed:
        return PooledCauses(growth=growth)
    sample, ordinary = _sample(failed), ordinary_failures(passed, failed)
    votes = _settle_cutoffs([_plausible(measurement, ordinary) for measurement in sample])
    patterns = patterns_in(passed, failed, growth)
    for vote, measurement in zip(votes, sample, strict=True):
        for pattern in patterns:
            if all(found.name in pattern.overrides for found in vote) and pattern.fits(measurement):
                vote[:] = [pattern.cause]
                break
    return PooledCauses(_rank(votes, patterns), growth, tuple(patterns), ordinary)


def _plausible(measurement: Measurement, ordinary: float) -> list[Cause]:
    """The explanations of one answer, less those that the other answers rule out."""
    found = explanations(measurement)
    if ordinary <= 0.05:
        # A wrong convention would show on ordinary problems too.
        return [each for each in found if each.name not in ("penalty-scaled", "penalty-ignored")]
    if ordinary > 0.5 and has_no_slopes(measurement):
        # Zeros on small data say nothing against a solver that is wrong at any size.
        return []
    return found


def _sample(failed: Sequence[Measurement]) -> list[Measurement]:
    """Favours the well-conditioned, where rounding hides least."""
    ordered = sorted(failed, key=lambda m: (_says_little(m), m.condition_scaled))
    # A rare fault that loses every digit must not be crowded out by a common one that loses few.
    gross = [m for m in ordered if m.forward_error > 1e-3 and m.condition_scaled < 30]
    chosen = _spread([m for m in gross if not _says_little(m)], _SAMPLE // 3)
    return chosen + _spread([m for m in ordered if m not in chosen], _SAMPLE - len(chosen))


def _spread(items: list[Measurement], count: int) -> list[Measurement]:
    """From all through the list, and more thickly from its start."""
    skips = np.linspace(0, 1, count, endpoint=False) ** 1.5 * max(len(items) - count, 0)
    return [items[i + int(skip)] for i, skip in enumerate(skips[: len(items)])]


def _says_little(m: Measurement) -> bool:
    return m.coef is None or int(np.count_nonzero(m.coef[m.problem.intercept :])) < 2


def _settle_cutoffs(votes: list[list[Cause]]) -> list[list[Cause]]:
    """One cut could be relative or fixed. Several, at different magnitudes, fit only one kind."""
    cuts = [cuts[0] for vote in votes if (cuts := [each.cutoff for each in vote if each.cutoff])]
    of_columns = sum(cut.of_columns for cut in cuts) > len(cuts) / 2
    cuts = [cut for cut in cuts if cut.of_columns == of_columns]
    if sum(cut.kept < np.inf for cut in cuts) < 2:
        return votes
    relative, low, high = _overlap([(c.dropped / c.largest, c.kept / c.largest) for c in cuts])
    fixed, floor, ceiling = _overlap([(c.dropped, c.kept) for c in cuts])
    what, whole = "Singular values", "the largest"
    if of_columns:
        what, whole = "The independent parts of columns", "their norms"
    if fixed > relative and fixed >= 0.9 * len(cuts):
        name, where = "absolute-tolerance", f"{_range(floor, ceiling)}, whatever the largest is"
    elif high == np.inf:
        return votes
    elif relative == len(cuts):
        name, where = "rank-cutoff", f"{_range(low, high)} of {whole}"
    elif relative >= len(cuts) / 2:
        # As when the cut-off grows with the number of rows.
        name, where = "rank-cutoff", f"at about {high:.0e} of {whole}"
    else:
        return votes
    settled = cause(name, f"{what} are cut off {where}.")
    settled_names = ("rank-cutoff", name)
    return [
        [settled if c.cutoff and c.name in settled_names else c for c in vote] for vote in votes
    ]


def _range(low: float, high: float) -> str:
    ends = f"{low:.2g}", f"{high:.2g}"
    return f"at {ends[0]}" if ends[0] == ends[1] else f"between {ends[0]} and {ends[1]}"


def _overlap(intervals: list[tuple[float, float]]) -> tuple[int, float, float]:
    """The most intervals that share a point, and what they share."""
    groups = ([each for each in intervals if each[0] <= low <= each[1]] for low, _ in intervals)
    lows, highs = zip(*max(groups, key=len), strict=True)
    return len(lows), max(lows), min(highs)


def _rank(votes: list[list[Cause]], patterns: list[Pattern]) -> tuple[Cause, ...]:
    total, ranked = len(votes), []
    needed = min(total, max(2, _SHARE * total))
    summaries = {pattern.cause.name: pattern.cause for pattern in patterns}
    while counts := Counter(name for vote in votes for name in dict.fromkeys(c.name for c in vote)):
        name, count = counts.most_common(1)[0]
        if name == "stopped-early" and counts["rank-cutoff"] >= 0.75 * count:
            # An iteration would also fail where no cut can imitate it.
            name, count = "rank-cutoff", counts["rank-cutoff"]
        if count < needed:
            break
        variants = Counter(found for vote in votes for found in vote if found.name == name)
        best, repeats = variants.most_common(1)[0]
        if repeats < count / 2:
            instance = f"In one case, {best.detail[0].lower()}{best.detail[1:]}"
            best = summaries.get(name, replace(best, detail=instance))
        ranked.append(
            replace(best, detail=f"{best.detail} This fits {count} of {total} failures examined.")
        )
        votes = [vote for vote in votes if all(found.name != name for found in vote)]
    return tuple(ranked)
