"""Text from a user: what it means, and that bad text is refused clearly and cheaply."""

import json
import random
import subprocess
import sys

import pytest

from lsqverify import InputError, LimitError, derive
from lsqverify.symbolic.printing import formula
from lsqverify.symbolic.scope import Scope

# Runs the texts on its standard input under caps that the system enforces.
CAPPED = """
import json, resource, sys, time
from lsqverify import InputError, derive
derive("ols")
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for options in json.load(sys.stdin):
    start = time.process_time()
    try:
        outcome = derive(**options).status
    except InputError as error:
        outcome = f"refused: {error}"
    print(json.dumps([outcome, time.process_time() - start]))
"""
BOMBS = [
    "(" * 400 + "b" + ")" * 400,
    "(" * 100_000,
    "inv(" * 40 + "A" + ")" * 40,
    "pinv(A+" * 9 + "B" + ")" * 9,
    "A" + "'" * 900,
    "-" * 900 + "t",
    "t^" + "9" * 900,
    "9^9^9^9",
    "((((9^64)^64)^64)^64)^64",
    "(1e999^64)*t",
    "1e999999999",
    "(A+B+C)^40",
    "*".join(["(A+B)"] * 50),
    "*".join(["A"] * 450),
    "(" + "+".join(f"t{k}" for k in range(40)) + ")^6",
    "tr((A+B)^9)^3",
    "stack(" * 70 + "b" + ",b)" * 70,
    "inv((A+B)^8+inv((A+B)^8+inv((A+B)^8+A)))",
]
# Within the limits, but hard for the sampler and the search.
HEAVY = [
    {"claim": "A*B = B*A", "assume": [f"(A + B + {k}*C)^5 = ({k}*B + A)^5" for k in range(19)]},
    {"claim": "+".join(f"inv(A+{k}*I)*A-A*inv(A+{k}*I)" for k in range(30)) + " = 0"},
]
PIECES = [
    *("X", "y", "b", "A", "W", "lam", "t", "I", "n", "0", "2", ".5", "1e9", "[i]", "'", "^", "^2"),
    *(
        "^-1",
        "^+",
        "+",
        "-",
        "*",
        "*",
        "/",
        "(",
        ")",
        ")",
        ",",
        "=",
        ">",
        "||",
        "_1",
        " ",
        ";",
        ":",
    ),
    *(
        "inv(",
        "sq(",
        "tr(",
        "sum(",
        "stack(",
        "diag(",
        "norm(",
        "E(",
        "cov(",
        "I(",
        "ones(",
        "abs(",
    ),
    *("pinv(", "peak(", "invertible", "symmetric", "é", "²", "\\", "\n", "\x00", "$", '"', "__"),
]
SEEDS = {
    "objective": ["sq(y-X*b)+lam*sq(b)", "(y-X*b)'*W*(y-X*b)/n", "sum(w[i]*(y[i]-X[i]*b)^2)"],
    "claim": ["inv(A)*(A+t*I)=I+t*inv(A)", "tr(X*X')>=0", "pinv(X)*stack(y)=b", "u'*v<=sq(u)"],
}


def fuzzed(rng):
    kind = rng.choice(list(SEEDS))
    text = list(rng.choice(SEEDS[kind]))
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(text))
        text[place : place + rng.randint(0, 2)] = [rng.choice(PIECES)]
    extra = {rng.choice(["declare", "assume"]): "".join(rng.choices(PIECES, k=3))}
    return {kind: "".join(text)} | (extra if rng.random() < 0.15 else {})


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")
def test_bad_text_gets_a_clear_error_within_the_caps():
    rng = random.Random(0)
    bombs = [{"objective": f"sq(b) + tr({bomb})"} for bomb in BOMBS]
    bombs += [{"claim": f"{bomb} = 0"} for bomb in BOMBS]
    bombs += [{"objective": "sq(b)", "assume": f"{bomb} = 0"} for bomb in BOMBS]
    cases = bombs + HEAVY + [fuzzed(rng) for _ in range(700)]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED], input=json.dumps(cases), capture_output=True, text=True
    )
    outcomes = [json.loads(line) for line in run.stdout.splitlines()]
    assert run.returncode == 0, (cases[len(outcomes) :][:1], run.stderr[-2000:])
    for case, (outcome, seconds) in zip(cases, outcomes, strict=True):
        assert seconds < 5, case
        if case in bombs or outcome.startswith("refused"):
            assert outcome.startswith("refused") and outcome.endswith((".", "?")), (case, outcome)
            assert 30 < len(outcome) < 700, (case, outcome)
    assert {"proved", "refuted"} <= {outcome for outcome, _ in outcomes}


