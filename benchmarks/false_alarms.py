"""Count the false alarms on a sound solver. Exits 1 if there is any.

    python benchmarks/false_alarms.py [--solver householder-qr] [--count 100000]

These are whole audits.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice, product
from math import ceil

from threadpoolctl import threadpool_limits

import lsqverify as lv
from lsqverify.solvers.specimens import SPECIMENS, specimens_for
from lsqverify.solvers.task import MODELS, PRECISIONS, Task

PROBLEMS_PER_AUDIT = 1000


def run(solver, examples, seed, task):
    with threadpool_limits(1):
        audit = lv.audit(solver, seed=seed, examples=examples, **vars(task))
    counts = Counter(problems=len(audit.trials))
    for stress in audit.stresses:
        counts.update(weak=stress.weak_passes, refused=stress.refusals, alarms=stress.failures)
    return counts, "" if audit.passed else str(audit)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--solver", default="householder-qr", choices=SPECIMENS)
    parser.add_argument("--count", type=int, default=100_000, help="problems, at least")
    parser.add_argument("--seed", type=int, default=0, help="of the first audit")
    parser.add_argument("--workers", type=int, help="processes (default: all cores)")
    args = parser.parse_args()

    forms = product(MODELS, (False, True), (False, True), PRECISIONS)
    tasks = dict.fromkeys(Task(*form) for form in forms)
    tasks = [task for task in tasks if args.solver in specimens_for(task)]
    audits = len(tasks) * ceil(args.count / PROBLEMS_PER_AUDIT / len(tasks))
    work = partial(run, args.solver, ceil(args.count / audits))
    total = Counter()
    with ProcessPoolExecutor(args.workers) as pool:
        seeds = range(args.seed, args.seed + audits)
        for counts, failure in pool.map(work, seeds, islice(cycle(tasks), audits)):
            total += counts
            if failure:
                print(failure, end="\n\n", flush=True)
    print(
        f"{args.solver}: {total['alarms']} false alarms in {total['problems']:,} problems over "
        f"{len(tasks)} tasks ({total['weak']:,} weak passes, {total['refused']:,} fair refusals)"
    )
    return int(total["alarms"] > 0)


if __name__ == "__main__":
    sys.exit(main())
