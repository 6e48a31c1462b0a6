"""The HTML reports in a real browser, opened as local files."""

import shutil

import pytest
from report_samples import results

import lsqverify as lv

sync_api = pytest.importorskip("playwright.sync_api")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
SIZES = "nodes => nodes.map(node => node.getBoundingClientRect()).map(b => [b.width, b.height])"
# Text that leaves its drawing is cut off.
CLIPPED = """nodes => nodes.filter(node => {
    const text = node.getBoundingClientRect(), frame = node.closest("svg").getBoundingClientRect();
    return text.left < frame.left - 1 || text.right > frame.right + 1
        || text.top < frame.top - 1 || text.bottom > frame.bottom + 1;
}).map(node => node.textContent)"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.mark.parametrize(
    ("kind", "plots", "formulas"),
    [("audit", 2, False), ("comparison", 2, False), ("verdict", 2, True), ("derivation", 0, True)],
)
def test_formulas_and_plots_render_with_no_request(browser, tmp_path, kind, plots, formulas):
    address = lv.report(results()[kind], tmp_path / "report.html").as_uri()
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address)
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    inks = set()
    for width, scheme in ((1200, "light"), (360, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        drawn = page.eval_on_selector_all("svg", SIZES)
        assert len(drawn) == plots and all(w > 300 and h > 100 for w, h in drawn)
        assert page.eval_on_selector_all("svg text", CLIPPED) == []
        powers = page.eval_on_selector_all("msup", SIZES)
        assert bool(powers) == formulas and all(w > 5 and h > 5 for w, h in powers)
        ink = page.eval_on_selector("h1", "node => getComputedStyle(node).color")
        labels = page.eval_on_selector_all(
            "svg text", "all => all.map(n => getComputedStyle(n).fill)"
        )
        assert set(labels) <= {ink}
        inks.add(ink)
    assert len(inks) == 2
    assert (requests, complaints) == ([address], [])
    page.close()
