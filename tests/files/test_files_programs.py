"""Files that other programs write: read rightly, or refused by name."""

import gzip
import pickle
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import scipy.io
from files_support import agree, exact_fit, refusal, saved, solved, values

from lsqverify.files.dataset import load
from lsqverify.files.request import Request


def sheet_of(path, rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    rows = [["Trial"], ["site", "x", "y"], ["n", 1, 2], [None, 2, 5], [None, 4, 6], ["s", 5, 1]]
    path = sheet_of(tmp_path / "d.xlsx", [[None, *row] for row in rows], ["B1:D1", "B3:B5"])
    line = exact_fit([[1, 1], [1, 2], [1, 4]], [2, 5, 6])
    assert agree(values(solved(path, "--where", "site=n")), line)


def opendocument(path, span):
    def row(*cells):
        numbers = (f'<table:table-cell office:value-type="float" office:value="{c}"' for c in cells)
        joined = "".join(f'{cell} table:number-rows-spanned="{span}"/>' for cell in numbers)
        return f"<table:table-row>{joined}</table:table-row>"

    table = f'<table:table table:name="s">{row(1, 3)}{row(2, 5)}{row(4, 9)}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
    return path


def test_opendocument_is_refused_only_for_merged_rows(tmp_path):
    assert values(solved(opendocument(tmp_path / "d.ods", 1))) == [1, 2]
    assert "merged" in refusal("solve", opendocument(tmp_path / "d.ods", 2))


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#REF!"])
def test_a_row_of_error_cells_does_not_vanish(tmp_path, error):
    path = sheet_of(tmp_path / "d.xlsx", [["x", "y"], [1, 2], [error, error], [2, 5], [4, 6]])
    message = refusal("solve", path)
    assert "row 3" in message and error in message
    assert solved(path, "--drop-missing")["source"]["rows_dropped"] == 1


def column_of(path, name):
    data = load([path], Request(target="y", features=(name,), intercept=False))
    return [row[0] for row in data.problem.exact_rows()[0]], " ".join(data.source.notes)


TYPED = {
    "day": ([date(1970, 1, 3), date(1969, 12, 31)], [2, -1], "days since 1970"),
    "midnight": ([datetime(1970, 1, 3), datetime(1971, 1, 1)], [2, 365], "days since 1970"),
    "moment": ([datetime(1970, 1, 2), datetime(1970, 1, 1, 1, 0, 7)], [86400, 3607], "seconds"),
    "clock": ([time(0, 1, 30), time(2)], [90, 7200], "seconds"),
    "wait": ([timedelta(days=2, seconds=1), timedelta(seconds=0.25)], [172801, 0.25], "seconds"),
    "ok": ([True, False], [1, 0], "TRUE"),
}


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "npz"])
def test_typed_columns_have_a_stated_unit(tmp_path, ending):
    columns = {name: cells for name, (cells, _, _) in TYPED.items()} | {"y": [1.5, 2.5]}
    path = tmp_path / f"d.{ending}"
    if ending == "parquet":
        pq.write_table(pa.table(columns), path)
    elif ending == "xlsx":
        sheet_of(path, [list(columns), *zip(*columns.values(), strict=True)])
    else:
        types = {"day": "M8[D]", "moment": "M8[ns]", "wait": "m8[ms]", "y": float}
        columns = {name: np.array(columns[name], dtype=kind) for name, kind in types.items()}
        np.savez(path, **columns)
    for name in columns.keys() - {"y"}:
        numbers, notes = column_of(path, name)
        assert numbers == TYPED[name][1] and TYPED[name][2] in notes, name


def test_long_parquet_numbers_keep_every_digit(tmp_path):
    third = Decimal("0.3333333333333333")
    stamps = pa.array([1_700_000_000_123_457, 5], pa.timestamp("us", "Asia/Tokyo"))
    pq.write_table(pa.table({"d": [third, third], "t": stamps, "y": [1, 2]}), tmp_path / "d.pq")
    assert column_of(tmp_path / "d.pq", "d")[0] == [Fraction(third)] * 2
    assert column_of(tmp_path / "d.pq", "t")[0] == [Fraction("1700000000.123457"), Fraction("5e-6")]


