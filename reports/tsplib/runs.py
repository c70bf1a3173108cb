"""Keeps the runs of every method on TSPLIB in runs.csv, and makes their report again.

python reports/tsplib/runs.py report FOLDER    writes the report of runs.csv into FOLDER
python reports/tsplib/runs.py keep FOLDER      replaces runs.csv by the rows saved in FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

from nnopt.bench import read_rows, write_report
from nnopt.bench.machine import machine

RUNS = Path(__file__).with_name("runs.csv")
DECIMALS = 4  # of seconds and percent, which is below the noise of either


def keep(rows):
    """Save the rows, rounded, and with each machine named only in its first row."""
    repeated = rows.duplicated(list(machine()))
    rows = rows.assign(**{name: rows[name].mask(repeated) for name in machine()})
    rows = rows.drop(columns=["maximize", "shuffle"]).round(DECIMALS)
    rows.to_csv(RUNS, index=False, float_format="%.12g")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["report", folder]:
            write_report(pd.read_csv(RUNS), folder, title="Every method on TSPLIB")
        case ["keep", folder]:
            keep(read_rows(folder))
        case _:
            sys.exit(__doc__)
