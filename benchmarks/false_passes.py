"""Search for the worst answer that still passes. Exits 1 if a pass promises too much.

    python benchmarks/false_passes.py [--count 2000] [--max-rows 1000000]

Two claims are tested. Every pass whose fit is off by over 1% of y's spread is weak. And on at least
98% of the problems where scaled QR gets four digits, no answer with under one digit passes at all.
Every model is tried in every format. The last two columns count the problems on which LAPACK's QR
fails, and those of them where it still does if its long sums are cut into blocks.
"""

import argparse
import math
import sys
from collections import Counter
from itertools import cycle, islice

import numpy as np
from false_passes_harm import Judge
from false_passes_models import MODELS, Draw

import lsqverify as lv
from lsqverify.problem.formats import FORMATS

FIT_MATTERS = 0.01
SHARE_ALLOWED = 0.02
BISECTIONS, MUTATIONS = 7, 6


def worst_accepted(judge, format, directions, harm, accepts, floor, rng):
    """The most harm among accepted answers: each line is bisected, then the best is bent.

    Harm below `floor` is of no interest, and counts as none.
    """

    def along(direction):
        unit = harm(judge.true + direction)
        if not unit:
            return 0.0
        low, high, worst = np.log10(floor), np.log10(floor) + 4, 0.0
        for level in [low, *[None] * BISECTIONS]:
            trial = (low + high) / 2 if level is None else level
            answer = format.round(judge.true + direction * (10**trial / unit))
            if np.isfinite(answer).all() and accepts(answer):
                low, worst = trial, max(worst, harm(answer))
            elif level is None:
                high = trial
            else:
                break
        return worst

    lines = [sign * direction for direction in directions for sign in (1, -1)]
    worst, best = max(((along(line), line) for line in lines), key=lambda pair: pair[0])
    for _ in range(MUTATIONS):
        other = lines[rng.integers(len(lines))]
        if size := harm(judge.true + other):
            bent = best + other * rng.uniform(0, 0.5) * harm(judge.true + best) / size
            worst, best = max((worst, best), (along(bent), bent), key=lambda pair: pair[0])
    return worst


def attack(model, format, seed, max_rows):
    """The counts for one problem, and the worst fit that passes without being weak."""
    rng = np.random.default_rng(seed)
    rows = int(min(max_rows, 10 ** rng.uniform(1, 1.15 * np.log10(max_rows))))
    problem = MODELS[model](Draw(rng, format, rows))
    judge, counts = Judge(problem), Counter(problems=1)
    promise = rng.choice([None, max(2, round(0.6 * format.digits))])

    def check(answer):
        counts["answers"] += 1
        whole = judge.whole_answer(answer, format)
        return lv.check(problem, whole, precision=format.name, promised_digits=promise)

    def is_green(answer):
        verdict = check(answer)
        return verdict.passed and not verdict.weak

    directions = judge.directions(rng)
    fit = worst_accepted(judge, format, directions, judge.fit_error, is_green, 1e-3, rng)
    counts["green and off"] += fit > FIT_MATTERS * (1 + 1e-12)  # Both sides round a root.
    # In a format that holds under four digits, a match to four is chance.
    sound = judge.scaled_qr(format) if judge.unique and format.digits > 4 else None
    if sound is not None and format.name != "longdouble" and not check(sound):  # not in LAPACK
        blocked = judge.scaled_qr(format, in_blocks=True)
        counts.update({"QR fails": 1, "in blocks too": blocked is not None and not check(blocked)})
    if sound is not None and judge.relative_error(sound) <= 1e-4:
        counts["QR has 4 digits"] += 1
        error = worst_accepted(judge, format, directions, judge.relative_error, check, 0.01, rng)
        counts["no digit passes"] += error > 0.1
    return counts, fit


def search(count, seed=0, max_rows=10**6):
    """The counts by model and format, and the worst fit that was green."""
    kinds = islice(zip(cycle(MODELS), cycle(FORMATS)), count)
    assert math.gcd(len(MODELS), len(FORMATS)) == 1, "Every pair must come round."
    totals, worst = {}, 0.0
    for index, (model, name) in enumerate(kinds, start=seed):
        counts, fit = attack(model, FORMATS[name], index, max_rows)
        for key in (model, name, "all"):
            totals.setdefault(key, Counter()).update(counts)
        if counts["green and off"] or counts["no digit passes"] or counts["QR fails"]:
            print(f"{model} in {name}, seed {index}: {dict(+counts)}", flush=True)
        worst = max(worst, fit)
    return totals, worst


def holds(counts):
    few = counts["no digit passes"] <= SHARE_ALLOWED * counts["QR has 4 digits"]
    return few and not counts["green and off"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000, help="problems")
    parser.add_argument("--seed", type=int, default=0, help="of the first problem")
    parser.add_argument("--max-rows", type=int, default=10**6)
    args = parser.parse_args()
    totals, worst = search(args.count, args.seed, args.max_rows)
    columns = (
        "problems",
        "answers",
        "green and off",
        "QR has 4 digits",
        "no digit passes",
        "QR fails",
        "in blocks too",
    )
    print(f"{'':16}", *(f"{name:>16}" for name in columns))
    for key in (*MODELS, *FORMATS, "all"):
        print(f"{key:16}", *(f"{totals.get(key, Counter())[name]:16,}" for name in columns))
    print(f"The worst fit that passes without being weak is off by {worst:.3%} of the spread.")
    return int(not holds(totals["all"]))


if __name__ == "__main__":
    sys.exit(main())
