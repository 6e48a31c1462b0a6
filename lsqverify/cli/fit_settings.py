"""The options of `solve` and `check` that penalise or constrain the model."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqverify.errors import InputError

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

_LISTS = {"ridge": "0", "lasso": "0", "lower": "-inf", "upper": "inf"}
"""Each with its value for a slope that it does not name."""
_MAY_BE_FILES = (*_LISTS, "tikhonov", "prior", "equalities", "covariance")


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "penalties and constraints",
        "These leave the intercept free. A LIST is one number, one for each slope (1,0,2), some by "
        "name (dose=1), or a file. A MATRIX is typed as '1,-1,0; 0,1,-1', or is a file.",
    ).add_argument
    add("--ridge", metavar="LIST", help="add sum(LIST * beta^2) to the RSS")
    add("--lasso", metavar="LIST", help="add sum(LIST * |beta|) to the RSS")
    add("--tikhonov", metavar="MATRIX", help="add |MATRIX (beta - prior)|^2 to the RSS")
    add("--prior", metavar="MATRIX", help="the vector that --tikhonov shrinks towards")
    add("--standardize", action="store_true", help="penalise each slope times its column's sd")
    add("--glmnet", metavar="LAMBDA", help="the penalty that glmnet means by this lambda")
    add("--alpha", metavar="ALPHA", help="glmnet's alpha: 0 for ridge, 1 (the default) for lasso")
    add("--lm-ridge", metavar="LAMBDA", help="the penalty that MASS::lm.ridge means by this lambda")
    add("--nonnegative", action="store_true", help="no slope below 0")
    add("--lower", metavar="LIST", help="lower bounds on the slopes; -inf for none")
    add("--upper", metavar="LIST", help="upper bounds on the slopes; inf for none")
    add("--equalities", metavar="MATRIX", help="C beta = d, with d as the last column")
    add("--covariance", metavar="MATRIX", help="of the errors, for generalised least squares")


def setting_files(args: argparse.Namespace) -> list[Path]:
    from lsqverify.files.settings import is_file_name

    given = (getattr(args, name) for name in _MAY_BE_FILES)
    return [Path(text) for text in given if text and is_file_name(text) and os.path.isfile(text)]


def settings_of(args: argparse.Namespace, problem: "Problem") -> dict[str, Any]:
    """Keywords for `problem.replace`."""
    import numpy as np

    from lsqverify.files.settings import read_each, read_matrix_option

    if args.covariance is not None and problem.schema.weighting:
        raise InputError("--covariance stands for --weights and --sigma. Give only one of them.")
    slopes = problem.schema.features
    settings: dict[str, Any] = {"nonnegative": args.nonnegative, "standardize": args.standardize}
    for name, default in _LISTS.items():
        text = getattr(args, name)
        settings[name] = default if text is None else read_each(text, f"--{name}", slopes, default)
    settings["bounds"] = settings.pop("lower"), settings.pop("upper")
    widths = {
        "tikhonov": len(slopes),
        "prior": 1,
        "equalities": len(slopes) + 1,
        "covariance": None,
    }
    for name, width in widths.items():
        if (text := getattr(args, name)) is not None:
            settings[name] = read_matrix_option(text, f"--{name}", width)
    if rows := settings.get("equalities"):
        if rows.matrix.columns != len(slopes) + 1:
            raise InputError(
                f"--equalities has {rows.matrix.columns} columns. Give one for each of the "
                f"{len(slopes)} slopes, and a last one for the value."
            )
        places = np.split(np.arange(len(slopes) + 1), [len(slopes)])
        settings["equalities"] = tuple(map(rows.take_columns, places))
    return settings | _convention(args, problem)


def _convention(args: argparse.Namespace, problem: "Problem") -> dict[str, Any]:
    from lsqverify.references.glmnet import glmnet_penalties

    if args.alpha is not None and args.glmnet is None:
        raise InputError("--alpha goes with --glmnet LAMBDA.")
    if args.glmnet is None and args.lm_ridge is None:
        return {}
    others = [args.glmnet, args.lm_ridge, args.ridge, args.lasso, args.tikhonov, args.covariance]
    if len(others) - others.count(None) > 1:
        raise InputError("--glmnet and --lm-ridge each state the whole penalty. Give one alone.")
    if args.glmnet is not None:
        return glmnet_penalties(problem, args.glmnet, args.alpha or 1)
    if problem.weighted or not problem.intercept:
        raise InputError("--lm-ridge is supported with an intercept and without weights.")
    return {"ridge": args.lm_ridge, "standardize": True}
