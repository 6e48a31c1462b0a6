"""The same table, saved in many ways, gives the same answer or a message that settles it."""

import gzip
import lzma
import pickle
import signal
import threading
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
from files_support import agree, exact_fit, names, refusal, run, saved, solved, values

from lsqverify.files.request import Request
from lsqverify.files.tables.text import _Body

HEADER = ["dose", "body weight", "response"]
ROWS = [
    ["0.1", "61.5", "1204.25"],
    ["0.25", "72.25", "1310.5"],
    ["0.4", "80.1", "-12.75"],
    ["1.125", "55.9", "2400.1"],
    ["2.5", "90.3", "1800.6"],
    ["3", "66", "950"],
]
TYPED = exact_fit([[1, *row[:2]] for row in ROWS], [row[2] for row in ROWS])
FLOATS = np.array(ROWS, dtype=float)
BINARY = exact_fit(FLOATS[:, :2].tolist(), FLOATS[:, 2].tolist())


def table(separator=",", header=HEADER, cell=str, before=lambda k: [], after=()):
    lines = [[*before(k), *map(cell, row), *after] for k, row in enumerate(ROWS, start=1)]
    return "".join(separator.join(line) + "\n" for line in [header, *lines] if line)


def comma(cell):
    return cell.replace(".", ",")


def grouped(cell):
    return f"{Decimal(cell):,}"


CLEAN = table()
QUOTED = ["dose", '"body weight"', "response"]
SAME = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "saved twice by pandas": table(
        header=["", "Unnamed: 0", *HEADER], before=lambda k: [str(k), str(k)]
    ),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table("|"),
    "aligned": "A title\n\n" + table(" ", QUOTED, cell=lambda cell: cell.rjust(9)),
    "spaces and a tab": table("   ", QUOTED).replace("5   1", "5\t1"),
    "decimal commas": table(";", cell=comma),
    "quoted decimal commas": table(cell=lambda cell: f'"{comma(cell)}"'),
    "aligned decimal commas": table("  ", QUOTED, cell=comma),
    "thousands commas": table(cell=lambda cell: f'"{grouped(cell)}"'),
    "thousands points": table(";", cell=lambda c: grouped(c).translate(str.maketrans(",.", ".,"))),
    "thousands spaces": table(";", cell=lambda c: comma(grouped(c).replace(",", "\xa0"))),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponents": table(cell=lambda cell: f"{Decimal(cell):+E}"),
    "fortran exponents": table(cell=lambda cell: f"{Decimal(cell):E}".replace("E", "D")),
    "padded with zeros": table(cell=lambda cell: f"{Decimal(cell):.20f}"),
    "padded cells": table(" , "),
    "title": "Trial 7,,\n,,\n" + CLEAN,
    "metadata": "# Exported: 2020-08-07\nSite,12\n\n" + CLEAN,
    "metadata as wide as the table": "Site,Oslo,12\n" + CLEAN,
    "group names": "Inputs,,\n" + CLEAN,
    "header as a comment": "# made by a script\n# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "blank rows": CLEAN.replace("\n0.4", "\n\n  \n,,\n0.4") + "\n,,\n",
    "trailing separator": table(header=[*HEADER, ""], after=[""]),
    "trailing separator in rows only": table(after=[""]),
    "pandas index": table(header=["", *HEADER], before=lambda k: [str(k - 1)]),
    "id column": table(header=["ID", *HEADER], before=lambda k: [str(100 - k)]),
    "text row names": table(header=['""', *HEADER], before=lambda k: [f'"a, {k}"']),
    "r write.table": table(" ", QUOTED, before=lambda k: [f'"{k}"']),
    "latin-1 title": "Zürich\n".encode("latin-1") + CLEAN.encode(),
}


@pytest.mark.parametrize("form", SAME)
def test_text_as_people_save_it(tmp_path, form):
    result = solved(saved(tmp_path, SAME[form]))
    assert names(result) == ["intercept", "dose", "body weight"]
    assert result["rows"] == len(ROWS)
    assert agree(values(result), TYPED)


@pytest.mark.parametrize(("name", "pack"), [("d.CSV.gz", gzip.compress), ("d.xz", lzma.compress)])
def test_compressed_text(tmp_path, name, pack):
    assert agree(values(solved(saved(tmp_path, pack(CLEAN.encode()), name))), TYPED)


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    result = solved(saved(tmp_path, table(header=[])))
    assert agree(values(result), TYPED)
    assert "no header" in " ".join(result["source"]["notes"])
    assert "row 1" in refusal("solve", saved(tmp_path, "1.5,,\n" + table(header=[])))


@pytest.mark.parametrize("first", ["NA,NA,NA", "\n?,,", "a,b,c", "1,2,3,4", "1,x,"])
def test_a_spoilt_first_row_is_not_taken_for_the_header(tmp_path, first):
    message = refusal("solve", saved(tmp_path, CLEAN.replace("\n", f"\n{first}\n", 1)))
    assert f"row {2 + first.count(chr(10))}" in message


