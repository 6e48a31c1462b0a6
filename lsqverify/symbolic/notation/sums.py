"""Sums over the rows that the kernel cannot hold as sums, written as matrix products."""

from lsqverify.errors import InputError
from lsqverify.symbolic.forms import as_vector, product_of, sum_of
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import Expr, identity, number

_ADVICE = "Write this sum with matrices, as in X'*diag(w)*X."


def summed(body: Expr) -> Expr:
    """Σ body. The result is a plain sum, if that will do."""
    if len(body.indices) != 1:
        raise InputError(f"A sum runs over the rows of one size. {_ADVICE}")
    (rows,) = body.indices
    if body.rows == "1" and not body.scalar:
        return _of_matrices(body.T, rows).T
    if not body.scalar:
        return _of_matrices(body, rows)
    if body.op == "norm1" and (vector := as_vector(body.args[0], rows)):
        return Expr("norm1", vector)
    return _with_variances(body, rows) or Expr("sum", body)


def _on_diagonal(entry: Expr, rows: str) -> Expr:
    """The diagonal matrix whose entry i is this."""
    if not entry.indices:
        return entry
    if entry.op in ("mul", "div") and all(arg.scalar for arg in entry.args):
        left, right = (_on_diagonal(arg, rows) for arg in entry.args)
        return left * (right if entry.op == "mul" else Expr("inv", right))
    if entry.op in ("power", "inv"):
        return Expr(entry.op, _on_diagonal(entry.args[0], rows), label=entry.label)
    if vector := as_vector(entry, rows):
        return Expr("diag", vector)
    raise InputError(_ADVICE)


def _with_variances(body: Expr, rows: str) -> Expr | None:
    """Σ rᵢ²/vᵢ and Σ (rᵢ/σᵢ)²."""
    if body.op == "power" and body.args[0].op == "div":
        body = Expr("div", *(Expr("power", part, label=body.label) for part in body.args[0].args))
    if body.op != "div" or not body.args[1].indices:
        return None
    square, variance = body.args
    if square.op != "power" or square.label != "2" or not (r := as_vector(square.args[0], rows)):
        return None
    return r.T * Expr("inv", _on_diagonal(variance, rows)) * r


def _of_matrices(body: Expr, rows: str) -> Expr:
    """Σ wᵢxᵢzᵢ' is X'diag(w)Z, and Σ xᵢyᵢ is X'y."""
    parts = []
    for (bag, word), value in normal(body).items():
        picks = [k for k, letter in enumerate(word) if letter.term.indices]
        if not picks or word[picks[0]].term.cols != "1" or picks[1:] not in ([], [picks[0] + 1]):
            raise InputError(_ADVICE)
        fixed = [letter.term for letter in bag if not letter.term.indices]
        weights = [_on_diagonal(letter.term, rows) for letter in bag if letter.term.indices]
        if len(picks) == 1:
            plain = weights and weights[-1].op == "diag"
            weights.append(weights.pop().args[0] if plain else Expr("ones", shape=(rows, "1")))
        before, after = ([x.term for x in end] for end in (word[: picks[0]], word[picks[-1] + 1 :]))
        scale = [] if value == 1 else [number(value)]
        matrices = [*before, *weights, *after] or [identity(rows)]
        parts.append(product_of([*scale, *fixed, *matrices]))
    if not parts:
        raise InputError(_ADVICE)
    return sum_of(parts)
