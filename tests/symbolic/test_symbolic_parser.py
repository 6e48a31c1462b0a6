"""Text from a user: what it means, and that bad text is refused clearly and cheaply."""

import json
import subprocess
import sys

import pytest
from symbolic_fuzz import garbled, misread_spellings, outcome_of

from lsqverify import InputError, LimitError, derive
from lsqverify.symbolic import LIBRARY
from lsqverify.symbolic.kernel.algebra import same
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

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


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")
def test_bad_text_gets_a_clear_error_within_the_caps():
    bombs = [{"objective": f"sq(b) + tr({bomb})"} for bomb in BOMBS]
    bombs += [{"claim": f"{bomb} = 0"} for bomb in BOMBS]
    bombs += [{"objective": "sq(b)", "assume": f"{bomb} = 0"} for bomb in BOMBS]
    cases = bombs + HEAVY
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


def test_a_slip_of_the_pen_gets_an_answer_or_a_clear_error():
    """This and the next are slices of benchmarks/notation.py."""
    assert {outcome_of(garbled(seed)) for seed in range(300)} >= {"proved", "refuted", "refused"}


def test_a_statement_reads_back_from_each_spelling():
    results = [misread_spellings(seed) for seed in range(200)]
    assert not [text for wrong, _ in results for text in wrong]
    assert sum(read for _, read in results) > 700


@pytest.mark.parametrize(
    "name",
    [
        "ridge",
        "lasso",
        "hat-matrix",
        "sandwich",
        "leverage",
        "woodbury",
        "simple-regression",
        "equality-constrained",
        "added-column",
        "several-outputs",
        "leave-one-out",
    ],
)
def test_each_printed_step_reads_back_as_the_statement_that_was_checked(name, monkeypatch):
    proofs, finish = [], Proof.finish
    monkeypatch.setattr(
        Proof, "finish", lambda proof, *rest: proofs.append(proof) or finish(proof, *rest)
    )
    derivation, (proof,) = LIBRARY[name].build(), proofs
    for step, entry in zip(derivation.steps, proof.entries, strict=True):
        checked = entry.fact.statement
        if not step.statement.text.startswith("∇"):  # That only names the right side.
            read = proof.statement(step.statement.text)
            assert read.relation == checked.relation and same(read.gap, checked.gap), step.statement


@pytest.mark.parametrize(
    "text",
    [
        "‖y − Xβ‖² + λ‖β‖₂²",
        "(y - X beta)'(y - X beta) + lambda beta'beta",
        r"\min_{\beta} \left\| \mathbf{y} - X\bm{\beta} \right\|_2^2 + \lambda \beta^\top \beta",
        r"J(\beta) = \sum_{i=1}^{n} (y_i - \sum_j x_{ij}\beta_j)^2 + \lambda \sum_j \beta_j^2",
        "np.sum((y - X @ beta)**2) + lam * beta @ beta",
        "np.linalg.norm(y - X.dot(beta))**2 + lam * np.dot(beta, beta)",
        "sum((y - X*beta).^2) + lambda*norm(beta, 2)^2",
        "norm([X; sqrt(lambda)*eye(p)]*beta - [y; zeros(p, 1)])^2",
    ],
)
def test_ridge_as_people_type_it(text):
    assert derive(objective=text).results[0].text == "β̂ = (XᵀX + λI)⁻¹Xᵀy"


def test_shapes_are_as_general_as_their_use_allows_and_are_printed():
    found = derive(claim="tr(ABC) = tr(CAB)", declare="C: k x m")
    assert [each.text for each in found.symbols] == ["C: k × m", "A: m × n", "B: n × k"]
    assert "Shapes inferred from use: A, B." in str(found)
    assert derive(claim="AA' = I", assume="A'A = I").status == "refuted"


