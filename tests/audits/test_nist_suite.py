"""Made-up sets in NIST's layout, certified in Fractions, and a server on the loopback."""

import json
import math
import threading
from contextlib import contextmanager
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from files_support import refusal, run

import lsqverify as lv
from lsqverify.cli.main import build_parser
from lsqverify.files.nist import suite as nist_suite
from lsqverify.files.nist.suite import NAMES, download, read_suite

QUICK = {"stresses": ["plain"], "examples": 5}


def line_set(name):
    """A straight line, by the textbook formulas. Only NoInt sets go through the origin."""
    free = not name.startswith("NoInt")
    texts = [(y, f"{1000 + len(name) + k}.1") for k, y in enumerate(["1.3", "2.9", "4.1", "7.7"])]
    y, x = ([Fraction(row[k]) for row in texts] for k in (0, 1))
    mean_x, mean_y = free * sum(x) / 4, free * sum(y) / 4
    spread = sum((a - mean_x) ** 2 for a in x)
    slope = sum((a - mean_x) * b for a, b in zip(x, y, strict=True)) / spread
    level = mean_y - slope * mean_x
    variance = sum((b - level - slope * a) ** 2 for a, b in zip(x, y, strict=True)) / (3 - free)

    def text(value, root=False):
        with localcontext(prec=40):
            number = Decimal(value.numerator) / value.denominator
            return f"{number.sqrt() if root else number:.14E}"

    level_variance = variance * (Fraction(1, 4) + mean_x**2 / spread)
    return "\n".join(
        [
            f"NIST/ITL StRD\nDataset Name: {name}\nProcedure: Linear Least Squares Regression",
            f"4 Observations\ny = {'B0 + ' * free}B1*x + e",
            f"B0 {text(level)} {text(level_variance, True)}" * free,
            f"B1 {text(slope)} {text(variance / spread, True)}",
            f"Standard Deviation {text(variance, True)}\nR-Squared 0.9\nRegression 1 1 1 1",
            "Data: y x",
            *map(" ".join, texts),
        ]
    )


@pytest.fixture
def sets(tmp_path):
    folder = tmp_path / "sets"
    folder.mkdir()
    for name in NAMES:
        (folder / f"{name}.dat").write_text(line_set(name))
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(nist_suite, "user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(folder):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
            thread.join()


def test_the_sets_are_downloaded_once_and_a_damaged_one_again(sets, tmp_path):
    with serving(sets) as (address, asked):
        cache = download(address)
        assert cache == tmp_path / "cache/lsqverify/nist"
        assert asked == [f"/{name}.dat" for name in NAMES]
        (cache / "Filip.dat").write_text(line_set("Filip").replace("7.7 ", "7.8 "))
        download(address)
        assert asked[11:] == ["/Filip.dat"]
    assert [data.name for data in read_suite(download(address))] == list(NAMES)


@pytest.mark.parametrize(
    ("served", "reason"),
    [
        (line_set("Filip").replace("7.7 ", "7.7000000001 "), "does not reproduce"),
        (line_set("Filip").replace("Deviation ", "Deviation 1"), "does not reproduce"),
        (line_set("Filip")[:-12], "not a NIST"),
        (line_set("Norris"), "holds the set Norris"),
        ("<html>Sign in to this network</html>", "not a NIST"),
        (None, "Could not download .*Filip.dat: File not found"),
    ],
    ids=["data", "certified value", "cut short", "another set", "a web page", "missing"],
)
def test_a_bad_download_is_refused_and_not_kept(sets, tmp_path, served, reason):
    (sets / "Filip.dat").unlink()
    if served:
        (sets / "Filip.dat").write_text(served)
    with serving(sets) as (address, _), pytest.raises(lv.InputError, match=reason):
        download(address, tmp_path / "kept")
    assert {path.stem for path in (tmp_path / "kept").iterdir()} == set(NAMES[:4])


def test_offline_the_message_says_what_to_do(sets):
    with serving(sets) as (address, _):
        pass
    with pytest.raises(lv.InputError, match=r"Could not download .*offline.*cache.*--nist DIR"):
        download(address)


def test_a_bare_flag_asks_for_the_download():
    assert build_parser().parse_args(["audit", "svd", "--nist"]).nist is True
    assert build_parser().parse_args(["audit", "svd"]).nist is False


def test_scores_follow_the_solver_and_the_ceiling_the_input(sets):
    def off_by_a_millionth(X, y):
        return lv.reference(lv.Problem(X, y)).to_numpy() * (1 + 1e-6)

    scores = lv.audit(off_by_a_millionth, nist=sets, **QUICK).nist
    assert [score.name for score in scores] == list(NAMES)
    assert all(
        score.digits == pytest.approx(6, abs=0.01) and score.ceiling > 12 for score in scores
    )
    single = lv.audit("recommended", precision="float32", nist=sets, **QUICK).nist
    assert all(3 < score.ceiling < 10 for score in single)


@pytest.mark.parametrize(
    ("options", "left_out"),
    [
        ({"model": "wls"}, 0),
        ({"model": "ridge", "intercept": True}, 2),
        ({"model": "polynomial"}, 2),
    ],
)
def test_each_form_of_solver_gets_the_sets_that_it_can_state(sets, options, left_out):
    scores = lv.audit("recommended", nist=sets, **options, **QUICK).nist
    assert sum(score.outcome == "not applicable" for score in scores) == left_out
    assert sum((score.digits or 0) > 11 for score in scores) == 11 - left_out


def test_the_command_scores_a_solver_that_raises_on_some_sets(sets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import numpy as np\ndef solve(X, y):\n"
        "    assert X.shape != (4, 1)\n    return np.linalg.lstsq(X, y)[0]\n"
    )
    flags = ["--stresses=plain", "--examples=5", "--workers=1", "--nist", sets]
    _, out, _ = run("audit", "mine.py:solve", *flags, "--report=audit.json")
    scores = json.loads((tmp_path / "audit.json").read_text())["result"]["audits"][0]["nist"]
    assert [s["name"] for s in scores if s["outcome"] == "raised"] == ["NoInt1", "NoInt2"]
    assert "Wampler5" in out and "ceiling" in out


def test_refusals(sets, tmp_path):
    assert "name it before --nist" in refusal("audit", "svd", "--nist", tmp_path / "absent")
    assert "not lasso" in refusal("audit", "recommended", "--model=lasso", "--nist", sets)
    assert "can be run" in refusal("audit", "--export", tmp_path / "out", "--nist", sets)
    (sets / "Longley.dat").unlink()
    assert "lacks Longley.dat" in refusal("audit", "svd", "--nist", sets)


def test_the_real_sets(shared_data, tmp_path):
    audit = lv.audit("numpy.polyfit", "polynomial", nist=shared_data / "nist", **QUICK)
    filip, data = audit.nist[4], read_suite(shared_data / "nist")[4]
    y, x = np.array([cells for _, cells in data.data], dtype=float).T
    certified = np.array(data.coefficients, dtype=float)
    error = abs(np.polyfit(x, y, 10)[::-1] / certified - 1).max()
    assert filip.digits == pytest.approx(-math.log10(error), abs=0.01)
    # Exact powers of the rounded x keep far more than the rounded Vandermonde matrix does.
    rounded = lv.audit("recommended", nist=shared_data / "nist", **QUICK).nist[4]
    assert filip.ceiling > 13.5 and 7 < rounded.ceiling < 8.5
    assert f"| {filip.digits:.1f} |" in lv.report(audit, tmp_path / "audit.md").read_text()
