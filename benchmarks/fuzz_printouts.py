"""Spoil what R and statsmodels print, and check it.

    python benchmarks/fuzz_printouts.py [--models 40] [--spoilt 50] [--seed 0] [DATA:PRINTOUT ...]

Each trial damages the text at random, or changes one of its numbers, or does both. The check must
end soon, with a verdict or a refusal. It may exit 0 on a changed number only if it lists that
number as not checked.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from files_support import run
from printed_fits import Printed, print_fits

SLOW_SECONDS = 10
NUMBER = re.compile(r"(?<![\w.^<])(?<!< )\d*\.\d*[1-9]\d\d+(?:[eE][-+]\d+)?(?![\d.%\]])")
"""With three digits or more, so that its first digit matters. A bound stays true when raised."""
NO_CLAIM = re.compile(r"^\[\d\] The ")
"""A note of statsmodels, which repeats the condition number."""
PIECES = [
    *"\n\t\r,;:=.-+*<>|&~^()[]{}\"'`\\#%$ 019xe\0−é٣",
    *("", "", "NA", "NaN", "inf", "1e400", "1e-999999", "e999999999999", "9" * 5000, "***"),
]
GAPS = ["NaN", "nan", "Inf", "NA"]


def damaged(text, pick):
    lines = text.split("\n")
    at, other = pick.randrange(len(text) + 1), pick.randrange(len(text) + 1)
    line, second = pick.randrange(len(lines)), pick.randrange(len(lines))
    match pick.randrange(8):
        case 0:
            return "\n".join(lines[:line] + lines[line + 1 :])
        case 1:
            return "\n".join([*lines[:line], lines[second], *lines[line:]])
        case 2:
            return pick.choice([text[:at], text[at:], text[:at] + text[other:]])
        case 3:
            word = pick.choice(text.split() or [""])
            return text.replace(word, pick.choice(PIECES), 1)
    return text[:at] + pick.choice(PIECES) + text[at + pick.choice([0, 1, 1, 9]) :]


def with_a_changed_number(text, pick):
    """The text, and the line and column of the number, from 1. None if there is no number."""
    if not (numbers := list(NUMBER.finditer(text))):
        return text, None
    number = pick.choice(numbers)
    new = re.sub("[1-9]", lambda digit: str((int(digit[0]) + 3) % 9 + 1), number[0], count=1)
    if pick.random() < 0.2:
        new = pick.choice(GAPS)
    lines = (text[: number.start()] + "x").splitlines()
    return text[: number.start()] + new + text[number.end() :], (len(lines), len(lines[-1]))


def outcome_of(printed, text, scratch):
    """The exit status, and the outcome of each number that the check saw."""
    scratch.write_text(text, "utf-8")
    options = ["--cluster", ",".join(printed.clusters)] if printed.clusters else []
    status, out, err = run("check", printed.data, "--coef", scratch, *options, "--json")
    if status == 2:
        assert err.startswith("lsqverify: ") and not out
        return status, []
    body = json.loads(out)
    return status, [
        cell for each in body.get("tables", [body]) for cell in each["verdict"]["cells"]
    ]


def fault_of(printed, pick, scratch, counts):
    """One trial. What went wrong, in words, or None."""
    text = printed.answer.read_text("utf-8")
    for _ in range(pick.choice([0, 1, 1, 2, 4])):
        text = damaged(text, pick)
    start = time.process_time()
    try:
        status, cells = outcome_of(printed, text, scratch)
        counts[f"spoilt, exit {status}"] += 1
        if time.process_time() - start > SLOW_SECONDS:
            return "it took too long"
        text, place = with_a_changed_number(text, pick)
        if status != 0 or place is None:
            return None
        status, _ = outcome_of(printed, text, scratch)
    except Exception:
        return traceback.format_exc()
    counts[f"a number changed, exit {status}"] += 1
    line, column = place
    # A cell starts at the number's sign, or at its relation.
    there = [c for c in cells if c["line"] == line and 0 <= column - c["column"] <= 2]
    if (
        status == 0
        and not NO_CLAIM.search(text.splitlines()[line - 1])
        and not any(cell["outcome"] == "not checked" for cell in there)
    ):
        return f"it passes with line {line} changed to {text.splitlines()[line - 1]!r}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", metavar="DATA:PRINTOUT", help="further printouts")
    parser.add_argument("--models", type=int, default=40)
    parser.add_argument("--spoilt", type=int, default=50, help="trials for each printout")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        fits = list(print_fits(Path(folder), range(args.seed, args.seed + args.models)).values())
        fits += [Printed(*map(Path, pair.split(":"))) for pair in args.pairs]
        scratch = Path(folder, "spoilt.txt")
        for printed in fits:
            for trial in range(args.spoilt):
                name = f"{printed.answer.name}, trial {trial} of seed {args.seed}"
                if fault := fault_of(printed, random.Random(name), scratch, counts):
                    counts["FAULTS"] += 1
                    print(f"{name}: {fault}\n{scratch.read_text('utf-8')!r:.4000}", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:7,}  {name}")
    return 1 if counts["FAULTS"] else 0


if __name__ == "__main__":
    sys.exit(main())
