"""Fuzz the reader of formulas. Exits 1 if it misreads one, and stops at any other fault.

    python benchmarks/notation.py [--count 20000] [--seed 0]

Random statements are spelt as printed text, LaTeX, NumPy and MATLAB, and must read back the same.
Textbook formulas are garbled, and must end in an answer or a clear refusal.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from symbolic_fuzz import garbled, misread_spellings, outcome_of

SPELLINGS = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=20_000, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    args = parser.parse_args()
    spellings, slips = Counter(misread=0), Counter()
    for seed in range(args.seed, args.seed + args.count):
        wrong, read = misread_spellings(seed)
        spellings.update(same=read - len(wrong), misread=len(wrong), refused=SPELLINGS - read)
        for text in wrong:
            print(f"seed {seed} is misread: {text}", flush=True)
        slips[outcome_of(garbled(seed))] += 1
    print("Spellings:", dict(spellings))
    print("Garbled:", dict(slips))
    return 1 if spellings["misread"] else 0


if __name__ == "__main__":
    sys.exit(main())
