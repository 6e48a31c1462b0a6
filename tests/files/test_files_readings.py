"""Numbers mean what was typed, however the rows are split or ordered."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from files_support import agree, exact_fit, refusal, saved, solved, values
from hypothesis import given, settings
from hypothesis import strategies as st

from lsqverify.files.dataset import load
from lsqverify.files.models import assembly
from lsqverify.files.request import Request
from lsqverify.files.tables import text
from lsqverify.files.values import decimals


@st.composite
def short_decimals(draw):
    """Columns of numerals of up to 15 digits, at like or unlike exponents."""
    centre, spread = draw(st.integers(-240, 230)), draw(st.sampled_from([0, 2, 9, 40]))
    centre = draw(st.sampled_from([centre, centre % 20 - 18]))
    top = 10 ** draw(st.sampled_from([1, 6, 14, 15, 15])) - 1
    mantissas = st.integers(-top, top) | st.sampled_from([0, 1, top, top - 1, (top + 1) // 10])
    pairs = st.tuples(mantissas, st.integers(centre - spread, centre + spread))
    return [f"{m}e{e}" for m, e in draw(st.lists(pairs, min_size=1, max_size=12))]


@settings(max_examples=400)
@given(short_decimals())
def test_short_decimals_are_recovered_from_their_doubles(numerals):
    column = decimals.from_doubles(np.array([float(numeral) for numeral in numerals]))
    recovered = [Fraction(int(v.p), int(v.q)) for v in column.rationals()[:, 0]]
    assert recovered == [Fraction(numeral) for numeral in numerals]


COLUMNS = {
    "tenths": (["0.1", "0.2", "-0.30"], "decimal"),
    "fifteen digits": (["0.123456789012345", "1.23456789012345e-7", "1234.56789012345"], "decimal"),
    "padded": (
        ["0.100000000000000000", "000000000000000000.2", "1.000000000000000e+00"],
        "decimal",
    ),
    "repr": (["0.1", "0.30000000000000004", "2"], "double"),
    "sixteen digits": (["0.1", "0.3333333333333333", "2"], "double"),
    "percent 17g": (["0.10000000000000001", "0.20000000000000001", "3"], "double"),
    "savetxt": ([f"{v:.18e}" for v in (0.1, 0.2, 3)], "double"),
    "nineteen typed": (["0.1", "0.3333333333333333333", "2"], "decimal"),
    "thirty typed": (["0.1", "3.14159265358979323846264338328", "0.30000000000000004"], "decimal"),
    "nanoseconds": (["1700000000000000001", "-9007199254740993", "5"], "decimal"),
    "past int64": (["170000000000000000000001", "+7", "5"], "decimal"),
    "subnormal": (["1.2345e-320", "0.1", "0e-999"], "decimal"),
    "underflow": (["1e-400", "0.30000000000000004", "2"], "decimal"),
    "overflow": (["1e400", "0.1", "2"], "decimal"),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_reading_of_a_column(tmp_path, kind):
    numerals, reading = COLUMNS[kind]
    path = saved(tmp_path, "x,y\n" + "".join(f"{x},{k}\n" for k, x in enumerate(numerals)))
    data = load([path], Request(intercept=False))
    assert data.source.readings["x"] == reading
    meant = Decimal if reading == "decimal" else float
    assert data.problem.exact_rows()[0] == [[Fraction(meant(x))] for x in numerals]


def test_a_sum_of_typed_columns_is_exactly_dependent(tmp_path):
    path = saved(tmp_path, "a,b,c,y\n.1,.2,.3,1\n.7,.1,.8,3\n.2,.9,1.1,2\n.3,.6,.9,7\n.4,.3,.7,1\n")
    assert solved(path)["rank"] == 3
    assert solved(path, "--reading", "double")["rank"] == 4


def test_the_digits_that_survive_float64(tmp_path):
    x, y = ["1000000.1", "1000000.2", "1000000.4"], ["1", "3", "4"]
    path = saved(tmp_path, "x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    typed, rounded = (exact_fit([[1, read(v)] for v in x], y) for read in (str, float))
    worst = max(abs(b / a - 1) for a, b in zip(typed, rounded, strict=True))
    assert solved(path)["float64_digits"] == pytest.approx(-np.log10(float(worst)), abs=0.06)
    assert solved(saved(tmp_path, "x,y\n1,2\n2,2\n4,7\n"))["float64_digits"] is None


def test_an_exponent_past_the_limit_is_refused(tmp_path):
    assert "limit" in refusal("solve", saved(tmp_path, "x,y\n1e999999999,1\n2,3\n4,4\n"))


def awkward_rows():
    """Each column has one row that changes how all of it is read."""
    generator = random.Random(6)
    rows = [
        [f"{generator.uniform(-9, 9):.2f}" for _ in range(4)] + [generator.choice("bc"), "1.5"]
        for _ in range(300)
    ]
    rows[150][0] = "0.30000000000000004"
    rows[40][1], rows[290][1] = "0.30000000000000004", "0.1234567890123456789012345"
    rows[280][2] = "1.23456789012345e-9"
    rows[299][4] = "a"
    rows[7][5] = rows[8][5] = "0"
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_any_order_and_chunking_gives_the_same_bits(tmp_path, monkeypatch, seed):
    rows, generator = awkward_rows(), random.Random(seed)
    design = [[1, float(r[0]), r[1], r[2], r[4] == "b", r[4] == "c"] for r in rows]
    expected = exact_fit(design, [r[3] for r in rows], [r[5] for r in rows])
    request = Request(target="y", weights="w", categorical=("g",))

    def files(parts):
        texts = ("p,q,r,y,g,w\n" + "".join(",".join(row) + "\n" for row in part) for part in parts)
        return [saved(tmp_path, body, f"{k}.csv") for k, body in enumerate(texts)]

    whole = load(files([rows]), request)
    assert whole.problem.has_rows
    monkeypatch.setattr(assembly, "KEPT_CELLS", 10)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", generator.choice([200, 900, 5000]))
    if seed == 1:
        rows.sort(key=lambda row: row[4], reverse=True)
    elif seed:
        generator.shuffle(rows)
    cut = generator.randrange(100, 200)
    paths = files([rows[:cut], rows[cut:]] if seed % 2 else [rows])
    streamed = load(paths, request)
    assert not streamed.problem.has_rows
    assert streamed.problem.moments == whole.problem.moments
    assert streamed.rounded.moments == whole.rounded.moments != whole.problem.moments
    assert streamed.source.readings == whole.source.readings
    result = solved(*paths, "--target", "y", "--weights", "w", "--categorical", "g")
    assert agree(values(result), expected)


def test_row_numbers_and_quoted_line_breaks_survive_chunking(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "KEPT_CELLS", 10)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 50)
    rows = [f'"two\nlines, {k}",{k},{k * k % 11}\n' for k in range(60)]
    rows[20:20] = ["\n", "  \n", "short,1\n"]
    path = saved(tmp_path, "note,x,y\n" + "".join(rows) + "last,oops,1\n")
    assert "row 24, column 'y'" in refusal("solve", path, "--ignore", "note")
    assert "row 65, column 'x'" in refusal("solve", path, "--ignore", "note", "--rows", "25-")
    result = solved(path, "--ignore", "note", "--drop-missing")
    assert (result["rows"], result["source"]["rows_dropped"]) == (60, 2)
    expected = exact_fit([[1, k] for k in range(60)], [k * k % 11 for k in range(60)])
    assert agree(values(result), expected)


@pytest.mark.parametrize("spread", [3, 22, 40])
def test_fifteen_digits_at_every_exponent_are_summed_exactly(tmp_path, spread):
    generator = random.Random(spread)
    rows = [
        [f"{generator.randrange(10**14, 10**15)}e{k % (spread + 1) - 20}" for _ in range(3)]
        for k in range(400)
    ]
    path = saved(tmp_path, "x,w,y\n" + "".join(",".join(row) + "\n" for row in rows))
    x, w, y = zip(*rows, strict=True)
    expected = exact_fit([[Fraction(v) ** k for k in range(3)] for v in x], y, w)
    assert agree(values(solved(path, "--weights", "w", "--degree", "2")), expected)
