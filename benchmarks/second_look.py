"""Confirm a library solver's failures by a calculation that shares no code with the grading.

    python benchmarks/second_look.py lapack.dggglm gls [--precision P] [--examples N] [--seed S]

Each wrong answer of a default audit is compared with the solution of the optimality conditions in
mpmath. The data are then jittered by one rounding, several times, to see how far that solution can
move. A failure is confirmed if some coefficient's error is over ten times its largest move.
Exits 1 if any that was examined is not.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from statistics import median

import mpmath
import numpy as np

import lsqverify as lv

CONFIRMED, JITTERS, LARGEST = 10, 8, 600
"""LARGEST is the most entries of X that mpmath is given."""
exact = np.vectorize(mpmath.mpmathify, otypes=[object])


def solved(matrix, rhs):
    """Scaled first, as mpmath takes a pivot that is small beside the matrix for zero."""
    scales = 1 / abs(matrix).max(axis=1) ** 0.5
    inverse = mpmath.matrix((matrix * scales * scales[:, None]).tolist()) ** -1
    return (np.array(inverse.tolist()) * scales * scales[:, None]).dot(rhs)


def minimiser(given, held):
    """With the coefficients in `held` at those values. Also the multipliers that hold them."""
    X, y = given["X"], given["y"]
    left = (solved(given["V"], X) if "V" in given else X).conj().T
    # Of the size of the rows beside them, or on huge data the system would seem singular.
    sizes = np.array([abs(left[j].dot(X[:, j])) or 1 for j in held], dtype=object)
    fixed = exact(np.eye(X.shape[1]))[list(held)] * sizes[:, None]
    C = np.vstack([fixed, given["C"]]) if "C" in given else fixed
    d = np.array([*(sizes * list(held.values())), *given.get("d", [])], dtype=object)
    system = np.block([[left.dot(X), C.conj().T], [C, np.zeros((len(C), len(C)), dtype=int)]])
    both = solved(system, np.append(left.dot(y), d))
    return both[: X.shape[1]], both[X.shape[1] :][: len(held)]


def jittered(given, u, rng):
    """X and y move by u times a column's typical entry, in rows of unit variance."""

    def noise(values):
        return exact(u * rng.choice([-1.0, 1.0], values.shape))

    deviations = given["V"].diagonal() ** 0.5 if "V" in given else np.ones(len(given["y"]))
    table = np.column_stack([given["X"], given["y"]])
    typical = (abs(table / deviations[:, None]) ** 2).mean(axis=0) ** 0.5
    table = table + noise(table) * typical * deviations[:, None]
    moved = {name: given[name] * (1 + noise(given[name])) for name in given.keys() & {"C", "d"}}
    if "V" in given:
        signs = np.triu(noise(given["V"]))
        moved["V"] = given["V"] + (signs + signs.T) * np.outer(deviations, deviations)
    return {**moved, "X": table[:, :-1], "y": table[:, -1]}


def active_bounds(case, given):
    """The reference only proposes them. That they are the right ones is checked here."""
    if not case.task.bounds:
        return {}
    lower, upper = case.values["lower"], case.values["upper"]
    proposed = lv.reference(case.problem).to_numpy()
    held = {j: value for j, value in enumerate(proposed) if value in (lower[j], upper[j])}
    coef, pushes = minimiser(given, held)
    assert all(lower[j] < coef[j] < upper[j] for j in range(len(coef)) if j not in held)
    for (j, value), push in zip(held.items(), pushes, strict=True):
        assert value == (upper[j] if push > 0 else lower[j]) or push == 0
    return held


def excess(case, answer, rng):
    """The largest error of a coefficient, over how far one rounding of the data moves it."""
    given, u = {name: exact(v) for name, v in case.values.items()}, case.task.format.roundoff
    held = active_bounds(case, given)
    truth = minimiser(given, held)[0]
    moves = [abs(minimiser(jittered(given, u, rng), held)[0] - truth) for _ in range(JITTERS)]
    # No solver can do better than to round each term of the fit.
    norms = (abs(given["X"]) ** 2).sum(axis=0) ** 0.5
    floor = u * abs(truth * norms).max() / norms
    return float((abs(exact(answer) - truth) / np.max([*moves, floor], axis=0)).max())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("solver")
    parser.add_argument("model", choices=("ols", "equality", "gls", "bounded"))
    parser.add_argument("--precision", default="float64")
    parser.add_argument("--examples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stresses", nargs="+")
    args = parser.parse_args()
    mpmath.mp.dps = 120
    warnings.simplefilter("ignore")
    form = {"model": args.model, "precision": args.precision}
    search = {name: getattr(args, name) for name in ("examples", "seed", "stresses")}
    audit = lv.audit(args.solver, envelope=False, **form, **search)
    solve, rng = lv.solvers.as_function(args.solver, **form), np.random.default_rng(0)
    print(audit.conclusion)
    found, others = defaultdict(list), defaultdict(int)
    for trial in (trial for trial in audit.trials if trial.failure):
        case = trial.case
        if trial.failure != "wrong-answer":
            others[f"{trial.failure} under {trial.stress}"] += 1
        elif case.X.size > LARGEST or not lv.reference(case.problem).unique:
            others["too large to examine, or with many minimisers"] += 1
        else:
            found[trial.stress].append(excess(case, solve(*case.values.values()), rng))
    for stress, ratios in found.items():
        confirmed = len([ratio for ratio in ratios if ratio > CONFIRMED])
        print(
            f"  {stress}: {confirmed} of {len(ratios)} confirmed; errors are at least "
            f"{min(ratios):.2g} and typically {median(ratios):.2g} times what rounding explains"
        )
    for what, count in others.items():
        print(f"  {what}: {count}")
    return int(any(min(ratios) <= CONFIRMED for ratios in found.values()))


if __name__ == "__main__":
    sys.exit(main())
