"""Count the false alarms on a sound solver. Exits 1 if there is any.

    python benchmarks/false_alarms.py [--solver householder-qr] [--count 100000]
    python benchmarks/false_alarms.py --solver recommended --general
    python benchmarks/false_alarms.py --solver lapack.dgglse --like-columns --count 20000

These are whole audits, of every model that the solver has a form for.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from itertools import cycle, islice
from math import ceil
from pathlib import Path

from threadpoolctl import threadpool_limits

import lsqverify as lv
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import PRECISIONS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from usual_tasks import USUAL_PRECISIONS, usual_tasks

PROBLEMS_PER_AUDIT = 1000
LIKE_COLUMNS = {"max_unit_ratio": 10, "full_rank_only": True}
MIXTURES = (
    {},
    {"outputs": 3},
    {"standardize": True},
    {"per_coefficient": True},
    {"tikhonov": True, "prior": True},
    {"bounds": True},
    {"equalities": True},
    {"covariance": True},
    {"bounds": True, "equalities": True, "lasso": True},
)


def tasks_for(solver, general):
    """With `general`, each model in each precision takes the next mixture that it can."""
    precisions = PRECISIONS if general or solver.startswith("lapack.") else USUAL_PRECISIONS
    mixtures, tasks = cycle(MIXTURES if general else [{}]), []
    for plain in usual_tasks(precisions):
        for mixture in islice(mixtures, len(MIXTURES)):
            try:
                task = replace(plain, **mixture)
                task.require_a_problem()
                resolve(solver).build(task)
            except lv.InputError:
                continue
            tasks.append(task)
            break
    return list(dict.fromkeys(tasks))


def run(solver, keywords, seed, task):
    with threadpool_limits(1):
        audit = lv.audit(solver, seed=seed, envelope=False, **keywords, **asdict(task))
    counts = Counter(problems=len(audit.trials))
    for stress in audit.stresses:
        counts.update(weak=stress.weak_passes, refused=stress.refusals, alarms=stress.failures)
    return counts, "" if audit.passed else str(audit)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--solver", default="householder-qr", help="a known name")
    parser.add_argument("--general", action="store_true", help="every precision, and mixtures")
    parser.add_argument("--like-columns", action="store_true", help=f"set {LIKE_COLUMNS}")
    parser.add_argument("--count", type=int, default=100_000, help="problems, about")
    parser.add_argument("--seed", type=int, default=0, help="of the first audit")
    parser.add_argument("--workers", type=int, help="processes (default: all cores)")
    args = parser.parse_args()

    tasks = tasks_for(args.solver, args.general)
    audits = len(tasks) * ceil(args.count / PROBLEMS_PER_AUDIT / len(tasks))
    keywords = {
        "examples": ceil(args.count / audits),
        **(LIKE_COLUMNS if args.like_columns else {}),
    }
    work = partial(run, args.solver, keywords)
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
