"""Formats that are known and not read, so that each is refused by its name."""

import re
from pathlib import Path

from lsqverify.errors import InputError

OPENING_BYTES = 8_192
_AS_TABLE = "Save the data as CSV or Parquet."
_AS_MATRIX = "Save the matrix in Matrix Market format, with its right-hand side in a second file."
_UNPACK = "Unpack it, or compress the file alone with gzip."

# A name, the endings that mark it, a pattern for its first bytes, and what to do.
_FORMATS: list[tuple[str, str, bytes | None, str]] = [
    ("a Weka ARFF file", "arff", rb"(?i)(\s|%.*\n)*@relation\s", _AS_TABLE),
    (
        "a LIBSVM (SVMlight) file",
        "libsvm svm svmlight",
        rb"(\s|#.*\n)*[-+.0-9eE]+( +qid:[0-9]+)?( +(0|[1-9][0-9]*):[-+.0-9eE]+)+ *([\r\n#]|\S*$)",
        _AS_TABLE,
    ),
    (
        "a Harwell-Boeing or Rutherford-Boeing file",
        "hb rb rra rua rsa rza cua csa psa pua pra",
        rb"(?i).*\n[ 0-9]+\r?\n[rcpiq][suhzr][ae] [ 0-9]+\r?\n *\(",
        _AS_MATRIX,
    ),
    ("an R data file", "rds rda rdata fst qs", rb"RD[XAB][23]\n|X\n\0\0\0", _AS_TABLE),
    ("an HDF5 or NetCDF file", "h5 hdf5 hdf nc jld2", rb"\x89HDF|CDF[\x01\x02\x05]", _AS_TABLE),
    ("an Arrow (Feather) file", "feather arrow arrows ipc", rb"ARROW1\0|FEA1\0", _AS_TABLE),
    ("an ORC file", "orc", None, _AS_TABLE),
    ("an Avro file", "avro", rb"Obj\x01", _AS_TABLE),
    ("a pickle, which could run code", "pkl pickle joblib pt", rb"\x80[\x02-\x05]", _AS_TABLE),
    ("an SQLite database", "sqlite sqlite3", rb"SQLite format 3\0", _AS_TABLE),
    ("a DuckDB database", "duckdb", rb"(?s).{8}DUCK.\0", _AS_TABLE),
    ("an Access database", "mdb accdb", None, _AS_TABLE),
    ("a dBase file", "dbf", None, _AS_TABLE),
    ("a FITS file", "fits", rb"SIMPLE  = ", _AS_TABLE),
    ("a Minitab file", "mtw mpj mwx mpx", None, _AS_TABLE),
    ("a JMP file", "jmp", None, _AS_TABLE),
    ("an EViews workfile", "wf1 wf2", None, _AS_TABLE),
    ("a gretl file", "gdt gdtb", None, _AS_TABLE),
    ("a Numbers spreadsheet", "numbers", None, _AS_TABLE),
    ("a Word document", "doc docx", None, _AS_TABLE),
    ("a PDF document", "pdf", rb"%PDF-", _AS_TABLE),
    ("a JSON file", "jsonl ndjson", rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[', _AS_TABLE),
    ("a Stata file", "", rb"<stata_dta>", "Give it the ending .dta, uncompressed."),
    ("an SPSS file", "", rb"\$FL[23]@", "Give it the ending .sav, uncompressed."),
    ("an XML or HTML file", "xml html htm", rb"(?i)\s*<(\?xml|!doctype|html|table)", _AS_TABLE),
    ("a Parquet file", "", rb"PAR1[\0-\x1f]", "Give it the ending .parquet."),
    ("a NumPy file", "", rb"\x93NUMPY", "Give it the ending .npy."),
    ("a MATLAB file", "", rb"MATLAB [0-9.]+ MAT-file", "Give it the ending .mat."),
    ("an Excel 97 workbook", "", rb"\xd0\xcf\x11\xe0", "Give it the ending .xls."),
    ("a ZIP archive", "zip", rb"PK\x03\x04", f"{_UNPACK} A workbook needs the ending .xlsx."),
    ("a gzip file", "", rb"\x1f\x8b", "Give it the ending .gz."),
    ("a Zstandard file", "zst", rb"\x28\xb5\x2f\xfd", _UNPACK),
    ("an archive", "tar tgz 7z rar lz4", None, _UNPACK),
]


def refuse_known_format(path: Path, ending: str, opening: bytes) -> None:
    """`opening` is the start of the file, unpacked."""
    by_ending = [known for known in _FORMATS if ending.lstrip(".") in known[1].split()]
    by_content = [known for known in _FORMATS if known[2] and re.match(known[2], opening)]
    for name, _, _, remedy in by_ending + by_content:
        raise InputError(f"{path} is {name}, and cannot be read as it is. {remedy}")
