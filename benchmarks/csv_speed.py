"""A certified fit of a CSV file, as a whole command, beside pandas and statsmodels.

    python benchmarks/csv_speed.py [--rows 1000000] [--repeats 3] [--folder DIR]

Targets: no slower than the script; ten times the rows in at most 11 times the time and 1 GB.
The largest file takes about 2 GB of disk. Peak memory needs Linux or macOS.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FEATURES = 10
STYLES = {"6 decimals": "%.6f", "15 digits (R, Excel)": "%.15g", "17 digits (pandas)": "%r"}
PEER = """
import sys
import pandas as pd
import statsmodels.api as sm
data = pd.read_csv(sys.argv[1])
fit = sm.OLS(data["y"], sm.add_constant(data.drop(columns="y"))).fit()
print(fit.params.tolist(), fit.bse.tolist(), sep="\\n")
"""


def write_table(path, rows, style):
    import numpy as np

    generator = np.random.default_rng(0)
    line = ",".join([style] * (FEATURES + 1)) + "\n"
    with path.open("w") as file:
        file.write(",".join([*(f"x{j}" for j in range(FEATURES)), "y"]) + "\n")
        for start in range(0, rows, 50_000):
            X = generator.normal(size=(min(50_000, rows - start), FEATURES))
            y = 3 + X @ np.arange(1, FEATURES + 1) + generator.normal(size=len(X))
            file.writelines(line % tuple(row) for row in np.c_[X, y].tolist())


def repeat_rows(source, target, times):
    with target.open("wb") as file:
        for copy in range(times):
            with source.open("rb") as lines:
                header = lines.readline()
                file.write(b"" if copy else header)
                while block := lines.read(1 << 22):
                    file.write(block)


def timed(*arguments):
    """Seconds, peak megabytes and output of one Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak / 1e6, output


def solve(path):
    seconds, megabytes, output = timed("-m", "lsqverify", "solve", path, "--json")
    return seconds, megabytes, [entry["value"] for entry in json.loads(output)["coefficients"]]


def compare(folder, style, rows, repeats):
    small, large = folder / "small.csv", folder / "large.csv"
    # In a process of its own, as a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_table, small, rows, style).result()
    runs = [(solve(small), timed("-c", PEER, small)) for _ in range(repeats)]
    (ours, _, coef), (peer, peer_memory, output) = map(min, zip(*runs, strict=True))
    theirs = json.loads(output.splitlines()[0])
    if not all(math.isclose(float(a), b, rel_tol=1e-9) for a, b in zip(coef, theirs, strict=True)):
        raise SystemExit(f"The answers differ: {coef} and {theirs}")
    repeat_rows(small, large, 10)
    tenfold, memory, same = solve(large)
    if same != coef:
        raise SystemExit("Ten copies of the rows changed the certified digits")
    return (
        f"{ours:.2f} s | {peer:.2f} s, {peer_memory:.0f} MB | {ours / peer:.2f}× | "
        f"{tenfold / ours:.1f}× | {memory:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="where to write the temporary files")
    args = parser.parse_args()
    print(f"{args.rows:,} × {FEATURES}, best of {args.repeats}, {os.cpu_count()} cores\n")
    print("| Numbers | lsqverify | pandas + statsmodels | Ratio | 10× the rows | Peak memory |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, style in STYLES.items():
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            row = compare(Path(folder), style, args.rows, args.repeats)
        print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