def test_names_ignore_case_and_padding(tmp_path):
    path = saved(tmp_path, table(header=[" DOSE", "Body  Weight ", "Response"]))
    result = solved(path, "--target", "response", "--features", "dose, body weight")
    assert agree(values(result), TYPED)


SETTLED = {
    "units row": (CLEAN.replace("\n", "\nmg,kg,s\n", 1), "row 2", ["--rows", "3-"]),
    "labelled total": (
        table(header=["", *HEADER], before=lambda k: [f"r{k}"]) + "Total,1,2,3\n",
        "row 8",
        ["--rows", "2-7"],
    ),
    "bare total": (CLEAN + "7.375,426.05,7652.7\n", "total", ["--rows", "2-7"]),
    "average": (
        table(header=["", *HEADER], before=lambda k: [f"r{k}"]) + "Mean,1.23,71.01,1275.45\n",
        "average",
        ["--rows", "2-7"],
    ),
    "footer": (CLEAN + "Source: a, b, c, d\n", "row 8", ["--rows", "2-7"]),
    "numbered header": (table(header=["0", "1", "2"]), "row 1", ["--header-row", "1"]),
    "numbered header over numbered rows": (
        table(header=["", "0", "1", "2"], before=lambda k: [str(k - 1)]),
        "may be column names",
        ["--header-row", "1"],
    ),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-8", ["--encoding", "utf-16"]),
    "other separator": (table(":"), "", ["--separator", ":"]),
}


@pytest.mark.parametrize("form", SETTLED)
def test_a_doubtful_file_names_the_option_that_settles_it(tmp_path, form):
    text, cause, option = SETTLED[form]
    path = saved(tmp_path, text)
    message = refusal("solve", path)
    assert cause.lower() in message.lower() and option[0] in message
    assert agree(values(solved(path, *option)), TYPED)


def test_octave_text_is_read_for_one_variable_and_refused_for_several(tmp_path):
    def variable(name):
        return f"# name: {name}\n# type: matrix\n# rows: 3\n# columns: 2\n 1 2.5\n 2 3\n 4 7\n\n\n"

    text = "# Created by Octave 9.4.0, Sat Jan 02 05:00:00 2027 UTC\n" + variable("A")
    assert names(solved(saved(tmp_path, text))) == ["intercept", "x1"]
    assert "save -v7" in refusal("solve", saved(tmp_path, text + variable("B")))


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_could_be_either_is_not_guessed(tmp_path, mark):
    path = saved(tmp_path, "x;y\n1,250;3\n2,500;4\n7;9\n".replace(",", mark))
    assert "--decimal" in refusal("solve", path)
    other = ",."[mark == ","]
    for option, x in ((mark, ["1.25", "2.5", 7]), (other, [1250, 2500, 7])):
        expected = exact_fit([[1, v] for v in x], [3, 4, 9])
        assert agree(values(solved(path, "--decimal", option)), expected)


def test_a_late_comma_is_neither_dropped_nor_taken_for_thousands(tmp_path):
    rows = "".join(f"{k};{k * k % 7}\n" for k in range(500))
    message = refusal("solve", saved(tmp_path, f"x;y\n{rows}1,234;5\n"), "--drop-missing")
    assert "row 502" in message and "--decimal" in message


def test_a_short_row_of_an_aligned_table_is_not_shifted(tmp_path):
    path = saved(tmp_path, "x y z\n1 2 3\n2 5 1\n4 9\n5 1 1\n")
    assert "row 4" in refusal("solve", path, "--target", "y", "--features", "x")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_spreadsheets(tmp_path):
    path, numbers = tmp_path / "d.xlsx", FLOATS.tolist()
    offset = [[], [None, "Title"], [], *([None, *row] for row in [HEADER, *numbers])]
    as_text = [HEADER, *numbers[:4], *([comma(cell) for cell in row] for row in ROWS[4:])]
    for rows in (offset, as_text):
        workbook(path, notes=[["Read me", 2020]], data=rows, empty=[])
        assert agree(values(solved(path)), TYPED)
    workbook(path, first=offset, second=[HEADER, *numbers[1:]])
    assert "--sheet" in refusal("solve", path)
    assert agree(values(solved(path, "--sheet", "FIRST")), TYPED)
    workbook(path, data=[*offset[:6], [None, 1, "n/a", 2], *offset[6:]])
    assert "row 7, column 'body weight'" in refusal("solve", path)


