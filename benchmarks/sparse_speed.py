"""Time the sparse route beside Octave's backslash and pyfixest, and print a Markdown table.

    python benchmarks/sparse_speed.py [--pyfixest PYTHON] [--cpu] [WORD ...]

Each row runs in a process of its own, so that its peak memory is its own. lsqverify's time includes
building the Problem, and asks for 50 digits. PYTHON is an interpreter that has pyfixest:
without one, the row that needs it is left out.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from scipy.sparse.linalg import splu
from sparse_problems import fixed_effects, grid, panel

import lsqverify as lv

PANEL = 1_000_000, 50_000, 200
FORMULA = "y ~ a + b + c + d + e | firm + year"
_OCTAVE = "load('{}'); c = cputime; tic; x = A \\ b; printf('%f %f', toc, cputime - c)"
_PYFIXEST = """
import sys, time, numpy, pandas, pyfixest
frame = pandas.DataFrame(dict(numpy.load(sys.argv[1])))
for _ in range(2):
    wall, cpu = time.perf_counter(), time.process_time()
    pyfixest.feols(sys.argv[2], frame, vcov={"CRV1": "firm"}).se()
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def peak_gigabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e6)


def timed(work):
    """Seconds by the clock and of the processor, the peak memory, and the work's part of that."""
    before, wall, cpu = peak_gigabytes(), time.perf_counter(), time.process_time()
    work()
    peak = peak_gigabytes()
    return time.perf_counter() - wall, time.process_time() - cpu, peak, peak - before


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def certified(make, *sizes):
    lv.reference(lv.Problem(*grid(40)))  # loads the modules
    X, y = make(*sizes)
    return timed(lambda: lv.reference(lv.Problem(X, y)).to_numpy())


def checked(make, *sizes):
    """Any answer costs the same, until its cause is asked for."""
    lv.check(lv.Problem(*grid(40)), np.ones(1600))
    X, y = make(*sizes)
    answer = np.random.default_rng(1).normal(size=X.shape[1])
    return timed(lambda: lv.check(lv.Problem(X, y), answer))


def factorised(make, *sizes):
    X = make(*sizes)[0]
    options = {"SymmetricMode": True}
    return timed(lambda: splu((X.T @ X).tocsc(), "MMD_AT_PLUS_A", 0.0, options=options))


def panel_frame(*sizes):
    x, y, firm, year = panel(*sizes)
    return pd.DataFrame(x, columns=list("abcde")).assign(y=y, firm=firm, year=year)


def clustered(frame):
    ref = lv.reference(lv.Problem.from_formula(FORMULA, frame))
    return ref.inference("cluster", groups=frame.firm).std_errors


def absorbed():
    clustered(panel_frame(100, 10, 3))
    frame = panel_frame(*PANEL)
    return timed(lambda: clustered(frame))


def seconds_of(*command):
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [float(word) for word in printed.split()[-2:]]


def backslash(folder, make, *sizes):
    X, y = make(*sizes)
    scipy.io.savemat(folder / "problem.mat", {"A": X.tocsc(), "b": y[:, None]})
    return seconds_of("octave", "--quiet", "--eval", _OCTAVE.format(folder / "problem.mat"))


def pyfixest(folder, python):
    np.savez(folder / "panel.npz", **panel_frame(*PANEL))
    return seconds_of(python, "-c", _PYFIXEST, folder / "panel.npz", FORMULA)


def growth(measure):
    """From a grid of 222² to one of 700², which has ten times the points."""
    small, large = (np.array(alone(measure, grid, side)) for side in (222, 700))
    return large / small


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="only the rows whose name holds one of them")
    parser.add_argument("--pyfixest", metavar="PYTHON")
    parser.add_argument("--cpu", action="store_true", help="processor time, on a busy machine")
    args = parser.parse_args()
    clock = 1 if args.cpu else 0
    print("| Work | lsqverify | Memory | Peer | Ratio | Target | Met |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder, effects = Path(name), (fixed_effects, *PANEL)
        for work, ours, peer, theirs, target in (
            ("700² grid", (certified, grid, 700), "Octave", (backslash, folder, grid, 700), 4),
            ("check on that grid", (checked, grid, 700), "reference", (certified, grid, 700), 2.5),
            ("fixed effects", (certified, *effects), "Octave", (backslash, folder, *effects), 0.5),
            ("absorbed, clustered", (absorbed,), "pyfixest", (pyfixest, folder, args.pyfixest), 10),
        ):
            has_peer = peer != "pyfixest" or args.pyfixest
            if has_peer and (not args.words or any(word in work for word in args.words)):
                own, other = alone(*ours), alone(*theirs)[clock]
                met = "yes" if own[clock] <= target * other and own[2] < 4 else "no"
                print(
                    f"| {work} | {own[clock]:.1f} s | {own[2]:.1f} GB | {peer}, {other:.1f} s "
                    f"| {own[clock] / other:.2f} | {target}, under 4 GB | {met} |",
                    flush=True,
                )
    if not args.words or "growth" in args.words:
        own, other = growth(certified), growth(factorised)
        print(
            f"\nAt ten times the size, time grows {own[clock]:.1f}-fold and memory "
            f"{own[3]:.1f}-fold; for the factorisation alone, {other[clock]:.1f}-fold and "
            f"{other[3]:.1f}-fold."
        )


if __name__ == "__main__":
    main()
