"""Count how often a default audit finds the faults of tests/zoo_of_sizes.py.

    python benchmarks/rare_faults.py [--seeds 10]

Only the stresses that can show each fault are run: they get the problems that they have in a whole
audit. Exits 1 unless every solver that breaks past some size is caught on every seed.
"""

import argparse
import sys
from pathlib import Path

import lsqverify as lv

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from zoo_of_sizes import PAST_A_SIZE, WINDOWS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    seeds, status = range(parser.parse_args().seeds), 0
    for fault in (*PAST_A_SIZE, *WINDOWS):
        options = {"stresses": fault.stresses, "envelope": False}
        found = [s for s in seeds if not lv.audit(fault.solver, fault.model, seed=s, **options)]
        print(f"{fault.solver.__name__}: found on {len(found)} of {len(seeds)} seeds", flush=True)
        if fault in PAST_A_SIZE and len(found) < len(seeds):
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