@pytest.mark.parametrize(
    ("claim", "printed"),
    [
        ("tr(I(n)) > tr(I(p))", "tr(Iₙ) > tr(Iₚ)"),
        ("ones(n)'ones(n) = n", "𝟏ₙᵀ𝟏ₙ = n"),
        ("X >= 0", "X ≥ 0 entry by entry"),
        ("t*r*(s + t) = t", "t·r(s + t) = t"),
    ],
)
def test_different_statements_print_differently(claim, printed):
    assert formula(Scope("r: scalar", claim=claim).claims[0]).text == printed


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
        ("t/s*t/(s*t)", "(t/s)t/(s·t)"),
        ("X*(u'*v)*2", "X(uᵀv)·2"),
        ("(A*B)' + (A')^2", "(AB)ᵀ + (Aᵀ)²"),
        ("sum(y[i])*sum(w[i] + 1)", "(∑ yᵢ) ∑ (wᵢ + 1)"),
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
        ({"objective": "sq(y - X*b) - norm1(b)"}, "may not be convex"),
        ({"objective": "sq(y - X*b) + norminf(b)"}, "not quadratic.*contains ‖b‖∞"),
        ({"objective": "sq(y - X*b) + lam*norm(b)"}, "not squared"),
        ({"objective": "c'*b"}, "not quadratic.*no term of degree 2"),
        ({"objective": "y - X*b"}, "ill-shaped.*not one number"),
        ({"objective": "sq(y - b*X)"}, "ill-shaped.*cannot multiply a column and a matrix"),
        ({"objective": "sq(y - X*b)/2n"}, "two readings"),
        ({"objective": "sq(y - X*coef)"}, "'coef' reads neither"),
        ({"objective": "log(sq(b))"}, "'log' is not a known function"),
        ({"objective": "sq(D*A*x - D*b)"}, "what to minimise over: x or b"),
        ({"objective": "sq(y - X*b - Z*c)"}, "what to minimise over: b or c.*'b, c'"),
        ({"objective": "sq(y)", "unknown": "b"}, "does not contain 'b'"),
        ({"objective": "sq(y - X*b), sq(b) = 1"}, "not linear or convex"),
        ({"objective": "sq(y - X*b), sq(b) >= 1"}, "not convex"),
        ({"objective": "sq(y - X*b), b > 0"}, "not an equation or an inequality"),
        ({"objective": "sq(y - X*b), b >= 1, b <= 0"}, "No example was found"),
        ({"objective": "sq(A*B*C - Y) + sq(B)", "unknown": "B"}, "from both sides"),
        ({"objective": "sq(b - ones(p)*ones(p)'*b/p)"}, "No example was found"),
        ({"claim": "tr(I) = 1"}, "size of I"),
        ({"claim": "norm(A)^2 >= 0", "declare": "A: n x p"}, "several norms"),
        ({"claim": "norm(u + v) <= norm(u) + norm(v)"}, "product of lengths"),
        ({"claim": "np.trace(A*B) = 0", "declare": "A, B: p x p"}, "entry by entry"),
        ({"claim": "A = A", "assume": "A >= B; A symmetric"}, "two readings"),
        ({"claim": "y[i] = y[j]"}, "one index at a time"),
        ({"claim": "Ax = A*x", "declare": "Ax: n"}, "would print like A times x"),
        ({"claim": "tr(X*pinv(X)) = p", "declare": "p: scalar"}, "both a size and a symbol"),
        ({"claim": "tr(A*inv(A'A)*A') = k"}, "k is not the size of any letter"),
        ({"claim": "E(A*b) = A*b"}, "Nothing under E or cov is random"),
        ({"claim": "Var(e'e) = 2n", "assume": "e ~ N(0, I)"}, "higher moments"),
        ({"objective": "sum((X[i]*b)^4)"}, "A sum over the rows"),
        ({"objective": "sq(y - X*b)", "declare": "y: n random"}, "random vector"),
        ({"claim": "A*B"}, "expected =, >="),
        ({"claim": "A = A", "declare": "A: 3 x 3"}, "Cannot read the declaration"),
        ({"claim": "X = X", "assume": "X symmetric"}, "as many rows as columns"),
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
