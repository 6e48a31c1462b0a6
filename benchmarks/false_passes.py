"""Search for the worst answer that still passes. Exits 1 if a pass promises too much.

    python benchmarks/false_passes.py [--count 2000] [--max-rows 1000000]

Two claims are tested. Every pass whose fit is off by over 1% of y's spread is weak. And on at least
98% of the problems where scaled QR gets four digits, no answer with under one digit passes at all.
Harm is judged here, from the exact moments and the reference, with none of the grading code.
A new model is one more entry in MODELS, and every format in FORMATS is tried.
"""

import argparse
import sys
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice, product

import numpy as np
import scipy.linalg

import lsqverify as lv
from lsqverify.exact.numbers import rational
from lsqverify.problem.formats import FORMATS

FIT_MATTERS = 0.01
SHARE_ALLOWED = 0.02
BISECTIONS, MUTATIONS = 7, 6
Wide = np.longdouble


@dataclass
class Draw:
    """Hostile data in one format, from which a model takes what it needs."""

    rng: np.random.Generator
    format: object
    rows: int

    def decades(self, low, high):
        return 10 ** self.rng.uniform(low, high)

    def offset(self):
        """None, or a mean that costs up to nearly all the digits."""
        return self.rng.choice([0, self.decades(0, 0.95 * self.format.digits)])

    def columns(self, count):
        X = self.rng.normal(size=(self.rows, count))
        if self.rng.random() < 0.3:
            X = X[:, :1] + X * self.decades(-self.format.digits / 2, 0)
        X[:, 0] += self.offset() ** 0.5
        return X * [self.decades(-1, 1) for _ in range(count)]

    def weights(self):
        stiff = 10 ** self.rng.uniform(-self.format.digits, 0, self.rows)
        few_heavy = np.where(np.arange(self.rows) < 3, 1, self.decades(-self.format.digits, 0))
        few_counted = 1.0 * (np.arange(self.rows) < 50)
        return self.format.round([stiff, few_heavy, few_counted][self.rng.integers(3)])

    def target(self, X):
        signs = self.rng.choice([1, 1, -1], X.shape[1])
        slopes = signs * [self.decades(-2, 0) for _ in signs]
        signal = (X - X.mean(axis=0)) / X.std(axis=0) @ slopes
        noise = self.decades(-3, 0.5) * self.rng.normal(size=self.rows)
        return self.format.round(Wide(self.offset()) + signal + noise)

    def problem(self, X=None, weighted=None):
        X = self.columns(self.rng.integers(1, 6)) if X is None else X
        weighted = self.rng.random() < 0.25 if weighted is None else weighted
        weights = self.weights() if weighted else None
        intercept = self.rng.random() < 0.85
        return lv.Problem(self.format.round(X), self.target(X), weights, intercept=intercept)

    def penalised(self, problem, *kinds):
        sizes = {"ridge": float(problem.total_weight), "lasso": float(lv.lambda_max(problem))}
        return problem.replace(**{kind: sizes[kind] * self.decades(-4, -0.3) for kind in kinds})


def polynomial(draw):
    x, degree = draw.rng.normal(size=draw.rows), draw.rng.integers(1, 5)
    y = draw.target(x[:, None] ** np.arange(1, degree + 1))
    return lv.Problem.polynomial(draw.format.round(x + draw.offset() ** (0.7 / degree)), y, degree)


def dependent(draw):
    X = draw.columns(3)
    return draw.problem(np.column_stack([X, 2 * X[:, -1]]))


def ones_among_the_columns(draw):
    X = draw.columns(2)
    return lv.Problem(draw.format.round(np.c_[X, np.ones(draw.rows)]), draw.target(X))


def wide(draw):
    draw.rows = draw.rng.integers(5, 20)
    return draw.problem(draw.columns(30), weighted=False)


MODELS = {
    "ols": lambda draw: draw.problem(weighted=False),
    "wls": lambda draw: draw.problem(weighted=True),
    "ridge": lambda draw: draw.penalised(draw.problem(), "ridge"),
    "lasso": lambda draw: draw.penalised(draw.problem(), "lasso"),
    "elastic-net": lambda draw: draw.penalised(draw.problem(), "ridge", "lasso"),
    "nnls": lambda draw: draw.problem().replace(nonnegative=True),
    "polynomial": polynomial,
    "own-ones": ones_among_the_columns,
    "dependent": dependent,
    "dependent-lasso": lambda draw: draw.penalised(dependent(draw), "lasso"),
    "wide": wide,
    "wide-lasso": lambda draw: draw.penalised(wide(draw), "lasso"),
}


def widened(fraction):
    """A Fraction as a long double."""
    head = float(fraction)
    return Wide(head) + Wide(float(fraction - Fraction(head)))