def test_parquet_floats_are_binary_and_its_decimals_are_exact(tmp_path):
    path = tmp_path / "d.parquet"
    pd.DataFrame(FLOATS, columns=HEADER, index=[5, 3, 9, 1, 0, 2]).to_parquet(path)
    assert agree(values(solved(path, "--no-intercept")), BINARY)
    columns = [[Decimal(row[j]) for row in ROWS] for j in range(3)]
    pq.write_table(pa.table(columns, names=HEADER), path)
    assert agree(values(solved(path)), TYPED)


def test_matrix_files_get_no_intercept(tmp_path):
    X, y = FLOATS[:, :2], FLOATS[:, 2]
    np.save(tmp_path / "all.npy", FLOATS.astype(">f8"))
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    np.savez(tmp_path / "d.npz", y=y, X=X, answer=np.zeros(2), w=np.arange(6))
    scipy.io.savemat(tmp_path / "d.mat", {"b": y, "A": scipy.sparse.csc_array(X), "about": "text"})
    scipy.io.savemat(tmp_path / "s.mat", {"Problem": {"A": X, "b": y[:, None], "id": 7}})
    for arguments in (["all.npy"], ["X.npy", "--rhs", "y.npy"], ["d.npz"], ["d.mat"], ["s.mat"]):
        result = solved(*(word if "--" in word else tmp_path / word for word in arguments))
        assert agree(values(result), BINARY), arguments
    weighted = solved(tmp_path / "d.npz", "--features", "X", "--weights", "w")
    assert agree(values(weighted), exact_fit(X.tolist(), y.tolist(), list(range(6))))


def test_matrix_market_numbers_are_decimals(tmp_path):
    entries = [f"{i + 1} {j + 1} {row[j]}" for i, row in enumerate(ROWS) for j in (0, 1)]
    lines = ["%%MatrixMarket matrix coordinate real general", "6 2 12", *entries]
    matrix = saved(tmp_path, "\n".join(lines), "A.mtx")
    side = saved(tmp_path, "\n".join(row[2] for row in ROWS), "b.txt")
    assert agree(values(solved(matrix, "--rhs", side, "--intercept")), TYPED)
    assert "--rhs" in refusal("solve", matrix)
    assert "has 2." in refusal("solve", matrix, "--rhs", saved(tmp_path, "1\n2\n", "short.txt"))


def test_a_saved_series_loses_its_index(tmp_path):
    np.save(tmp_path / "X.npy", FLOATS[:, :2])
    pd.Series(FLOATS[:, 2], name="response").to_csv(tmp_path / "y.csv")
    result = solved(tmp_path / "X.npy", "--rhs", tmp_path / "y.csv")
    assert agree(values(result), exact_fit(FLOATS[:, :2].tolist(), [row[2] for row in ROWS]))


def test_a_dumped_matrix_is_doubles_in_every_column(tmp_path):
    X = FLOATS[:, :2] * [1, 1 / 3]
    scipy.io.mmwrite(tmp_path / "A.mtx", X)
    np.save(tmp_path / "b.npy", FLOATS[:, 2])
    result = solved(tmp_path / "A.mtx", "--rhs", tmp_path / "b.npy")
    assert agree(values(result), exact_fit(X.tolist(), FLOATS[:, 2].tolist()))


class Leaves:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    mark = tmp_path / "unpickled"
    array = np.array([Leaves(mark)], dtype=object)
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "b.npz", X=array)
    saved(tmp_path, pickle.dumps(array), "c.npy")
    for name in ("a.npy", "b.npz", "c.npy"):
        assert "never unpickled" in refusal("solve", tmp_path / name)
    assert not mark.exists()


@pytest.mark.parametrize(
    "ending",
    [
        "csv",
        "csv.gz",
        "xlsx",
        "parquet",
        "npy",
        "npz",
        "mat",
        "mtx",
        "json",
        "dta",
        "sav",
        "xpt",
        "sas7bdat",
    ],
)
@pytest.mark.parametrize("content", [b"", b"x,y\n", bytes(range(256)) * 3])
def test_a_file_that_is_not_what_it_says_is_refused(tmp_path, ending, content):
    assert "lsqverify: " in refusal("solve", saved(tmp_path, content, f"d.{ending}"))


def test_control_characters_in_a_name_are_shown_not_sent(tmp_path):
    path = saved(tmp_path, table(header=["\x1b[2J[red]", "b", "y"]))
    status, out, _ = run("solve", path)
    assert status == 0 and "\x1b" not in out and "\\x1b[2J[red]" in out


def test_ctrl_c_is_not_lost_while_a_block_is_split(tmp_path):
    body, lines = _Body(tmp_path, Request(), ",", 1, 2), "1.5,2.5\n" * 2000
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in np.linspace(0.002, 0.01, 100):
            timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
            with pytest.raises(KeyboardInterrupt):
                timer.start()
                while timer.is_alive():
                    body._delimited(lines, 1)
                body._delimited(lines, 1)
            timer.join()
    finally:
        signal.signal(signal.SIGINT, previous)
