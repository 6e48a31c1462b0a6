"""Run the default audit on every solver of the zoo in tests/zoo.py, for several seeds.

    python benchmarks/zoo.py [--seeds 10] [--first-seed 0] [--jobs N] [NAME ...]

Exits with 1 unless, on each seed, every broken solver is caught, nine in ten of them get the right
cause first, and every sound solver passes.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from threadpoolctl import threadpool_limits

import lsqverify as lv

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from zoo import BROKEN, SOUND, ZOO


def audited(name, seed):
    item = ZOO[name]
    with threadpool_limits(1):
        audit = lv.audit(item.solver, item.model, seed=seed, **item.options)
    return audit.passed, audit.diagnosis


def run_seed(pool, names, seed):
    results = dict(zip(names, pool.map(audited, names, repeat(seed)), strict=True))
    broken, sound = ([name for name in names if name in group] for group in (BROKEN, SOUND))
    caught = [name for name in broken if not results[name][0]]
    named = [name for name in caught if results[name][1][:1] == (ZOO[name].cause,)]
    passed = [name for name in sound if results[name][0]]
    print(
        f"seed {seed}: caught {len(caught)}/{len(broken)}, right cause first "
        f"{len(named)}/{len(broken)}, sound solvers passed {len(passed)}/{len(sound)}"
    )
    for name in names:
        if name not in named + passed:
            outcome = "passed" if results[name][0] else ", ".join(results[name][1]) or "no cause"
            print(f"  {name}: {outcome}; expected {ZOO[name].cause or 'a pass'}")
    sys.stdout.flush()
    return caught == broken and passed == sound and len(named) >= 0.9 * len(broken)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="solvers to run (default: all)")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="worker processes")
    args = parser.parse_args()
    if unknown := set(args.names) - set(ZOO):
        parser.error(f"not in the zoo: {', '.join(sorted(unknown))}")
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    with ProcessPoolExecutor(args.jobs) as pool:
        met = [run_seed(pool, args.names or list(ZOO), seed) for seed in seeds]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
