"""Check that envelopes are honest. Exits 1 if any is not.

    python benchmarks/envelopes.py [--seeds 5] [SOLVER[@MODEL] ...] [--command PROGRAM[@MODEL]]

An audit inside a solver's envelope must pass on fresh seeds. One with any limit on κ, units or
magnitude loosened 1,000-fold must fail. With no solver, those of NumPy, SciPy and scikit-learn run.
"""

import argparse
import sys
from itertools import count

from threadpoolctl import threadpool_limits

import lsqverify as lv
from lsqverify.problem.formats import FORMATS
from lsqverify.solvers import command_solver

FACTOR = 1000
SOLVERS = [
    *("numpy.lstsq", "numpy.pinv", "scipy.lstsq", "scipy.lstsq.gelsy", "scipy.lstsq.gelss"),
    *("scipy.pinv", "scipy.lsqr", "scipy.nnls@nnls", "numpy.lstsq@wls"),
    *("numpy.polyfit@polynomial", "numpy.Polynomial.fit@polynomial"),
    *("sklearn.LinearRegression", "sklearn.LinearRegression@wls", "sklearn.LassoLars@lasso"),
    *("sklearn.Ridge@ridge", "sklearn.Ridge.svd@ridge", "sklearn.Lasso@lasso"),
]


def loosened(envelope, precision):
    """By name, the envelope with one limit moved out. The ends of the format are no limits."""
    for name in ("max_condition", "max_unit_ratio"):
        if name in envelope:
            yield name, {**envelope, name: FACTOR * envelope[name]}
    if "magnitudes" in envelope:
        (least, most), held = envelope["magnitudes"], FORMATS[precision]
        if least > FACTOR * held.smallest_normal:
            yield "least magnitude", {**envelope, "magnitudes": (least / FACTOR, most)}
        if most < held.largest / FACTOR:
            yield "most magnitude", {**envelope, "magnitudes": (least, most * FACTOR)}


def faults_of(solver, model, audit, seeds, **keywords):
    """What is wrong with the envelope of an audit that was made with these keywords."""
    fresh = count(audit.seed + 1)
    for _ in range(seeds):
        inside = lv.audit(
            solver, model, seed=next(fresh), envelope=False, **keywords | audit.envelope
        )
        if not inside.passed:
            yield f"fails inside, on seed {inside.seed}: {inside.conclusion}"
    for name, wider in loosened(audit.envelope, audit.options.precision):
        if lv.audit(solver, model, seed=next(fresh), envelope=False, **keywords | wider).passed:
            yield f"still passes with its {name} loosened"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("solvers", nargs="*", metavar="SOLVER[@MODEL]")
    parser.add_argument("--command", action="append", default=[], metavar="PROGRAM[@MODEL]")
    parser.add_argument("--seeds", type=int, default=5, help="fresh ones, inside each envelope")
    parser.add_argument("--seed", type=int, default=0, help="of the audit that finds it")
    args = parser.parse_args()
    named = [(text, str) for text in args.solvers or ([] if args.command else SOLVERS)]
    dishonest = 0
    for text, load in [*named, *((text, command_solver) for text in args.command)]:
        name, _, model = text.partition("@")
        solver, model = load(name), model or "ols"
        with threadpool_limits(1):
            audit = lv.audit(solver, model, seed=args.seed)
            found = audit.envelope is not None
            faults = list(faults_of(solver, model, audit, args.seeds)) if found else []
        if not found and "plain" not in audit.failed_stresses:
            faults.append("passes plain problems, but has no envelope")
        print(f"{text}: {audit.envelope if found else audit.limits.basis}", flush=True)
        for fault in faults:
            print(f"  {fault}", flush=True)
        dishonest += len(faults)
    return 1 if dishonest else 0


if __name__ == "__main__":
    sys.exit(main())
