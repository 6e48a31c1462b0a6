"""NIST's eleven linear regression sets: from a folder, or downloaded once into the user's cache."""

import os
from contextlib import suppress
from decimal import Decimal
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from lsqverify.errors import InputError, UndefinedError
from lsqverify.files.nist.sets import NistSet, parse_nist, read_nist
from lsqverify.references.reference import reference
from lsqverify.saving import PathLike, write_whole

ADDRESS = "https://www.itl.nist.gov/div898/strd/lls/data/LINKS/DATA"
NAMES = (
    *("Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"),
    *(f"Wampler{number}" for number in range(1, 6)),
)
CERTIFIED_DIGITS = 15
_LONGEST = 100_000
_SECONDS = 20


def read_suite(folder: PathLike) -> list[NistSet]:
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"nist must be a folder or True, not {type(folder).__name__}.")
    if not os.path.isdir(folder):
        raise InputError(
            f"There is no folder {folder} of NIST sets. If that is a solver, name it before --nist."
        )
    paths = [Path(folder, f"{name}.dat") for name in NAMES]
    if missing := [path.name for path in paths if not path.exists()]:
        raise InputError(f"{folder} lacks {', '.join(missing)}. NIST serves them at {ADDRESS}/.")
    return [_verified(read_nist(path), path.stem, str(path)) for path in paths]


def download(address: str = ADDRESS, folder: PathLike | None = None) -> Path:
    """Fetch the sets that the folder lacks, or holds damaged, and return the folder."""
    cache = user_cache_path("lsqverify") / "nist" if folder is None else Path(folder)
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {cache}: {error.strerror}.") from error
    for name in NAMES:
        path, url = cache / f"{name}.dat", f"{address}/{name}.dat"
        with suppress(InputError):
            _verified(read_nist(path), name, str(path))
            continue
        try:
            with urlopen(url, timeout=_SECONDS) as response:
                text = response.read(_LONGEST).decode(errors="replace")
        except (OSError, HTTPException) as error:
            raise InputError(
                f"Could not download {url}: {getattr(error, 'reason', error)}. If this machine is "
                f"offline, fetch the {len(NAMES)} .dat files elsewhere, and put them in {cache} "
                "or give their folder with --nist DIR."
            ) from error
        _verified(parse_nist(text, url), name, url)
        write_whole(path, text)
    return cache


def _verified(data: NistSet, name: str, place: str) -> NistSet:
    if data.name != name:
        raise InputError(f"{place} holds the set {data.name}, not {name}. Get a fresh copy.")
    exact = reference(data.problem())
    certified = (*data.coefficients, *data.std_errors, data.residual_sd)
    with suppress(UndefinedError):
        ours = (*exact.decimals(), *exact.std_errors, exact.residual_sd)
        if exact.unique and all(map(_agrees, map(str, ours), certified)):
            return data
    raise InputError(
        f"{place} is damaged: the exact solution of its data does not reproduce its certified "
        "values. Get a fresh copy."
    )


def _agrees(ours: str, certified: Decimal) -> bool:
    print_error = Decimal(5).scaleb(certified.adjusted() - CERTIFIED_DIGITS) if certified else 0
    return abs(Decimal(ours) - certified) <= print_error
