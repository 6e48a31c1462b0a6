"""The options of `solve` and `check`, and the Request that they make."""

import argparse
import codecs
import re
from dataclasses import fields
from typing import Any

from lsqverify.cli.fit_settings import add_setting_options
from lsqverify.files.request import Request

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "bar": "|"}
_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


def _names(text: str) -> list[str]:
    # A backslash keeps a comma inside a name.
    return [name.replace("\\,", ",") for name in re.split(r"(?<!\\),", text) if name.strip()]


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return name, value


def _separator(text: str) -> str:
    separator = _SEPARATORS.get(text, text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise argparse.ArgumentTypeError("give comma, semicolon, tab, space or one character")
    return separator


def _mark(text: str) -> str:
    if text not in _MARKS:
        raise argparse.ArgumentTypeError("give point or comma")
    return _MARKS[text]


def _encoding(text: str) -> str:
    try:
        name = codecs.lookup(text).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is no encoding; try cp1252 or utf-16") from None
    return Request.encoding if name == "utf-8" else name


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _row_range(text: str) -> tuple[int, int | None]:
    match = re.fullmatch("([0-9]{0,18})[-:]([0-9]{0,18})", text)
    if not match or (match[2] and int(match[2]) < int(match[1] or 1)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 2-98 or 3-")
    return int(match[1] or 1), int(match[2]) if match[2] else None


def add_data_options(parser: argparse.ArgumentParser, name: str = "data") -> None:
    parser.add_argument(
        name,
        nargs="+",
        metavar="DATA",
        help="text, spreadsheet, Parquet, Stata, SPSS, SAS, .npy, .npz, .mat, .mtx, NIST or saved "
        "moments; several files or a pattern are read as one table",
    )
    listing: dict[str, Any] = {"type": _names, "action": "extend", "metavar": "A,B"}

    add = parser.add_argument_group("the model").add_argument
    add("--formula", metavar="'Y ~ X'", help="the model, as R or statsmodels write it")
    add(
        "--dialect",
        choices=["r", "statsmodels"],
        help="whose rules the formula follows (default: by its spelling)",
    )
    add("--target", metavar="COLUMN", help="what to fit: one or A,B (default: y, or else the last)")
    add("--features", **listing, help="what to fit it on (default: the other columns)")
    add("--ignore", **listing, help="columns to leave out")
    add("--categorical", **listing, help="columns to turn into indicators")
    add(
        "--baseline",
        type=_pair,
        action="append",
        metavar="COLUMN=LEVEL",
        help="the level without an indicator",
    )
    add("--weights", metavar="COLUMN", help="weights of the squared residuals, or '1/x^2'")
    add("--sigma", metavar="COLUMN", help="standard deviations, for weights 1/sigma^2")
    add("--degree", type=_count, metavar="K", help="use powers 1 to K of each feature")
    add(
        "--intercept",
        action=argparse.BooleanOptionalAction,
        help="default: one for a table, none for a matrix file",
    )
    add_setting_options(parser)

    add = parser.add_argument_group("the standard errors").add_argument
    add("--errors", metavar="KIND", help="classical, known-sigma, HC0 to HC3, cluster or HAC")
    add("--cluster", **listing, help="the column of groups, or two to cluster in two ways")
    add("--lags", type=_count, metavar="N", help="for Newey-West errors")

    add = parser.add_argument_group("the rows").add_argument
    add("--drop-missing", action="store_true", help="drop rows that lack a number, and count them")
    add(
        "--where",
        action="append",
        metavar="CONDITION",
        help="use only these rows: COLUMN=VALUE, or a comparison such as 'age >= 18'",
    )
    add("--subset", metavar="CONDITION", help="R's subset=: scale and poly still see every row")
    add("--rows", type=_row_range, metavar="FIRST-LAST", help="use only these rows of the file")

    add = parser.add_argument_group("the file").add_argument
    add("--rhs", metavar="FILE", help="the right-hand sides of a matrix file")
    add("--sheet", metavar="NAME", help="default: the one that holds numbers")
    add("--header-row", type=_count, metavar="N", help="the row of column names; 0 for none")
    add("--separator", type=_separator, help="comma, semicolon, tab, space or one character")
    add("--decimal", type=_mark, metavar="{point,comma}", help="the decimal mark")
    add("--date-format", metavar="FORMAT", help="how dates are written, such as %%d/%%m/%%Y")
    add("--encoding", type=_encoding, help="default: UTF-8")
    add(
        "--reading",
        choices=["decimal", "double"],
        help="take every numeral as typed, or as its nearest double (default: by column)",
    )
    add("--scheduler", metavar="ADDRESS", help="read the files on this Dask cluster")
    add("--save-moments", metavar="FILE.json", help="save the data's moments, to use as DATA")

    add = parser.add_argument_group("the reference").add_argument
    add("--digits", type=_count, metavar="N", help="digits to certify and show (default: 50, 17)")
    add(
        "--method",
        choices=["exact", "mpmath"],
        default="exact",
        help="mpmath is a slow second opinion",
    )


def request_of(args: argparse.Namespace) -> Request:
    given = {field.name: getattr(args, field.name, None) for field in fields(Request)}
    given["first_row"], given["last_row"] = args.rows or (None, None)
    given["keep_rows"] = args.covariance is not None or args.command_name == "derive"
    options: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in given.items()
        if value is not None
    }
    return Request(**options)
