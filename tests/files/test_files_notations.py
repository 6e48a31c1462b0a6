"""Money, percentages and dates are numbers, and the output says what was done to each cell."""

from fractions import Fraction

import pytest
from files_support import names, refusal, run, saved, solved

from lsqverify.files.dataset import load
from lsqverify.files.models import assembly
from lsqverify.files.request import Request
from lsqverify.files.tables import text


def table_of(folder, cells, separator=","):
    rows = (f'"{cell}"{separator}{k * k % 7}\n' for k, cell in enumerate(cells))
    return saved(folder, f"x{separator}y\n" + "".join(rows))


DAY = 86_400
READ = {
    "dollars": (["$1,200", "$ 35", "-$4", "$-5", "$ -"], [1200, 35, -4, -5, 0], "currency"),
    "accounts": (["($1,200.50)", "$(3)", "7", "(0.25)"], ["-1200.5", -3, 7, "-0.25"], "negative"),
    "euros": (["1.200,50 €", "-3,25 €", "7 €"], ["1200.5", "-3.25", 7], "currency"),
    "codes": (["USD 12.5", "USD 7"], ["12.5", 7], "currency"),
    "shares": (["12.5%", "-3 %", "(1%)", "0", "1e1%"], [".125", "-.03", "-.01", 0, ".1"], "hundre"),
    "truths": (["TRUE", "false", "True"], [1, 0, 1], "1 and 0"),
    "iso": (["1970-01-31", "1969-12-30", "2000-03-01"], [30, -2, 11017], "days since 1970"),
    "day first": (["02/01/1970", "13/01/1970"], [1, 12], "days"),
    "month first": (["2/1/1970", "1/13/1970"], [31, 12], "days"),
    "points": (["02.01.1970", "13.01.1970"], [1, 12], "days"),
    "named": (["Feb 1, 1970", "Jan 2, 1970"], [31, 1], "days"),
    "stata": (["01feb1970", "02jan1970"], [31, 1], "days"),
    "zones": (
        [
            "1970-01-02T00:00:01.5Z",
            "1970-01-01 01:00+01:30",
            "1970-01-01T00:00:00-00:30",
            "1970-01-03",
        ],
        [f"{DAY + 1}.5", -1800, 1800, 2 * DAY],
        "seconds since 1970",
    ),
    "nanoseconds": (["2023-11-14 22:13:20.000000001"] * 2, ["1700000000.000000001"] * 2, "second"),
    "noon": (["1/13/1970 12:00 AM", "1/1/1970 12:30:00 PM"], [12 * DAY, 45000], "seconds"),
    "times": (["0:01:30.5", "26:00", "-1:00:00"], ["90.5", 93600, -3600], "seconds"),
}


@pytest.mark.parametrize("form", READ)
def test_a_notation_is_read_and_stated(tmp_path, form):
    cells, numbers, words = READ[form]
    data = load([table_of(tmp_path, cells)], Request(intercept=False))
    assert data.problem.exact_rows()[0] == [[Fraction(number)] for number in numbers]
    assert words in " ".join(data.source.notes)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "--date-format %d/%m/%Y"),
        (["13/02/2024", "02/14/2024", "01/02/2024"], "may come first"),
        (["13/02/24", "14/02/24"], "two digits"),
        (["2024-02-28", "2024-02-30", "2024-03-01"], "row 3"),
        (["$5", "€6", "$7"], "different units"),
        (["5%", "6", "7"], "'5%' and plain numbers"),
        (["1", "2", "2024-03-01"], "'2024-03-01'"),
        (["1", "2", "(-3)"], "'(-3)'"),
        (["1", "2", "$3k"], "'$3k'"),
    ],
)
def test_a_doubtful_column_is_refused(tmp_path, cells, cause):
    assert cause in refusal("solve", table_of(tmp_path, cells))


def test_a_date_format_settles_the_order_and_levels_need_none(tmp_path):
    path = table_of(tmp_path, ["01/02/70", "03/01/70", "01/02/70"])
    for form, days in (("%d/%m/%y", [31, 2, 31]), ("%m/%d/%y", [1, 59, 1])):
        assert load([path], Request(date_format=form)).problem.X[:, 0].tolist() == days
    assert names(solved(path, "--categorical", "x")) == ["intercept", "x[03/01/70]"]


def test_a_late_cell_in_another_unit_is_never_dropped_or_mixed_in(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "KEPT_CELLS", 10)
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 60)
    days = [f"2024-03-{k:02}" for k in range(1, 31)]
    late_time = table_of(tmp_path, [*days, "2024-04-01 10:00"])
    assert "has a time" in refusal("solve", late_time, "--drop-missing")
    assert "different units" in refusal("solve", table_of(tmp_path, [*range(1, 99), *["5%"] * 30]))


def test_a_dropped_cell_is_quoted(tmp_path):
    path = table_of(tmp_path, ["1", "2", "<0.5", "4", "NA", "7 kg", "9"])
    dropped = solved(path, "--drop-missing")["source"]["dropped_cells"]
    assert dropped == {"x": ["7 kg", "<0.5", "NA"]}
    assert "'<0.5'" in run("solve", path, "--drop-missing")[1]
    assert load([path], Request(drop_missing=True)).incomplete[:, 1].tolist() == [4, 2, 4]


def test_levels_that_look_alike_stay_apart_and_are_named(tmp_path):
    levels = ["Oslo", "oslo", "Ｏslo", "St. Ives", "St Ives", "Rome", "1.5", "15"]
    path = table_of(tmp_path, levels * 2)
    result = solved(path, "--categorical", "x")
    (note,) = [note for note in result["source"]["notes"] if "differ only" in note]
    assert result["columns"] == len(levels)
    assert [level for level in levels if repr(level) in note] == levels[:5]
    path = saved(tmp_path, "g,x,y\na,1,2\nA,2,9\na,3,4\n")
    assert "'A' is not taken for 'a'" in " ".join(solved(path, "--where", "g=a")["source"]["notes"])
