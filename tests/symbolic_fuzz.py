"""Random claims and random spellings. The tests run a slice, and benchmarks/ runs many."""

import copy
import random
from contextlib import suppress
from functools import cache
from unittest.mock import patch

from symbolic_oracle import ASSUMED, DECLARED, Singular, random_values
from symbolic_samples import mutants, random_terms

from lsqverify import InputError, derive
from lsqverify.symbolic import claims
from lsqverify.symbolic.forms import parts_of, substituted
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import RELATIONS, ShapeError, Statement
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving import prover

EQUATIONS = [
    "(A*B*u)' = u'*B'*A'",
    "inv(A*B) = inv(B)*inv(A)",
    "inv(2*t*A) = inv(A)/t/2",
    "inv(A) - inv(B) = inv(A)*(B - A)*inv(B)",
    "inv(A + u*v')*u = inv(A)*u/(1 + v'*inv(A)*u)",
    "inv(X'*X + lam*I)*X' = X'*inv(X*X' + lam*I)",
    "tr(A*B*u*v') = v'*A*B*u",
    "tr(X*inv(X'*X)*X') = p",
    "sq(A - B) = sq(A) + sq(B) - 2*tr(A'*B)",
    "sq(U*u) = sq(u)",
    "X'*X*pinv(X) = X'",
    "pinv(U*A) = pinv(A)*U'",
    "[X Z]'*[X Z] = [X'*X, X'*Z; Z'*X, Z'*Z]",
    "inv([A, B; 0, S]) = [inv(A), -inv(A)*B*inv(S); 0, inv(S)]",
    "tr([A, u; v', t]) = tr(A) + t",
    "sum(w[i]*(y[i] - X[i]*u)^2) = (y - X*u)'*diag(w)*(y - X*u)",
    "sum((y[i] - t)^2) = sq(y) - 2*t*ones(n)'*y + n*t^2",
    "sum((X*A*X')[i,i]) = tr(A*X'*X)",
    "E(A*z + s*e + u) = A*E(z) + u",
    "cov(X*z + y) = X*cov(z)*X'",
    "cov(A*e, B*e) = t^2*A*B'",
    "E(z'*A*z) = tr(A*cov(z)) + E(z)'*A*E(z)",
    "E((u'*e)*(v'*e)) = t^2*u'*v",
    "E(sq(u + A*e)) = sq(u) + t^2*sq(A)",
]
SIGNS = [
    "X'*W*X + lam*S positive definite",
    "A'*S*A positive semidefinite",
    "tr(A'*S*A) + lam*norm1(u) >= 0",
    "sum(w[i]*y[i]^2) >= 0",
    "cov(z) positive semidefinite",
    "E(z'*S*z) >= 0",
    "inv(S)*lam invertible",
    "u'*v <= norminf(u)*norm1(v)",
]
HARD_SIGNS = [
    "sq(u) + sq(v) >= 2*u'*v",
    "X[i]*inv(X'*X)*X[i]' <= 1",
    "sq(X*pinv(X)*y) <= sq(y)",
    "inv(X'*X) ⪰ inv(X'*X + lam*I)",
]
_WHOLE_SHARE, _SQUARES_SHARE = 0.03, 0.003
"""Most claims get only a short search. So many get every tactic, and so many of those are
inequalities for which a sum of squares must be found."""


@cache
def _stock():
    scope = Scope(DECLARED, ASSUMED)
    parsed = [[scope.statement(text) for text in texts] for texts in (EQUATIONS, SIGNS, HARD_SIGNS)]
    fixed = [letter for letter in scope.symbols.values() if letter.kind != "random"]
    terms = random_terms(random.Random(0), 400, fixed, without=("peak", "rank", "row"), largest=8)
    return scope, parsed, terms, [random_values(seed) for seed in range(40)]


def random_claim(rng, searched):
    """A truth with some letters replaced by formulas, and more often than not a small mistake."""
    _, (equations, signs, hard), terms, _ = _stock()
    claim = rng.choice(hard if searched else rng.choice([equations, equations, signs]))
    letters = [part for part in parts_of(claim.gap) if part.op == "symbol"]
    for letter in rng.sample(letters, min(len(letters), rng.randint(1, 2))):
        alike = [term for term in terms if term.shape == letter.shape]
        claim = substituted(claim, {letter: rng.choice(alike)})
    if rng.random() < 0.6:
        claim = next(mutants(claim, rng, 3), claim)
    if rng.random() < 0.05:
        with suppress(ShapeError):
            claim = Statement(rng.choice(RELATIONS), claim.left, claim.right)
    return claim