@pytest.mark.parametrize("written", ["true", "TRUE", "True", "1"])
def test_where_finds_a_boolean(tmp_path, written):
    table = pa.table({"x": [1, 2, 3, 4], "ok": [True, False, True, True], "y": [2, 9, 6, 8]})
    pq.write_table(table, tmp_path / "d.parquet")
    assert values(solved(tmp_path / "d.parquet", "--where", f"ok={written}")) == [0, 2]


@pytest.mark.parametrize("ending", ["dta", "sav", "zsav", "por", "xpt", "sas7bdat"])
def test_stata_spss_and_sas(tmp_path, ending):
    days = [date(1970, 1, k) for k in (2, 3, 9, 5, 7, 20)]
    x, y = [0.5, 1.25, None, 4, 8, 3], [1.0, 3, 4, 9, 2, 6]
    frame, path = pd.DataFrame({"X": x, "DAY": days, "Y": y}), tmp_path / f"d.{ending}"
    if ending == "zsav":
        pyreadstat.write_sav(frame, path, compress=True)
    elif ending == "sas7bdat":  # written by ReadStat's command, with the days as numbers
        path.write_bytes(
            gzip.decompress(Path(__file__).with_name("trial.sas7bdat.gz").read_bytes())
        )
    else:
        getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}")(frame, path)
    assert "row 3, column 'X'" in refusal("solve", path)
    design = [[1, a, day.day - 1] for a, day in zip(x, days, strict=True) if a]
    assert agree(values(solved(path, "--drop-missing")), exact_fit(design, y[:2] + y[3:]))


def test_a_file_that_crashes_its_reader_is_refused(tmp_path):
    scipy.io.savemat(path := tmp_path / "d.mat", {"A": np.eye(6, 2), "b": np.arange(6.0)})
    content = bytearray(path.read_bytes())
    content[176] = 200  # the type of A's numbers, which SciPy looks up in a table unchecked
    path.write_bytes(content)
    assert "Cannot read" in refusal("solve", path)


def test_labelled_codes_are_numbers_and_the_output_says_so(tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(["no", "yes", "no"]), "y": [1, 4, 1]})
    frame.to_stata(tmp_path / "d.dta", write_index=False)
    result = solved(tmp_path / "d.dta")
    assert values(result) == [1, 3] and "codes" in " ".join(result["source"]["notes"])


BOEING = "Title\n" + "1".rjust(14) * 4 + "\nRUA" + "2".rjust(14) * 4 + "\n(8I5)  (8I5)\n 1 2 3\n"
KNOWN = [
    ("d.txt", "% a remark\n\n@RELATION d\n@attribute x real\n@data\n1,2\n", "ARFF"),
    ("d.txt", "+1 1:0.5 7:2\n-1 2:3\n", "LIBSVM"),
    ("d.gz", gzip.compress(b"2.5 qid:1 3:1e-3\n"), "LIBSVM"),
    ("d.dat", BOEING, "Harwell-Boeing"),
    ("d.rds", gzip.compress(b"X\n\0\0\0\3"), "R data"),
    ("d.RData", b"", "R data"),
    ("d.bin", b"\x89HDF\r\n", "HDF5"),
    ("d.feather", b"ARROW1\0\0", "Feather"),
    ("d.dat", pickle.dumps([1, 2]), "pickle"),
    ("d.db", b"SQLite format 3\0", "SQLite"),
    ("d.txt", '{"x": 1, "y": 2}\n{"x": 2, "y": 5}\n', "JSON"),
    ("d.json", '[{"x": 1, "y": 2}]', "JSON"),
    ("d.csv", "<!DOCTYPE html><table>", "HTML"),
    ("d.csv", b"PK\3\4", "ZIP"),
    ("d.csv", gzip.compress(b"x,y\n1,2\n"), "gzip"),
]


@pytest.mark.parametrize(("name", "content", "known"), KNOWN, ids=[row[2] for row in KNOWN])
def test_another_known_format_is_refused_by_name(tmp_path, name, content, known):
    assert known in refusal("solve", saved(tmp_path, content, name)).replace(str(tmp_path), "")