class Judge:
    """What an answer costs its user."""

    def __init__(self, problem):
        reference = lv.reference(problem)
        self.problem, self.unique = problem, reference.unique
        self.exact = [Fraction(text) for text in reference.decimals()]
        self.true = np.array([widened(value) for value in self.exact])
        design, weights = problem.design(), problem.weights
        weights = np.ones(problem.rows) if weights is None else weights
        moments = problem.moments.gram.rationals()  # of the ones, the features and y
        self.gram = moments[-1 - problem.columns : -1, -1 - problem.columns : -1]
        centred = moments[-1, -1] - moments[0, -1] ** 2 / moments[0, 0]
        constant = (design == design[0]).all(axis=0).any()
        self.squared_spread = centred if constant and centred else moments[-1, -1]
        self.rows, self.y = design * np.sqrt(weights)[:, None], problem.y * np.sqrt(weights)
        self.penalised = np.array([name != "intercept" for name in problem.names])
        ridge = np.sqrt(float(problem.ridge)) * np.eye(problem.columns)[self.penalised]
        self.stacked = np.vstack([self.rows, ridge])

    def errors(self, answer):
        pairs = zip(answer, self.exact, strict=True)
        return np.array([rational(value) - rational(true) for value, true in pairs])

    def fit_error(self, answer):
        errors = self.errors(answer)
        return float(errors.dot(self.gram.dot(errors)) / self.squared_spread) ** 0.5

    def relative_error(self, answer):
        """Of the worst coefficient that is not zero."""
        used = self.true != 0
        return float(
            np.max(abs(self.errors(answer)[used].astype(float) / self.true[used]), initial=0)
        )

    def scaled_qr(self, format):
        """Householder QR on the minimiser's columns, in the nearest format that LAPACK has."""
        used, dtype = self.true != 0, np.float32 if format.bits <= 24 else np.float64
        answer = np.zeros(len(used))
        if used.any():
            scales = 2 ** np.round(np.log2(np.linalg.norm(self.stacked[:, used], axis=0)))
            q, r = scipy.linalg.qr((self.stacked[:, used] / scales).astype(dtype), mode="economic")
            pull = float(self.problem.lasso) / 2 * (np.sign(self.true) * self.penalised)[used]
            shift = scipy.linalg.solve_triangular(r, (pull / scales).astype(dtype), trans=1)
            target = q[: len(self.y)].T @ self.y.astype(dtype) - shift
            answer[used] = scipy.linalg.solve_triangular(r, target) / scales
        return format.round(answer)

    def directions(self, rng):
        """Ways to be wrong that a test of the residual or the gradient sees least."""
        norms = np.linalg.norm(self.stacked, axis=0)
        scaled = np.linalg.qr(self.stacked / norms, mode="r")
        size, support = len(norms), self.true != 0
        vectors = np.linalg.svd(scaled)[2]
        found = [vectors[0], vectors[-1], rng.normal(size=size)]
        for j in rng.permutation(size)[:6]:
            # Move one coefficient alone, and then with the others making up for it.
            found.append(np.eye(size)[j])
            others = support & (np.arange(size) != j)
            found.append(np.eye(size)[j])
            found[-1][others] = -np.linalg.lstsq(scaled[:, others], scaled[:, j])[0]
        true = self.true.astype(float)
        flat = np.where(self.penalised, 0, self.rows[:, 0] @ self.y / norms[0] ** 2)
        free = np.linalg.lstsq(self.rows / norms, self.y)[0] / norms
        return [vector / norms for vector in found] + [flat - true, free - true]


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
        return lv.check(problem, answer, precision=format.name, promised_digits=promise)

    def is_green(answer):
        verdict = check(answer)
        return verdict.passed and not verdict.weak

    directions = judge.directions(rng)
    fit = worst_accepted(judge, format, directions, judge.fit_error, is_green, 1e-3, rng)
    counts["green and off"] += fit > FIT_MATTERS * (1 + 1e-12)  # Both sides round a root.
    # In a format that holds under four digits, a match to four is chance.
    comparable = judge.unique and format.digits > 4
    if comparable and judge.relative_error(judge.scaled_qr(format)) <= 1e-4:
        counts["QR has 4 digits"] += 1
        error = worst_accepted(judge, format, directions, judge.relative_error, check, 0.01, rng)
        counts["no digit passes"] += error > 0.1
    return counts, fit


def search(count, seed=0, max_rows=10**6):
    """The counts by model and format, and the worst fit that was green."""
    kinds = islice(cycle(product(MODELS, FORMATS)), count)
    totals, worst = {}, 0.0
    for index, (model, name) in enumerate(kinds, start=seed):
        counts, fit = attack(model, FORMATS[name], index, max_rows)
        for key in (model, name, "all"):
            totals.setdefault(key, Counter()).update(counts)
        if counts["green and off"] or counts["no digit passes"]:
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
    columns = ("problems", "answers", "green and off", "QR has 4 digits", "no digit passes")
    print(f"{'':16}", *(f"{name:>16}" for name in columns))
    for key in (*MODELS, *FORMATS, "all"):
        print(f"{key:16}", *(f"{totals.get(key, Counter())[name]:16,}" for name in columns))
    print(f"The worst fit that passes without being weak is off by {worst:.3%} of the spread.")
    return int(not holds(totals["all"]))


if __name__ == "__main__":
    sys.exit(main())