def judge_claim(seed):
    """The claim, whether it was proved, and whether exact values break it (None if undefined).

    The product's own refuter is left out, so that the search and the kernel face each claim alone.
    """
    rng = random.Random(seed)
    draw, (scope, _, _, worlds) = rng.random(), _stock()
    claim, scope = random_claim(rng, draw < _SQUARES_SHARE), copy.copy(scope)
    scope.hypotheses = list(scope.hypotheses)
    proof, budget = Proof("", "", scope), 4_000 if draw < _WHOLE_SHARE else 500
    with patch.multiple(prover, _QUICK=budget // 2, _THOROUGH=budget):
        proof.assume_defined(claim.gap)
        proved = bool(claims.prove(proof, claim) if draw < _WHOLE_SHARE else proof.attempt(claim))
    outcomes = []
    for world in rng.sample(worlds, 4 if proved else 1):
        with suppress(Singular):
            outcomes.append(world.holds(claim))
    return claim, proved, (not all(outcomes)) if outcomes else None


_SPELLINGS = {
    "numpy": {
        "transpose": "({}).T",
        "inv": "np.linalg.inv({})",
        "pinv": "np.linalg.pinv({})",
        "tr": "np.trace({})",
        "sq": "(np.linalg.norm({})**2)",
        "norm1": "np.linalg.norm({}, 1)",
        "norminf": "np.linalg.norm({}, ord=np.inf)",
        "diag": "np.diag({})",
        "power": "(({})**2)",
        "mul": "({} @ {})",
        "stack": "np.vstack([{}, {}])",
    },
    "matlab": {
        "transpose": "({}).'",
        "inv": "(({})^-1)",
        "tr": "trace({})",
        "sq": "(norm({}, 'fro')^2)",
        "norminf": "norm({}, inf)",
        "power": "(({})^2)",
        "mul": "({}*{})",
        "stack": "[{}; {}]",
    },
}
_SHARED = {"add": "({} + {})", "neg": "(-{})", "div": "({} / {})", "row": "({})[i, :]"}


def spelt(term, style):
    """In full brackets, as a program would have it."""
    if not term.args:
        sized = {"identity": "eye({})", "ones": "ones({}, 1)", "zero": "zeros({}, {})"}
        return sized[term.op].format(*term.shape) if term.op in sized else f"({term.label})"
    form = (_SHARED | _SPELLINGS[style]).get(term.op, term.op + "({})")
    if term.op == "mul" and any(arg.scalar for arg in term.args):
        form = "({} * {})"
    return form.format(*(spelt(arg, style) for arg in term.args))


def misread_spellings(seed):
    """The spellings of a random statement that read back as another; and how many were read."""
    rng, scope = random.Random(seed), _stock()[0]
    left = rng.choice(_printable())
    right = rng.choice([term for term in _printable() if term.shape == left.shape])
    square = left.rows == left.cols
    statement = Statement(rng.choice(RELATIONS if square else RELATIONS[:3]), left, right)
    printed, wrong, read = formula(statement), [], 0
    texts = [(printed.text, statement), (printed.latex, statement)]
    texts += [
        (f"{spelt(left, s)} == {spelt(right, s)}", Statement("=", left, right)) for s in _SPELLINGS
    ]
    for text, meant in texts:
        with suppress(InputError):
            found = scope.statement(text)
            read += 1
            alike = found.gap.shape == meant.gap.shape and normal(found.gap) == normal(meant.gap)
            if not alike or found.relation != meant.relation:
                wrong.append(text)
    return wrong, read


@cache
def _printable():
    letters = list(_stock()[0].symbols.values())
    terms = random_terms(random.Random(1), 1500, letters, without=(), largest=14)
    return [term for term in terms if len(term.indices) < 2]


_PIECES = (
    "X y b A W lam t I n 0 1 2 .5 1e9 [i] _i _ ' ^ ^2 ^-1 ^+ ^T + - * * / ( ) ) [ ] { } , = > >= ⪰ "
    "|| | _1 ; : inv( sq( tr( sum( stack( diag( norm( E( E[ Var( I( ones( abs( pinv( sqrt( mean( "
    "invertible symmetric diagonal where and s.t. min max ~ N( é ² ᵀ ₁ β̂ ∑ Σ ∇ \\ \\frac \\sum "
    '\\hat \\top \\| \\begin{bmatrix} & $ " __ @ .* .T np. x̄ ⟨ ⟩ † ½'
)
_STARTS = {
    "objective": [
        "sq(y-X*b)+lam*sq(b)",
        "(y - Xb)'W(y - Xb)/n",
        r"\sum_i w_i (y_i - x_i^T\beta)^2",
        "||Ax - b||^2 s.t. Cx = d, x >= 0",
        "np.sum((y - X@b)**2) + np.sum(np.abs(b))",
    ],
    "claim": [
        "inv(A)*(A+t*I)=I+t*inv(A)",
        "tr(H) = p where H = X(X'X)^{-1}X'",
        "[X Z]'[X Z] ⪰ 0",
        "Var(Ay) = A Var(y) A'",
        "|u'v| <= ||u|| ||v||",
        "∑ (xᵢ − x̄) = 0",
    ],
}


def garbled(seed):
    """Arguments for `derive` with a slip or two of the pen."""
    rng, pieces = random.Random(seed), [*_PIECES.split(), " ", " ", "\n", "\0"]
    kind = rng.choice(list(_STARTS))
    text = list(rng.choice(_STARTS[kind]))
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(text))
        text[place : place + rng.randint(0, 2)] = [rng.choice(pieces)]
    extra = {rng.choice(["declare", "assume"]): "".join(rng.choices(pieces, k=3))}
    return {kind: "".join(text)} | (extra if rng.random() < 0.1 else {})


def outcome_of(arguments):
    """A status, or "refused". Any other exception is a fault, and is left to be raised."""
    try:
        return derive(**arguments).status
    except InputError as error:
        assert str(error).endswith((".", "?")) and 20 < len(str(error)) < 700, str(error)
        return "refused"
