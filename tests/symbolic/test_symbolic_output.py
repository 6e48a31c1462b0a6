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

from lsqverify import derive, report
from lsqverify.cli.main import main
from lsqverify.symbolic import LIBRARY
from lsqverify.symbolic.notation.printing import Formula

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
    found = set()

    def note(part):
        if "typst" in part:
            found.add(Formula(**part))

    json.loads(json.dumps([each.to_dict() for each in derivations]), object_hook=note)
    return sorted(found)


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
            assert {h for s in each.steps for h in s.hypotheses} <= {
                h.label for h in each.hypotheses + each.conditions
            }
            shown = [(step.given, step.statement) for step in each.steps]
            assert len(set(shown)) == len(shown), each.name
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
    assert [h.split(" (")[0] for h in re.findall(r"H\d: (.*)", printed)] == [
        "W is positive semidefinite",
        "λ > 0",
    ]
    assert "Stated, but not needed: ‖y‖² > 0." in printed


@pytest.mark.parametrize(
    ("objective", "options", "solution"),
    [
        ("||Ax - b||^2", {}, "x̂ = (AᵀA)⁻¹Aᵀb"),
        ("sum((y[i] - t)^2)", {}, "t̂ = (∑ yᵢ)/n"),
        ("sum(w[i]*(y[i] - t)^2)", {}, "t̂ = (∑ wᵢyᵢ)/(∑ wᵢ)"),
        ("sq(y - t*x)", {"unknown": "x"}, "x̂ = ty/t²"),
        ("sq(y - mu*ones(n))", {}, "μ̂ = 𝟏ᵀy/n"),
        ("sq(W^(1/2)*(y - X*b))", {}, "b̂ = (XᵀWX)⁻¹XᵀWy"),
        ("sq(y - X*b) + (u'*b)^2", {}, "b̂ = (XᵀX + uuᵀ)⁻¹Xᵀy"),
        ("tr((y - X*b)*(y - X*b)') + lam*tr(b*b')", {}, "b̂ = (XᵀX + λI)⁻¹Xᵀy"),
        ("sq(y - X*b - Z*c)", {"unknown": "c"}, "ĉ = (ZᵀZ)⁻¹(Zᵀy − ZᵀXb)"),
        ("sq(y - X*b)/2 + lam/2*sq(b)", {}, "b̂ = (XᵀX + λI)⁻¹Xᵀy"),
        ("sq(y - X*b)/(2*n) + lam/2*sq(b)", {}, "b̂ = (XᵀX + nλI)⁻¹Xᵀy"),
        ("sq(y - K*a) + lam*a'*K*a", {"assume": "K positive definite"}, "â = (K + λI)⁻¹y"),
        ("sum((y_i - a - b x_i)^2)", {}, "â = (∑ yᵢ − b̂ ∑ xᵢ)/n"),
        ("x'Qx - 2c'x, Q positive definite", {}, "x̂ = Q⁻¹c"),
        ("||x||^2 subject to y = Ax", {}, "x̂ = Aᵀ(AAᵀ)⁻¹y"),
        ("RSS(w) = ||y - Xw||^2", {}, "ŵ = (XᵀX)⁻¹Xᵀy"),
        ("||x|| subject to Ax = b", {}, "x̂ = Aᵀ(AAᵀ)⁻¹b"),
        ("||Y - BX||_F^2", {"unknown": "B"}, "B̂ = YXᵀ(XXᵀ)⁻¹"),
        ("sq(y - [X Z]*theta)", {}, "θ̂ = [XᵀX, XᵀZ; ZᵀX, ZᵀZ]⁻¹[Xᵀy; Zᵀy]"),
    ],
)
def test_other_objectives(objective, options, solution):
    found = derive(objective=objective, **options).results[0].text
    assert normalize("NFC", found) == normalize("NFC", solution)


@pytest.mark.parametrize(
    ("arguments", "code", "status", "words"),
    [
        (["--claim", "inv(A*B) = inv(B)*inv(A)"], 0, "proved", "holds"),
        (["--claim", "sq(u) + sq(v) >= 2*u'*v"], 0, "proved", "holds"),
        (["--claim", "X*pinv(X) = I", "--assume", "X*X' invertible"], 0, "proved", "holds"),
        (["--claim", "X*inv(X'*X)*X' = I", "--assume", "X*X' invertible"], 0, "proved", "n = p"),
        (["--claim", "X*inv(X'*X)*X' = I"], 1, "refuted", "false"),
        (["--claim", "(u'*v)^2 <= sq(u)*sq(v)"], 0, "proved", "holds"),
        (["--claim", "rank(X'*X) = rank(X)"], 1, "unknown", "not a proof"),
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


def test_the_ols_page_goes_from_the_expansion_to_the_normal_equations():
    page = derive(objective="||y - X beta||^2")
    shown = [normalize("NFC", step.statement.text) for step in page.steps]
    assert shown[0] == "J(β) = yᵀy − 2βᵀXᵀy + βᵀXᵀXβ"
    assert shown[2:4] == ["∇J(β) = 2XᵀXβ − 2Xᵀy", "XᵀXβ = Xᵀy"]
    assert page.steps[3].given[0].text == "∇J(β) = 0"
    assert not page.definitions


def test_a_claim_is_shown_as_a_chain_whose_links_name_what_they_use():
    links = [step for step in derive("woodbury").steps if step.continuation]
    assert [step.citing[0].text for step in links][::2] == ["AA⁻¹ = I", "CC⁻¹ = I"]
    assert links[-1].continuation.text == "= I"


def test_a_remark_is_marked_as_unproved_in_every_format(tmp_path):
    page = derive("ridge-shrinkage")
    assert "shrink most" not in page.conclusion and "shrink most" in page.to_dict()["remarks"][0]
    texts = [str(page), page.to_markdown(), page.to_latex(), page._repr_markdown_()]
    texts += [
        report(page, tmp_path / f"a.{end}").read_text("utf-8") for end in ("html", "md", "tex")
    ]
    for text in texts:
        assert 0 < text.index("Remarks, not proved here") < text.index("shrink most")


def test_a_worked_example_is_not_trivial():
    for options in (
        {"objective": PRIOR},
        {"claim": "(A*B*u)' = u'*B'*A'"},
        {"objective": "||Ax - b||^2 s.t. Cx = d"},
    ):
        example = derive(**options).example
        for value in (*example.values, *example.results):
            assert re.search("[1-9]", value.text.rpartition("=")[2]), value
