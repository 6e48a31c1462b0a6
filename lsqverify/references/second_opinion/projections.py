"""Gram-Schmidt, and Lawson and Hanson's two constrained problems, for the second opinion.

Vectors are lists, and inner products are weighted, so that no square root is ever taken.
"""

from collections.abc import Iterable

from lsqverify.references.second_opinion.numbers import Arithmetic, Number

Vector = list[Number]


def dot(arithmetic: Arithmetic, left: Iterable[Number], right: Iterable[Number]) -> Number:
    return sum((a * b for a, b in zip(left, right, strict=True) if a and b), arithmetic.zero)


def identity(arithmetic: Arithmetic, size: int) -> list[Vector]:
    zero, one = arithmetic.zero, arithmetic.one
    return [[one if i == j else zero for i in range(size)] for j in range(size)]


def transposed(columns: list[Vector]) -> list[Vector]:
    return [list(row) for row in zip(*columns, strict=True)]


def negated(vectors: list[Vector]) -> list[Vector]:
    return [[-entry for entry in vector] for vector in vectors]


class Space:
    """Vectors with one positive weight for each entry."""

    def __init__(self, arithmetic: Arithmetic, weights: Vector) -> None:
        self.arithmetic, self.weights = arithmetic, weights

    def weighted(self, vector: Vector) -> Vector:
        return [w * v for w, v in zip(self.weights, vector, strict=True)]

    def products(self, vectors: list[Vector], other: Vector) -> Vector:
        weighted = self.weighted(other)
        return [dot(self.arithmetic, vector, weighted) for vector in vectors]

    def combination(self, vectors: list[Vector], factors: Vector) -> Vector:
        entries = range(len(self.weights))
        return [dot(self.arithmetic, (v[i] for v in vectors), factors) for i in entries]

    def extended(self, weights: Vector) -> "Space":
        return Space(self.arithmetic, self.weights + weights)


class Basis:
    """A QR factorisation that grows a column at a time. R has a unit diagonal."""

    def __init__(self, space: Space, columns: Iterable[Vector] = ()) -> None:
        self._space = space
        self.vectors: list[Vector] = []
        self.squares: Vector = []
        self._weighted: list[Vector] = []
        self._coordinates: list[Vector] = []
        for column in columns:
            self.add(column)

    def split(self, vector: Vector) -> tuple[Vector, Vector]:
        """The coordinates of its projection, and what is left."""
        arithmetic = self._space.arithmetic
        pairs = zip(self._weighted, self.squares, strict=True)
        coordinates = [dot(arithmetic, weighted, vector) / square for weighted, square in pairs]
        projection = self._space.combination(self.vectors, coordinates)
        return coordinates, [v - p for v, p in zip(vector, projection, strict=True)]

    def add(self, column: Vector) -> None:
        coordinates, rest = self.split(column)
        if any(rest):
            self.vectors.append(rest)
            self._weighted.append(self._space.weighted(rest))
            self.squares.append(dot(self._space.arithmetic, self._weighted[-1], rest))
            coordinates.append(self._space.arithmetic.one)
        self._coordinates.append(coordinates)

    def keep_first(self, count: int) -> None:
        """For independent columns."""
        for part in (self.vectors, self.squares, self._weighted, self._coordinates):
            del part[count:]

    def triangle(self) -> list[Vector]:
        """The columns of R, with as many entries as the rank."""
        zero, rank = self._space.arithmetic.zero, len(self.vectors)
        return [column + [zero] * (rank - len(column)) for column in self._coordinates]

    def fit(self, target: Vector) -> tuple[Vector, Vector]:
        """The least-squares coefficients of independent columns, and the residual."""
        coef, residual = self.split(target)
        for j in reversed(range(len(coef))):
            for i in range(j):
                coef[i] -= self._coordinates[j][i] * coef[j]
        return coef, residual


def nonnegative_fit(space: Space, columns: list[Vector], target: Vector) -> tuple[Vector, Vector]:
    """Coefficients ≥ 0 on independent columns, and the residual.

    Every sign is right or raises, so this ends as it does in exact arithmetic.
    """
    zero = space.arithmetic.zero
    squares = [space.products([column], column)[0] for column in columns]
    basis, residual = Basis(space), target
    coef: dict[int, Number] = {}
    while True:
        slopes = enumerate(space.products(columns, residual))
        gains = {j: slope * slope / squares[j] for j, slope in slopes if slope.sign() > 0}
        if not gains:
            return [coef.get(j, zero) for j in range(len(columns))], residual
        entering = max(gains, key=lambda j: gains[j].interval.a)
        coef[entering] = zero
        basis.add(columns[entering])
        while True:
            solution, residual = basis.fit(target)
            goal = dict(zip(coef, solution, strict=True))
            steps = [coef[j] / (coef[j] - goal[j]) for j in coef if goal[j].sign() <= 0]
            if not steps:
                break
            step = min(steps)
            moved = {j: value + step * (goal[j] - value) for j, value in coef.items()}
            coef = {j: value for j, value in moved.items() if value}
            intact = list(map(bool, moved.values())).index(False)
            basis.keep_first(intact)
            for j in list(coef)[intact:]:
                basis.add(columns[j])
        coef = goal


def shortest_vector(space: Space, normals: list[Vector], bounds: Vector) -> Vector:
    """The shortest u with ⟨normal, u⟩ ≥ bound for each pair, as its multipliers of the normals.

    Such a u must exist. The multipliers are ≥ 0, and the normals in use are independent.
    """
    zero, one = space.arithmetic.zero, space.arithmetic.one
    pairs = list(zip(normals, bounds, strict=True))
    distances = [b * b / space.products([n], n)[0] for n, b in pairs if b.sign() > 0]
    if not distances:
        return [zero] * len(normals)
    # Any weight would do for the added entry. One of the size of 1/‖u‖² spares precision.
    weight = one / sum(distances, zero)
    columns, target = [[*n, b] for n, b in pairs], [zero] * len(space.weights) + [one]
    coef, residual = nonnegative_fit(space.extended([weight]), columns, target)
    return [value / (weight * residual[-1]) for value in coef]
