"""Check that the league's envelopes are honest. Exits 1 if any is not.

    python benchmarks/envelopes.py [--seeds 5] [--first-seed 21] [--cache FOLDER] [NAME ...]

An audit inside a solver's envelope must pass on fresh seeds. One with any limit on κ, units or
magnitude loosened 1,000-fold must fail. reports/README.md lists the names, and what they need.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "reports" / "scripts"))

from entrants import ENTRANTS, workshop
from standings import kept, standing_of

from lsqverify.audits import Options
from lsqverify.problem.formats import FORMATS
from lsqverify.strategies import axes

FACTOR = 1000
LOOSE_SEED = 100


def loosened(envelope):
    """Each axis, and the envelope with its limit moved out. The format's ends are no limits."""
    for axis in (axes.CONDITION, axes.UNITS):
        if axis.keyword in envelope:
            yield axis, {**envelope, axis.keyword: FACTOR * envelope[axis.keyword]}
    if "magnitudes" in envelope:
        (least, most), held = envelope["magnitudes"], FORMATS["float64"]
        if least > FACTOR * held.smallest_normal:
            yield axes.SMALLEST, {**envelope, "magnitudes": (least / FACTOR, most)}
        if most < held.largest / FACTOR:
            yield axes.LARGEST, {**envelope, "magnitudes": (least, most * FACTOR)}


def failure_of(entrant, keywords, cache, first=()):
    """The conclusion if the audit fails. The stresses in `first` may settle that sooner."""

    def work():
        options = Options(
            entrant.model, intercept=entrant.has_intercept, **entrant.declared | keywords
        )
        planned = [part.stress for part in options.plan() if part.count and part.stress in first]
        for stresses in (planned, None) if planned else (None,):
            audit = entrant.audit(envelope=False, stresses=stresses, **keywords)
            if not audit.passed:
                return audit.conclusion
        return None

    return kept(cache, f"{entrant.name} seed {keywords['seed']}", (entrant, keywords), work)


def checks(entrant, seeds, cache):
    """Each check's kind, and what is wrong if it does not hold."""
    standing = standing_of(entrant, cache)
    if not standing.passes_plain:
        return
    envelope = standing.limits.keywords
    yield "envelopes found", f"no envelope: {standing.limits.basis}" if envelope is None else None
    if envelope is None:
        return
    for seed in seeds:
        failure = failure_of(entrant, {**envelope, "seed": seed}, cache)
        yield "audits inside that passed", failure and f"inside, on seed {seed}: {failure}"
    for axis, wider in loosened(envelope):
        failure = failure_of(entrant, {**wider, "seed": LOOSE_SEED}, cache, axis.stresses)
        yield "loosened audits that failed", None if failure else f"passes at {wider}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="all of the league by default")
    parser.add_argument("--seeds", type=int, default=5, help="fresh ones, inside each envelope")
    parser.add_argument("--first-seed", type=int, default=21)
    parser.add_argument("--cache", type=lambda text: Path(text).resolve(), metavar="FOLDER")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in ENTRANTS]:
        parser.error(f"{unknown[0]!r} is none of: {', '.join(ENTRANTS)}")
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    tried, missed = Counter(), Counter()
    with workshop():
        for name in args.names or ENTRANTS:
            for kind, fault in checks(ENTRANTS[name], seeds, args.cache):
                tried[kind] += 1
                if fault:
                    missed[kind] += 1
                    print(f"NOT HELD: {name}: {fault}", flush=True)
    for kind, count in tried.items():
        print(f"{kind}: {count - missed[kind]} of {count}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
