"""What the answers of a whole audit say together about the cause of its failures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lsqverify.diagnosis import arithmetic, output, penalties, rank, tolerance
from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.outcomes import MODEST, OFTEN, Outcomes, Pattern, Property, traits
from lsqverify.diagnosis.search import (
    LOOKALIKES,
    explanations,
    has_no_slopes,
    simplest,
    with_partners,
)
from lsqverify.diagnosis.several_outputs import has_like_outputs, worst_part
from lsqverify.grading.measurement import Measurement

_SAMPLE = 36  # Failures that are diagnosed one by one, which bounds the cost.
_SHARE = 0.15  # Of the sample, what a cause must explain. Fewer may be a likeness and no more.
_TOGETHER = 0.4  # And what all must explain. With less, the main fault is one that has no name.
_FEW = 3  # Of the clearest failures, so many speak for a cause, and more against one.
_GROSS = 1e-3  # An error that no rounding explains on a well-conditioned problem.
_MOST, _NEARLY_ALL = 0.75, 0.9  # Shares that leave room for answers that fit two causes.
# Where two fit a failure, the earlier gets it.
_PATTERNS = (
    output.cuts_to_integers,
    output.rounds_to_a_fixed_place,
    rank.lacks_wide_shapes,
    tolerance.fails_on_tiny_weights,
    tolerance.fails_in_small_units,
    arithmetic.errs_as_condition_squared,
    arithmetic.errs_like_single_precision,
    rank.divides_by_zero,
    arithmetic.fails_in_unequal_units,
)
# Each gives the causes that the passes rule out.
_REFUTATIONS = (arithmetic.keeps_digits_past_the_square, penalties.passes_ordinary_problems)


@dataclass(frozen=True)
class PooledCauses:
    causes: tuple[Cause, ...] = ()
    """Best first. Each explains failures that the earlier ones do not, or is a partner."""
    growth: float | None = None
    """The fitted k in error ∝ κᵏ: near 1 for a stable solver, and 2 for the normal equations."""
    patterns: tuple[Pattern, ...] = field(default=(), repr=False, compare=False)
    refuted: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    fails_anywhere: bool = field(default=False, repr=False, compare=False)
    """Well-conditioned problems of ordinary size often fail."""

    def explain(self, measurement: Measurement) -> tuple[Cause, ...]:
        """The causes of one failure, in the light of the rest."""
        own, part = self.plausible(measurement), worst_part(measurement)
        fitting = {p.cause.name: p.cause for p in self.patterns if p.fits(part)}
        fitting |= {found.name: found for found in reversed(own)}
        confirmed = [fitting[found.name] for found in self.causes if found.name in fitting]
        if confirmed or self.fails_anywhere:
            # A solver that is wrong on any data gives chance likenesses on odd data.
            return with_partners(confirmed)
        # A solver of another problem would have shown it more than once, unless it only cuts.
        rare = [
            found for found in own if not found.another_problem or found.name == rank.CUTOFF.name
        ]
        return tuple(replace(found, reproduced=False) for found in simplest(rare))

    def plausible(self, measurement: Measurement) -> list[Cause]:
        """The explanations of one answer, less those that the other answers rule out."""
        if self.fails_anywhere and has_no_slopes(worst_part(measurement)):
            # Zeros on small data say nothing against a solver that is wrong at any size.
            return []
        return [found for found in explanations(measurement) if found.name not in self.refuted]


def pool(passed: Sequence[Measurement], failed: Sequence[Measurement]) -> PooledCauses:
    wholes = {worst_part(measurement): measurement for measurement in failed}
    outcomes = Outcomes(list(map(worst_part, passed)), list(wholes))
    if not failed:
        return PooledCauses(growth=outcomes.growth)
    pooled = PooledCauses(
        growth=outcomes.growth,
        patterns=_patterns(passed, failed),
        refuted=frozenset(cause.name for test in _REFUTATIONS for cause in test(outcomes)),
        fails_anywhere=outcomes.failing_ordinary >= OFTEN,
    )
    sample = _sample(outcomes.failed)
    explained = _settle_cutoffs([pooled.plausible(wholes[part]) for part in sample])
    votes = dict(zip(sample, explained, strict=True))
    for measurement, vote in votes.items():
        for pattern in pooled.patterns:
            if all(found.name in pattern.symptoms for found in vote) and pattern.fits(measurement):
                vote[:] = [pattern.cause]
                break
    return replace(pooled, causes=_rank(votes, pooled))


def _patterns(passed: Sequence[Measurement], failed: Sequence[Measurement]) -> tuple[Pattern, ...]:
    def telling(measurements: Sequence[Measurement]) -> list[Measurement]:
        """A small output that fails beside a large one says nothing about small data."""
        return [worst_part(m) for m in measurements if has_like_outputs(m)]

    outcomes = Outcomes(telling(passed), telling(failed))
    if not outcomes.failed:
        return ()
    return tuple(pattern for find in _PATTERNS for pattern in find(outcomes))


def _sample(failed: Sequence[Measurement]) -> list[Measurement]:
    """Favours the well-conditioned, where rounding hides least."""
    ordered = sorted(failed, key=lambda m: (_says_little(m), m.condition_scaled))
    # A rare fault that loses every digit must not be crowded out by a common one that loses few.
    gross = [m for m in ordered if m.forward_error > _GROSS and m.condition_scaled < MODEST]
    chosen = _spread([m for m in gross if not _says_little(m)], _SAMPLE // 3)
    return chosen + _spread([m for m in ordered if m not in chosen], _SAMPLE - len(chosen))


def _spread(items: list[Measurement], count: int) -> list[Measurement]:
    """From all through the list, and more thickly from its start."""
    skips = np.linspace(0, 1, count, endpoint=False) ** 1.5 * max(len(items) - count, 0)
    return [items[i + int(skip)] for i, skip in enumerate(skips[: len(items)])]


def _says_little(m: Measurement) -> bool:
    return m.coef is None or int(np.count_nonzero(m.coef[m.problem.slopes])) < 2


def _settle_cutoffs(votes: list[list[Cause]]) -> list[list[Cause]]:
    """One cut could be relative or fixed. Several, at different magnitudes, fit only one kind."""
    cuts = [cuts[0] for vote in votes if (cuts := [each.cutoff for each in vote if each.cutoff])]
    of_columns = len([cut for cut in cuts if cut.of_columns]) > len(cuts) / 2
    cuts = [cut for cut in cuts if cut.of_columns == of_columns]
    if len([cut for cut in cuts if cut.kept < np.inf]) < 2:
        return votes
    relative, low, high = _overlap([(c.dropped / c.largest, c.kept / c.largest) for c in cuts])
    fixed, floor, ceiling = _overlap([(c.dropped, c.kept) for c in cuts])
    what, whole = "Singular values", "the largest"
    if of_columns:
        what, whole = "The independent parts of columns", "their norms"
    if fixed > relative and fixed >= _NEARLY_ALL * len(cuts):
        cause = tolerance.ABSOLUTE_TOLERANCE
        where = f"{_range(floor, ceiling)}, whatever the largest is"
    elif high < np.inf and relative >= len(cuts) / 2:
        # The cuts disagree a little where the cut-off grows with the number of rows.
        size = _range(low, high) if relative == len(cuts) else f"at about {high:.0e}"
        cause, where = rank.CUTOFF, f"{size} of {whole}"
    else:
        return votes
    settled = replace(cause, detail=f"{what} are cut off {where}.", reproduced=True)
    settled_names = (rank.CUTOFF.name, cause.name)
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


def _rank(votes: dict[Measurement, list[Cause]], pooled: PooledCauses) -> tuple[Cause, ...]:
    total = len(votes)
    ranked: list[Cause] = []
    left = {m: {found.name: found for found in reversed(vote)} for m, vote in votes.items()}
    while counts := Counter(name for vote in left.values() for name in reversed(vote)):
        name, count = counts.most_common(1)[0]
        for simpler, imitations in LOOKALIKES.items():
            # The other fault would also fail where the simpler one cannot imitate it.
            if name in imitations and counts[simpler] >= _MOST * count:
                name, count = simpler, counts[simpler]
                break
        # A rarer fault may hide behind the first, if it is beyond doubt a few times.
        clear = [
            m
            for m, vote in left.items()
            if name in vote and vote[name].reproduced and traits(m).ordinary
        ]
        if count < min(total, max(2, _SHARE * total)) and not (ranked and len(clear) >= _FEW):
            break
        found = _summary([vote[name] for vote in left.values() if name in vote], pooled.patterns)
        rest = {m: vote for m, vote in left.items() if name not in vote}
        if found.another_problem and _leaves(1 / 3, left, rest, lambda m: traits(m).squarable):
            # Where rounding hides nothing, a solver of another problem shows it nearly every time.
            # What only imitates it there is no better.
            out = {name, *LOOKALIKES.get(name, ())}
            left = {
                m: {n: c for n, c in vote.items() if n not in out or name not in vote}
                for m, vote in left.items()
            }
            continue
        detail = f"{found.detail} This fits {count} of {total} failures examined."
        # What the first cause leaves may be its own symptoms on awkward data.
        ranked.append(replace(found, detail=detail, reproduced=found.reproduced and not ranked))
        left = rest
    if len(left) > (1 - _TOGETHER) * total:
        return ()
    if pooled.fails_anywhere and _leaves(1 / 2, votes, left, lambda m: traits(m).ordinary):
        return ()
    return with_partners(ranked)


def _leaves(
    share: float, before: Iterable[Measurement], after: Iterable[Measurement], among: Property
) -> bool:
    """Whether over this share of the failures of one kind are still unexplained."""
    had, left = (len(list(filter(among, failures))) for failures in (before, after))
    return left > max(_FEW, share * had)


def _summary(instances: list[Cause], patterns: Sequence[Pattern]) -> Cause:
    """One cause for many failures."""
    best, repeats = Counter(instances).most_common(1)[0]
    if repeats >= len(instances) / 2:
        return best
    for pattern in patterns:
        if pattern.cause.name == best.name:
            return pattern.cause
    return best.saying(f"In one case, {best.detail[0].lower()}{best.detail[1:]}")
