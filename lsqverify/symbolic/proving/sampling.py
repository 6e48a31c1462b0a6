"""Look for small exact values that satisfy hypotheses. Untrusted: the kernel tests each one."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product
from typing import Any

from flint import fmpq_mat

from lsqverify.errors import UndefinedError
from lsqverify.symbolic.forms import letters_of, parts_of, symbols_in
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import Expr, Statement, summands
from lsqverify.symbolic.kernel.values import Matrix, World, dense
from lsqverify.symbolic.proving.draws import Distributions, Drawer, special_kind

_LARGEST_SIZE, _PLANS = 4, 64
"""Three sizes are tried in every combination up to 4; more sizes, in a sample of combinations."""
_TRIES = 12
_LONGEST = 10**6
"""Longer numbers make poor examples, and would grow with each further equation."""
_WORK = 150_000
"""Operations evaluated in one search, so that long formulas get fewer tries: about a second."""
_EQUATION_WORK = 12
"""Solving an equation evaluates it once for each entry of a letter."""
_EXAMPLES, _EXAMPLES_A_PLAN = 36, 6


def changed(world: World, values: Mapping[Expr, Matrix]) -> World:
    return World(world.values | dict(values), world.sizes, world.chances)


def _plans(terms: Sequence[Expr]) -> list[dict[str, int]]:
    """Tall matrices of unequal sizes come first: n = p can hide a hypothesis that forces it."""
    parts = parts_of(*terms)
    names = {each for part in parts for name in part.shape for each in summands(name)}
    names = (names | {part.label for part in parts if part.op == "size"}) - {"1"}
    ordered = sorted(names, key=lambda name: (name not in "np", name))
    shapes = [part.shape for part in parts if part.op == "symbol" and set(part.shape) <= names]
    values, rng = range(1, _LARGEST_SIZE + 1), random.Random(0)
    if len(ordered) <= _LARGEST_SIZE:
        choices = set(product(values, repeat=len(ordered)))
    else:
        choices = {tuple(rng.choices(values, k=len(ordered))) for _ in range(4 * _PLANS)}

    def oddness(plan: dict[str, int]) -> tuple[int, ...]:
        flat = [
            shape for shape in shapes if shape[0] != shape[1] and plan[shape[0]] <= plan[shape[1]]
        ]
        counts = list(plan.values())
        short = plan.get("n", 3) < 3  # Two observations are fitted exactly by almost any model.
        return counts.count(1), len(flat), short, sum(counts), *(-count for count in counts)

    plans = sorted((dict(zip(ordered, each, strict=True)) for each in choices), key=oddness)
    if len(plans) > _PLANS:
        equal = [dict.fromkeys(ordered, count) for count in (2, 1)]
        half = _PLANS // 2
        return plans[:half] + equal + rng.sample(plans[half:], half)
    return plans


def _is_linear(gap: Expr, letter: Expr) -> bool:
    for monomial in normal(gap):
        holders = [each.term for each in letters_of(monomial) if letter in each.term.walk()]
        if len(holders) > 1 or any(h.op not in ("symbol", "transpose", "diag") for h in holders):
            return False
    return True


def solve_for(world: World, unknown: Expr, targets: Mapping[Expr, Matrix | None]) -> World:
    """Move one letter so that each term, which is linear in it, has its target value or is zero."""
    start = dense(world.values[unknown])

    def residual(value: Matrix) -> list[Any]:
        moved = changed(world, {unknown: value})
        gaps = (
            case.value(gap) - target if target else case.value(gap)
            for gap, target in targets.items()
            for case in moved.cases(gap)
        )
        return [entry for gap in gaps for entry in gap.entries()]

    directions = []
    for i in range(start.nrows()):
        for j in range(i + 1 if unknown.kind == "symmetric" else start.ncols()):
            step = start * 0
            step[i, j] = 1
            directions.append(step + step.transpose() if unknown.kind == "symmetric" else step)
    here = residual(start)
    slopes = [[a - b for a, b in zip(residual(start + d), here, strict=True)] for d in directions]
    for row in fmpq_mat([*slopes, here]).transpose().rref()[0].tolist():
        pivot = next((k for k, entry in enumerate(row[:-1]) if entry), None)
        if pivot is not None:
            start = start - directions[pivot] * row[-1]
    short = all(abs(entry.p) + entry.q < _LONGEST for entry in start.entries())
    return changed(world, {unknown: start}) if short else world


class _Sampler:
    def __init__(
        self, hypotheses: Sequence[Statement], terms: Sequence[Expr], ordinary: bool
    ) -> None:
        self.hypotheses, self.terms, self.ordinary = hypotheses, terms, ordinary
        self.everything = [*terms, *(hypothesis.gap for hypothesis in hypotheses)]
        self.kinds = {s: special_kind(s, hypotheses) for s in symbols_in(*self.everything)}
        random_letters = [letter for letter in self.kinds if letter.kind == "random"]
        self.distributions = Distributions(random_letters, hypotheses) if random_letters else None
        self.movable = {
            h: [s for s in symbols_in(h.gap) if self._can_move(s) and _is_linear(h.gap, s)]
            for h in hypotheses
            if h.relation != "invertible" and all(s.kind != "random" for s in symbols_in(h.gap))
        }
        self.rng, self.work = random.Random(0), 0
        self.cost = len(parts_of(*self.everything))

    def _can_move(self, letter: Expr) -> bool:
        return self.kinds[letter] not in ("orthonormal", "idempotent")

    def attempts(self, sizes: dict[str, int]) -> Iterator[World]:
        """Stops after several failures in a row."""
        drawer, failures = Drawer(sizes, self.rng, self.ordinary), 0
        while failures < _TRIES and self.work < _WORK:
            self.work += self.cost
            failures += 1
            try:
                world = World({s: drawer.value(s, kind) for s, kind in self.kinds.items()}, sizes)
                world = self.repaired(world, drawer)
                if self.distributions:
                    world = self.distributions.world(world.values, sizes, drawer)
                if not all(map(world.holds, self.hypotheses)):
                    continue
                for term in self.terms:
                    world.holds(Statement("=", term, term))
            except UndefinedError:
                continue
            failures = 0
            yield world

    def repaired(self, world: World, drawer: Drawer) -> World:
        """Mend each broken hypothesis through one letter, keeping the equations that it is in."""
        kept: list[Statement] = []
        for hypothesis, letters in self.movable.items():
            gap = hypothesis.gap
            if letters and not world.holds(hypothesis):
                fresh = [s for s in letters if all(s not in h.gap.walk() for h in kept)]
                letter = self.rng.choice(
                    self.rng.choice([letters, fresh or letters, fresh or letters])
                )
                targets: dict[Expr, Matrix | None] = {
                    h.gap: None for h in kept if h.relation == "=" and letter in self.movable[h]
                }
                signed = hypothesis.relation != "="
                targets[gap] = drawer.value(gap, hypothesis.relation) if signed else None
                self.work += _EQUATION_WORK * len(parts_of(*targets))
                world = solve_for(world, letter, targets)
            kept.append(hypothesis)
        return world


def worlds(
    hypotheses: Sequence[Statement], terms: Sequence[Expr], each: int = 1, ordinary: bool = False
) -> Iterator[World]:
    """Up to `each` worlds for every choice of sizes, in which the terms have values."""
    sampler = _Sampler(hypotheses, terms, ordinary)
    plans = _plans(sampler.everything)
    for plan in plans:  # With few choices of sizes, each gets more of the trials.
        yield from islice(sampler.attempts(plan), each if ordinary else each * _PLANS // len(plans))


def dullness(world: World, shown: Iterable[Expr]) -> tuple[int, int]:
    """A good example has no letter or result that is all zeros, and its numbers are short."""
    values = [dense(value) for value in world.values.values()]
    values += [world.value(term) for term in shown if not term.indices and not term.random]
    alike = [v for v in values if len(v.entries()) > 1 and len(set(v.entries())) == 1]
    blank = [v for v in values if not any(v.entries())]
    gaps = [v for v in values if not all(map(any, v.tolist()))]
    narrow = [size for name, size in world.sizes.items() if size == 1 and name != "1"]
    length = sum(len(str(entry)) for value in values for entry in value.entries())
    return 4 * len(blank) + 2 * len(alike + narrow) + len(gaps), length


def example_worlds(hypotheses: Sequence[Statement], terms: Sequence[Expr]) -> list[World]:
    """Candidates for a worked example."""
    found = list(islice(worlds(hypotheses, terms, _EXAMPLES_A_PLAN, ordinary=True), _EXAMPLES))
    return found or list(islice(worlds(hypotheses, terms), _EXAMPLES))


def narrowness(hypotheses: Sequence[Statement], terms: Sequence[Expr]) -> str:
    """Hypotheses can quietly force n = p, as X'X and XX' both invertible do."""
    names = list(_plans([*terms, *(hypothesis.gap for hypothesis in hypotheses)])[0])
    pairs = list(combinations([*names[:_LARGEST_SIZE], "1"], 2))
    for world in chain(worlds(hypotheses, terms, ordinary=True), worlds(hypotheses, terms)):
        pairs = [(a, b) for a, b in pairs if world.sizes[a] == world.sizes[b]]
        if not pairs:
            return ""
    forced = " and ".join(f"{a} = {b}" for a, b in pairs)
    return forced and f" Examples were found only with {forced}, which the hypotheses may force."
