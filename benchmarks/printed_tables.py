"""Fit random models in R and statsmodels, and check what they print.

Each printout must pass with no option but its cluster columns. Then each number that was checked
is moved by three units in its last place, and must be the one that is named as wrong.

    python benchmarks/printed_tables.py --models 300
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from files_support import run
from printed_fits import changed, print_fits

from lsqverify.errors import LsqverifyError
from lsqverify.files.dataset import header_of, load
from lsqverify.files.printouts.coefficients import open_answer
from lsqverify.files.request import Request
from lsqverify.fits.error_options import ErrorOptions
from lsqverify.fits.fit import solve
from lsqverify.fits.review import Reviewer, Standard
from lsqverify.verdicts.cells import OUT_OF_REACH

ILL_POSED = ("twice. Give it once", "to within float64's rounding")


def reviewer_of(data):
    """As the command makes it, but loading and solving each model only once."""
    solved = {}

    def solve_once(dataset):
        if id(dataset) not in solved:
            solved[id(dataset)] = dataset, solve(dataset)
        return solved[id(dataset)][1]

    loader = cache(lambda request: load([data], request))
    standard = Standard(None, "forward-stable", None)
    return Reviewer(Request(), header_of([data], Request()), loader, solve_once, standard, True)


def review_of(reviewer, answer, errors, source, counts):
    """With the target and the weights, if the reviewer asks for them.

    Where neither is printed and the only coefficient is wrong, no digits are left to find them by.
    """
    try:
        return reviewer.review(answer, errors)
    except LsqverifyError as error:
        if "--target" not in str(error) or len(answer.tables()[0].listing.values) > 1:
            raise
    counts["changes to a lone coefficient, checked after giving --target and --weights"] += 1
    options = Request(target=source["target"], weights=source["weights"])
    return replace(reviewer, options=options).review(answer, errors)


def faults_of(printed, most_changes, counts, seed=0):
    """What went wrong with one printout, in words."""
    options = ["--cluster", ",".join(printed.clusters)] if printed.clusters else []
    status, out, err = run("check", printed.data, "--coef", printed.answer, *options, "--json")
    if reason := next((words for words in ILL_POSED if words in err), None):
        counts[f"refused, as the model has one variable in two forms ({reason})"] += 1
        return
    if not out:
        yield f"refused: {err.strip()}"
        return
    body = json.loads(out)
    cells = [cell for table in body.get("tables", [body]) for cell in table["verdict"]["cells"]]
    if status == 1:
        wrong = [(c["name"], c["given"], c["right"]) for c in cells if c["outcome"] == "wrong"]
        yield f"failed: {body['verdict']['summary']} {wrong[:4]}"
        return
    counts[f"{'passed' if status == 0 else 'passed, but weak'} ({printed.program})"] += 1
    counts.update(
        f"not checked: {c['note'] or c['name']}" for c in cells if c["outcome"] != "right"
    )
    # A bound such as < 2e-16 stays true when it is raised.
    numbers = [
        c for c in cells if c["outcome"] == "right" and c["given"].lstrip("-.")[:1].isdigit()
    ]
    counts["numbers checked"] += len(numbers)
    pick, reviewer = random.Random(seed), reviewer_of(printed.data)
    text, errors = printed.answer.read_text("utf-8"), ErrorOptions.of(None, printed.clusters, None)
    for cell in pick.sample(numbers, min(most_changes, len(numbers))):
        sign = 1 if "degrees" in cell["name"] or "number" in cell["name"] else pick.choice([-1, 1])
        edited, new = changed(text, cell["line"], cell["column"], cell["given"], sign)
        counts["numbers changed"] += 1
        try:
            review = review_of(
                reviewer, open_answer(edited, "utf-8"), errors, body["source"], counts
            )
        except LsqverifyError as error:
            yield f"{cell['name']} as {new} is refused: {error}"
            continue
        wrong = [c for verdict in review.verdicts for c in verdict.cells if c.outcome == "wrong"]
        noted = [c for verdict in review.verdicts for c in verdict.cells if c.note == OUT_OF_REACH]
        if [c.stated.text for c in noted if c.name == cell["name"]] == [new] and not wrong:
            counts["changes within what rounding allows, and named as such"] += 1
        elif review.passed and cell["kind"] == "coefficient" and not review.verdicts[0].unique:
            counts["changes that leave another minimiser, as printed"] += 1
        elif review.passed or [(c.name, c.stated.text) for c in wrong] != [(cell["name"], new)]:
            yield f"{cell['name']} as {new}, for {cell['given']}: {[c.name for c in wrong][:4]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--changes", type=int, default=10**6, help="at most so many in each")
    parser.add_argument("--keep", type=Path, help="a folder for the data and the printouts")
    args = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        fits = print_fits(args.keep or Path(folder), range(args.first, args.first + args.models))
        for seed, printed in fits.items():
            for fault in faults_of(printed, args.changes, counts, seed):
                counts["FAULTS"] += 1
                print(f"seed {seed}: {fault}", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:7,}  {name}")
    return 1 if counts["FAULTS"] else 0


if __name__ == "__main__":
    sys.exit(main())
