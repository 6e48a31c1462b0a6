"""Run the default audit on every solver of a zoo, for several seeds, and score its causes.

    python benchmarks/zoo.py [--zoo FILE] [--seeds 10] [--first-seed 0] [--jobs N] [-v] [NAME ...]

The zoo is tests/zoo.py and zoo_general.py, or another file that marks its solvers with `entry`.
A broken solver that is caught gets the right cause first, none, or a wrong one. Exits with 1 unless
every broken solver is caught, every sound one passes, under 3% of the broken ones get a wrong
cause, and nine in ten of those whose fault has a name get that name.
"""

import argparse
import os
import runpy
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from pathlib import Path

from threadpoolctl import threadpool_limits

import lsqverify as lv

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from zoo import UNLISTED, ZOO
from zoo_general import GENERAL_ZOO

CAUGHT = ("right cause", "no cause", "wrong cause")
MOST_WRONG, LEAST_NAMED = 0.03, 0.9


@cache
def solvers_in(path):
    if path is not None:
        ZOO.clear()
        runpy.run_path(path)
    else:
        ZOO.update(GENERAL_ZOO)
    return ZOO


def audited(path, name, seed):
    item = solvers_in(path)[name]
    with threadpool_limits(1):
        audit = lv.audit(item.solver, item.model, seed=seed, envelope=False, **item.options)
    return audit.passed, audit.causes


def outcome_of(item, passed, causes):
    if item.cause is None:
        return "sound" if passed else "false alarm"
    if passed:
        return "missed"
    if not causes:
        return "no cause"
    return "right cause" if causes[0].name in (item.cause, *item.also) else "wrong cause"


def summary(counts):
    caught = sum(counts[outcome] for outcome in CAUGHT)
    causes = ", ".join(f"{outcome} {counts[outcome]}" for outcome in CAUGHT)
    return (
        f"caught {caught}/{caught + counts['missed']} ({causes}), "
        f"sound solvers passed {counts['sound']}/{counts['sound'] + counts['false alarm']}"
    )


def run_seed(pool, args, names, seed):
    outcomes = []
    results = pool.map(audited, repeat(args.zoo), names, repeat(seed))
    for name, (passed, causes) in zip(names, results, strict=True):
        item = ZOO[name]
        outcome = outcome_of(item, passed, causes)
        outcomes.append((item, outcome))
        expected = {None: "sound", UNLISTED: "no cause"}.get(item.cause, "right cause")
        if args.verbose or outcome != expected:
            print(f"  {name}: {outcome}; its fault is {item.cause or 'none'}")
            for cause in causes:
                print(f"      {cause.label}, {cause.name}: {cause.detail}")
            sys.stdout.flush()
    print(f"seed {seed}: {summary(Counter(outcome for _, outcome in outcomes))}", flush=True)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="solvers to run (default: all)")
    parser.add_argument("--zoo", metavar="FILE", help="another list of solvers")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="worker processes")
    parser.add_argument("-v", "--verbose", action="store_true", help="show every solver's causes")
    args = parser.parse_args()
    if unknown := set(args.names) - set(solvers_in(args.zoo)):
        parser.error(f"not in the zoo: {', '.join(sorted(unknown))}")
    outcomes = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            outcomes += run_seed(pool, args, args.names or list(ZOO), seed)
    counts = Counter(outcome for _, outcome in outcomes)
    wrong = counts["wrong cause"] / max(sum(counts[outcome] for outcome in CAUGHT), 1)
    print(f"in all: {summary(counts)}; wrong causes {wrong:.1%} of those caught")
    listed = [outcome for item, outcome in outcomes if item.cause not in (None, UNLISTED)]
    named = listed.count("right cause") >= LEAST_NAMED * len(listed)
    met = named and wrong < MOST_WRONG and not (counts["missed"] or counts["false alarm"])
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
