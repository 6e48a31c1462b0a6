"""Try random claims on the prover. Exits 1 if exact values break one that it proved.

    python benchmarks/claims.py [--count 100000] [--seed 0]

Each claim is a true one with formulas in place of letters, and usually with a small mistake. The
values are worked out by the tests' own evaluator, which shares no code with the kernel.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from symbolic_fuzz import judge_claim

from lsqverify.symbolic.notation.printing import formula

OUTCOMES = {
    (True, False): "proved, and true on every sample",
    (True, None): "proved, with no sample on which it is defined",
    (True, True): "PROVED AND FALSE",
    (False, True): "not proved, and false",
    (False, False): "not proved, and true on one sample",
    (False, None): "not proved, with no sample on which it is defined",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first claim")
    args = parser.parse_args()
    tally = Counter()
    for seed in range(args.seed, args.seed + args.count):
        claim, proved, broken = judge_claim(seed)
        tally[proved, broken] += 1
        if proved and broken:
            print(f"seed {seed}: {formula(claim)}", flush=True)
    for outcome, words in OUTCOMES.items():
        print(f"{tally[outcome]:>8,}  {words}")
    return 1 if tally[True, True] else 0


if __name__ == "__main__":
    sys.exit(main())
