"""Compare random formulas with R and statsmodels, then spoil others at random.

    python benchmarks/fuzz_formulas.py [--formulas 2000] [--spoilt 30000] [--seed 1]

A formula must give the other tool's columns, in its order and under its names. A spoilt one must be
read or refused: any other exception stops the run.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import formula_samples as samples

import lsqverify as lv


def compare(formulas, expected, frame, dialect):
    refused = 0
    for formula, (names, matrix) in zip(formulas, expected, strict=True):
        try:
            problem = lv.Problem.from_formula(formula, frame, dialect=dialect)
        except lv.InputError as error:
            assert not names, f"{formula}: {error}"  # a model without a coefficient
            refused += 1
        else:
            samples.assert_same(problem, names, matrix, formula)
    print(f"{dialect}: {len(formulas) - refused:,} agree, {refused:,} have no coefficient")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", type=int, default=2000)
    parser.add_argument("--spoilt", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    generator, frame = random.Random(args.seed), samples.sample_frame()

    formulas = [samples.random_formula(generator, "r") for _ in range(args.formulas)]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(data := Path(folder, "data.csv"), index=False)
        compare(formulas, samples.in_r(formulas, data), frame, "r")
    formulas = [samples.random_formula(generator, "statsmodels") for _ in range(args.formulas)]
    compare(formulas, (samples.in_statsmodels(f, frame) for f in formulas), frame, "statsmodels")

    read, slowest = 0, 0.0
    for _ in range(args.spoilt):
        start = time.process_time()
        if samples.fuzz_once(generator, frame):
            read += 1
        slowest = max(slowest, time.process_time() - start)
    print(f"spoilt: {read:,} read, {args.spoilt - read:,} refused, the slowest in {slowest:.2f} s")


if __name__ == "__main__":
    main()
