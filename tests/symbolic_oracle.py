"""Evaluates the kernel's expressions with lists of Fractions, and shares no code with it."""

import random
from fractions import Fraction
from itertools import combinations, product


class Singular(Exception):
    pass


def transposed(a):
    return [list(row) for row in zip(*a, strict=True)]


def times(a, b):
    columns = transposed(b)
    return [[sum(x * y for x, y in zip(row, col, strict=True)) for col in columns] for row in a]


def scaled(factor, a):
    return [[factor * entry for entry in row] for row in a]


def plus(*matrices):
    return [
        [sum(cells) for cells in zip(*rows, strict=True)] for rows in zip(*matrices, strict=True)
    ]


def eye(order):
    return [[Fraction(1 if i == j else 0) for j in range(order)] for i in range(order)]


def determinant(a):
    if not a:
        return 1
    minors = ([row[:j] + row[j + 1 :] for row in a[1:]] for j in range(len(a)))
    return sum(
        (-1) ** j * a[0][j] * determinant(minor) for j, minor in enumerate(minors) if a[0][j]
    )


def pseudoinverse(a):
    """By Greville's method, a column at a time."""
    columns, inverse = transposed(a), []
    for k, new in enumerate(columns):
        d = [sum(x * y for x, y in zip(row, new, strict=True)) for row in inverse]
        c = [entry - sum(columns[j][i] * d[j] for j in range(k)) for i, entry in enumerate(new)]
        if length := sum(x * x for x in c):
            last = [Fraction(x) / length for x in c]
        else:
            scale = 1 + sum(x * x for x in d)
            last = [
                Fraction(sum(d[j] * inverse[j][i] for j in range(k)), scale)
                for i in range(len(new))
            ]
        inverse = [[x - d[j] * y for x, y in zip(inverse[j], last, strict=True)] for j in range(k)]
        inverse.append(last)
    return inverse


class Values:
    """`letters` maps names to matrices, and `outcomes` lists such maps for the random letters."""

    def __init__(self, sizes, letters, outcomes):
        self.sizes, self.letters, self.outcomes = sizes | {"1": 1}, letters, outcomes

    def size(self, name):
        return sum(self.sizes[part.strip("<>")] for part in name.split("+"))

    def value(self, term, outcome, rows):
        op, args = term.op, term.args
        if op == "E":
            every = [self.value(args[0], each, rows) for each in self.outcomes]
            return scaled(Fraction(1, len(every)), plus(*every))
        if op == "sum":
            (name,) = args[0].indices
            return plus(*(self.value(args[0], outcome, {name: i}) for i in range(self.size(name))))
        if not args:
            height, width = map(self.size, term.shape)
            return {
                "symbol": lambda: (self.letters | outcome)[term.label],
                "number": lambda: [[Fraction(term.label)]],
                "size": lambda: [[Fraction(self.size(term.label))]],
                "identity": lambda: eye(height),
                "zero": lambda: [[Fraction(0)] * width] * height,
                "ones": lambda: [[Fraction(1)]] * height,
            }[op]()
        parts = [self.value(arg, outcome, rows) for arg in (args[:1] if op == "named" else args)]
        if op == "row":
            return [parts[0][rows[args[0].rows]]]
        if op == "mul" and (args[0].scalar or args[1].scalar):
            factor, other = parts if args[0].scalar else parts[::-1]
            return scaled(factor[0][0], other)
        return _apply(op, term.label, *parts)

    def holds(self, statement):
        gap = statement.left - statement.right
        names = sorted(gap.indices)
        for outcome in self.outcomes if gap.random else self.outcomes[:1]:
            for rows in product(*(range(self.size(name)) for name in names)):
                value = self.value(gap, outcome, dict(zip(names, rows, strict=True)))
                if not _satisfies(value, statement.relation):
                    return False
        return True


def _apply(op, label, a, *others):
    entries = [entry for row in a for entry in row]
    if op in ("inv", "div") and not determinant(others[0] if others else a):
        raise Singular
    if op == "power":
        return times(a, _apply(op, str(int(label) - 1), a)) if int(label) else eye(len(a))
    return {
        "named": lambda: a,
        "add": lambda: plus(a, *others),
        "neg": lambda: scaled(-1, a),
        "mul": lambda: times(a, *others),
        "div": lambda: scaled(1 / others[0][0][0], a),
        "transpose": lambda: transposed(a),
        "inv": lambda: pseudoinverse(a),
        "pinv": lambda: pseudoinverse(a),
        "stack": lambda: [row for block in (a, *others) for row in block],
        "tr": lambda: [[sum(a[k][k] for k in range(len(a)))]],
        "sq": lambda: [[sum(entry**2 for entry in entries)]],
        "norm1": lambda: [[sum(map(abs, entries))]],
        "norminf": lambda: [[max(map(abs, entries))]],
        "diag": lambda: [
            [entry * unit for unit in row] for entry, row in zip(entries, eye(len(a)), strict=True)
        ],
    }[op]()


def _satisfies(a, relation):
    entries = [entry for row in a for entry in row]
    if relation in ("semidefinite", "definite"):
        if a != transposed(a):
            return False
        subsets = (c for k in range(len(a)) for c in combinations(range(len(a)), k + 1))
        entries = [determinant([[a[i][j] for j in c] for i in c]) for c in subsets]
    if relation == "invertible":
        return determinant(a) != 0
    if relation == "=":
        return not any(entries)
    return min(entries) > 0 if relation in (">", "definite") else min(entries) >= 0


DECLARED = (
    "X, U: n x p; Z: n x q; A, B: p x p; W: n x n positive semidefinite; "
    "S: p x p positive definite; y: n; w: n nonnegative; u, v: p; s, t: scalar; "
    "lam: scalar positive; e, z: p random"
)
ASSUMED = "U'*U = I; E(e) = 0; cov(e) = t^2*I"
_SIGNS = [[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]


def random_values(seed):
    """Values that meet DECLARED and ASSUMED."""
    rng = random.Random(seed)
    n, p, q = rng.choice([(3, 2, 1), (4, 2, 3), (2, 1, 2), (3, 3, 2), (3, 1, 2), (4, 3, 1)])
    pool = rng.choice([(-1, 0, 1), (-3, -2, -1, 1, 2, 3, 5), (0, 1, 2)])

    def draw(height, width=1):
        return [[Fraction(rng.choice(pool)) for _ in range(width)] for _ in range(height)]

    def gram(order):
        return times(root := draw(order, order), transposed(root))

    mirror = plus(eye(n), scaled(-2, times(normal := draw(n), pseudoinverse(normal))))
    letters = {"X": draw(n, p), "Z": draw(n, q), "A": draw(p, p), "B": draw(p, p), "W": gram(n)}
    letters |= {"U": [row[:p] for row in mirror], "S": plus(gram(p), eye(p)), "y": draw(n)}
    letters |= {"w": [[abs(entry)] for (entry,) in draw(n)], "u": draw(p), "v": draw(p)}
    letters |= {"s": draw(1), "t": draw(1), "lam": [[Fraction(rng.randint(1, 9), 3)]]}
    noise = [scaled(letters["t"][0][0], [[row[k]] for row in _SIGNS[:p]]) for k in range(4)]
    return Values({"n": n, "p": p, "q": q}, letters, [{"e": e, "z": draw(p)} for e in noise])
