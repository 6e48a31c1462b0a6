"""Tail probabilities, quantiles and logarithms, enclosed by FLINT's ball arithmetic (Arb)."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from flint import arb, ctx, fmpq

from lsqverify.exact.enclosures import GUARD_BITS, Bits, Interval, Undecided, settle
from lsqverify.exact.numbers import Rational, power_of_two, to_float
from lsqverify.exact.rounding import Certified, round_certified

Ball = Any
"""A `flint.arb`."""
_LOST_BITS = 80
"""Arb's beta function loses a few bits for each doubling of the degrees of freedom."""
_MOST_CANCELLED = 500
"""Bits. Further out in the tail, Arb takes another series."""
_NEWTON_STEPS = 100
_lock = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Arb has one precision for the process. Its balls are right at any, if not as narrow."""
    with _lock:
        before, ctx.prec = ctx.prec, bits + _LOST_BITS
        try:
            yield
        finally:
            ctx.prec = before


def precision_for(effort: Bits, bits: int) -> int:
    """There is no exact value to fall back on, so the last effort is a long one."""
    return effort or bits + 2 * GUARD_BITS[-1]


def ball(interval: Interval) -> Ball:
    return arb(interval.low).union(arb(interval.high))


def interval(value: Ball) -> Interval:
    if not value.is_finite():
        raise Undecided
    return Interval(_exact(value.lower()), _exact(value.upper()))


def _exact(point: Ball) -> Rational:
    mantissa, exponent = point.man_exp()
    return mantissa * power_of_two(int(exponent))


def rounded(value: Ball, bits: int) -> Certified:
    """Scaled first, because a p-value may have a million zeros."""
    if not value.is_finite():
        raise Undecided
    exponent = int(value.mid().man_exp()[1])
    (entry,) = round_certified([interval(value * arb(2) ** -exponent).bounds()], bits)
    return replace(entry, exponent=entry.exponent + exponent) if entry.mantissa else entry


def f_tail(statistic: Ball, model_dof: int, residual_dof: float) -> Ball:
    """P(F > statistic). With one model degree of freedom, the two-sided p-value of t = √F.

    Infinite residual degrees of freedom give χ² over its own, and so the normal distribution.
    """
    scaled, half = statistic * model_dof, arb(model_dof) / 2
    if residual_dof == math.inf:
        return (scaled / 2).gamma_upper(half, regularized=1)
    other, total = arb(residual_dof) / 2, scaled + residual_dof
    if statistic < 1:  # Arb's series is slow near 1, and here the complement loses nothing
        return 1 - (scaled / total).beta_lower(half, other, regularized=True)
    return (residual_dof / total).beta_lower(other, half, regularized=True)


def rounded_tail(
    statistic: Interval, model_dof: int, residual_dof: float, effort: Bits, bits: int
) -> Certified:
    """The tail is monotone, so those at the two ends enclose it.

    Arb's series cancels about 0.7·t² bits. It would widen a ball by as much, where an exact end
    needs only that many more bits.
    """
    cancelled = int(min(statistic.high * model_dof, fmpq(_MOST_CANCELLED)).floor())
    with working_precision(precision_for(effort, bits) + max(cancelled, 0)):
        ends = (statistic.low, statistic.high)
        low, high = (f_tail(arb(end), model_dof, residual_dof) for end in ends)
        return rounded(low.union(high), bits)


def certified_tail(
    statistic: Callable[[Bits], Interval], model_dof: int, residual_dof: float, bits: int
) -> Certified:
    return settle(lambda at: rounded_tail(statistic(at), model_dof, residual_dof, at, bits), bits)


def critical_value(level: Rational, dof: float, bits: int) -> Interval:
    """The t with P(|T| ≤ t) = level. Newton's method proposes it, and two tails prove it."""
    from scipy import stats

    def excess(t: Ball) -> Ball:
        return f_tail(t * t, 1, dof) - arb(1 - level)

    with working_precision(2 * bits):
        t = _root(excess, arb(stats.t.isf(to_float(1 - level) / 2, dof)), bits)
        low, high = ((t * (1 + side * arb(2) ** -bits)).mid() for side in (-1, 1))
        if not (low > 0 and excess(low) > 0 > excess(high)):
            raise Undecided
        return Interval(_exact(low), _exact(high))


def _root(function: Callable[[Ball], Ball], t: Ball, bits: int) -> Ball:
    for _ in range(_NEWTON_STEPS):
        value, nudge = function(t), (t * arb(2) ** -bits).mid()
        step = (value * nudge / (function(t + nudge) - value)).mid()
        t = (t - step).mid()
        if not abs(step) * 16 > nudge:
            break
    return t
