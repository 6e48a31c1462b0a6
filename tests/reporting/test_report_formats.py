import json
import re
import shutil
import subprocess
from dataclasses import replace
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from report_samples import MESSAGE, NAMES, SOLVER, results

import lsqverify as lv
from lsqverify.audits import Comparison
from lsqverify.reporting.coefficients import split_at_error
from lsqverify.symbolic import LIBRARY

ACCENTS = str.maketrans("^~", "ˆ˜")
KINDS = ["audit", "comparison", "verdict", "reference", "derivation"]
TEXTS = {"audit": [SOLVER, MESSAGE], "comparison": [SOLVER, MESSAGE], "derivation": ["Step 1."]}
TEXTS |= dict.fromkeys(["verdict", "reference"], (*NAMES[:-1], r"bell\x07 next"))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self.pieces.append(data)


def written(result, folder, ending, **options):
    return lv.report(result, folder / f"report.{ending}", **options).read_text(encoding="utf-8")


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout
    return re.sub("[\\s\u200b]", "", text.decode())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ending", ["html", "md"])
def test_names_and_messages_stay_text(tmp_path, kind, ending):
    text = written(results()[kind], tmp_path, ending, command=MESSAGE)
    if ending == "md":
        text = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    page = Page(text)
    assert not {"script", "img", "b", "a", "em", "s", "ol"} & set(page.tags)
    for expected in (*TEXTS[kind], MESSAGE, f"numpy {np.__version__}", "BLAS", "Seed", "SHA-256"):
        assert expected in page.text
    assert "\x07" not in text


@pytest.mark.parametrize("kind", KINDS)
def test_names_and_messages_stay_text_in_a_pdf(tmp_path, kind):
    pytest.importorskip("typst")
    text = pdf_text(lv.report(results()[kind], tmp_path / "report.pdf"))
    for expected in TEXTS[kind]:
        if expected.isascii():  # The rest depends on this machine's fonts.
            assert expected.replace(" ", "") in text


def test_labels_in_plots_stay_text(tmp_path):
    drawings = re.findall("<svg.*?</svg>", written(results()["verdict"], tmp_path, "html"), re.S)
    assert NAMES[1] in Page(drawings[0]).text and "<script>" in Page(drawings[0]).text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("kind", KINDS)
def test_names_and_messages_stay_text_in_latex(tmp_path, kind):
    command = r"derive \input{x} $%&#^_~ --y ?` '"
    written(results()[kind], tmp_path, "tex", command=command + " λ Größe 价格 Ħ")
    latex = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "report.tex"]
    subprocess.run(latex, cwd=tmp_path, check=True, capture_output=True)
    text = pdf_text(tmp_path / "report.pdf")
    for expected in (*filter(str.isascii, TEXTS[kind]), command, "Größe", r"\u4ef7"):
        assert expected.replace(" ", "") in text


