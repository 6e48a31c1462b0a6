"""Regenerate reports/: python reports/scripts/regenerate.py [--only PART] [--cache FOLDER]"""

import argparse
from pathlib import Path

import faults
import league
import samples

from lsqverify.saving import write_whole

FOLDER = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate reports/.")
    parser.add_argument("--only", choices=("faults", "samples", "league"))
    parser.add_argument("--cache", type=lambda text: Path(text).resolve(), metavar="FOLDER")
    args = parser.parse_args()
    if args.only in (None, "faults"):
        write_whole(FOLDER / "faults.md", faults.page())
    if args.only in (None, "samples"):
        samples.write(FOLDER / "samples")
    if args.only in (None, "league"):
        for name, text in league.pages(args.cache).items():
            write_whole(FOLDER / name, text)


if __name__ == "__main__":
    main()
