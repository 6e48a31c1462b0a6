"""Derivations as a reader meets them: on the command line, in proofs/ and in each notation."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from unicodedata import normalize
from xml.etree import ElementTree

import pytest
from latex2mathml.converter import convert

from lsqverify import derive
from lsqverify.cli.main import main
from lsqverify.symbolic import LIBRARY, calculus, documents, objectives
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.kernel.terms import number
from lsqverify.symbolic.printing import Formula

PROOFS = Path(__file__).resolve().parents[2] / "proofs"
PRIOR = "(y - X*b)'*W*(y - X*b) + lam*(b - b0)'*(b - b0)"


@pytest.fixture(scope="module")
def derivations():
    odd = derive(
        claim="Gram_ab*Sigmahat_2*eta*kappa^2 != RSS*Omega_x",
        declare="Gram_ab, Sigmahat_2, eta, kappa, RSS, Omega_x: scalar",
    )
    return [*map(derive, LIBRARY), derive(objective=PRIOR), derive("polynomial", degree=8), odd]


@pytest.fixture(scope="module")
def formulas(derivations):
    lines = (line for each in derivations for _, line in documents.outline(each))
    return sorted({part for line in lines for part in line if isinstance(part, Formula)})


def test_proofs_folder_is_fresh(tmp_path, capsys):
    assert main(["derive", "--write", str(tmp_path)]) == 0
    fresh, kept = ({p.name: p.read_bytes() for p in f.iterdir()} for f in (tmp_path, PROOFS))
    assert fresh == kept, "run: lsqverify derive --write proofs"


def test_another_readme_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr("lsqverify.symbolic.pages.LIBRARY", {})
    (tmp_path / "README.md").write_text("mine")
    assert main(["derive", "--write", str(tmp_path)]) == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_every_result_is_proved_with_an_example_or_refuted_by_one(derivations):
    for each in derivations:
        if each.status == "proved":
            assert each.example.values and each.example.results and each.steps
            assert {h.label for h in each.hypotheses} == {
                h for s in each.steps for h in s.hypotheses
            }
        else:
            assert each.name in ("false-claims", "needed-hypotheses", "claim")
            assert each.counterexamples and not each


def test_latex_becomes_valid_mathml(formulas):
    for item in formulas:
        assert "\\" not in "".join(ElementTree.fromstring(convert(item.latex)).itertext()), item
        assert not re.search(r"operatorname|[`$]|<[a-zA-Z]", item.latex), item


def test_typst_compiles(formulas):
    typst = pytest.importorskip("typst")
    source = "\n\n".join(f"$ {item.typst} $" for item in formulas)
    assert typst.compile(source.encode(), ignore_system_fonts=True).startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(derivations, tmp_path):
    sections = "".join(each.to_latex(standalone=False) for each in derivations[1:])
    source = derivations[0].to_latex().replace(r"\end{document}", sections + r"\end{document}")
    (tmp_path / "all.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-1500:]
    assert "Overfull \\hbox" not in run.stdout


def test_an_objective_shows_its_closed_form_and_only_the_hypotheses_it_used(capsys):
    assert main(["derive", "--objective", PRIOR, "--assume", "sq(y) > 0"]) == 0
    printed = capsys.readouterr().out
    assert "b̂ = (XᵀWX + λI)⁻¹(XᵀWy + λb₀)" in printed
    assert re.findall(r"H\d: (.*)", printed) == ["Wᵀ = W", "W is positive semidefinite", "λ > 0"]


@pytest.mark.parametrize(
    ("objective", "options", "solution"),
    [
        ("sq(A*x - b)", {"declare": "A: m x n; x: n; b: m"}, "x̂ = (AᵀA)⁻¹Aᵀb"),
        ("sum((y[i] - t)^2)", {}, "t̂ = n⁻¹𝟏ᵀy"),
        ("sum(w[i]*(y[i] - t)^2)", {}, "t̂ = (𝟏ᵀw)⁻¹wᵀy"),
        ("sum((y[i] - t*x[i])^2)", {"declare": "x: n"}, "t̂ = (xᵀx)⁻¹xᵀy"),
        ("sq(y - t*x)", {"declare": "x: n", "unknown": "x"}, "x̂ = ((tI)ᵀtI)⁻¹ty"),
        ("sq(y - mu*ones(n))", {"unknown": "mu"}, "μ̂ = (𝟏ᵀ𝟏)⁻¹𝟏ᵀy"),
        ("sq(W*(y - X*b))", {}, "b̂ = ((WX)ᵀWX)⁻¹XᵀWWy"),
        ("sq(y - X*b) + (u'*b)^2", {}, "b̂ = (XᵀX + uuᵀ)⁻¹Xᵀy"),
        ("tr((y - X*b)*(y - X*b)') + lam*tr(b*b')", {}, "b̂ = (XᵀX + λI)⁻¹Xᵀy"),
        ("sq(y - X*b - Z*c)", {"declare": "c: q", "unknown": "c"}, "ĉ = (ZᵀZ)⁻¹(Zᵀy − ZᵀXb)"),
    ],
)
def test_other_objectives(objective, options, solution):
    found = derive(objective=objective, **options).results[0].text
    assert normalize("NFC", found) == normalize("NFC", solution)


def test_a_wrong_gradient_from_sympy_is_not_accepted(monkeypatch):
    def wrong(objective, unknown):
        gradient, hessian = calculus.derivatives(objective, unknown)
        return number(0) * gradient, hessian

    monkeypatch.setattr(objectives, "derivatives", wrong)
    with pytest.raises(Rejected):
        LIBRARY["ridge"].build()


@pytest.mark.parametrize(
    ("arguments", "code", "status", "words"),
    [
        (["--claim", "inv(A*B) = inv(B)*inv(A)"], 0, "proved", "holds"),
        (["--claim", "sq(u) + sq(v) >= 2*u'*v"], 0, "proved", "holds"),
        (["--claim", "X*pinv(X) = I", "--assume", "X*X' invertible"], 0, "proved", "holds"),
        (["--claim", "X*inv(X'*X)*X' = I", "--assume", "X*X' invertible"], 0, "proved", "n = p"),
        (["--claim", "X*inv(X'*X)*X' = I"], 1, "refuted", "false"),
        (["--claim", "(u'*v)^2 <= sq(u)*sq(v)"], 1, "unknown", "not a proof"),
        (["--claim", "t^2 != 2"], 1, "unknown", "not a proof"),
        (["--claim", "t = t + 1", "--assume", "t = 0; t = 1"], 1, "unknown", "contradict"),
        (["false-claims"], 0, "refuted", "false"),
    ],
)
def test_exit_status_and_json(arguments, code, status, words, capsys):
    assert main(["derive", "--json", *arguments]) == code
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], words in result["conclusion"]) == (status, True)


def test_the_listing_and_the_notebook_view(capsys):
    assert main(["derive"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(LIBRARY)
    notebook = derive("hat-matrix")._repr_markdown_()
    assert r"$$\mathrm{tr}(H) = p$$" in notebook and "`" not in notebook