def test_every_derivation_in_the_library_renders(tmp_path):
    pytest.importorskip("typst")
    for name in LIBRARY:
        html = written(lv.derive(name), tmp_path, "html")
        assert "<math" in html and "\\" not in Page(html).text, name
        text = Page(html).text
        for step in lv.derive(name).steps:  # Cutting a formula into lines loses no symbol.
            shown = step.continuation or step.statement
            assert Page(convert(shown.latex)).text.translate(ACCENTS) in text
        assert f"lv.derive('{name}')" in Page(html).text
        assert lv.report(lv.derive(name), tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("kind", KINDS)
def test_json_holds_the_result_and_its_provenance(tmp_path, kind):
    result = results()[kind]
    body = json.loads(written(result, tmp_path, "json"))
    assert (body["format"], body["version"]) == ("lsqverify-report", 1)
    whole = Comparison((result,)) if kind == "audit" else result
    assert body["result"] == json.loads(json.dumps(whole.to_dict()))
    assert body["status"] == {"reference": "certified", "derivation": "proved"}.get(kind, "failed")
    assert re.fullmatch("[0-9a-f]{64}", body["provenance"]["sha256"])


def test_the_stated_call_gives_the_same_problems_and_another_seed_does_not(tmp_path):
    def origin(audit):
        return json.loads(written(audit, tmp_path, "json"))["provenance"]

    options = {"weights": True, "stresses": ["plain"], "examples": 60}
    first = origin(lv.audit("svd", "ridge", seed=3, **options))
    assert origin(eval(first["command"], {"lv": lv, "solver": "svd"})) == first
    assert origin(lv.audit("svd", "ridge", seed=4, **options))["sha256"] != first["sha256"]


@pytest.mark.parametrize("ending", ["html", "pdf"])
def test_the_same_result_gives_the_same_bytes(tmp_path, ending):
    pytest.importorskip("typst")
    paths = [lv.report(results()["verdict"], tmp_path / f"{k}.{ending}") for k in range(2)]
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(
    ("numeral", "truth", "parts"),
    [
        ("1.23456", "1.23401", ("1.23", "456", "")),
        ("0.99999", "1.00001", ("0.9999", "9", "")),
        ("2.46", "2.4649", ("2.46", "", "")),
        ("-1.2345e-20", "-1.2365e-20", ("-1.23", "45", "e-20")),
        ("1250.0", "1234", ("12", "50.0", "")),
        ("0.0", "1e-9", ("", "0.0", "")),
        ("-0.5", "0.5", ("", "-0.5", "")),
    ],
)
def test_wrong_digits(numeral, truth, parts):
    assert split_at_error(numeral, abs(Decimal(numeral) - Decimal(truth))) == parts


def test_only_wrong_digits_are_marked(tmp_path):
    def marks(problem, coef):
        return re.findall(r"<ins>([-\d.]+)</ins>", written(lv.check(problem, coef), tmp_path, "md"))

    third = lv.Problem([[3.0]], [1.0])
    assert marks(third, [0.33339]) == ["39"]
    assert not marks(third, [1 / 3]) + marks(third, ["0.33"]) + marks(third, np.float32([1 / 3]))
    assert not marks(lv.Problem([[1.0, 1.0]], [2.0]), [1.5, 0.5])  # Another minimiser.


@pytest.mark.parametrize(
    "problem",
    [
        lv.Problem([[0.0]], [0.0]),
        lv.Problem([[1.0, 2, 3], [4, 5, 7]], [1.0, 2], weights=[1, 2]),
        lv.Problem([[1.0, 1], [2, 2], [3, 3]], [1.0, 2, 2], intercept=True),
        lv.Problem([[1e-300, 1e300], [2e-300, 1e299], [0, 1]], [1.0, 2, 2]),
        lv.Problem([[1.0, 0], [2, 1], [3, 5]], [1.0, 2, 2], lasso=1, ridge=1, nonnegative=True),
        lv.Problem.from_moments(lv.Moments.from_arrays([[1.0], [2]], [1.0, 3]), ridge=2),
    ],
    ids=["zero", "wide", "dependent", "extreme", "penalised", "moments"],
)
def test_awkward_problems_and_answers(tmp_path, problem):
    html = written(lv.reference(problem), tmp_path, "html")
    assert "Certified" in html and ("many minimisers" in html) != lv.reference(problem).unique
    assert "cannot be graded" in written(lv.check(problem, [np.nan]), tmp_path, "md")
    verdict = lv.check(problem, np.full(problem.columns, 1e300))
    assert verdict.grade in written(verdict, tmp_path, "md")


def test_an_audit_with_no_answer(tmp_path):
    audit = lv.audit(lambda X, y: 1 / 0, stresses=["plain"], examples=20)
    assert "ZeroDivisionError" in written(audit, tmp_path, "html")


def test_many_coefficients_lead_with_the_worst(tmp_path):
    generator = np.random.default_rng(1)
    problem = lv.Problem(generator.normal(size=(90, 60)), generator.normal(size=90))
    coef = lv.reference(problem).to_numpy()
    coef[52] *= 1.01
    head, _, rest = written(lv.check(problem, coef), tmp_path, "md").partition("<details>")
    assert re.findall(r"(?m)^\| (x\d+) ", head)[0] == "x53" and head.count("\n| x") == 25
    assert rest.count("\n| x") == 60


def test_a_wide_ridge_with_no_scaled_singular_values(tmp_path):
    X = np.random.default_rng(2).normal(size=(3, 410))
    text = written(lv.reference(lv.Problem(X, [1, 2, 3], ridge=1)), tmp_path, "md")
    assert "All 410 coefficients" in text and "| Singular value |" in text


def test_a_complex_design_has_one_singular_value_for_each_column(tmp_path):
    X = np.array([[1, 2j], [3j, 1], [1, 1 + 1j]])
    text = written(lv.reference(lv.Problem(X, [1, 2, 3])), tmp_path, "md")
    shown = re.findall(r"(?m)^\| \d+ \| ([\d.]+) ", text)
    np.testing.assert_allclose(np.array(shown, float), np.linalg.svd(X)[1], rtol=1e-5)


def test_an_audit_that_ran_out_of_time_is_not_shown_as_passed(tmp_path):
    sound = results()["comparison"].audits[1]
    text = written(Comparison((sound, replace(sound, partial=True))), tmp_path, "md")
    assert re.findall(r"(?m)^\| \d\. recommended \| .\s(\w+)", text) == ["passed", "partial"]


def test_many_solvers_are_numbered(tmp_path):
    audits = tuple(replace(results()["audit"], solver=f"solver{k}") for k in range(1, 11))
    text = written(Comparison(audits), tmp_path, "md")
    assert "| 10. solver10 |" in text and "| Stress | 1 | 2 |" in text


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_notebook_gets_a_short_fragment(kind):
    page = Page(results()[kind]._repr_html_())
    assert page.tags.count("section") == 1 and "table" in page.tags
    assert not {"html", "body", "script"} & set(page.tags) and TEXTS[kind][0] in page.text


def test_what_cannot_be_reported_is_refused(tmp_path):
    with pytest.raises(lv.InputError, match="no report for a Problem"):
        lv.report(results()["reference"].problem, tmp_path / "a.html")
    with pytest.raises(lv.InputError, match="Cannot tell"):
        lv.report(results()["reference"], tmp_path / "a.docx")
    assert not list(tmp_path.iterdir())


def test_the_committed_reports_hold_no_machine_path_or_broken_link():
    folder = Path(__file__).resolve().parents[2] / "reports"
    pages = [p for p in folder.rglob("*") if p.suffix in (".md", ".html", ".json", ".tex", ".svg")]
    assert len(pages) > 10
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert not re.search(r"(?<![\w.<])/(tmp|home|root|work|usr|Users)/", text), page
        if page.suffix == ".md":
            assert all((page.parent / to).exists() for to in re.findall(r"\]\(([\w./-]+)\)", text))


def test_figures_that_would_look_wrong_are_explained(tmp_path):
    X, y = [[1, 2, 4], [1, 3, 5]], [1, 2]
    other_minimiser = written(lv.check(lv.Problem(X, y), [-1.0, 1.0, 0.0]), tmp_path, "md")
    ridged = written(lv.reference(lv.Problem(X, y, ridge=1)), tmp_path, "md")
    assert "nearest minimiser" in other_minimiser
    assert "rows of √λ" in ridged and "rows of √λ" not in other_minimiser
