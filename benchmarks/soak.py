"""Generate problems of every model, and look for a wrong enclosure or a false alarm.

    python benchmarks/soak.py [--count 1000000] [--general 10000] [--large 45] [--seed 0]

Each enclosure must hold a point that meets the optimality conditions exactly, as computed here in
Python integers from the rows. Each answer of the recommended solver must pass. The general
problems, of up to 150 columns, are those of soak_general.py. The large ones, of 64 to 260 columns
and with their standard errors, are those of soak_large.py. Exits 1 on any fault.
"""

import argparse
import math
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import soak_general
import soak_large
from soak_checks import integers
from threadpoolctl import threadpool_limits

import lsqverify as lv
from lsqverify.audits import Options
from lsqverify.audits.trials.attempt import judge
from lsqverify.audits.trials.examiner import Examiner
from lsqverify.audits.trials.jobs import Explore
from lsqverify.solvers.specimens import SPECIMENS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import oracle
from usual_tasks import usual_tasks

BATCH = 1000
GENERAL_BATCH = 25
PRIME = 2**89 - 1


def normal_equations(case):
    """Integers H, b and t for which the optimum has b − Hβ = t·sign(β) on its support."""
    cells, unit = integers([*np.column_stack([case.X, case.y]).ravel().tolist(), 1])
    *columns, y = cells[:-1].reshape(case.rows, -1).T
    ones = np.full(case.rows, unit, dtype=object)
    if case.problem.degree is not None:
        top = max(case.problem.degree, 1)
        columns = [columns[0] ** k * unit ** (top - k) for k in range(1, case.problem.degree + 1)]
        ones, y, unit = ones * unit ** (top - 1), y * unit ** (top - 1), unit**top
    design = np.array([ones] * case.task.intercept + columns, dtype=object)
    weights = case.values["w"].tolist() if case.task.weights else [1] * case.rows
    scaled = integers([*weights, case.problem.ridge, case.problem.lasso / 2])[0]
    weighted, (ridge, threshold) = design * scaled[:-2], scaled[-2:] * unit * unit
    penalised = (np.arange(len(design)) >= case.task.intercept).astype(int).astype(object)
    return weighted @ design.T + np.diag(penalised * ridge), weighted @ y, penalised * threshold


def is_regular(matrix):
    rows = (matrix % PRIME).tolist()
    while rows:
        pivot = next((row for row in rows if row[0]), None)
        if pivot is None:
            return False
        rest = (row for row in rows if row is not pivot)
        rows = [
            [(a * pivot[0] - b * row[0]) % PRIME for a, b in zip(row[1:], pivot[1:], strict=True)]
            for row in rest
        ]
    return True


def is_optimal(case, coef):
    hessian, b, thresholds = normal_equations(case)
    numerators, denominator = integers(coef)
    gradient, signed = b * denominator - hessian @ numerators, case.task.nonnegative
    for j, (x, g, t) in enumerate(zip(numerators, gradient, thresholds * denominator, strict=True)):
        bounded = signed and j >= case.task.intercept
        if x and (g != (t if x > 0 else -t) or (bounded and x < 0)):
            return False
        if not x and (g if bounded else abs(g)) > t:
            return False
    if signed or case.problem.lasso or is_regular(hessian):
        return True
    counted = np.arange(len(b)) >= case.task.intercept
    least = oracle.least_norm(oracle.fractions(hessian), oracle.fractions(b)[:, None], counted)
    return tuple(least[:, 0]) == coef


def faults(case, examiner):
    reference = lv.reference(case.problem)
    truth = reference.exact()
    if not (is_optimal(case, truth) and reference.contains(truth)):
        yield "missed enclosures"
    if judge(case, examiner.ask(case), examiner.options).failure:
        yield "false alarms"


def run(task, seed):
    tally, solver = Counter(), SPECIMENS["recommended"]
    options = Options(seed=seed, examples=BATCH, **asdict(task))
    with threadpool_limits(1), closing(Examiner(solver, options)) as examiner:
        for part in examiner.options.plan():
            for index, case in enumerate(Explore(examiner.options, part).cases()):
                try:
                    found = list(faults(case, examiner))
                except Exception:
                    found = ["crashes", traceback.format_exc()]
                if found:
                    print(task, f"{seed=} {part.stress} {index=}:", *found, flush=True)
                tally.update(["problems", *found[:2]])
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=1_000_000, help="problems, at least")
    parser.add_argument("--general", type=int, default=10_000, help="general problems, at least")
    parser.add_argument("--large", type=int, default=45, help="large problems")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    args = parser.parse_args()
    classic = ("weights", "polynomial", "ridge", "lasso", "nonnegative")
    tasks, seeds, total = (
        cycle(t for t in usual_tasks() if t.is_within(classic)),
        count(args.seed),
        Counter(),
    )
    with ProcessPoolExecutor(args.processes) as pool:
        while (missing := args.count - total["problems"]) > 0:
            batches = math.ceil(missing / BATCH)
            for tally in pool.map(run, islice(tasks, batches), islice(seeds, batches)):
                total += tally
        sizes = [GENERAL_BATCH] * math.ceil(args.general / GENERAL_BATCH)
        for tally in pool.map(soak_general.run, cycle(soak_general.KINDS), count(args.seed), sizes):
            total += tally
        for tally in pool.map(soak_large.run, range(args.seed, args.seed + args.large)):
            total += tally
    wrong = ("missed enclosures", "wrong ranks or ties", "false alarms", "crashes")
    kinds = ("problems", soak_general.SPARSE_ROUTE, *wrong)
    print(", ".join(f"{total[kind]:,} {kind}" for kind in kinds))
    return int(any(total[kind] for kind in wrong))


if __name__ == "__main__":
    sys.exit(main())