def test_text_is_never_executed(tmp_path):
    target = tmp_path / "made"
    with pytest.raises(InputError):
        derive(objective=f"open({str(target)!r}, 'w')")
    assert not target.exists()


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("X.T @ y", "Xᵀy"),
        ("(X^T*X)^-1*X^+", "(XᵀX)⁻¹X⁺"),
        ("||y - X*beta||**2 + lambda*||beta||_1", "‖y − Xβ‖² + λ‖β‖₁"),
        ("-t^2 - (s - t) + 0.25*t*-s", "−t² − (s − t) + (1/4)t(−s)"),
        ("t/s*t/(s*t)", "(t/s)t/(st)"),
        ("X*(u'*v)*2", "X(uᵀv)·2"),
        ("(A*B)' + (A')^2", "(AB)ᵀ + (Aᵀ)²"),
        ("sum(y[i])*sum(w[i] + 1)", "(Σ yᵢ) Σ (wᵢ + 1)"),
    ],
)
def test_what_is_printed_is_what_was_written(text, printed):
    assert formula(Scope().term(text)).text == printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "sq(y - X*b) - lam*sq(b)"}, "not convex.*negative eigenvalue for X ="),
        ({"objective": "(y - X*b)'*diag(w)*(y - X*b)", "declare": "w: n"}, "not convex"),
        ({"objective": "sq(y - X*b) + lam*sq(b)", "assume": "lam < 0"}, "not convex"),
        ({"objective": "sq(b)*(t^2 - t + 1)"}, "Could not prove the objective convex"),
        ({"objective": "sq(b)^2"}, "not quadratic.*degree 4"),
        ({"objective": "sq(y - X*b) + norm1(b)"}, "not quadratic.*derive lasso"),
        ({"objective": "c'*b"}, "not quadratic.*no term of degree 2"),
        ({"objective": "y - X*b"}, "ill-shaped.*n × 1"),
        ({"objective": "sq(y - b*X)"}, "ill-shaped.*cannot multiply p × 1 and n × p"),
        ({"objective": "sq(y - X b)"}, r"character 10: write \* before 'b'"),
        ({"objective": "sq(y - Xb)"}, "no default meaning"),
        ({"objective": "sq(y)"}, "does not contain 'b'"),
        ({"objective": "sq(b)", "assume": "b >= 0"}, "constrains the unknown"),
        ({"objective": "sq(b - ones(p)*ones(p)'*b/p)"}, "No example was found"),
        ({"claim": "tr(I) = p"}, "size of I"),
        ({"objective": "sum((X[i]*b)^4)"}, "A sum over the rows"),
        ({"objective": "sq(y - X*b)", "declare": "y: n random"}, "random vector"),
        ({"claim": "A*B"}, "expected =, >="),
        ({"claim": "b0 = b_0"}, "prints like b0"),
        ({"claim": "A = A", "declare": "A: 3 x 3"}, "Cannot read the declaration"),
        ({"claim": "X = X", "assume": "X symmetric"}, "cannot be symmetric"),
        ({"claim": "n = n", "declare": "n: n"}, "both a size and a symbol"),
        ({"claim": 3}, "must be text"),
        ({"name": "rige"}, "Did you mean ridge"),
        ({"name": "ols", "claim": "1 = 1"}, "exactly one"),
        ({"name": "ols", "degree": 2}, "degree goes with"),
        ({"name": "polynomial", "degree": 0}, "at least 1"),
    ],
)
def test_a_refusal_says_what_is_wrong(options, message):
    with pytest.raises(InputError, match=message):
        derive(**options)


def test_a_degree_past_the_limit_is_refused():
    with pytest.raises(LimitError):
        derive("polynomial", degree=10**9)
